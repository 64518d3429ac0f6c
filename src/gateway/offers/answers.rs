//! How an offer is shown to its game. A hidden result is kept back here, and nowhere else.

use serde::Serialize;
use utoipa::ToSchema;

use super::bodies::Pokemon;
use crate::{
    PlayerId, Timestamp,
    gateway::schema::{Id, Time},
    trade::{
        self, ChannelId, OfferId, Outcome, PoolId, Refusal, ReturnReason, TradeEvent,
        remote::state::Stage,
    },
};

/// An offer, as its game may see it.
#[derive(Serialize, ToSchema)]
pub(in crate::gateway) struct Offer {
    #[schema(value_type = Id)]
    id: OfferId,
    #[schema(value_type = Id)]
    player: PlayerId,
    status: OfferStatus,
    #[serde(flatten)]
    details: OfferDetails,
}

/// Only a `ready` offer is worth its `received`. A `settled` one is worth nothing more.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum OfferStatus {
    Queued,
    Ready,
    Settled,
}

/// What was offered, and what came of it. A settled offer has none of this in an event, or once
/// its history is pruned.
#[derive(Default, Serialize, ToSchema)]
pub(super) struct OfferDetails {
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Id, required = false)]
    channel: Option<ChannelId>,
    /// What was offered, without its payload.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pokemon: Option<Pokemon>,
    /// What the player wants in return, while it is queued.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    wish: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Time, required = false)]
    queued_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Time, required = false)]
    decided_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    cause: Option<OfferCause>,
    /// Whether the player must claim the result. Until then, it and its giver are left out.
    hidden: bool,
    /// What the player gets: their own Pokemon, unless there was a trade. It has its payload only
    /// while the offer is `ready`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    received: Option<Pokemon>,
    /// The other player of a `player_trade`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Id, required = false)]
    partner: Option<PlayerId>,
    /// The pool of a `pool_trade`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Id, required = false)]
    pool: Option<PoolId>,
    /// Who had put the result into that pool, if a player had.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Id, required = false)]
    depositor: Option<PlayerId>,
    #[serde(flatten)]
    why: OfferReason,
}

/// Why the player gets the Pokemon.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum OfferCause {
    PlayerTrade,
    PoolTrade,
    Cancel,
    Refusal,
    Return,
}

/// Why an offer is refused, or was sent back from its queue.
#[derive(Default, Serialize, ToSchema)]
pub(super) struct OfferReason {
    /// A stable name, such as `cooldown` or `waited_too_long`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    reason: Option<&'static str>,
    /// The check that failed, in English and for the player.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    detail: Option<String>,
    /// When the cooldown, the daily limit or the closing hours end.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Time, required = false)]
    until: Option<Timestamp>,
}

/// The answer to a cancel that has overtaken its offer. If that still comes, it is `ready` at once.
#[derive(Serialize, ToSchema)]
pub(super) struct WithdrawnOffer {
    #[schema(value_type = Id)]
    pub id: OfferId,
    pub status: WithdrawnStatus,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum WithdrawnStatus {
    Withdrawn,
}

/// The `offer` event for one of trading's events, if that moves an offer over HTTP to a new status.
pub(in crate::gateway) fn event(event: &TradeEvent) -> Option<Offer> {
    let stage = match event {
        TradeEvent::Queued(offer) => Stage::Queued(offer.clone()),
        TradeEvent::Ready(outcome) if outcome.hidden => Stage::Hidden(outcome.clone()),
        TradeEvent::Ready(outcome) => Stage::Ready(outcome.clone()),
        TradeEvent::Claimed { .. } => Stage::Settled(None),
        _ => return None,
    };
    Some(Offer::new(
        event.offer_id()?.clone(),
        event.player()?.clone(),
        &stage,
    ))
}

impl Offer {
    pub(super) fn new(id: OfferId, player: PlayerId, stage: &Stage) -> Self {
        let (status, details) = match stage {
            Stage::Queued(offer) => (OfferStatus::Queued, OfferDetails::queued(offer)),
            Stage::Hidden(outcome) => (OfferStatus::Ready, OfferDetails::decided(outcome, true)),
            Stage::Ready(outcome) => (OfferStatus::Ready, OfferDetails::decided(outcome, false)),
            Stage::Settled(Some(outcome)) => {
                (OfferStatus::Settled, OfferDetails::decided(outcome, false))
            }
            Stage::Settled(None) => (OfferStatus::Settled, OfferDetails::default()),
        };
        Self {
            id,
            player,
            status,
            details,
        }
    }
}

impl OfferDetails {
    fn queued(offer: &trade::Offer) -> Self {
        Self {
            channel: Some(offer.channel.clone()),
            pokemon: Some(Pokemon::without_payload(&offer.pokemon)),
            wish: offer.wish.as_ref().map(ToString::to_string),
            queued_at: Some(offer.queued_at),
            ..Self::default()
        }
    }

    pub fn decided(outcome: &Outcome, hidden: bool) -> Self {
        let shown = |player: &PlayerId| (!hidden).then(|| player.clone());
        let mut details = Self {
            channel: Some(outcome.channel.clone()),
            pokemon: Some(Pokemon::without_payload(&outcome.sent)),
            queued_at: Some(outcome.queued_at),
            decided_at: Some(outcome.decided_at),
            hidden,
            received: (!hidden).then(|| Pokemon::with_payload(&outcome.received)),
            ..Self::default()
        };
        details.cause = Some(match &outcome.cause {
            trade::Cause::PlayerTrade { partner } => {
                details.partner = shown(partner);
                OfferCause::PlayerTrade
            }
            trade::Cause::PoolTrade { pool, depositor } => {
                details.pool = Some(pool.clone());
                details.depositor = depositor.as_ref().and_then(shown);
                OfferCause::PoolTrade
            }
            trade::Cause::Cancel => OfferCause::Cancel,
            trade::Cause::Refusal(refusal) => {
                details.why = OfferReason::refused(refusal, outcome.decided_at);
                OfferCause::Refusal
            }
            trade::Cause::Return(reason) => {
                details.why.reason = Some(reason.code());
                if let ReturnReason::RulesChanged(refusal) = reason {
                    details.why.detail = Some(refusal.to_string());
                }
                OfferCause::Return
            }
        });
        details
    }
}

impl OfferReason {
    pub fn refused(refusal: &Refusal, at: Timestamp) -> Self {
        let left = match refusal {
            Refusal::Cooldown(left) | Refusal::DailyLimit(left) => Some(*left),
            Refusal::ChannelClosed(left) => *left,
            _ => None,
        };
        Self {
            reason: Some(refusal.code()),
            detail: Some(refusal.to_string()),
            until: left.map(|left| at + left),
        }
    }
}
