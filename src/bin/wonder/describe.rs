//! Formats the times and trade outcomes that several commands print.

use std::fmt;

use bevy_wonder::{
    Clock, Timestamp,
    trade::{Cause, Outcome, ReturnReason},
};
use jiff::SignedDuration;
use serde_json::{Value, json};

/// The time since then, such as `2h 5m 9s`.
pub fn age(since: Timestamp) -> String {
    let seconds = (Clock::default().now() - since).as_secs();
    format!("{:#}", SignedDuration::from_secs(seconds.cast_signed()))
}

/// How a deposit ended. `Display` tells what became of the offer.
pub struct Story<'a> {
    outcome: &'a Outcome,
    secret: bool,
}

impl<'a> Story<'a> {
    pub fn new(outcome: &'a Outcome) -> Self {
        let secret = false;
        Self { outcome, secret }
    }

    /// Leaves out what was received, and from whom.
    pub fn secret(self, secret: bool) -> Self {
        Self { secret, ..self }
    }

    /// The outcome as one JSON object.
    pub fn to_json(&self) -> Value {
        let Self { outcome, secret } = self;
        let mut object = json!({
            "ticket": outcome.ticket,
            "player": outcome.player,
            "channel": outcome.channel,
            "sent": outcome.sent,
            "received": (!secret).then_some(&outcome.received),
            "cause": outcome.cause.code(),
        });
        match &outcome.cause {
            _ if *secret => {}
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
}

impl fmt::Display for Story<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let received = &self.outcome.received;
        match &self.outcome.cause {
            _ if self.secret => write!(f, "traded for a hidden result"),
            Cause::PlayerTrade { partner, .. } => write!(f, "traded to {partner} for {received}"),
            Cause::PoolTrade { pool, .. } => write!(f, "traded to the pool {pool} for {received}"),
            Cause::Cancel => write!(f, "taken back"),
            Cause::Refusal(reason) => write!(f, "refused: {}", reason.code()),
            Cause::Return(reason) => write!(f, "sent back: {}", return_code(reason)),
            other => f.write_str(other.code()),
        }
    }
}

fn return_code(reason: &ReturnReason) -> &'static str {
    match reason {
        ReturnReason::WaitedTooLong => "waited_too_long",
        ReturnReason::ChannelRemoved => "channel_removed",
        ReturnReason::RulesChanged(_) => "rules_changed",
        ReturnReason::Admin => "admin",
        _ => "other",
    }
}
