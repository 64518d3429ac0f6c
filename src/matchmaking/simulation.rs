//! A seeded cluster whose nodes crash, stall and lose commits while players do as they please.
//!
//! `WONDER_SEEDS=0..5000 cargo test --lib matchmaking::simulation` runs more seeds.

#[cfg(feature = "handoff")]
mod allocator;
mod audit;
mod game;

use std::{collections::BTreeMap, convert::Infallible, env, time::Duration};

use bevy_app::App;
use bevy_ecs::prelude::*;
use rand::prelude::*;

use self::{
    audit::Audit,
    game::{Game, ticket_entities},
};
use super::{queue_links::QueueLinks, rounds::RoundLimits, *};
use crate::{
    Player, PlayerId, Players, RegionId, Role,
    inspect::{ActionRequest, Operator, QueueAction},
    stream::Budget,
    testing::{TestBed, cluster::Cluster},
};

const STEPS: usize = 1500;
const PLAYERS: u64 = 14;
const QUEUES: [&str; 3] = ["duel", "2v2", "co-op"];
/// Each with the players' round trip to it. Some players reach only the first.
const REGIONS: [(&str, f32); 2] = [("eu", 20.0), ("us", 30.0)];

#[test]
fn no_ticket_is_lost_or_in_two_matches_and_no_seat_is_given_twice() {
    let seeds = env::var("WONDER_SEEDS").unwrap_or("0..16".into());
    let (first, end) = seeds.split_once("..").expect("a range, as in 0..100");
    let mut seen = BTreeMap::<&str, usize>::new();
    for seed in first.parse().unwrap()..end.parse().unwrap() {
        for what in Simulation::new(seed).run() {
            *seen.entry(what).or_default() += 1;
        }
    }
    println!("{seen:?}");
    assert!(
        [
            "started",
            "fault",
            "checkpoint",
            "left",
            "joined",
            "matched elsewhere",
            "restricted"
        ]
        .iter()
        .all(|it| seen.contains_key(it))
    );
}

fn queues() -> Queues {
    let queue = |name: &str, teams, team_size| {
        let mut queue = Queue::new(name.parse().unwrap(), teams, team_size);
        queue.regions = REGIONS.map(|it| it.0.parse().unwrap()).into();
        queue.weights.wait = 1000.0;
        (queue.timeout_seconds, queue.grace_seconds) = (40.0, 8.0);
        (queue.cooldown_seconds, queue.no_show_seconds) = (2.0, 100.0);
        queue.backfill_seconds = (team_size > 1).then_some(60.0);
        queue
    };
    let (mut doubles, mut co_op) = (queue(QUEUES[1], 2, 2), queue(QUEUES[2], 1, 4));
    (doubles.ready_check_seconds, doubles.ladder) = (Some(8.0), QUEUES[0].parse().ok());
    (co_op.min_team_size, co_op.short_after_seconds) = (Some(2), 5.0);
    co_op.timeout_seconds = 20.0;
    Queues::new([queue(QUEUES[0], 2, 1), doubles, co_op]).unwrap()
}

struct Simulation {
    seed: u64,
    cluster: Cluster,
    /// One for each node.
    games: [Game; 3],
    submits: Vec<SubmitTicket>,
    audit: Audit,
}

impl Simulation {
    fn new(seed: u64) -> Self {
        let (games, audit) = (<[Game; 3]>::default(), Audit::default());
        let roles = [Role::Orchestrator, Role::Orchestrator, Role::Worker];
        let cluster = Cluster::start(TestBed::default(), seed, &roles, |node| {
            let game = games[node].clone();
            #[cfg(feature = "handoff")]
            let allocator = audit.allocator.clone();
            move |app: &mut App| {
                game.listen(app.add_plugins(MatchmakingPlugin::new(queues())));
                #[cfg(feature = "handoff")]
                if seed.is_multiple_of(2) {
                    app.add_plugins(allocator.plugin());
                }
                let mut links = app.world_mut().resource_mut::<QueueLinks>();
                if seed % 4 >= 2 {
                    links.driver.budget = Budget::STARVED;
                }
                // Small rounds and frequent checkpoints put faults between any two of their steps.
                if !seed.is_multiple_of(3) {
                    links.limits = RoundLimits {
                        steps: 2,
                        page: 8,
                        events_per_checkpoint: 20,
                    };
                }
            }
        });
        Self {
            seed,
            cluster,
            games,
            submits: Vec::new(),
            audit,
        }
    }

    /// Tells what happened, one name for each occurrence.
    fn run(mut self) -> Vec<&'static str> {
        for _ in 0..STEPS {
            // The audit replays the whole stream at the end, so no write needs a check of its own.
            if let Ok(Some(node)) = self.cluster.step(|| Ok::<(), Infallible>(())) {
                self.act(node);
            }
        }
        self.cluster.stop_faults();
        for node in 0..self.games.len() {
            self.world(node).insert_resource(queues());
            self.world(node).resource_mut::<QueueLinks>().driver.budget = Budget::default();
        }
        // Everything is given time to end.
        for _ in 0..70 {
            self.cluster.pass_time(Duration::from_millis(1500));
            self.cluster.run_once();
        }
        self.audit.seen.extend(vec!["fault"; self.cluster.faults]);
        for node in 0..self.games.len() {
            assert_eq!(ticket_entities(self.world(node)), []);
        }
        self.audit.conclude(&self.cluster.bed, &self.games)
    }

    fn world(&mut self, node: usize) -> &mut World {
        self.cluster.nodes[node].app.world_mut()
    }

    fn act(&mut self, node: usize) {
        let (rng, world) = (
            &mut self.cluster.rng,
            self.cluster.nodes[node].app.world_mut(),
        );
        let player = PlayerId::from(rng.random_range(0..PLAYERS));
        let game = self.games[node].0.lock().recent_match(rng);
        match (rng.random_range(0..100), game) {
            (0..35, _) => self.submit_new(node, player),
            (35..40, _) => {
                if let Some(again) = self.submits.choose(rng).cloned() {
                    self.submit(node, again);
                }
            }
            (40..45, _) => {
                let recent = self.submits.iter().rev().take(10).choose(rng);
                world.write_message_batch(recent.map(|it| CancelTicket::new(it.ticket.id.clone())));
            }
            (45..50, _) => match world.resource::<Players>().get(&player) {
                Some(entity) => drop(world.despawn(entity)),
                None => drop(world.spawn(Player(player))),
            },
            (50..55, _) => drop(world.write_message(FindTicket::new(player))),
            (55, _) => {
                let mut changed: Vec<_> = queues().iter().cloned().collect();
                changed[0].timeout_seconds = 10.0;
                changed.remove(rng.random_range(0..changed.len()));
                world.insert_resource(Queues::new(changed).unwrap());
            }
            (56..58, _) => world.insert_resource(queues()),
            (58..65, Some(game)) => {
                let ranks = Vec::from_iter(0..game.teams.len() as u32);
                world.write_message(ReportResult::new(game.queue.clone(), game.id, ranks));
            }
            (kind @ 65..77, Some(game)) => {
                let (queue, id) = (game.queue.clone(), game.id);
                let missing = Vec::from_iter(game.players().choose(rng).map(|it| it.id.clone()));
                match kind {
                    65..69 => drop(world.write_message(ReportNoShow::new(queue, id, missing))),
                    69 => drop(world.write_message(StopBackfill::new(queue, id))),
                    _ => drop(world.write_message(ReportLeavers::new(queue, id, missing))),
                }
            }
            (77..79, _) => self.administer(player),
            _ => answer_ready_checks(world, rng),
        }
    }

    /// Most pauses and drains are soon lifted, so that they leave time for matches.
    fn administer(&mut self, player: PlayerId) {
        let rng = &mut self.cluster.rng;
        let queue: QueueId = QUEUES[rng.random_range(0..QUEUES.len())].parse().unwrap();
        let region: RegionId = REGIONS[rng.random_range(0..REGIONS.len())]
            .0
            .parse()
            .unwrap();
        let recent = self.submits.iter().rev().take(10).choose(rng);
        let actions = match (rng.random_range(0..8), recent) {
            (0, _) => vec![QueueAction::PauseQueue(queue)],
            (1..4, _) => vec![QueueAction::DrainRegion(region)],
            (4, Some(recent)) => vec![
                QueueAction::CancelTicket(recent.ticket.id.clone()),
                QueueAction::ClearCooldown(player),
            ],
            _ => {
                let resumes = QUEUES.map(|it| QueueAction::ResumeQueue(it.parse().unwrap()));
                let restores = REGIONS.map(|it| QueueAction::RestoreRegion(it.0.parse().unwrap()));
                resumes.into_iter().chain(restores).collect()
            }
        };
        let mut operator = Operator::new(self.cluster.bed.database().clone());
        for action in actions {
            let mut request = ActionRequest::new("oak", action);
            request.id = uuid::Uuid::from_u128(rng.random());
            // At the start no queue has a lease to send it to.
            operator.send_for_later(&request).ok();
        }
    }

    fn submit_new(&mut self, node: usize, player: PlayerId) {
        let rng = &mut self.cluster.rng;
        let queue = rng.random_range(0..QUEUES.len());
        let friend = PlayerId::from(rng.random_range(0..PLAYERS));
        let friend = (queue > 0 && friend != player && rng.random()).then_some(friend);
        let regions = if rng.random_bool(0.2) {
            1
        } else {
            REGIONS.len()
        };
        let member = |id| {
            let mut member = Member::with_stored_rating(id);
            let rtts = REGIONS.map(|it| (it.0.parse().unwrap(), it.1));
            member.rtts = rtts.into_iter().take(regions).collect();
            member
        };
        let party = Party::new([player].into_iter().chain(friend).map(member));
        let id = TicketId::from(self.submits.len() as u64);
        let request = SubmitTicket::new(id, QUEUES[queue].parse().unwrap(), party);
        let others = QUEUES.iter().filter(|_| rng.random_bool(0.25));
        let request = request.also_in(others.map(|name| name.parse().unwrap()));
        self.submits.push(request.clone());
        self.submit(node, request);
    }

    fn submit(&mut self, node: usize, request: SubmitTicket) {
        let id = request.ticket.id.clone();
        self.games[node].0.lock().latest.insert(id, None);
        self.world(node).write_message(request);
    }
}

fn answer_ready_checks(world: &mut World, rng: &mut impl Rng) {
    for ticket in ticket_entities(world) {
        if let TicketStatus::ReadyCheck { match_id, .. } = *ticket.status() {
            for player in ticket.players().cloned() {
                world.write_message(match rng.random_bool(0.97) {
                    true => AnswerReadyCheck::accept(match_id, player),
                    false => AnswerReadyCheck::decline(match_id, player),
                });
            }
        }
    }
}

impl Drop for Simulation {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("WONDER_SEEDS={}..{} repeats this", self.seed, self.seed + 1);
        }
    }
}
