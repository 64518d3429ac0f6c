//! Formats the times, tickets and trade outcomes that several commands print.

use std::{fmt, io, time::Duration};

use bevy_wonder::{
    Clock, Timestamp,
    inspect::{OpenTicket, PastTrade, TicketState},
    trade::{Cause, Outcome},
};
use jiff::SignedDuration;
use serde_json::{Value, json};

use crate::output::say_table;

/// Such as `2h 5m 9s`.
pub fn length(time: Duration) -> String {
    format!(
        "{:#}",
        SignedDuration::from_secs(time.as_secs().cast_signed())
    )
}

/// The time since then.
pub fn age(since: Timestamp) -> String {
    length(Clock::default().now() - since)
}

/// Such as `ash, misty`.
pub fn listed(items: impl IntoIterator<Item: ToString>) -> String {
    Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(", ")
}

pub fn say_tickets(tickets: &[OpenTicket], when_empty: &str) -> io::Result<()> {
    let rows = tickets.iter().map(|ticket| {
        let awaited = match (ticket.state, &ticket.wish) {
            (TicketState::Queued, Some(wish)) => format!("a partner with {wish}"),
            (TicketState::Queued, None) => "a partner".into(),
            (TicketState::Unclaimed, _) => "a claim".into(),
            _ => "its owner".into(),
        };
        [
            ticket.player.to_string(),
            ticket.channel.to_string(),
            ticket.offered.to_string(),
            ticket.offered.id.to_string(),
            awaited,
            age(ticket.since),
        ]
    });
    let header = ["PLAYER", "CHANNEL", "OFFERED", "ITS ID", "WAITS FOR", "AGE"];
    say_table(header, rows, when_empty)
}

pub fn trade_to_json(trade: &PastTrade, reveal: bool) -> Value {
    let mut object = Story::of(trade, reveal).to_json();
    object["at"] = json!(trade.outcome.decided_at);
    object["collected"] = json!(!trade.waiting);
    object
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

    /// A result that is still hidden stays so, unless it is to be revealed.
    pub fn of(trade: &'a PastTrade, reveal: bool) -> Self {
        Self::new(&trade.outcome).secret(trade.is_secret() && !reveal)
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
        if let Some(id) = outcome.offer_id() {
            object["offer"] = json!(id);
        }
        match &outcome.cause {
            _ if *secret => {}
            Cause::PlayerTrade { partner, .. } => object["partner"] = json!(partner),
            Cause::PoolTrade {
                pool, depositor, ..
            } => (object["pool"], object["depositor"]) = (json!(pool), json!(depositor)),
            Cause::Refusal(reason) => object["reason"] = json!(reason.code()),
            Cause::Return(reason) => object["reason"] = json!(reason.code()),
            _ => {}
        }
        object
    }
}

impl fmt::Display for Story<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.outcome.describe(self.secret))
    }
}
