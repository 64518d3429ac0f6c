//! One random thing that happens.

use std::time::Duration;

use bevy_app::AppExit;
use rand::{
    RngExt,
    seq::{IndexedRandom, IteratorRandom},
};

use super::{
    Problem, Run,
    server::{CONFIG_COUNT, Server},
};
use crate::{
    audit,
    clock::Timestamp,
    player::{Player, PlayerId},
    pokemon::PokemonId,
    store::Fault,
    trade::{AdminAction, AdminRequest, ChannelId, PoolId, Storage, TradeRequest},
};

#[derive(Clone, Copy)]
enum Step {
    Tick,
    Work,
    Time,
    Request,
    Play,
    Move,
    SecondLogin,
    Leave,
    Admin,
    Operator,
    Reload,
    Pause,
    ClockJump,
    Kill,
    Exit,
    LateWrite,
    Prune,
}

const WEIGHTS: [(Step, u32); 17] = [
    (Step::Tick, 380),
    (Step::Work, 380),
    (Step::Time, 50),
    (Step::Request, 120),
    (Step::Play, 10),
    (Step::Move, 14),
    (Step::SecondLogin, 10),
    (Step::Leave, 8),
    (Step::Admin, 8),
    (Step::Operator, 30),
    (Step::Reload, 6),
    (Step::Pause, 2),
    (Step::ClockJump, 3),
    (Step::Kill, 4),
    (Step::Exit, 4),
    (Step::LateWrite, 18),
    (Step::Prune, 3),
];

const YEAR_MILLIS: u64 = 365 * 86_400_000;

/// The share of writes that fail.
const FAULT_RATE: f64 = 0.04;

impl Run {
    pub(super) fn step(&mut self) -> Result<(), Problem> {
        let step = WEIGHTS.choose_weighted(&mut self.dice, |(_, weight)| *weight);
        let step = step.map_or(Step::Tick, |(step, _)| *step);
        let index = self.dice.random_range(..self.servers.len());
        let player = self.players[self.dice.random_range(..self.players.len())].clone();
        let server = &mut self.servers[index];
        self.faults += usize::from(matches!(step, Step::Pause | Step::ClockJump | Step::Kill));
        match step {
            Step::Tick | Step::Work if server.paused_for > 0 => server.paused_for -= 1,
            Step::Tick => server.app.update(),
            Step::Work => return self.work(index),
            Step::Time => {
                let millis = self.dice.random_range(..800);
                self.pass_time(Duration::from_millis(millis));
            }
            Step::Request => self.request(index, &player),
            Step::Play => {
                if let Some(entity) = server.entity_of(&player) {
                    self.game.play(server.app.world_mut(), entity);
                }
            }
            Step::Move => {
                let ghost = self.dice.random_bool(0.25);
                if let Some(old) = self.homes.remove(&player).filter(|_| !ghost) {
                    self.servers[old].kick(&player);
                }
                self.join(index, &player);
            }
            Step::SecondLogin => {
                if server.entity_of(&player).is_none() {
                    server.app.world_mut().spawn(Player(player));
                }
            }
            Step::Operator => self.follow_advice()?,
            Step::Leave => server.kick(&player),
            Step::Admin => self.administer(index, player),
            Step::Reload => server.reload(
                self.dice
                    .random_range(..2 * CONFIG_COUNT)
                    .saturating_sub(CONFIG_COUNT),
            ),
            Step::Pause => server.paused_for = self.dice.random_range(..150),
            Step::ClockJump => {
                let ahead = match self.dice.random_bool(0.2) {
                    true => YEAR_MILLIS,
                    false => self.dice.random_range(..20_000),
                };
                let time = self.bed.clock().now().as_millis() + ahead - 10_000;
                server.app.bed().clock().set(Timestamp::from_millis(time));
            }
            Step::Kill => self.remains.push(server.restart()),
            Step::Exit => {
                // Otherwise the node exits with the store's work still under way.
                if self.dice.random_bool(0.7) {
                    server.work_store(None);
                }
                server.app.world_mut().write_message(AppExit::Success);
                server.app.update();
                let mut remains = server.restart();
                while remains.land() {}
                return self.check();
            }
            Step::Prune => drop(audit::prune(self.bed.database(), self.bed.clock().now())?),
            Step::LateWrite if self.remains.is_empty() => {}
            Step::LateWrite => {
                let which = self.dice.random_range(..self.remains.len());
                if self.dice.random_bool(0.3) || !self.remains[which].land() {
                    self.remains.swap_remove(which);
                }
                return self.check();
            }
        }
        // The bundled layer writes only through the store, but another game may have saved just now.
        if self.foreign { self.check() } else { Ok(()) }
    }

    pub(super) fn pass_time(&self, time: Duration) {
        self.bed.clock().advance(time);
        self.servers
            .iter()
            .for_each(|server| server.app.bed().clock().advance(time));
    }

    pub(super) fn join(&mut self, index: usize, player: &PlayerId) {
        self.servers[index].kick(player);
        self.servers[index]
            .app
            .world_mut()
            .spawn(Player(player.clone()));
        self.homes.insert(player.clone(), index);
    }

    fn work(&mut self, index: usize) -> Result<(), Problem> {
        for work in [Server::work_store, Server::work_game, Server::work_store] {
            let fault = [Fault::BeforeCommit, Fault::ReplyLost]
                .choose(&mut self.dice)
                .copied();
            let fault = fault.filter(|_| self.dice.random_bool(FAULT_RATE));
            if work(&mut self.servers[index], fault) {
                self.faults += usize::from(fault.is_some());
                self.check()?;
            }
        }
        Ok(())
    }

    /// It comes from the player's ghost, if they have one on this server.
    fn request(&mut self, mut index: usize, player: &PlayerId) {
        if self.servers[index].entity_of(player).is_none() {
            index = self.homes.get(player).copied().unwrap_or(index);
        }
        let Some(entity) = self.servers[index].entity_of(player) else {
            return self.join(index, player);
        };
        let channel = self.any_channel();
        let world = self.servers[index].app.world_mut();
        let storage = Storage::of(world);
        let owns = |id: &&PokemonId| {
            storage
                .as_ref()
                .is_some_and(|storage| storage.find(world, entity, id).is_some())
        };
        let pokemon = self
            .census
            .expected
            .iter()
            .filter(owns)
            .choose(&mut self.dice);
        let request = match (self.dice.random_range(..10u8), pokemon) {
            (0..6, Some(pokemon)) => {
                TradeRequest::submit(entity, pokemon.clone()).in_channel(channel)
            }
            (6, _) => TradeRequest::cancel(entity),
            (7, _) => TradeRequest::claim(entity),
            _ => TradeRequest::claim_all(entity),
        };
        if self.dice.random_bool(0.2) {
            world.write_message(request.clone());
        }
        world.write_message(request);
    }

    fn administer(&mut self, index: usize, player: PlayerId) {
        let pokemon = self.census.expected.iter().choose(&mut self.dice).cloned();
        let pokemon = pokemon.unwrap_or(0.into());
        let pool = main_pool();
        let action = match self.dice.random_range(..8u8) {
            0 => AdminAction::ReturnEntry(pokemon),
            1 => AdminAction::ResetCooldown(player, None),
            2 => AdminAction::AddToPool(pool, "zubat".into()),
            3 => AdminAction::RemoveFromPool(pokemon),
            4 => AdminAction::ReseedPool(pool),
            5 => AdminAction::Pause(self.any_channel()),
            _ => AdminAction::Resume(self.any_channel()),
        };
        self.send_admin(index, action);
    }

    /// Sends it twice, which must not make it happen twice.
    pub(super) fn send_admin(&mut self, index: usize, action: AdminAction) {
        let mut request = AdminRequest::new("simulation", action);
        request.id = uuid::Uuid::from_u128(self.dice.random());
        self.servers[index]
            .app
            .world_mut()
            .write_message_batch([request.clone(), request]);
    }

    fn any_channel(&mut self) -> ChannelId {
        let [main, rare] = channels();
        if self.dice.random_bool(0.7) {
            main
        } else {
            rare
        }
    }
}

pub(super) fn channels() -> [ChannelId; 2] {
    ["main", "rare"].map(|id| ChannelId::new(id).expect("a valid id"))
}

pub(super) fn main_pool() -> PoolId {
    PoolId::new("p").expect("a valid id")
}
