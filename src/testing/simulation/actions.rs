//! What players, admins and operators do in trading's simulation.

use rand::{
    RngExt,
    seq::{IndexedRandom, IteratorRandom},
};

use super::{
    outcome::Problem,
    run::{CONFIGS, Run, STARTERS, channels, config, main_pool},
};
use crate::{
    audit,
    player::{Player, PlayerId},
    pokemon::PokemonId,
    trade::{AdminAction, AdminRequest, ChannelId, PoolFilter, Storage, TradeRequest},
};

#[derive(Clone, Copy, Debug)]
enum Action {
    Request,
    /// The game does something of its own for a player.
    Play,
    Move,
    SecondLogin,
    Leave,
    Admin,
    Operator,
    Reload,
    Prune,
}

const WEIGHTS: [(Action, u32); 9] = [
    (Action::Request, 120),
    (Action::Play, 10),
    (Action::Move, 14),
    (Action::SecondLogin, 10),
    (Action::Leave, 8),
    (Action::Admin, 14),
    (Action::Operator, 30),
    (Action::Reload, 6),
    (Action::Prune, 3),
];

impl Run {
    pub(super) fn step(&mut self) -> Result<(), Problem> {
        let check = || {
            self.invariant
                .check(&*self.game, &self.players, self.remote.as_ref())
        };
        if let Some(node) = self.cluster.step(check)? {
            self.act(node)?;
            self.act_remotely(node)?;
        }
        // The bundled layer writes only through the store, but another game may have saved just now.
        if self.has_own_game {
            self.check()
        } else {
            Ok(())
        }
    }

    fn act(&mut self, node: usize) -> Result<(), Problem> {
        let rng = &mut self.cluster.rng;
        let action = WEIGHTS.choose_weighted(rng, |(_, weight)| *weight);
        let player = self.players[rng.random_range(..self.players.len())].clone();
        let action = action.map_or(Action::Request, |(action, _)| *action);
        match action {
            Action::Request | Action::Admin => {}
            Action::Operator | Action::Reload | Action::Prune => {
                self.cluster.note(node, format_args!("{action:?}"))
            }
            _ => self
                .cluster
                .note(node, format_args!("{action:?} of player {player}")),
        }
        let rng = &mut self.cluster.rng;
        match action {
            Action::Request => self.request(node, &player),
            Action::Play => {
                if let Some(entity) = self.entity_of(node, &player) {
                    self.game.clone().play(self.world(node), entity);
                }
            }
            Action::Move => {
                let leaves_a_copy = rng.random_bool(0.25);
                if let Some(old) = self.homes.remove(&player).filter(|_| !leaves_a_copy) {
                    self.leave(old, &player);
                }
                self.join(node, &player);
            }
            Action::SecondLogin => {
                if self.entity_of(node, &player).is_none() {
                    self.world(node).spawn(Player(player));
                }
            }
            Action::Leave => self.leave(node, &player),
            Action::Admin => self.administer(node, player),
            Action::Operator => self.follow_advice()?,
            Action::Reload => {
                // Most reloads are to the first config.
                let index = rng.random_range(..2 * CONFIGS.len());
                let channels = config(index.saturating_sub(CONFIGS.len()));
                self.world(node).insert_resource(channels);
            }
            Action::Prune => {
                let prune = if rng.random() {
                    audit::prune
                } else {
                    audit::prune_history
                };
                let bed = &self.cluster.bed;
                prune(bed.database(), bed.clock().now())?;
            }
        }
        Ok(())
    }

    fn act_remotely(&mut self, node: usize) -> Result<(), Problem> {
        let Some(mut remote) = self.remote.take() else {
            return Ok(());
        };
        let (channel, rng) = (self.any_channel(), &mut self.cluster.rng);
        let player = &self.players[rng.random_range(..self.players.len())];
        let request = remote.act(player, channel, rng)?;
        self.remote = Some(remote);
        if let Some(request) = request.filter(|_| rng.random_bool(0.85)) {
            self.cluster
                .note(node, format_args!("a request for offer {}", request.id));
            self.send_remote(node, request);
        }
        self.check()
    }

    /// It comes from the player's stale copy, if they have one on this node.
    fn request(&mut self, mut node: usize, player: &PlayerId) {
        if self.entity_of(node, player).is_none() {
            node = self.homes.get(player).copied().unwrap_or(node);
        }
        let Some(entity) = self.entity_of(node, player) else {
            return self.join(node, player);
        };
        let channel = self.any_channel();
        let world = self.cluster.nodes[node].app.world_mut();
        let storage = Storage::of(world);
        let owns = |id: &&PokemonId| {
            storage
                .as_ref()
                .is_some_and(|storage| storage.find(world, entity, id).is_some())
        };
        let pokemon = self
            .invariant
            .expected
            .iter()
            .filter(owns)
            .choose(&mut self.cluster.rng);
        let request = match (self.cluster.rng.random_range(..10u8), pokemon) {
            (0..6, Some(pokemon)) => {
                let rng = &mut self.cluster.rng;
                let has_wish = channel == channels()[2] && rng.random_bool(0.5);
                let wish = STARTERS.choose(rng).filter(|_| has_wish);
                let mut request = TradeRequest::submit(entity, pokemon.clone()).in_channel(channel);
                request.wish = wish.and_then(|species| species.parse().ok());
                request
            }
            (6, _) => TradeRequest::cancel(entity),
            (7, _) => TradeRequest::claim(entity),
            _ => TradeRequest::claim_all(entity),
        };
        if self.cluster.rng.random_bool(0.2) {
            world.write_message(request.clone());
        }
        let (action, pokemon) = (request.action, request.pokemon.clone());
        world.write_message(request);
        let pokemon = pokemon.map(|id| format!(" of `{id}`")).unwrap_or_default();
        self.cluster
            .note(node, format_args!("{action:?}{pokemon} by player {player}"));
    }

    fn administer(&mut self, node: usize, player: PlayerId) {
        let pokemon = self
            .invariant
            .expected
            .iter()
            .choose(&mut self.cluster.rng)
            .cloned();
        let pokemon = pokemon.unwrap_or(0.into());
        let pool = main_pool();
        let action = match self.cluster.rng.random_range(..14u8) {
            0 => AdminAction::ReturnEntry(pokemon),
            1 => AdminAction::ResetCooldown(player, None),
            2 => AdminAction::AddToPool(pool, "zubat".into()),
            3 => AdminAction::RemoveFromPool(pokemon),
            4 => AdminAction::ReseedPool(pool),
            5 => AdminAction::Pause(self.any_channel()),
            6 => AdminAction::Ban(player, None),
            7 | 8 => AdminAction::Unban(player),
            9 => AdminAction::Link(player, self.players[0].clone()),
            10 => AdminAction::Unlink(player),
            11 => AdminAction::ClearPool(
                pool,
                PoolFilter {
                    depositor: Some(player),
                    ..PoolFilter::default()
                },
            ),
            _ => AdminAction::Resume(self.any_channel()),
        };
        self.cluster
            .note(node, format_args!("an admin's {action:?}"));
        self.send_admin(node, action);
    }

    /// Sends it twice, which must not make it happen twice.
    pub(super) fn send_admin(&mut self, node: usize, action: AdminAction) {
        let mut request = AdminRequest::new("simulation", action);
        request.id = uuid::Uuid::from_u128(self.cluster.rng.random());
        self.cluster.nodes[node]
            .app
            .world_mut()
            .write_message_batch([request.clone(), request]);
    }

    fn any_channel(&mut self) -> ChannelId {
        let [main, rare, gts] = channels();
        match self.cluster.rng.random_range(..10u8) {
            0..4 => main,
            4..6 => rare,
            _ => gts,
        }
    }
}
