//! A server whose players type by name.

use std::{
    ops::{Deref, DerefMut},
    time::Duration,
};

use bevy_app::{App, Plugin};
use bevy_wonder::{
    prelude::*,
    testing::{Recorder, TestApp, TestBed},
};

pub const CHANNELS: &str = r#"(
    max_queued_per_player_per_channel: 2,
    channels: [
        (id: "main", name: "Wonder Trade", cooldown_seconds: 0),
        (id: "slow", cooldown_seconds: 125, max_wait_seconds: 600, banding: Rarity),
        (id: "gift", cooldown_seconds: 0, delivery: OnClaim, pool_id: "box", pool_wait_seconds: 10),
        (id: "vip", permission: "wonder.vip"),
        (id: "off", enabled: false),
    ],
    pools: [(id: "box", seeds: ["mew level=7"])],
)"#;

pub struct Chat {
    app: TestApp,
    pub replies: Recorder<Reply>,
}

impl Chat {
    /// With the bundled game layer, and no room in any PC but for one Pokemon.
    pub fn new() -> Self {
        Self::on(&TestBed::default(), party)
    }

    pub fn on<G: Plugin>(bed: &TestBed, game: fn() -> G) -> Self {
        Self::start(bed, CHANNELS, move |app| {
            app.add_plugins((game(), CommandPlugin::default()));
        })
    }

    /// With other channels.
    pub fn with(channels: &str) -> Self {
        Self::start(&TestBed::default(), channels, |app| {
            app.add_plugins((party(), CommandPlugin::default()));
        })
    }

    pub fn start(bed: &TestBed, channels: &str, plugins: impl Fn(&mut App) + 'static) -> Self {
        let channels = Channels::from_ron(channels).unwrap();
        let mut app =
            bed.start(move |app| plugins(app.add_plugins(TradePlugin::new(channels.clone()))));
        let replies = app.record();
        Self { app, replies }
    }

    /// What a player is told from typing a line on. What they were told before is dropped.
    pub fn types(&mut self, name: &str, line: &str) -> Vec<String> {
        let player = self.join(name);
        self.replies.take();
        self.send(ChatLine::new(player, line));
        self.heard(name)
    }

    /// What a player has been told since the last call. What others were told is dropped.
    pub fn heard(&mut self, name: &str) -> Vec<String> {
        let player = self.join(name);
        let replies = self.replies.take().into_iter();
        let replies = replies.filter(|reply| reply.player == player);
        replies.map(|reply| reply.text).collect()
    }

    pub fn gets(&mut self, name: &str, properties: &str) -> PokemonId {
        let player = self.join(name);
        self.give(player, properties)
    }

    /// Gives a player a Pokemon, and has them offer it.
    pub fn offers(&mut self, name: &str, properties: &str, channel: &str) -> PokemonId {
        let (id, player) = (self.gets(name, properties), self.join(name));
        self.send(ChatLine::new(player, format!("/wt trade {id} {channel}")));
        id
    }

    pub fn grant(&mut self, name: &str, permission: &str) {
        let player = self.join(name);
        let granted = self.world_mut().get_mut::<Permissions>(player);
        granted.unwrap().grant(permission);
    }

    pub fn wait(&mut self, seconds: u64) {
        self.advance(Duration::from_secs(seconds));
    }
}

pub fn party() -> PartyPlugin {
    PartyPlugin::default().with_pc_capacity(1)
}

impl Deref for Chat {
    type Target = TestApp;

    fn deref(&self) -> &TestApp {
        &self.app
    }
}

impl DerefMut for Chat {
    fn deref_mut(&mut self) -> &mut TestApp {
        &mut self.app
    }
}
