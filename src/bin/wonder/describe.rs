//! Trades as several commands show them.

use bevy_wonder::trade::{Cause, Outcome};
use serde_json::{Value, json};

/// The whole story of a deposit, in a flat object.
pub fn outcome_json(outcome: &Outcome) -> Value {
    let mut object = json!({
        "ticket": outcome.ticket,
        "player": outcome.player,
        "channel": outcome.channel,
        "sent": outcome.sent,
        "received": outcome.received,
        "cause": outcome.cause.code(),
    });
    match &outcome.cause {
        Cause::PlayerTrade { partner, .. } => object["partner"] = json!(partner),
        Cause::PoolTrade {
            pool, depositor, ..
        } => (object["pool"], object["depositor"]) = (json!(pool), json!(depositor)),
        Cause::Refusal(reason) => object["reason"] = json!(reason.code()),
        Cause::Return(reason) => object["reason"] = json!(return_code(reason)),
        _ => {}
    }
    object
}

fn return_code(reason: &bevy_wonder::trade::ReturnReason) -> &'static str {
    use bevy_wonder::trade::ReturnReason::*;
    match reason {
        WaitedTooLong => "waited_too_long",
        ChannelRemoved => "channel_removed",
        RulesChanged(_) => "rules_changed",
        Admin => "admin",
        _ => "other",
    }
}
