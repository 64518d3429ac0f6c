//! The state of one run of trading's simulation.

use std::{collections::BTreeMap, rc::Rc, time::Duration};

use bevy_app::App;
use bevy_ecs::prelude::*;

use super::{game::GameLayer, invariant::Invariant, outcome::Problem, remote_game::RemoteGame};
use crate::{
    node::Role,
    player::{Player, PlayerId, Players},
    pokemon::Pokemon,
    stream::Budget,
    testing::{bed::TestBed, cluster::Cluster},
    trade::{
        ChannelId, Channels, PoolId, Request, TradeLink, TradePlugin,
        remote::request::RemoteRequest,
    },
};

const PLAYERS: u64 = 5;
pub(super) const STARTERS: [&str; 4] = ["pidgey", "eevee", "mewtwo", "magikarp"];
const YEAR: Duration = Duration::from_secs(365 * 86_400);

/// The configs that nodes start with and reload to. The first lets every ticket finish.
pub(super) const CONFIGS: [&str; 4] = [
    r#"(max_queued_per_player_per_channel: 3, channels: [
        (id: "main", cooldown_seconds: 0, pool_id: "p", pool_wait_seconds: 2),
        (id: "rare", cooldown_seconds: 1, banding: Rarity, delivery: OnClaim),
        (id: "gts", cooldown_seconds: 0, wishes: true, daily_limit: 3, pool_id: "wild", pool_wait_seconds: 2,
         pool_odds: {"shiny": 4}, pity: (labels: ["shiny"], after: 1))],
        pools: [(id: "p", seeds: ["ditto", "mew"]),
        (id: "wild", generate: (count: 3, species: ["pidgey", "eevee", "magikarp"], shiny_odds: 3),
         max_per_species: 1, min_age_seconds: 1, max_age_seconds: 15)])"#,
    r#"(pools: [(id: "p", seeds: ["ditto"]), (id: "q", seeds: ["abra"])], channels: [
        (id: "main", cooldown_seconds: 2, queue_capacity: 2, max_wait_seconds: 3, blocked_species: ["eevee"]),
        (id: "rare", cooldown_seconds: 0, banding: Rarity, pool_id: "q", pool_draw: (same_band: true, not_own: true)),
        (id: "gts", cooldown_seconds: 0, pool_id: "q")])"#,
    r#"(allow_cancel_queued: false, max_queued_per_player_per_channel: 2, channels: [
        (id: "main", cooldown_seconds: 0, max_level: 15, delivery: OnClaim, daily_limit: 2)])"#,
    r#"(channels: [(id: "main", enabled: false), (id: "rare", cooldown_seconds: 0),
        (id: "gts", wishes: true, open: ["Fri 00:00 - 23:00"])])"#,
];

pub(super) fn config(index: usize) -> Channels {
    Channels::from_ron(CONFIGS[index]).expect("the simulation's configs are valid")
}

pub(super) fn channels() -> [ChannelId; 3] {
    ["main", "rare", "gts"].map(|id| ChannelId::new(id).expect("a valid id"))
}

pub(super) fn main_pool() -> PoolId {
    PoolId::new("p").expect("a valid id")
}

pub(super) struct Run {
    pub cluster: Cluster,
    pub game: Rc<dyn GameLayer>,
    /// Whether the game layer is not the bundled one.
    pub has_own_game: bool,
    pub remote: Option<RemoteGame>,
    pub players: Vec<PlayerId>,
    /// The node that each player is really on. Their entity on any other is a stale copy.
    pub homes: BTreeMap<PlayerId, usize>,
    pub invariant: Invariant,
}

impl Run {
    pub fn new(bed: TestBed, seed: u64, roles: &[Role], game: Rc<dyn GameLayer>) -> Self {
        let mut cluster = Cluster::start(bed, seed, roles, |_| {
            let game = game.clone();
            move |app: &mut App| {
                game.build(app.add_plugins(TradePlugin::new(config(0))));
                if seed % 3 == 2 {
                    app.world_mut().resource_mut::<TradeLink>().driver.budget = Budget::STARVED;
                }
            }
        });
        cluster.long_clock_jump = YEAR;
        let players: Vec<_> = (0..PLAYERS).map(PlayerId::from).collect();
        let mut invariant = Invariant::new(cluster.bed.database().clone());
        for (player, first_id) in players.iter().zip((0..).step_by(STARTERS.len())) {
            let starter =
                |(species, id): (&str, u64)| Pokemon::new(id.into(), species, 5 + id as u32);
            let starters: Vec<_> = STARTERS.into_iter().zip(first_id..).map(starter).collect();
            (invariant.expected).extend(starters.iter().map(|pokemon| pokemon.id.clone()));
            game.create_save(player, starters);
        }
        Self {
            cluster,
            game,
            has_own_game: false,
            remote: None,
            players,
            homes: BTreeMap::new(),
            invariant,
        }
    }

    /// Adds a remote game, in which each player has two more Pokemon.
    pub fn with_remote_game(mut self) -> Self {
        let mut remote = RemoteGame::new(self.cluster.bed.database().clone());
        for (player, id) in self.players.iter().cycle().zip(1000..1000 + 2 * PLAYERS) {
            let pokemon = Pokemon::new(id.into(), STARTERS[id as usize % STARTERS.len()], 10);
            self.invariant.expected.insert(pokemon.id.clone());
            let save = remote.saves.entry(player.clone()).or_default();
            save.party.insert(pokemon.id.clone(), pokemon.into());
        }
        self.remote = Some(remote);
        self
    }

    pub fn send_remote(&mut self, node: usize, request: RemoteRequest) {
        let mut link = self.world(node).resource_mut::<TradeLink>();
        link.send(Request::Remote(request));
    }

    pub fn check(&mut self) -> Result<(), Problem> {
        self.invariant
            .check(&*self.game, &self.players, self.remote.as_ref())
    }

    pub fn world(&mut self, node: usize) -> &mut World {
        self.cluster.nodes[node].app.world_mut()
    }

    pub fn entity_of(&self, node: usize, player: &PlayerId) -> Option<Entity> {
        let world = self.cluster.nodes[node].app.world();
        world.resource::<Players>().get(player)
    }

    /// Loads a player afresh on a node, which becomes their home.
    pub fn join(&mut self, node: usize, player: &PlayerId) {
        self.leave(node, player);
        self.world(node).spawn(Player(player.clone()));
        self.homes.insert(player.clone(), node);
    }

    pub fn leave(&mut self, node: usize, player: &PlayerId) {
        if let Some(entity) = self.entity_of(node, player) {
            self.world(node).despawn(entity);
        }
    }
}
