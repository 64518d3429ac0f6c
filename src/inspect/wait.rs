//! Why one player waits for a match, or why they do not.

use std::{fmt, time::Duration};

use super::{Operator, action::random_id, operator::poll_until};
use crate::{
    PlayerId, StoreError, Timestamp,
    matchmaking::{
        Ticket,
        operator::{Inquiry, TicketRecord},
        wait::QueueWait,
    },
    text::spoken_length,
};

/// How one player stands in matchmaking at one moment. `Display` says it in plain words.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PlayerWait {
    /// The player.
    pub player: PlayerId,
    /// The moment.
    pub at: Timestamp,
    /// Their live ticket, or else their latest.
    pub latest: Option<TicketRecord>,
    /// When their cooldown ends, if one is running.
    pub cooldown_until: Option<Timestamp>,
    /// One for each queue of their live ticket. There are none if they do not wait.
    pub queues: Vec<QueueWait>,
}

impl PlayerWait {
    /// Their ticket, if it is live.
    pub fn live_ticket(&self) -> Option<&Ticket> {
        let latest = self.latest.as_ref().map(|record| &record.ticket);
        latest.filter(|ticket| ticket.status().is_live())
    }
}

impl Operator {
    /// Finds a player's ticket, and asks the coordinator of each of its queues what holds it back.
    /// A queue that does not answer within `timeout` counts as having none.
    pub fn explain_wait(
        &mut self,
        player: &PlayerId,
        now: Timestamp,
        timeout: Duration,
    ) -> Result<PlayerWait, StoreError> {
        loop {
            let found = self.inspector.player_tickets(player, now, now)?;
            let mut wait = PlayerWait {
                player: player.clone(),
                at: now,
                latest: found.tickets.into_iter().next(),
                cooldown_until: found.cooldown_until,
                queues: Vec::new(),
            };
            let Some(live) = wait.live_ticket() else {
                return Ok(wait);
            };
            let session = &mut self.inspector.session;
            let mut inquiry = Inquiry::send(session, random_id(), live)?;
            poll_until(timeout, || {
                session.read(|tx| Ok(inquiry.poll(tx)?.then_some(())))
            })?;
            if !inquiry.is_outdated {
                wait.queues = inquiry.waits;
                return Ok(wait);
            }
        }
    }
}

impl fmt::Display for PlayerWait {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (player, ago) = (&self.player, |then| spoken_length(self.at - then));
        match self.latest.as_ref().map(|it| (it, it.closed_at)) {
            None => write!(
                f,
                "{player} is not waiting, and no ticket of theirs is on record."
            )?,
            Some((record, None)) => {
                let (id, waited) = (record.ticket.id(), ago(record.ticket.since()));
                write!(f, "{player} has waited {waited} with ticket {id}.")?;
            }
            Some((record, Some(closed_at))) => {
                let (id, ago) = (record.ticket.id(), ago(closed_at));
                write!(
                    f,
                    "{player} is not waiting. Their last ticket, {id}, closed {ago} ago: {record}."
                )?;
            }
        }
        self.queues.iter().try_for_each(|it| write!(f, " {it}"))?;
        if let Some(until) = self.cooldown_until {
            let left = spoken_length(until - self.at);
            write!(
                f,
                " They have spoiled a match, and cannot queue for another {left}."
            )?;
        }
        Ok(())
    }
}
