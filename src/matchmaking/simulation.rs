//! A seeded cluster whose nodes crash, stall and lose commits while players do as they please.
//!
//! `WONDER_SEEDS=0..5000 cargo test --lib matchmaking::simulation` runs more seeds.

mod audit;
mod server;
#[cfg(feature = "handoff")]
mod servers;

use std::{collections::BTreeMap, env, time::Duration};

use bevy_app::AppExit;
use rand::{prelude::*, rngs::Xoshiro256PlusPlus};

use self::{audit::Audit, server::Server};
use super::{queue_links::QueueLinks, *};
use crate::{
    PlayerId, Role,
    store::{Fault, Worker},
    stream::Budget,
    testing::TestBed,
};

const STEPS: usize = 600;
const PLAYERS: u64 = 14;
const QUEUES: [&str; 2] = ["duel", "2v2"];

#[test]
fn no_ticket_is_lost_or_in_two_matches() {
    let seeds = env::var("WONDER_SEEDS").unwrap_or("0..4".into());
    let (first, end) = seeds.split_once("..").expect("a range, as in 0..100");
    let mut seen = BTreeMap::<&str, usize>::new();
    for seed in first.parse().unwrap()..end.parse().unwrap() {
        for what in Simulation::new(seed).run() {
            *seen.entry(what).or_default() += 1;
        }
    }
    println!("{seen:?}");
    assert!(
        ["started", "fault", "checkpoint"]
            .iter()
            .all(|it| seen.contains_key(it))
    );
}

fn queues() -> Queues {
    let queue = |(name, team_size): (&str, usize)| {
        let mut queue = Queue::new(name.parse().unwrap(), 2, team_size);
        queue.regions = vec!["eu".parse().unwrap(), "us".parse().unwrap()];
        queue.weights.wait = 1000.0;
        (queue.timeout_seconds, queue.grace_seconds) = (40.0, 8.0);
        queue.cooldown_seconds = 2.0;
        queue.ready_check_seconds = (team_size > 1).then_some(8.0);
        queue
    };
    Queues::new(QUEUES.into_iter().zip(1..).map(queue)).unwrap()
}

struct Simulation {
    seed: u64,
    rng: Xoshiro256PlusPlus,
    bed: TestBed,
    servers: Vec<Server>,
    /// The store workers of crashed nodes, whose last commits can still land.
    ghosts: Vec<Worker>,
    submits: Vec<SubmitTicket>,
    audit: Audit,
}

impl Simulation {
    fn new(seed: u64) -> Self {
        let (bed, audit) = (TestBed::default().with_seed(seed), Audit::default());
        let roles = [Role::Orchestrator, Role::Orchestrator, Role::Worker];
        let start = |role| Server::start(&bed.clone().with_role(role), seed, &audit);
        Self {
            seed,
            rng: SeedableRng::seed_from_u64(seed),
            servers: roles.map(start).into(),
            bed,
            ghosts: Vec::new(),
            submits: Vec::new(),
            audit,
        }
    }

    /// Tells what happened, one name for each occurrence.
    fn run(mut self) -> Vec<&'static str> {
        for _ in 0..STEPS {
            let index = self.rng.random_range(0..self.servers.len());
            if self.rng.random_bool(0.5) {
                self.play(index);
            }
            self.disturb(index);
            self.work(index);
        }
        // The faults stop, and everything is given time to end.
        for ghost in &mut self.ghosts {
            while ghost.run_next() {}
        }
        for server in &mut self.servers {
            server.app.insert_resource(queues());
            server
                .app
                .world_mut()
                .resource_mut::<QueueLinks>()
                .driver
                .budget = Budget::default();
        }
        for _ in 0..60 {
            self.bed.clock().advance(Duration::from_millis(1500));
            self.servers.iter_mut().for_each(Server::step);
        }
        self.audit.conclude(&self.bed, &mut self.servers)
    }

    fn work(&mut self, index: usize) {
        let (server, rng) = (&mut self.servers[index], &mut self.rng);
        let millis = rng.random_range(0..150);
        self.bed.clock().advance(Duration::from_millis(millis));
        if self.bed.clock().now() >= server.stalled_until {
            server.app.update();
        }
        while self.bed.clock().now() >= server.cut_off_until && rng.random_bool(0.85) {
            let fault = *[Fault::BeforeCommit, Fault::ReplyLost].choose(rng).unwrap();
            let fault = rng.random_bool(0.04).then_some(fault);
            if !server.run_job(fault) {
                break;
            }
            self.audit.seen.extend(fault.map(|_| "fault"));
        }
        if let Some(ghost) = self.ghosts.choose_mut(rng).filter(|_| millis < 20) {
            ghost.run_next();
        }
    }

    fn disturb(&mut self, index: usize) {
        let server = &mut self.servers[index];
        let until = self.bed.clock().now() + Duration::from_secs(self.rng.random_range(1..9));
        match self.rng.random_range(0..400) {
            0 => server.stalled_until = until,
            1 => server.cut_off_until = until,
            5 => {
                let mut changed: Vec<_> = queues().iter().cloned().collect();
                changed[0].timeout_seconds = 10.0;
                changed.remove(self.rng.random_range(0..changed.len()));
                server.app.insert_resource(Queues::new(changed).unwrap());
            }
            6..9 => drop(server.app.insert_resource(queues())),
            roll @ 2..5 => {
                if roll == 2 {
                    server.app.world_mut().write_message(AppExit::Success);
                    server.app.update();
                }
                self.ghosts.push(server.restart());
                self.audit.seen.push("restart");
            }
            _ => {}
        }
    }

    fn play(&mut self, index: usize) {
        let rng = &mut self.rng;
        let player = PlayerId::from(rng.random_range(0..PLAYERS));
        let server = &mut self.servers[index];
        let game = server.told.lock().matches.choose(rng).cloned();
        match (rng.random_range(0..20), game) {
            (0..7, _) => self.submit(index, player),
            (7, _) => {
                if let Some(again) = self.submits.choose(rng) {
                    server.submit(again.clone());
                }
            }
            (8, _) => {
                if let Some(recent) = self.submits.iter().rev().take(10).choose(rng) {
                    server.send(CancelTicket::new(recent.ticket.id.clone()));
                }
            }
            (9, _) => server.join_or_leave(player),
            (10, _) => server.send(FindTicket::new(player)),
            (11 | 12, Some(game)) => {
                server.send(ReportResult::new(game.queue.clone(), game.id, [1, 2]))
            }
            (13, Some(game)) => {
                let missing = game.players().choose(rng).unwrap().id.clone();
                server.send(ReportNoShow::new(game.queue.clone(), game.id, [missing]));
            }
            _ => {
                for ticket in server.tickets() {
                    if let TicketStatus::ReadyCheck { match_id, .. } = *ticket.status() {
                        for player in ticket.players().cloned() {
                            server.send(match rng.random_bool(0.97) {
                                true => AnswerReadyCheck::accept(match_id, player),
                                false => AnswerReadyCheck::decline(match_id, player),
                            });
                        }
                    }
                }
            }
        }
    }

    fn submit(&mut self, index: usize, player: PlayerId) {
        let queue = self.rng.random_range(0..QUEUES.len());
        let friend = PlayerId::from(self.rng.random_range(0..PLAYERS));
        let friend = (queue > 0 && friend != player && self.rng.random()).then_some(friend);
        let member = |id| {
            let mut member = Member::with_stored_rating(id);
            let rtts = [("eu", 20.0), ("us", 30.0)];
            member.rtts = rtts
                .into_iter()
                .map(|it| (it.0.parse().unwrap(), it.1))
                .collect();
            member
        };
        let party = Party::new([player].into_iter().chain(friend).map(member));
        let id = TicketId::from(self.submits.len() as u64);
        let request = SubmitTicket::new(id, QUEUES[queue].parse().unwrap(), party);
        self.submits.push(request.clone());
        self.servers[index].submit(request);
    }
}

impl Drop for Simulation {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("WONDER_SEEDS={}..{} repeats this", self.seed, self.seed + 1);
        }
    }
}
