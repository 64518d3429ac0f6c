//! What is live in all the queues, as every node works it out from the stream.
//!
//! No event writes a keyed row, because each such row costs the database a whole page. What an
//! event means for later look-ups waits here instead, until a checkpoint writes it in bulk.

use std::{collections::BTreeMap, sync::Arc};

use foldhash::{HashMap, fast::RandomState};
use indexmap::IndexMap;
use uuid::Uuid;

use super::{
    MatchChange, QueueId, Ticket, TicketId,
    admin::Restrictions,
    event::{Cooldown, Event, Release, ReleaseKey},
    ladder::Ladder,
    ladders::Ladders,
    match_record::MatchRecord,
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
    pub restrictions: Arc<Restrictions>,
    /// The entries of the history's index that are newer than the checkpoint.
    pub recent_index: HashMap<u64, u64>,
    pub ladders: Ladders,
    /// The tickets that one queue's coordinator has changed and that another's may be keeping
    /// track of. Each round takes these, and tells this node's coordinators.
    pub changed_across_queues: Vec<TicketId>,
}

/// What is unfinished in one queue.
#[derive(Default)]
pub(super) struct QueueState {
    pub depth: Depth,
    /// The matches that have not begun, and the backfills that are under way. Their tickets are
    /// all live.
    pub pending_matches: BTreeMap<Uuid, MatchRecord>,
    /// The matches that have seats for newcomers. One whose time for them is over stays until the
    /// next checkpoint.
    pub open_matches: BTreeMap<Uuid, MatchRecord>,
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
    open_matches: BTreeMap::new(),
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

    /// Up to `count` of the live tickets of one queue or of all, the longest wait first.
    pub fn longest_waiting(&self, queue: Option<&QueueId>, count: usize) -> Vec<Ticket> {
        let tickets = self.live_tickets();
        let mut tickets = Vec::from_iter(tickets.filter(|it| queue.is_none_or(|id| it.is_in(id))));
        if count < tickets.len() {
            tickets.select_nth_unstable_by_key(count, |it| (it.since(), it.id()));
            tickets.truncate(count);
        }
        tickets.sort_unstable_by_key(|it| (it.since(), it.id()));
        tickets.into_iter().cloned().collect()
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
        if let Some(record) = event.match_record()
            && !record.phase.is_pending()
            && record.backfill.is_none()
        {
            self.index(IndexKey::Match(record.game.id));
        }
        // Another queue's coordinator can call off a match, if one of its tickets waits there too.
        if event.tickets().iter().any(Ticket::is_shared) {
            let ids = event.tickets().iter().map(|ticket| ticket.id().clone());
            self.changed_across_queues.extend(ids);
        }
    }

    /// Takes in an event without moving the position, as for one of a snapshot.
    pub fn restore(&mut self, event: &Event) {
        match event {
            Event::RestoredLatest(player, _) => return self.index(IndexKey::Player(player)),
            Event::PingsUsed(vectors) => {
                (vectors.iter()).for_each(|id| self.index(IndexKey::PingVector(*id)));
            }
            Event::Rated {
                changes,
                ladder,
                season,
                ..
            } => {
                for change in changes {
                    let (name, role) = (ladder.clone(), change.role.clone());
                    let (rating, season) = (change.after, *season);
                    let (ladder, rating) = (Ladder { name, role }, StoredRating { rating, season });
                    (self.ladders).set(ladder, &change.player, self.position, rating);
                }
            }
            Event::Revised {
                record,
                change: MatchChange::Joined(_),
                ..
            } => {
                let backfills = &mut self.queue_mut(&record.game.queue).pending_matches;
                backfills.remove(&record.game.id);
            }
            // A short cooldown must not replace a longer one.
            Event::Cooldown(new) if self.cooldown(&new.player, new.since) < Some(new.until) => {
                self.cooldowns.insert(new.player.clone(), new.clone());
            }
            Event::CooldownCleared(player) => drop(self.cooldowns.remove(player)),
            Event::Restricted(all) => self.restrictions = all.clone(),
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
            let matches = queue
                .open_matches
                .values()
                .chain(queue.pending_matches.values());
            events.extend(matches.map(|it| Event::RestoredMatch(it.clone().into())));
            events.extend(
                queue
                    .releases
                    .values()
                    .map(|it| Event::Release(it.clone().into())),
            );
        }
        events.extend(self.cooldowns.values().cloned().map(Event::Cooldown));
        if *self.restrictions != Restrictions::default() {
            events.push(Event::Restricted(self.restrictions.clone()));
        }
        events
    }

    /// Forgets what the checkpoint at this position has written, and whatever has run out.
    pub fn note_checkpoint(&mut self, position: u64, now: Timestamp) {
        if self.checkpoint < position {
            self.checkpoint = position;
            self.recent_index.retain(|_, event| *event > position);
            self.ladders.note_checkpoint(position);
            self.cooldowns.retain(|_, it| it.is_running(now));
            for queue in self.queues.values_mut() {
                let is_joined = |id: &Uuid| queue.pending_matches.contains_key(id);
                (queue.open_matches).retain(|id, it| it.game.is_open(now) || is_joined(id));
            }
        }
    }

    fn put_ticket(&mut self, ticket: &Ticket) {
        let (id, is_live) = (ticket.id(), ticket.status().is_live());
        let old = match is_live {
            true => self.tickets.insert(id.clone(), ticket.clone()),
            false => self.tickets.swap_remove(id),
        };
        if !is_live {
            self.index(IndexKey::Ticket(id));
        }
        for player in ticket.players() {
            if is_live && old.is_none() {
                self.players.insert(player.clone(), id.clone());
            } else if !is_live && old.is_some() {
                self.players.remove(player);
                self.index(IndexKey::Player(player));
            }
        }
        let size = ticket.players().len();
        for queue in old.iter().flat_map(Ticket::queues) {
            let depth = &mut self.queue_mut(queue).depth;
            (depth.tickets, depth.players) = (depth.tickets - 1, depth.players - size);
        }
        for queue in ticket.queues().filter(|_| is_live) {
            let depth = &mut self.queue_mut(queue).depth;
            (depth.tickets, depth.players) = (depth.tickets + 1, depth.players + size);
        }
    }

    fn put_match(&mut self, record: &MatchRecord) {
        let (id, queue) = (record.game.id, self.queue_mut(&record.game.queue));
        let is_same_kind = |it: &MatchRecord| it.backfill.is_some() == record.backfill.is_some();
        if record.phase.is_pending() {
            queue.pending_matches.insert(id, record.clone());
            return;
        }
        // A backfill stays under way while its match changes.
        if queue.pending_matches.get(&id).is_some_and(is_same_kind) {
            queue.pending_matches.remove(&id);
        }
        if record.wants_newcomers() {
            queue.open_matches.insert(id, record.clone());
        } else if record.backfill.is_none() {
            queue.open_matches.remove(&id);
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
