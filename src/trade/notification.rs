//! What the game is told. Each is a message and an observer event, and none holds the only copy of
//! a Pokemon.

use std::sync::Arc;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;

use super::{
    channel::ChannelId,
    event::{Offer, Outcome, TradeEvent},
    refusal::Refusal,
    request::TradeAction,
    storage::PutError,
    ticket::ClaimTicketId,
};
use crate::{
    clock::Timestamp,
    pokemon::{Pokemon, PokemonId},
    store::Logged,
};

pub(super) fn register(app: &mut App) {
    app.add_message::<TradeQueued>()
        .add_message::<TradeRefused>()
        .add_message::<TradeMatched>()
        .add_message::<TradeCancelled>()
        .add_message::<TradeReady>()
        .add_message::<TradeDelivered>()
        .add_message::<TradeBlocked>()
        .add_message::<SaveRejected>()
        .add_message::<TradeRecorded>();
}

/// A player's offer was accepted.
#[derive(Message, EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct TradeQueued {
    /// The player.
    #[event_target]
    pub player: Entity,
    /// What waits, and where.
    pub offer: Arc<Offer>,
    /// The game's [number](super::TradeRequest::with_id) for the submit.
    pub request_id: Option<u64>,
}

/// A player's request was turned down. If the Pokemon had already moved, a delivery follows.
#[derive(Message, EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct TradeRefused {
    /// The player.
    #[event_target]
    pub player: Entity,
    /// What they asked for.
    pub action: TradeAction,
    /// Why not.
    pub reason: Refusal,
    /// The Pokemon that the request named.
    pub pokemon: Option<PokemonId>,
    /// The channel that the request named, or that a submit went to.
    pub channel: Option<ChannelId>,
    /// The game's [number](super::TradeRequest::with_id) for the request.
    pub request_id: Option<u64>,
}

/// A player's offer was traded. It does not say for what, which may be hidden.
#[derive(Message, EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct TradeMatched {
    /// The player.
    #[event_target]
    pub player: Entity,
    /// The deposit's ticket.
    pub ticket: ClaimTicketId,
    /// Where it was made.
    pub channel: ChannelId,
    /// What the player gave.
    pub sent: Arc<Pokemon>,
    /// Whether it went to a pool, and not to another player.
    pub with_pool: bool,
}

/// A player took an offer back. A delivery follows.
#[derive(Message, EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct TradeCancelled {
    /// The player.
    #[event_target]
    pub player: Entity,
    /// The deposit that ended.
    pub outcome: Arc<Outcome>,
    /// The game's [number](super::TradeRequest::with_id) for the cancel.
    pub request_id: Option<u64>,
}

/// A result can be delivered. It is told again at each login for as long as it waits.
#[derive(Message, EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct TradeReady {
    /// The player.
    #[event_target]
    pub player: Entity,
    /// What waits for them.
    pub result: WaitingResult,
}

/// A Pokemon was put into a player's storage.
///
/// A crash before the next save repeats the delivery, and this with it. What must happen exactly
/// once belongs in [`PokemonStorage::put`](super::PokemonStorage::put).
#[derive(Message, EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct TradeDelivered {
    /// The player.
    #[event_target]
    pub player: Entity,
    /// What was sent, what was received, from whom and why. `received` is the Pokemon as `put` left it.
    pub outcome: Arc<Outcome>,
    /// The game's [number](super::TradeRequest::with_id) for the claim, if there was one.
    pub request_id: Option<u64>,
}

/// A result could not be put into a player's storage, and waits.
#[derive(Message, EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct TradeBlocked {
    /// The player.
    #[event_target]
    pub player: Entity,
    /// What waits for them.
    pub result: WaitingResult,
    /// Why.
    pub reason: PutError,
    /// The game's [number](super::TradeRequest::with_id) for the claim, if there was one.
    pub request_id: Option<u64>,
}

/// A player's tickets are older than a save of theirs that has traded, so they cannot trade.
///
/// If they have since played on another node, load them again. If their save was restored from a
/// backup, an admin can [accept](super::AdminAction::AcceptRollback) it.
#[derive(Message, EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct SaveRejected {
    /// The player.
    #[event_target]
    pub player: Entity,
}

/// An event was committed, for any player on any node. Every node is told.
#[derive(Message, Event, Clone, Debug)]
#[non_exhaustive]
pub struct TradeRecorded {
    /// Its place in the stream, counted from 1.
    pub number: u64,
    /// When it was decided.
    pub at: Timestamp,
    /// What was decided.
    pub event: TradeEvent,
    /// Whether this node committed it. What a cluster must do only once is left to that node.
    pub(crate) committed_here: bool,
}

impl TradeRecorded {
    pub(crate) fn new(
        Logged { number, at, event }: Logged<TradeEvent>,
        committed_here: bool,
    ) -> Self {
        Self {
            number,
            at,
            event,
            committed_here,
        }
    }
}

impl PartialEq for TradeRecorded {
    /// An event is the same on every node.
    fn eq(&self, other: &Self) -> bool {
        (self.number, self.at, &self.event) == (other.number, other.at, &other.event)
    }
}

/// A result as its owner may see it before it is delivered.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct WaitingResult {
    /// The deposit's ticket.
    pub ticket: ClaimTicketId,
    /// Where it was made.
    pub channel: ChannelId,
    /// What the player offered.
    pub sent: Arc<Pokemon>,
    /// What they get. `None` is a hidden result, which they must claim.
    pub received: Option<Arc<Pokemon>>,
}

impl WaitingResult {
    pub(crate) fn of(outcome: &Outcome) -> Self {
        Self {
            ticket: outcome.ticket,
            channel: outcome.channel.clone(),
            sent: outcome.sent.clone(),
            received: (!outcome.hidden).then(|| outcome.received.clone()),
        }
    }
}
