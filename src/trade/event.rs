//! The event stream: every decision that a coordinator has committed.

use std::{slice, sync::Arc};

use bevy_reflect::TypePath;
use serde::{Deserialize, Serialize};
use tracing::debug;

use super::{
    admin::{AdminReport, Ban},
    channel::{ChannelId, PoolId},
    daily_use::DailyUse,
    offered::Offered,
    refusal::Refusal,
    remote::id::{OfferId, RemoteKey},
    rollback::{AcceptedRollback, SaveMark, WriteOff},
    ticket::ClaimTicketId,
    wish::Wish,
};
use crate::{
    clock::Timestamp,
    player::PlayerId,
    pokemon::{Pokemon, PokemonId},
};

/// One committed decision. It holds hidden results in full, so do not show it to players as it is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TradeEvent {
    /// An offer was accepted, and its cooldown began.
    Queued(Arc<Offer>),
    /// A ticket got its result. A player trade is two of these in one commit.
    Ready(Arc<Outcome>),
    /// A result is safely in its owner's save.
    #[non_exhaustive]
    Claimed {
        /// The ticket, which has now ended.
        ticket: ClaimTicketId,
        /// Its owner.
        player: PlayerId,
        /// The revision of the save that proves it, or 0 for an offer over HTTP.
        revision: u64,
        /// The result without its payload, if the game changed it on delivery.
        #[serde(default)]
        delivered: Option<Arc<Pokemon>>,
        /// The game's id for the offer, if it came over HTTP.
        #[serde(default)]
        offer: Option<OfferId>,
    },
    /// A cancel came too late, or was not allowed.
    #[non_exhaustive]
    CancelRefused {
        /// Who asked.
        player: PlayerId,
        /// For which tickets.
        tickets: Vec<ClaimTicketId>,
        /// Why not.
        reason: Refusal,
        /// The game's id for the offer, if it came over HTTP.
        #[serde(default)]
        offer: Option<OfferId>,
    },
    /// New Pokemon were made for a pool.
    #[non_exhaustive]
    PoolFilled {
        /// The pool.
        pool: PoolId,
        /// The new items.
        pokemon: Vec<Arc<Pokemon>>,
        /// Whether they are its seeds.
        seeds: bool,
        /// Whether its `generate` made them. If neither did, they are an admin's choice.
        #[serde(default)]
        generated: bool,
    },
    /// A pool item was destroyed.
    #[non_exhaustive]
    PoolItemRemoved {
        /// The pool.
        pool: PoolId,
        /// The item.
        pokemon: PokemonId,
        /// Why.
        #[serde(default)]
        reason: RemovalReason,
    },
    /// An admin ended a cooldown.
    #[non_exhaustive]
    CooldownReset {
        /// Whose.
        player: PlayerId,
        /// Where.
        channel: ChannelId,
    },
    /// An admin paused or resumed a channel.
    #[non_exhaustive]
    Paused {
        /// The channel.
        channel: ChannelId,
        /// False when it resumes.
        paused: bool,
    },
    /// A player was loaded from a save that is older than one that has traded.
    RolledBack(SaveMark),
    /// That player was loaded from a current save again.
    SaveRestored(PlayerId),
    /// An admin accepted a rolled-back save. Nothing is written off until the game has saved it.
    RollbackAccepted(AcceptedRollback),
    /// An accepted save was saved again, or an admin removed a player.
    WrittenOff(WriteOff),
    /// An admin's action ended. The events that it caused come just before.
    Administered(Arc<AdminReport>),
    /// An admin banned a player.
    Banned(Ban),
    /// An admin lifted a player's ban.
    Unbanned(PlayerId),
    /// These accounts are now one person. If there is only one, it is linked with no other.
    Linked(Vec<PlayerId>),
    /// A person has used more or less of a daily limit.
    #[non_exhaustive]
    DailyCount {
        /// Their accounts.
        players: Vec<PlayerId>,
        /// Where.
        channel: ChannelId,
        /// How much.
        today: DailyUse,
    },
    /// An offer over HTTP was cancelled before it came. If it still comes, it goes straight back.
    Withdrawn(OfferId),
    /// A player claimed the hidden result of an offer over HTTP, which their game is now shown.
    #[non_exhaustive]
    Revealed {
        /// The offer's ticket.
        ticket: ClaimTicketId,
        /// Its owner.
        player: PlayerId,
        /// The game's id for it.
        offer: OfferId,
    },
}

/// Why a pool item was destroyed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RemovalReason {
    /// An admin removed it.
    #[default]
    Admin,
    /// It outlasted the pool's `max_age_seconds`.
    TooOld,
    /// It was past the pool's `max_per_species`.
    TooMany,
}

impl TradeEvent {
    /// The player that it concerns, if it concerns one.
    pub fn player(&self) -> Option<&PlayerId> {
        match self {
            Self::Queued(offer) => Some(&offer.player),
            Self::Ready(outcome) => Some(&outcome.player),
            Self::Claimed { player, .. }
            | Self::CancelRefused { player, .. }
            | Self::Revealed { player, .. }
            | Self::CooldownReset { player, .. }
            | Self::RolledBack(SaveMark { player, .. })
            | Self::SaveRestored(player)
            | Self::Banned(Ban { player, .. })
            | Self::Unbanned(player)
            | Self::WrittenOff(WriteOff { player, .. }) => Some(player),
            Self::RollbackAccepted(accepted) => Some(&accepted.save.player),
            Self::PoolFilled { .. }
            | Self::PoolItemRemoved { .. }
            | Self::Paused { .. }
            | Self::Administered(_)
            | Self::Linked(_)
            | Self::DailyCount { .. }
            | Self::Withdrawn(_) => None,
        }
    }

    /// The game's id for the offer over HTTP that it concerns, if it concerns one.
    pub fn offer_id(&self) -> Option<&OfferId> {
        match self {
            Self::Queued(offer) => offer.offer_id(),
            Self::Ready(outcome) => outcome.offer_id(),
            Self::Claimed { offer, .. } | Self::CancelRefused { offer, .. } => offer.as_ref(),
            Self::Withdrawn(offer) | Self::Revealed { offer, .. } => Some(offer),
            _ => None,
        }
    }

    /// Logs that the event has reached a `stage`, once for each ticket that it concerns.
    pub(super) fn log(&self, stage: &str) {
        let (step, tickets) = match self {
            Self::Queued(offer) => ("queued", slice::from_ref(&offer.ticket)),
            Self::Ready(outcome) => (outcome.cause.code(), slice::from_ref(&outcome.ticket)),
            Self::Claimed { ticket, .. } => ("settled", slice::from_ref(ticket)),
            Self::CancelRefused { tickets, .. } => ("cancel_refused", &tickets[..]),
            Self::Revealed { ticket, .. } => ("revealed", slice::from_ref(ticket)),
            Self::WrittenOff(write_off) => ("voided", &write_off.voided[..]),
            _ => return,
        };
        for ticket in tickets {
            debug!(%ticket, offer = self.offer_id().map(OfferId::as_str), "{stage}: {step}");
        }
    }

    /// The revision that it proves the player's save to have reached.
    pub(super) fn proved_revision(&self) -> u64 {
        match self {
            Self::Queued(offer) => offer.revision,
            Self::Ready(outcome) => outcome.revision,
            Self::Claimed { revision, .. } => *revision,
            _ => 0,
        }
    }
}

/// A Pokemon that a channel has accepted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TypePath)]
#[non_exhaustive]
pub struct Offer {
    /// The ticket that its owner holds for it.
    pub ticket: ClaimTicketId,
    /// Its owner.
    pub player: PlayerId,
    /// Where it waits.
    pub channel: ChannelId,
    /// The Pokemon.
    pub pokemon: Arc<Pokemon>,
    /// When it was accepted.
    pub queued_at: Timestamp,
    /// When the cooldown that it started ends.
    pub cooldown_ends: Timestamp,
    /// What its owner wants in return.
    #[serde(default)]
    pub wish: Option<Wish>,
    /// The end of the day whose limit it counts toward, if it does.
    #[serde(default)]
    pub(crate) counted_until: Option<Timestamp>,
    /// Orders offers that were accepted in the same millisecond.
    pub(crate) order: u64,
    pub(crate) revision: u64,
    #[serde(default)]
    pub(crate) remote: Option<Arc<RemoteKey>>,
}

impl Offer {
    /// The game's id for the offer, if it came over HTTP.
    pub fn offer_id(&self) -> Option<&OfferId> {
        self.remote.as_ref().map(|key| &key.id)
    }

    pub(super) fn offered(&self) -> Offered<'_> {
        Offered {
            player: &self.player,
            channel: &self.channel,
            pokemon: &self.pokemon,
            wish: self.wish.as_ref(),
            is_new: false,
        }
    }
}

/// How a deposit ended, and what its owner gets. It never changes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Outcome {
    /// The deposit's ticket.
    pub ticket: ClaimTicketId,
    /// Who made it, and gets the result.
    pub player: PlayerId,
    /// Where it was made.
    pub channel: ChannelId,
    /// What the player offered.
    pub sent: Arc<Pokemon>,
    /// What the player gets. Unless there was a trade, that is what they sent.
    pub received: Arc<Pokemon>,
    /// Why, and from whom.
    pub cause: Cause,
    /// Whether the player must claim it, and may not learn what it is before.
    pub hidden: bool,
    /// When the offer reached the coordinator.
    pub queued_at: Timestamp,
    /// When it was decided.
    pub decided_at: Timestamp,
    pub(crate) revision: u64,
    #[serde(default)]
    pub(crate) remote: Option<Arc<RemoteKey>>,
}

impl Outcome {
    /// The game's id for the offer, if it came over HTTP.
    pub fn offer_id(&self) -> Option<&OfferId> {
        self.remote.as_ref().map(|key| &key.id)
    }

    /// Whether the offer went back without having been queued.
    pub(crate) fn was_turned_away(&self) -> bool {
        matches!(self.cause, Cause::Refusal(_)) || self.was_withdrawn()
    }

    /// Whether a remote game's cancel overtook the offer.
    pub(crate) fn was_withdrawn(&self) -> bool {
        self.remote.as_ref().is_some_and(|key| key.withdrawn)
    }
}

/// Why a player gets a Pokemon.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Cause {
    /// It is another player's offer.
    #[non_exhaustive]
    PlayerTrade {
        /// The other player.
        partner: PlayerId,
    },
    /// It was drawn from a pool.
    #[non_exhaustive]
    PoolTrade {
        /// The pool.
        pool: PoolId,
        /// Who put it there. Nobody did if it was a seed.
        depositor: Option<PlayerId>,
    },
    /// The player took their offer back.
    Cancel,
    /// The coordinator refused an offer that the player's node had passed.
    Refusal(Refusal),
    /// A waiting offer was sent back.
    Return(ReturnReason),
}

impl Cause {
    /// Whether the Pokemon changed hands, which is when a trade evolution is due.
    pub fn is_trade(&self) -> bool {
        matches!(self, Self::PlayerTrade { .. } | Self::PoolTrade { .. })
    }

    /// A stable name for scripts, metrics and translations, such as `pool_trade`.
    pub fn code(&self) -> &'static str {
        match self {
            Self::PlayerTrade { .. } => "player_trade",
            Self::PoolTrade { .. } => "pool_trade",
            Self::Cancel => "cancel",
            Self::Refusal(_) => "refusal",
            Self::Return(_) => "return",
        }
    }
}

/// Why a waiting offer was sent back.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ReturnReason {
    /// It outlasted the channel's `max_wait_seconds`.
    WaitedTooLong,
    /// A reload removed its channel.
    ChannelRemoved,
    /// It no longer passes the channel's rules.
    RulesChanged(Refusal),
    /// An admin sent it back.
    Admin,
}

impl ReturnReason {
    /// A stable name for scripts and translations, such as `waited_too_long`.
    pub fn code(&self) -> &'static str {
        match self {
            Self::WaitedTooLong => "waited_too_long",
            Self::ChannelRemoved => "channel_removed",
            Self::RulesChanged(_) => "rules_changed",
            Self::Admin => "admin",
        }
    }
}
