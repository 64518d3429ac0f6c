//! One node of a simulation, with its store's worker and its game's I/O in the simulation's hands.

use std::{mem, rc::Rc};

use bevy_ecs::prelude::*;

use super::{Background, GameLayer};
use crate::{
    clock::Clock,
    player::{PlayerId, Players},
    store::{Fault, Store, Worker},
    testing::{TestApp, TestBed},
    trade::{Channels, TradePlugin},
};

/// The configs that nodes start with and reload to. The first lets every ticket finish.
const CONFIGS: [&str; 4] = [
    r#"(max_queued_per_player_per_channel: 3, pools: [(id: "p", seeds: ["ditto", "mew"])], channels: [
        (id: "main", cooldown_seconds: 0, pool_id: "p", pool_wait_seconds: 2),
        (id: "rare", cooldown_seconds: 1, banding: Rarity, delivery: OnClaim)])"#,
    r#"(pools: [(id: "p", seeds: ["ditto"]), (id: "q", seeds: ["abra"])], channels: [
        (id: "main", cooldown_seconds: 2, queue_capacity: 2, max_wait_seconds: 3, blocked_species: ["eevee"]),
        (id: "rare", cooldown_seconds: 0, banding: Rarity, pool_id: "q", pool_draw: (same_band: true, not_own: true))])"#,
    r#"(allow_cancel_queued: false, max_queued_per_player_per_channel: 2, channels: [
        (id: "main", cooldown_seconds: 0, max_level: 15, delivery: OnClaim)])"#,
    r#"(channels: [(id: "main", enabled: false), (id: "rare", cooldown_seconds: 0)])"#,
];

pub(super) const CONFIG_COUNT: usize = CONFIGS.len();

fn config(index: usize) -> Channels {
    Channels::from_ron(CONFIGS[index]).expect("the simulation's configs are valid")
}

pub(super) struct Server {
    pub app: TestApp,
    worker: Worker,
    /// It does nothing for this many of its turns.
    pub paused_for: u32,
}

/// A killed server's unfinished writes.
pub(super) struct Remains {
    worker: Worker,
    background: Background,
}

impl Server {
    /// Each has a clock of its own, which can disagree with the database's.
    pub fn start(bed: &TestBed, game: &Rc<dyn GameLayer>) -> Self {
        let (game, clock) = (game.clone(), Clock::manual(bed.clock().now()));
        let app = bed.clone().with_clock(clock).start_cold(move |app| {
            app.add_plugins(TradePlugin::new(config(0)))
                .init_resource::<Background>();
            game.build(app);
        });
        Self {
            worker: take_worker(&app),
            app,
            paused_for: 0,
        }
    }

    pub fn restart(&mut self) -> Remains {
        let background = self.app.world_mut().remove_resource().unwrap_or_default();
        self.app.restart_cold();
        self.paused_for = 0;
        Remains {
            worker: mem::replace(&mut self.worker, take_worker(&self.app)),
            background,
        }
    }

    pub fn reload(&mut self, index: usize) {
        self.app.insert_resource(config(index));
    }

    pub fn entity_of(&self, player: &PlayerId) -> Option<Entity> {
        self.app.world().resource::<Players>().get(player)
    }

    pub fn kick(&mut self, player: &PlayerId) {
        if let Some(entity) = self.entity_of(player) {
            self.app.world_mut().despawn(entity);
        }
    }

    /// Runs the store's next job, and tells whether it may have written.
    pub fn work_store(&mut self, fault: Option<Fault>) -> bool {
        let writes = |app: &TestApp| app.world().resource::<Store>().writes();
        let before = writes(&self.app);
        self.worker.session.fault = fault;
        let ran = self.worker.run_next();
        self.worker.session.fault = None;
        writes(&self.app) != before || (ran && fault.is_some())
    }

    /// Runs the game's next job, and tells whether there was one.
    pub fn work_game(&mut self, fault: Option<Fault>) -> bool {
        let Some(job) = self.app.world().resource::<Background>().next() else {
            return false;
        };
        match fault {
            None => job()(self.app.world_mut()),
            Some(Fault::ReplyLost) => drop(job()),
            Some(Fault::BeforeCommit) => {}
        }
        true
    }
}

impl Remains {
    /// Lands one write of each kind, and tells whether there was any.
    pub fn land(&mut self) -> bool {
        self.worker.run_next() | self.background.next().map(|job| drop(job())).is_some()
    }
}

fn take_worker(app: &TestApp) -> Worker {
    let store = app.world().resource::<Store>();
    store
        .take_worker()
        .expect("a test App's store is in lockstep")
}
