//! What is live in all the queues, as every node works it out from the stream.
//!
//! No event writes a keyed row, because each such row costs the database a whole page. What an
//! event means for later look-ups waits here instead, until a checkpoint writes it in bulk.

use std::collections::BTreeMap;

use foldhash::{HashMap, fast::RandomState};
use indexmap::IndexMap;
use uuid::Uuid;

use super::{
    QueueId, Ticket, TicketId,
    event::{Cooldown, Event, Release, ReleaseKey},
    matches::MatchRecord,
    rating::StoredRating,
    stored::IndexKey,
};
use crate::{PlayerId, Timestamp};

#[derive(Default)]
pub(super) struct Replica {
    /// The number of the last event that was applied.
    pub position: u64,
    /// The position of the last checkpoint that this node knows of.
    checkpoint: u64,
    /// The live tickets. Unlike a hash map's, their order is the same in every run.
    tickets: IndexMap<TicketId, Ticket, RandomState>,
    /// The live ticket of each player who has one.
    players: HashMap<PlayerId, TicketId>,
    queues: BTreeMap<QueueId, QueueState>,
    cooldowns: BTreeMap<PlayerId, Cooldown>,
    /// The entries of the history's index that are newer than the checkpoint.
    pub recent_index: HashMap<u64, u64>,
    /// The ratings that are newer than the checkpoint, each with the number of its event.
    pub recent_ratings: HashMap<(QueueId, PlayerId), (u64, StoredRating)>,
}

/// What is unfinished in one queue.
#[derive(Default)]
pub(super) struct QueueState {
    pub depth: Depth,
    /// The matches that have not begun. Their tickets are all live.
    pub pending_matches: BTreeMap<Uuid, MatchRecord>,
    /// The game servers that are still to be freed.
    pub releases: BTreeMap<ReleaseKey, Release>,
}

/// How many wait in a queue.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Depth {
    pub tickets: usize,
    pub players: usize,
}

static EMPTY_QUEUE: QueueState = QueueState {
    depth: Depth {
        tickets: 0,
        players: 0,
    },
    pending_matches: BTreeMap::new(),
    releases: BTreeMap::new(),
};

impl Replica {
    /// An empty one, into which the snapshot of this checkpoint is to be restored.
    pub fn at_checkpoint(position: u64) -> Self {
        Self {
            position,
            checkpoint: position,
            ..Self::default()
        }
    }

    pub fn live_ticket(&self, id: &TicketId) -> Option<&Ticket> {
        self.tickets.get(id)
    }

    pub fn live_ticket_of(&self, player: &PlayerId) -> Option<&Ticket> {
        self.tickets.get(self.players.get(player)?)
    }

    /// The live tickets of all queues.
    pub fn live_tickets(&self) -> impl ExactSizeIterator<Item = &Ticket> {
        self.tickets.values()
    }

    pub fn queue(&self, id: &QueueId) -> &QueueState {
        self.queues.get(id).unwrap_or(&EMPTY_QUEUE)
    }

    /// When the player's cooldown ends, if one is running.
    pub fn cooldown(&self, player: &PlayerId, now: Timestamp) -> Option<Timestamp> {
        let running = self.cooldowns.get(player).filter(|it| it.is_running(now));
        running.map(|cooldown| cooldown.until)
    }

    /// Takes in the stream's next event.
    pub fn apply(&mut self, event: &Event) {
        self.position += 1;
        self.restore(event);
    }

    /// Takes in an event without moving the position, as for one of a snapshot.
    pub fn restore(&mut self, event: &Event) {
        match event {
            Event::RestoredLatest(player, _) => return self.index(IndexKey::Player(player)),
            Event::PingsUsed(vectors) => {
                (vectors.iter()).for_each(|id| self.index(IndexKey::PingVector(*id)));
            }
            Event::Rated {
                record,
                changes,
                season,
                ..
            } => {
                for change in changes {
                    let (rating, season) = (change.after, *season);
                    let key = (record.game.queue.clone(), change.player.clone());
                    let stored = (self.position, StoredRating { rating, season });
                    self.recent_ratings.insert(key, stored);
                }
            }
            // A short cooldown must not replace a longer one.
            Event::Cooldown(new) if self.cooldown(&new.player, new.since) < Some(new.until) => {
                self.cooldowns.insert(new.player.clone(), new.clone());
            }
            Event::Release(release) => {
                let releases = &mut self.queue_mut(&release.queue).releases;
                releases.insert(release.key(), (**release).clone());
            }
            Event::Released(release) => {
                let releases = &mut self.queue_mut(&release.queue).releases;
                releases.remove(&release.key());
            }
            _ => {}
        }
        if let Some(record) = event.match_record() {
            self.put_match(record);
        }
        event.tickets().iter().for_each(|it| self.put_ticket(it));
    }

    /// Events that restore all that is live.
    pub fn snapshot(&self) -> Vec<Event> {
        let tickets = self.tickets.values().cloned();
        let mut events = Vec::from_iter(tickets.map(Event::RestoredTicket));
        for queue in self.queues.values() {
            let (matches, releases) = (queue.pending_matches.values(), queue.releases.values());
            events.extend(matches.map(|it| Event::RestoredMatch(it.clone().into())));
            events.extend(releases.map(|it| Event::Release(it.clone().into())));
        }
        events.extend(self.cooldowns.values().cloned().map(Event::Cooldown));
        events
    }

    /// Forgets what the checkpoint at this position has written, and the cooldowns that are over.
    pub fn note_checkpoint(&mut self, position: u64, now: Timestamp) {
        if self.checkpoint < position {
            self.checkpoint = position;
            self.recent_index.retain(|_, event| *event > position);
            self.recent_ratings.retain(|_, it| it.0 > position);
            self.cooldowns.retain(|_, it| it.is_running(now));
        }
    }

    fn put_ticket(&mut self, ticket: &Ticket) {
        let (id, size) = (ticket.id(), ticket.players().len());
        if !ticket.status().is_live() {
            self.index(IndexKey::Ticket(id));
            if self.tickets.swap_remove(id).is_some() {
                for player in ticket.players() {
                    self.players.remove(player);
                    self.index(IndexKey::Player(player));
                }
                let depth = &mut self.queue_mut(ticket.queue()).depth;
                (depth.tickets, depth.players) = (depth.tickets - 1, depth.players - size);
            }
        } else if self.tickets.insert(id.clone(), ticket.clone()).is_none() {
            let players = ticket.players().map(|player| (player.clone(), id.clone()));
            self.players.extend(players);
            let depth = &mut self.queue_mut(ticket.queue()).depth;
            (depth.tickets, depth.players) = (depth.tickets + 1, depth.players + size);
        }
    }

    fn put_match(&mut self, record: &MatchRecord) {
        let pending = &mut self.queue_mut(&record.game.queue).pending_matches;
        if record.phase.is_pending() {
            pending.insert(record.game.id, record.clone());
        } else {
            pending.remove(&record.game.id);
            self.index(IndexKey::Match(record.game.id));
        }
    }

    /// Notes that the current event is the one to read for this key.
    fn index(&mut self, key: IndexKey) {
        self.recent_index.insert(key.hash(), self.position);
    }

    fn queue_mut(&mut self, id: &QueueId) -> &mut QueueState {
        self.queues.entry(id.clone()).or_default()
    }
}
