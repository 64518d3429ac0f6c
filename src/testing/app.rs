//! An App that a test drives step by step.

use std::{
    ops::{Deref, DerefMut},
    thread,
    time::Duration,
};

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;

use super::{bed::TestBed, recorder::Recorder};
use crate::{
    clock::Alarm,
    config::ConfigStatus,
    node::Node,
    party::Trainer,
    player::{Player, PlayerId, Players},
    pokemon::{PokemonId, Properties},
    store::Store,
};

/// No chain of steps goes this many updates without a write.
const QUIET_UPDATES: usize = 4;
/// Work that makes more work for ever is given up on here.
const MAX_UPDATES: usize = 10_000;

/// Updates the Apps of a cluster in turn, until none has anything left to do at this time.
pub fn settle(apps: &mut [&mut TestApp]) {
    let (mut quiet, mut updates) = (0, 0);
    while quiet < QUIET_UPDATES && updates < MAX_UPDATES {
        let busy = apps
            .iter_mut()
            .map(|app| app.step())
            .fold(false, |any, busy| any | busy);
        (quiet, updates) = (if busy { 0 } else { quiet + 1 }, updates + 1);
    }
}

impl TestBed {
    /// Starts an App, and lets it [settle](TestApp::settle).
    ///
    /// It has a [`NodePlugin`](crate::NodePlugin) and a [`StorePlugin`](crate::StorePlugin) in lockstep, and runs one fixed tick an update.
    /// `setup` adds the rest, and is called again at each restart.
    pub fn start(&self, setup: impl Fn(&mut App) + 'static) -> TestApp {
        let mut app = self.start_cold(setup);
        app.settle();
        app
    }

    /// Like [`start`](Self::start), but the App has not had an update yet.
    pub fn start_cold(&self, setup: impl Fn(&mut App) + 'static) -> TestApp {
        TestApp::new(self.clone(), Box::new(setup))
    }
}

type Setup = Box<dyn Fn(&mut App)>;

/// An [`App`] from a [`TestBed`].
pub struct TestApp {
    app: App,
    bed: TestBed,
    setups: Vec<Setup>,
    restarts: u64,
}

impl TestApp {
    fn new(bed: TestBed, setup: Setup) -> Self {
        Self {
            app: bed.build(0, &setup),
            bed,
            setups: vec![setup],
            restarts: 0,
        }
    }

    /// What it stands on.
    pub fn bed(&self) -> &TestBed {
        &self.bed
    }

    /// Updates until nothing is left to do at this time. It does not wait for a game's own threads.
    pub fn settle(&mut self) {
        settle(&mut [self]);
    }

    /// Moves the virtual clock on. It stops to settle wherever something falls due.
    pub fn advance(&mut self, by: Duration) {
        let clock = self.bed.clock().clone();
        let end = clock.now() + by;
        self.settle();
        loop {
            let alarm = self.world().resource::<Alarm>().deadline;
            let next = alarm.filter(|at| clock.now() < *at && *at < end);
            clock.set(next.unwrap_or(end));
            self.settle();
            if next.is_none() {
                return;
            }
        }
    }

    /// Drops the App with no shutdown, as a crash would, and starts another. No player is on it.
    pub fn restart(&mut self) {
        self.restart_cold();
        self.settle();
    }

    /// Like [`restart`](Self::restart), but the new App has not had an update yet.
    pub fn restart_cold(&mut self) {
        // The old one must let go of the database first.
        self.app = App::empty();
        self.restarts += 1;
        let setup = |app: &mut App| self.setups.iter().for_each(|setup| setup(app));
        self.app = self.bed.build(self.restarts, &setup);
    }

    /// Collects every event of one type from now on.
    pub fn record<E: Event + Clone>(&mut self) -> Recorder<E> {
        let recorder = Recorder::new();
        recorder.attach(&mut self.app);
        let again = recorder.clone();
        self.setups.push(Box::new(move |app| again.attach(app)));
        recorder
    }

    /// Writes a request, and settles.
    pub fn send(&mut self, request: impl Message) {
        self.world_mut().write_message(request);
        self.settle();
    }

    /// The entity of a player, who joins first if they are not here.
    ///
    /// # Panics
    /// If `name` is no valid id.
    pub fn join(&mut self, name: &str) -> Entity {
        let id = PlayerId::new(name).expect("a valid player id");
        let known = self.world().resource::<Players>().get(&id);
        known.unwrap_or_else(|| {
            let entity = self.world_mut().spawn(Player(id)).id();
            self.settle();
            entity
        })
    }

    /// Despawns a player, and settles.
    pub fn leave(&mut self, player: Entity) {
        self.world_mut().despawn(player);
        self.settle();
    }

    /// Creates a Pokemon from a [property string](Properties), for a player of the bundled game layer.
    ///
    /// # Panics
    /// If the text is wrong, or the player has no [`Trainer`] or no room.
    pub fn give(&mut self, player: Entity, properties: &str) -> PokemonId {
        let properties: Properties = properties.parse().expect("a valid property string");
        let now = self.bed.clock().now();
        let id = self.world_mut().resource_mut::<Node>().fresh_id(now);
        let id = PokemonId::from(id.expect("the node has reached its database"));
        let trainer = self.world_mut().get_mut::<Trainer>(player);
        let given = trainer
            .expect("the player has loaded")
            .give(properties.create(id.clone()));
        given.expect("the player has room");
        self.settle();
        id
    }

    /// Runs one update, and tells whether it got anywhere.
    fn step(&mut self) -> bool {
        let writes = |app: &App| app.world().resource::<Store>().writes();
        let before = writes(&self.app);
        self.insert_resource(Alarm::default());
        self.app.update();
        let loading = self
            .world()
            .get_resource()
            .is_some_and(|status: &ConfigStatus| {
                status.is_loading() || status.modules_loading || status.is_polling_versions
            });
        if loading {
            thread::sleep(Duration::from_millis(1));
        }
        loading || self.world().resource::<Alarm>().unfinished || writes(&self.app) != before
    }
}

impl Deref for TestApp {
    type Target = App;

    fn deref(&self) -> &App {
        &self.app
    }
}

impl DerefMut for TestApp {
    fn deref_mut(&mut self) -> &mut App {
        &mut self.app
    }
}
