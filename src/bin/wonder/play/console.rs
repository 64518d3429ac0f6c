//! Executes a script's steps on one server and its players.

use std::{
    collections::BTreeMap,
    sync::atomic::{AtomicBool, Ordering},
    thread,
    time::{Duration, Instant},
};

use anyhow::{anyhow, bail, ensure};
use bevy_app::AppExit;
use bevy_ecs::prelude::*;
use bevy_wonder::{
    Clock, Node, Properties, ReloadConfig,
    inspect::Inspector,
    prelude::*,
    testing::{TestApp, TestBed},
};
use serde_json::json;
use tempfile::TempDir;

use super::{
    Args,
    printer::Printer,
    script::{HELP, Step},
    setup::Assets,
};

/// How often the server ticks on the real clock.
pub const IDLE_TICK: Duration = Duration::from_millis(50);
/// How long a line waits for the answer of a coordinator in another process.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(10);
const ANSWER_POLL_INTERVAL: Duration = Duration::from_millis(5);

/// Set by Ctrl-C and SIGTERM. The console then shuts down cleanly, which frees the lease and the
/// temporary folder.
pub static INTERRUPTED: AtomicBool = AtomicBool::new(false);

pub struct Console {
    /// This field is first so that it is dropped first. SQLite merges its log into the database
    /// file only if the last connection to close can write.
    inspector: Inspector,
    app: TestApp,
    printer: Printer,
    assets: Assets,
    scripted: bool,
    /// Every player that a line has named, with the permissions and meta values that a game would
    /// keep.
    accounts: BTreeMap<PlayerId, Account>,
    /// This field is last, so that the database has closed before its folder is deleted.
    temp_dir: Option<TempDir>,
}

#[derive(Default)]
struct Account {
    has_left: bool,
    permissions: Permissions,
    meta: PlayerMeta,
}

impl Console {
    pub fn open(args: &Args) -> anyhow::Result<Self> {
        let assets = Assets::checked(args.assets.as_deref())?;
        let (database, temp_dir) = match &args.db {
            Some(url) => (url.parse()?, None),
            None => {
                let temp_dir = TempDir::with_prefix("wonder-play-")?;
                (
                    Database::sqlite(temp_dir.path().join("wonder.db")),
                    Some(temp_dir),
                )
            }
        };
        let inspector = Inspector::new(database.clone());
        let mut bed = TestBed::default()
            .with_database(database.clone())
            .with_role(args.role.into())
            .with_seed(args.seed.unwrap_or_else(rand::random));
        if let Some(start) = args.start {
            bed.clock().set(start);
        }
        let scripted = args.script.is_some();
        if !scripted {
            bed = bed.with_clock(Clock::default());
        } else if let Ok(seen) = Inspector::new(database).latest_time() {
            // A database that cannot be read is either new, or fails below with its own error.
            bed.clock().set(seen.max(bed.clock().now()));
        }
        let printer = Printer::new(args.json);
        let app = bed.start({
            let (assets, printer) = (assets.clone(), printer.clone());
            move |app| {
                assets.add_plugins(app);
                printer.observe(app);
            }
        });
        check_store(&app, true)?;
        Ok(Self {
            inspector,
            app,
            printer,
            assets,
            scripted,
            accounts: BTreeMap::new(),
            temp_dir,
        })
    }

    /// Executes a step, waits for its effects, and prints them.
    pub fn execute(&mut self, step: Step) -> anyhow::Result<()> {
        match step {
            Step::Give(player, properties) => self.give(&player, &properties)?,
            Step::Chat(player, line) => {
                if let Some(entity) = self.entity_of(&player) {
                    self.app.world_mut().trigger(ChatLine::new(entity, line));
                }
            }
            Step::Meta(player, key, value) => self.edit(player, |it| it.meta.set(&key, value)),
            Step::Grant(player, name) => self.edit(player, |it| it.permissions.grant(&name)),
            Step::Join(player) => self.edit(player, |it| it.has_left = false),
            Step::Leave(player) => self.edit(player, |it| it.has_left = true),
            Step::Wait(time) => self.wait(time)?,
            Step::Reload if self.assets.are_built_in() => {
                self.skip("the built-in assets never change: name a folder with --assets");
            }
            Step::Reload => self.app.world_mut().trigger(ReloadConfig),
            Step::Restart => self.restart(),
            Step::Show => self.show()?,
            Step::Help => HELP.lines().for_each(|line| {
                self.printer
                    .emit(json!({"event": "help", "text": line}), line);
            }),
            Step::Quit => {}
        }
        self.idle()?;
        self.await_coordinator()
    }

    /// Does whatever is due now.
    pub fn idle(&mut self) -> anyhow::Result<()> {
        self.app.settle();
        self.printer.flush()?;
        ensure!(!INTERRUPTED.load(Ordering::Relaxed), "interrupted");
        check_store(&self.app, self.scripted)
    }

    /// Frees the lease, so that another node takes over at once.
    pub fn close(mut self) {
        self.app.world_mut().write_message(AppExit::Success);
        self.app.update();
    }

    /// On a shared database the coordinator may be another process, which takes real time.
    fn await_coordinator(&mut self) -> anyhow::Result<()> {
        if self.temp_dir.is_some() || self.is_coordinator() {
            return Ok(());
        }
        let start = Instant::now();
        // An answer can lead to another request, so the wait ends only after two polls find none
        // due.
        let mut quiet_polls = 0;
        while quiet_polls < 2 && start.elapsed() < ANSWER_TIMEOUT {
            quiet_polls += 1;
            // An error is ignored here, since the App reports outages itself.
            if self.inspector.is_answer_due().unwrap_or(false) {
                quiet_polls = 0;
                thread::sleep(ANSWER_POLL_INTERVAL);
            }
            self.idle()?;
        }
        Ok(())
    }

    fn is_coordinator(&mut self) -> bool {
        let check = |trading: Trading, node: Res<Node>| {
            node.id()
                .is_some_and(|id| trading.coordinator() == Some(id))
        };
        self.app
            .world_mut()
            .run_system_cached(check)
            .unwrap_or(false)
    }

    fn give(&mut self, player: &PlayerId, properties: &Properties) -> anyhow::Result<()> {
        let Some(entity) = self.entity_of(player) else {
            return Ok(());
        };
        let now = self.app.bed().clock().now();
        let world = self.app.world_mut();
        let id = world.resource_mut::<Node>().fresh_id(now);
        let pokemon =
            properties.create(id.ok_or(anyhow!("the database was never reached"))?.into());
        let trainer = world.get_mut::<Trainer>(entity);
        match trainer.map(|mut trainer| trainer.give(pokemon.clone())) {
            Some(Ok(())) => self.printer.emit(
                json!({"event": "given", "player": player, "pokemon": pokemon}),
                format!("{player} was given {pokemon}"),
            ),
            Some(Err(_)) => self.skip(&format!("{player}'s party and PC are full")),
            None => self.skip(&format!("{player}'s save has not loaded")),
        }
        Ok(())
    }

    fn wait(&mut self, time: Duration) -> anyhow::Result<()> {
        if self.scripted {
            self.app.advance(time);
            return Ok(());
        }
        let start = Instant::now();
        while let Some(left) = time.checked_sub(start.elapsed()) {
            thread::sleep(left.min(IDLE_TICK));
            self.idle()?;
        }
        Ok(())
    }

    fn restart(&mut self) {
        self.printer
            .emit(json!({"event": "restarted"}), "restarted");
        self.app.restart();
        for (player, account) in &self.accounts {
            account.apply(player, self.app.world_mut());
        }
    }

    fn show(&mut self) -> anyhow::Result<()> {
        let mut holdings = self.inspector.holdings()?;
        for player in self.accounts.keys() {
            holdings.players.entry(player.clone()).or_default();
        }
        let config = self.app.world().get_resource::<Channels>();
        for pool in config.into_iter().flat_map(|config| &config.pools) {
            holdings.pools.entry(pool.id.clone()).or_default();
        }
        self.printer.state(&holdings);
        Ok(())
    }

    /// The entity of a player, who joins if they are new. Returns `None` for one who has left.
    fn entity_of(&mut self, player: &PlayerId) -> Option<Entity> {
        if !self.accounts.contains_key(player) {
            self.edit(player.clone(), |_| {});
            self.app.settle();
        }
        let entity = self.app.world().resource::<Players>().get(player);
        if entity.is_none() {
            self.skip(&format!("{player} has left: `join {player}` first"));
        }
        entity
    }

    fn edit(&mut self, player: PlayerId, change: impl FnOnce(&mut Account)) {
        let account = self.accounts.entry(player.clone()).or_default();
        change(account);
        account.apply(&player, self.app.world_mut());
    }

    fn skip(&self, why: &str) {
        let object = json!({"event": "skipped", "message": why});
        self.printer.emit(object, format!("skipped: {why}"));
    }
}

impl Account {
    /// Spawns, updates or despawns the player's entity.
    fn apply(&self, player: &PlayerId, world: &mut World) {
        let granted = (self.permissions.clone(), self.meta.clone());
        match (world.resource::<Players>().get(player), self.has_left) {
            (Some(entity), true) => drop(world.despawn(entity)),
            (Some(entity), false) => drop(world.entity_mut(entity).insert(granted)),
            (None, false) => drop(world.spawn((Player(player.clone()), granted))),
            (None, true) => {}
        }
    }
}

/// A person can wait for an outage to end. A script stops, since its lines would have no effect.
fn check_store(app: &TestApp, outage_is_fatal: bool) -> anyhow::Result<()> {
    let database = app.bed().database();
    match app.world().resource() {
        StoreStatus::Halted(error) => bail!("{database}: {error}"),
        StoreStatus::Unavailable(error) if outage_is_fatal => bail!("{database}: {error}"),
        _ => Ok(()),
    }
}
