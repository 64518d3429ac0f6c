//! Puts the notifications of trading into words.
//!
//! A match and a cancel say nothing of their own: the delivery or the wait that follows tells it.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;

use super::{
    caller::title,
    chat::say,
    phrase::{Phrase, Wording, phrase},
};
use crate::trade::{
    Cause, Outcome, PutError, Refusal, ReturnReason, SaveRejected, TradeBlocked, TradeDelivered,
    TradeQueued, TradeReady, TradeRefused, Trading,
};

pub(super) fn register(app: &mut App) {
    tell(app, |TradeQueued { offer, .. }, trading| {
        let channel = title(trading, &offer.channel);
        Some(match &offer.wish {
            Some(wish) => phrase!(
                "queued.wish",
                pokemon = offer.pokemon,
                channel = channel,
                wish = wish
            ),
            None => phrase!("queued", pokemon = offer.pokemon, channel = channel),
        })
    });
    tell(app, |TradeRefused { reason, .. }, _| Some(reason.wording()));
    tell(app, |TradeReady { result, .. }, trading| {
        let channel = title(trading, &result.channel);
        let line = || phrase!("ready", sent = result.sent, channel = channel);
        result.received.is_none().then(line)
    });
    tell(app, |TradeDelivered { outcome, .. }, _| {
        Some(delivery(outcome))
    });
    tell(app, |TradeBlocked { result, reason, .. }, _| {
        Some(match (reason, &result.received) {
            (PutError::NoRoom, Some(pokemon)) => phrase!("blocked.no_room", pokemon = pokemon),
            (PutError::NoRoom, None) => phrase!("blocked.no_room_to_claim"),
            (PutError::Undecodable(_), _) => phrase!("blocked.undecodable", sent = result.sent),
        })
    });
    tell(app, |SaveRejected { .. }, _| {
        Some(Refusal::RolledBack.wording())
    });
}

fn tell<N: EntityEvent>(app: &mut App, words: fn(&N, &Trading) -> Option<Phrase>) {
    app.add_observer(
        move |news: On<N>, trading: Trading, mut commands: Commands| {
            let player = news.event().event_target();
            if let Some(phrase) = words(news.event(), &trading) {
                commands.queue(move |world: &mut World| say(world, player, phrase));
            }
        },
    );
}

fn delivery(outcome: &Outcome) -> Phrase {
    let (sent, received) = (&outcome.sent, &outcome.received);
    match &outcome.cause {
        Cause::PlayerTrade { partner } => phrase!(
            "delivered.player_trade",
            sent = sent,
            received = received,
            partner = Phrase::Player(partner.clone()),
        ),
        Cause::PoolTrade {
            depositor: Some(depositor),
            ..
        } => phrase!(
            "delivered.pool_deposit",
            sent = sent,
            received = received,
            depositor = Phrase::Player(depositor.clone()),
        ),
        Cause::PoolTrade { .. } => {
            phrase!("delivered.pool_trade", sent = sent, received = received)
        }
        Cause::Cancel => phrase!("delivered.cancel", pokemon = sent),
        Cause::Refusal(reason) => phrase!("delivered.refusal", pokemon = sent, reason = reason),
        Cause::Return(ReturnReason::WaitedTooLong) => {
            phrase!("delivered.waited_too_long", pokemon = sent)
        }
        Cause::Return(ReturnReason::ChannelRemoved) => {
            phrase!("delivered.channel_removed", pokemon = sent)
        }
        Cause::Return(ReturnReason::RulesChanged(reason)) => {
            phrase!("delivered.rules_changed", pokemon = sent, reason = reason)
        }
        Cause::Return(ReturnReason::Admin) => phrase!("delivered.admin", pokemon = sent),
    }
}
