//! Turns the events of a period into the lines of a ticket file, for `wonder match`.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use serde::Serialize;

use crate::{
    PlayerId, StoreError, Timestamp,
    matchmaking::{
        Ending, MatchChange, Party, QueueId, Ticket, TicketId, TicketStatus, event::Event,
        stored::STREAM,
    },
    store::{Logged, Transaction, to_json},
};

const EVENTS_PER_PAGE: usize = 4096;

/// Reads one queue's tickets, cancels and leavers, a page of events at a time.
pub(crate) struct TicketExport {
    queue: QueueId,
    /// The numbers of the events that are still to be read.
    unread: Range<u64>,
    /// The exported tickets that still wait, and since when.
    waiting: HashMap<TicketId, Timestamp>,
    /// A ticket file may name an id once, and a leaver only if one of its tickets has them.
    ids: HashSet<TicketId>,
    players: HashSet<PlayerId>,
    lines: Vec<String>,
}

#[derive(Serialize)]
struct Line<'a> {
    /// Seconds since 1970.
    at: f64,
    #[serde(flatten)]
    content: Content<'a>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Content<'a> {
    Ticket {
        id: &'a TicketId,
        #[serde(flatten)]
        party: Party,
    },
    Cancel {
        cancel: &'a TicketId,
    },
    Leavers {
        leaves: Vec<&'a PlayerId>,
    },
}

impl TicketExport {
    pub fn new(
        tx: &mut Transaction,
        queue: QueueId,
        period: Range<Timestamp>,
    ) -> Result<Self, StoreError> {
        let first = tx.last_event_before(STREAM, period.start)? + 1;
        Ok(Self {
            queue,
            unread: first..tx.last_event_before(STREAM, period.end)? + 1,
            waiting: HashMap::default(),
            ids: HashSet::default(),
            players: HashSet::default(),
            lines: Vec::new(),
        })
    }

    /// The lines of the next page of events, or `None` at the end.
    pub fn next_page(&mut self, tx: &mut Transaction) -> Result<Option<Vec<String>>, StoreError> {
        if self.unread.is_empty() {
            return Ok(None);
        }
        let page = tx.events::<Event>(STREAM, self.unread.start - 1, EVENTS_PER_PAGE)?;
        let end = self.unread.end;
        self.unread.start = page.last().map_or(end, |last| last.number + 1);
        for logged in page.iter().filter(|logged| logged.number < end) {
            self.take(logged);
        }
        Ok(Some(std::mem::take(&mut self.lines)))
    }

    fn take(&mut self, Logged { at, event, .. }: &Logged<Event>) {
        match event {
            // A later revision opens again after a no-show, which a replay does not have.
            Event::Opened(ticket) if ticket.0.revision == 1 => self.open(ticket),
            Event::Revised {
                record,
                change: MatchChange::Left(players),
                ..
            } if record.game.queue == self.queue => {
                let leaves = Vec::from_iter(players.iter().filter(|it| self.players.contains(it)));
                if !leaves.is_empty() {
                    self.write(*at, Content::Leavers { leaves });
                }
            }
            _ => {
                let closed = event.tickets().iter().filter(|it| !it.status().is_live());
                closed.for_each(|ticket| self.close(ticket, *at));
            }
        }
    }

    fn open(&mut self, ticket: &Ticket) {
        let id = ticket.id();
        if ticket.is_in(&self.queue) && self.ids.insert(id.clone()) {
            let mut party = Party::clone(&ticket.0.party_in(&self.queue));
            // The replay has no stored ratings, so each player brings the one that they had then.
            (party.players.iter_mut()).for_each(|player| player.stored_rating = false);
            self.players.extend(ticket.players().cloned());
            self.waiting.insert(id.clone(), ticket.since());
            self.write(ticket.since(), Content::Ticket { id, party });
        }
    }

    /// A ticket is cancelled in the replay if it went for a reason that other settings would not
    /// have changed.
    fn close(&mut self, ticket: &Ticket, at: Timestamp) {
        let is_cancel = match ticket.status() {
            TicketStatus::Matched { .. } => *ticket.first_queue() != self.queue,
            TicketStatus::Ended(Ending::Cancelled | Ending::Disconnected | Ending::Declined) => {
                true
            }
            _ => false,
        };
        if let Some(since) = self.waiting.remove(ticket.id()).filter(|_| is_cancel) {
            self.write(
                at.max(since),
                Content::Cancel {
                    cancel: ticket.id(),
                },
            );
        }
    }

    fn write(&mut self, at: Timestamp, content: Content) {
        let at = at.as_millis() as f64 / 1000.0;
        self.lines.push(to_json(&Line { at, content }));
    }
}
