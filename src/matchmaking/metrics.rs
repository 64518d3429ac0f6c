//! Matchmaking's figures, through the `metrics` facade. Each is labelled with its queue.

use std::time::Duration;

use ::metrics::{counter, gauge, histogram};

use super::{
    QueueId, Ticket, TicketRefusal, TicketStatus, event::Event, matches::Phase, replica::Depth,
};

/// Counts an event. Only the node that committed it does, so a cluster's figures add up.
pub(super) fn committed(event: &Event) {
    let Some(queue) = event.queue() else { return };
    let label = || queue.as_str().to_owned();
    match event {
        Event::Opened(_) => counter!("wonder_match_tickets_total", "queue" => label()).increment(1),
        Event::Changed(ticket) => closed(ticket),
        Event::Match { record, tickets } => {
            tickets.iter().for_each(closed);
            match record.phase {
                Phase::Started => {
                    counter!("wonder_match_matches_total", "queue" => label()).increment(1);
                    let waits = histogram!("wonder_match_wait_seconds", "queue" => label());
                    for ticket in tickets {
                        waits.record(record.game.at - ticket.since());
                    }
                }
                Phase::CalledOff(why) => {
                    let labels = [("queue", label()), ("reason", why.code().into())];
                    counter!("wonder_match_called_off_total", &labels).increment(1);
                }
                _ => {}
            }
        }
        Event::Rated { .. } => {
            counter!("wonder_match_results_total", "queue" => label()).increment(1)
        }
        _ => {}
    }
}

fn closed(ticket: &Ticket) {
    match ticket.status() {
        TicketStatus::Ended(why) => {
            let queue = ticket.queue().as_str().to_owned();
            counter!("wonder_match_endings_total", "queue" => queue, "reason" => why.code())
                .increment(1);
        }
        TicketStatus::Refused(why) => refused(ticket.queue(), why),
        _ => {}
    }
}

pub(super) fn refused(queue: &QueueId, why: &TicketRefusal) {
    // A player must not be able to mint labels.
    let queue = match why {
        TicketRefusal::UnknownQueue => String::new(),
        _ => queue.as_str().to_owned(),
    };
    counter!("wonder_match_refusals_total", "queue" => queue, "reason" => why.code()).increment(1);
}

pub(super) fn passed(queue: &QueueId, took: Duration) {
    histogram!("wonder_match_pass_seconds", "queue" => queue.to_string()).record(took);
}

pub(super) fn scorer_failed(queue: &QueueId) {
    counter!("wonder_match_scorer_failures_total", "queue" => queue.to_string()).increment(1);
}

#[cfg(feature = "handoff")]
pub(super) fn allocation_failed(queue: &QueueId) {
    counter!("wonder_match_allocation_failures_total", "queue" => queue.to_string()).increment(1);
}

pub(super) fn levels(queue: &QueueId, depth: Depth, coordinating: bool, backlog: usize) {
    let labels = [("queue", queue.to_string())];
    gauge!("wonder_match_waiting_tickets", &labels).set(depth.tickets as f64);
    gauge!("wonder_match_waiting_players", &labels).set(depth.players as f64);
    gauge!("wonder_match_coordinating", &labels).set(u8::from(coordinating));
    gauge!("wonder_match_backlog", &labels).set(backlog as f64);
}
