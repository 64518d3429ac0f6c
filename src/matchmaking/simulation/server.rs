//! One node of the simulation, whose store worker runs only when it is told to.

use std::{collections::BTreeMap, mem, sync::Arc};

use bevy_ecs::prelude::*;
use parking_lot::Mutex;

use super::{Audit, queues};
use crate::{
    Player, PlayerId, Players, Timestamp,
    matchmaking::{queue_links::QueueLinks, rounds::RoundLimits, *},
    store::{Fault, Store, Worker},
    stream::Budget,
    testing::{TestApp, TestBed},
};

pub(super) struct Server {
    pub app: TestApp,
    pub told: Arc<Mutex<Told>>,
    pub stalled_until: Timestamp,
    pub cut_off_until: Timestamp,
    worker: Worker,
}

/// What the game on one node has heard, across restarts.
#[derive(Default)]
pub(super) struct Told {
    pub changes: Vec<Ticket>,
    pub matches: Vec<Arc<Match>>,
    /// The last word on each ticket since the last restart, or none for an unanswered submit.
    pub latest: BTreeMap<TicketId, Option<TicketStatus>>,
}

impl Server {
    #[cfg_attr(not(feature = "handoff"), expect(unused_variables))]
    pub fn start(bed: &TestBed, seed: u64, audit: &Audit) -> Self {
        let told = Arc::<Mutex<Told>>::default();
        let shared = told.clone();
        #[cfg(feature = "handoff")]
        let servers = audit.servers.clone();
        let app = bed.start_cold(move |app| {
            let (changes, matches) = (shared.clone(), shared.clone());
            app.add_plugins(MatchmakingPlugin::new(queues()))
                .add_observer(move |change: On<TicketChanged>| {
                    let (mut told, ticket) = (changes.lock(), &change.ticket);
                    told.latest
                        .insert(ticket.id().clone(), Some(ticket.status().clone()));
                    told.changes.push(ticket.clone());
                })
                .add_observer(move |found: On<MatchFound>| {
                    matches.lock().matches.push(found.game.clone());
                });
            let mut links = app.world_mut().resource_mut::<QueueLinks>();
            if seed % 4 >= 2 {
                links.driver.budget = Budget::STARVED;
            }
            // Small rounds and frequent checkpoints put the faults between any two of their steps.
            if !seed.is_multiple_of(3) {
                links.limits = RoundLimits {
                    steps: 2,
                    page: 8,
                    events_per_checkpoint: 20,
                };
            }
            #[cfg(feature = "handoff")]
            if seed.is_multiple_of(2) {
                app.add_plugins(servers.plugin());
            }
        });
        Self {
            worker: take_worker(&app),
            app,
            told,
            stalled_until: Timestamp::default(),
            cut_off_until: Timestamp::default(),
        }
    }

    /// Returns the old worker, with whatever it had still to do.
    pub fn restart(&mut self) -> Worker {
        self.app.restart_cold();
        self.told.lock().latest.clear();
        mem::replace(&mut self.worker, take_worker(&self.app))
    }

    pub fn run_job(&mut self, fault: Option<Fault>) -> bool {
        self.worker.session.fault = fault;
        let ran = self.worker.run_next();
        self.worker.session.fault = None;
        ran
    }

    /// One update, with no fault.
    pub fn step(&mut self) {
        self.app.update();
        while self.run_job(None) {}
    }

    pub fn send(&mut self, request: impl Message) {
        self.app.world_mut().write_message(request);
    }

    pub fn submit(&mut self, request: SubmitTicket) {
        self.told
            .lock()
            .latest
            .insert(request.ticket.id.clone(), None);
        self.send(request);
    }

    pub fn join_or_leave(&mut self, player: PlayerId) {
        let world = self.app.world_mut();
        match world.resource::<Players>().get(&player) {
            Some(entity) => drop(world.despawn(entity)),
            None => drop(world.spawn(Player(player))),
        }
    }

    pub fn tickets(&mut self) -> Vec<Ticket> {
        let world = self.app.world_mut();
        world.query::<&Ticket>().iter(world).cloned().collect()
    }
}

fn take_worker(app: &TestApp) -> Worker {
    app.world().resource::<Store>().take_worker().unwrap()
}
