//! A server with the bundled game layer, driven by players' names.

use std::{
    collections::BTreeMap,
    ops::{Deref, DerefMut},
    time::Duration,
};

use bevy_app::App;
use bevy_ecs::{prelude::*, system::SystemState};
use bevy_wonder::{
    audit,
    inspect::{Holdings, Inspector},
    prelude::*,
    testing::{self, Recorder, TestApp, TestBed},
    trade::{AdminAction, AdminRequest, ChannelId, TradeEvent, TradeRecorded},
};

pub fn channels(ron: &str) -> Channels {
    Channels::from_ron(ron).unwrap()
}

/// The channel `main` with these keys, and no cooldown unless they set one.
pub fn main_with(keys: &str) -> String {
    let cooldown = if keys.contains("cooldown_seconds") {
        ""
    } else {
        "cooldown_seconds: 0,"
    };
    format!(r#"channels: [(id: "main", {cooldown} {keys})],"#)
}

pub fn channel(id: &str) -> ChannelId {
    id.parse().unwrap()
}

pub fn player(id: &str) -> PlayerId {
    id.parse().unwrap()
}

pub fn settle<const N: usize>(tables: [&mut Table; N]) {
    testing::settle(&mut tables.map(|table| &mut **table));
}

pub struct Table {
    app: TestApp,
    pub refused: Recorder<TradeRefused>,
    pub delivered: Recorder<TradeDelivered>,
    pub recorded: Recorder<TradeRecorded>,
}

impl Table {
    /// `config` is the inside of a `channels.ron`.
    pub fn new(config: &str) -> Self {
        Self::on(&TestBed::default(), config, |_| {})
    }

    pub fn on(bed: &TestBed, config: &str, more: impl Fn(&mut App) + 'static) -> Self {
        let config = channels(&format!("({config})"));
        Self::around(bed.start(move |app| {
            app.add_plugins(TradePlugin::new(config.clone()));
            more(app);
            if !app.is_plugin_added::<TradeStoragePlugin>() {
                app.add_plugins(PartyPlugin::default());
            }
        }))
    }

    pub fn around(mut app: TestApp) -> Self {
        Self {
            refused: app.record(),
            delivered: app.record(),
            recorded: app.record(),
            app,
        }
    }

    /// Gives a player a new Pokemon, and offers it in the default channel.
    pub fn offer(&mut self, name: &str, properties: &str) -> PokemonId {
        self.offer_in(name, properties, "main")
    }

    pub fn offer_in(&mut self, name: &str, properties: &str, id: &str) -> PokemonId {
        let player = self.join(name);
        let pokemon = self.give(player, properties);
        self.send(TradeRequest::submit(player, pokemon.clone()).in_channel(channel(id)));
        pokemon
    }

    pub fn ask(&mut self, name: &str, request: impl FnOnce(Entity) -> TradeRequest) {
        let player = self.join(name);
        self.send(request(player));
    }

    pub fn administer(&mut self, action: AdminAction) -> Result<String, String> {
        self.send(AdminRequest::new("oak", action));
        let mut events = self.recorded.take().into_iter().rev();
        let report = events.find_map(|recorded| match recorded.event {
            TradeEvent::Administered(report) => Some(report.result.clone()),
            _ => None,
        });
        report.expect("the action was answered")
    }

    pub fn reload(&mut self, config: &str) {
        self.insert_resource(channels(&format!("({config})")));
        self.settle();
    }

    pub fn wait(&mut self, seconds: u64) {
        self.advance(Duration::from_secs(seconds));
    }

    /// The codes of the refusals since the last call.
    pub fn refusals(&self) -> Vec<&'static str> {
        self.refused
            .take()
            .iter()
            .map(|refused| refused.reason.code())
            .collect()
    }

    pub fn trainer(&mut self, name: &str) -> Mut<'_, Trainer> {
        let player = self.join(name);
        self.world_mut().get_mut(player).unwrap()
    }

    /// The species in a player's party and PC.
    pub fn has(&mut self, name: &str) -> Vec<String> {
        let trainer = self.trainer(name);
        species(trainer.party().iter().chain(trainer.pc()))
    }

    pub fn read<T>(&mut self, read: impl FnOnce(&Trading) -> T) -> T {
        let mut state = SystemState::<Trading>::new(self.world_mut());
        read(&state.get(self.world()).unwrap())
    }

    /// A worker on the same database, with this config.
    pub fn worker(&self, config: &str) -> Self {
        Self::on(&self.bed().clone().with_role(Role::Worker), config, |_| {})
    }

    pub fn inspector(&self) -> Inspector {
        Inspector::new(self.bed().database().clone())
    }

    pub fn holdings(&self) -> Holdings {
        self.inspector().holdings().unwrap()
    }

    #[track_caller]
    pub fn assert_audit_is_clean(&self) {
        assert_eq!(audit::check(self.bed().database()).unwrap().findings, []);
    }

    /// The species that wait in all queues, by player.
    pub fn queued(&self) -> Vec<String> {
        species(
            self.holdings()
                .players
                .values()
                .flat_map(|held| &held.queued),
        )
    }

    /// The species in all pools, in alphabetical order.
    pub fn pooled(&self) -> Vec<String> {
        let mut pooled = species(self.holdings().pools.values().flatten());
        pooled.sort();
        pooled
    }

    /// How many times each Pokemon is held.
    pub fn census(&self) -> BTreeMap<PokemonId, usize> {
        let mut census = BTreeMap::new();
        for pokemon in self.holdings().iter() {
            *census.entry(pokemon.id.clone()).or_default() += 1;
        }
        census
    }
}

fn species<'a>(pokemon: impl Iterator<Item = &'a Pokemon>) -> Vec<String> {
    pokemon.map(|pokemon| pokemon.species.clone()).collect()
}

impl Deref for Table {
    type Target = TestApp;

    fn deref(&self) -> &TestApp {
        &self.app
    }
}

impl DerefMut for Table {
    fn deref_mut(&mut self) -> &mut TestApp {
        &mut self.app
    }
}
