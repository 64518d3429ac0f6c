//! Finds tickets, and the matches that they led to.

use std::{cmp::Reverse, collections::BTreeMap, fmt, sync::Arc};

use uuid::Uuid;

use crate::{
    PlayerId, StoreError, Timestamp,
    matchmaking::{
        Ending, Match, QueueId, RatingChange, Ticket, TicketId, TicketStatus,
        event::Event,
        loader::Loader,
        replica::Replica,
        stored::{CHECKPOINT_LEASE, Checkpoint, IndexKey, SNAPSHOTS, STREAM},
    },
    store::{Logged, Transaction},
    text::spoken_length,
};

const EVENTS_PER_READ: usize = 16_384;

/// One player's standing in matchmaking.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct PlayerTickets {
    /// When their cooldown ends, if one is running.
    pub cooldown_until: Option<Timestamp>,
    /// Their live ticket, if they have one, and then the others, newest first.
    pub tickets: Vec<TicketRecord>,
}

/// One of a player's tickets, and what came of it, which `Display` tells in a few words.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TicketRecord {
    /// The ticket as it was last committed.
    pub ticket: Ticket,
    /// When it closed, unless it is live.
    pub closed_at: Option<Timestamp>,
    /// The match that it is in, or has been offered.
    pub game: Option<Arc<Match>>,
    /// The rank of each team, once that match has a result.
    pub ranks: Option<Vec<u32>>,
    /// What that result did to the player's rating.
    pub rating: Option<RatingChange>,
}

impl fmt::Display for TicketRecord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let waited = spoken_length(self.closed_at.unwrap_or_default() - self.ticket.since());
        match self.ticket.status() {
            TicketStatus::Submitted | TicketStatus::Waiting => f.write_str("waiting"),
            TicketStatus::Paused { .. } => f.write_str("paused while a player is away"),
            TicketStatus::ReadyCheck { .. } => f.write_str("in a ready check"),
            TicketStatus::Allocating { .. } => f.write_str("getting a game server"),
            TicketStatus::Matched { .. } => match &self.game {
                Some(game) => write!(f, "matched in {} after {waited}", game.region),
                None => write!(f, "matched after {waited}"),
            },
            TicketStatus::Refused(why) => write!(f, "refused, since {why}"),
            TicketStatus::Ended(ending) => match ending {
                Ending::Cancelled => write!(f, "cancelled after {waited}"),
                Ending::TimedOut => write!(f, "timed out after {waited}"),
                Ending::Disconnected => f.write_str("a player was away for too long"),
                Ending::Declined => f.write_str("a player did not accept the match"),
                Ending::NoShow => f.write_str("a player never joined the match"),
                Ending::QueueRemoved => f.write_str("its queue was removed"),
                Ending::QueueChanged(why) => write!(f, "its queue changed, and {why}"),
            },
        }
    }
}

/// Reads a player's tickets from `since` on, and their latest however old it is.
pub(crate) fn player_tickets(
    tx: &mut Transaction,
    player: &PlayerId,
    (since, now): (Timestamp, Timestamp),
) -> Result<PlayerTickets, StoreError> {
    let (mut past, name) = (Past::of(player), player.as_str().as_bytes());
    past.read_latest(tx)?;
    let (checkpoint, _) = checkpoint_and_head(tx)?;
    if since < checkpoint.at {
        let older = tx.last_event_before(STREAM, since)? + 1..=checkpoint.position;
        tx.events_naming(STREAM, older, name, |logged| past.take(logged))?;
    }
    // Queues forget at different times, so only the snapshot can say what was still live.
    past.tickets.retain(|_, it| !it.0.status().is_live());
    let mut cooldowns = Replica::default();
    replay_since_checkpoint(tx, name, |logged| {
        if let Event::Cooldown(_) | Event::CooldownCleared(_) = logged.event {
            cooldowns.restore(&logged.event);
        }
        past.take(logged);
    })?;
    Ok(PlayerTickets {
        cooldown_until: cooldowns.cooldown(player, now),
        tickets: past.into_records(since),
    })
}

pub(super) fn live_ticket(
    tx: &mut Transaction,
    id: &TicketId,
) -> Result<Option<Ticket>, StoreError> {
    let mut last = None;
    replay_since_checkpoint(tx, id.as_str().as_bytes(), |logged| {
        if let Some(ticket) = logged.event.tickets().iter().find(|it| it.id() == id) {
            last = Some(ticket.clone());
        }
    })?;
    Ok(last.filter(|ticket| ticket.status().is_live()))
}

fn checkpoint_and_head(tx: &mut Transaction) -> Result<(Checkpoint, u64), StoreError> {
    let mut stream = tx.stream(STREAM)?;
    Ok((stream.lease(CHECKPOINT_LEASE).read_notice()?, stream.head))
}

/// Visits the events that may name `id`, of those that a node starts from.
fn replay_since_checkpoint(
    tx: &mut Transaction,
    id: &[u8],
    mut visit: impl FnMut(Logged<Event>),
) -> Result<(), StoreError> {
    let (checkpoint, head) = checkpoint_and_head(tx)?;
    let snapshot = checkpoint.snapshot_after + 1..=checkpoint.snapshot_end;
    tx.events_naming(SNAPSHOTS, snapshot, id, &mut visit)?;
    tx.events_naming(STREAM, checkpoint.position + 1..=head, id, visit)
}

/// What the events so far say of one player. A later event replaces what an earlier one said.
struct Past<'a> {
    player: &'a PlayerId,
    /// Each with the time of its last event.
    tickets: BTreeMap<TicketId, (Ticket, Timestamp)>,
    matches: BTreeMap<Uuid, Arc<Match>>,
    results: BTreeMap<Uuid, (Vec<u32>, Option<RatingChange>)>,
}

impl<'a> Past<'a> {
    fn of(player: &'a PlayerId) -> Self {
        Self {
            player,
            tickets: BTreeMap::new(),
            matches: BTreeMap::new(),
            results: BTreeMap::new(),
        }
    }

    /// The index leads from a player to their last ticket, which may have changed since, and from
    /// that to its match.
    fn read_latest(&mut self, tx: &mut Transaction) -> Result<(), StoreError> {
        self.read_indexed(tx, IndexKey::Player(self.player))?;
        let Some((ticket, _)) = self.tickets.values().next().cloned() else {
            return Ok(());
        };
        self.read_indexed(tx, IndexKey::Ticket(ticket.id()))?;
        let match_id = ticket.status().match_id();
        match_id.map_or(Ok(()), |id| self.read_indexed(tx, IndexKey::Match(id)))
    }

    fn read_indexed(&mut self, tx: &mut Transaction, key: IndexKey) -> Result<(), StoreError> {
        let numbers = tx.look_up_index(vec![key.hash()])?.into_iter();
        let events = tx.events_numbered(STREAM, numbers.map(|entry| entry.1).collect())?;
        events.into_iter().for_each(|logged| self.take(logged));
        Ok(())
    }

    fn take(&mut self, Logged { at, event, .. }: Logged<Event>) {
        let player = self.player;
        for ticket in event.tickets() {
            if ticket.position(player).is_some() {
                (self.tickets).insert(ticket.id().clone(), (ticket.clone(), at));
            }
        }
        let Some(game) = event.match_record().map(|record| record.game.clone()) else {
            return;
        };
        if game.has_player(player) || game.has_leaver(player) {
            if let Event::Rated { ranks, changes, .. } = event {
                let own = changes.into_iter().find(|it| it.player == *player);
                self.results.insert(game.id, (ranks, own));
            }
            self.matches.insert(game.id, game);
        }
    }

    fn into_records(self, since: Timestamp) -> Vec<TicketRecord> {
        let record = |(ticket, at): (Ticket, Timestamp)| {
            let match_id = ticket.status().match_id();
            let result = match_id.and_then(|id| self.results.get(&id).cloned());
            let (ranks, rating) = result.unzip();
            TicketRecord {
                closed_at: (!ticket.status().is_live()).then_some(at),
                game: match_id.and_then(|id| self.matches.get(&id).cloned()),
                ranks,
                rating: rating.flatten(),
                ticket,
            }
        };
        let mut records = Vec::from_iter(self.tickets.into_values().map(record));
        records.sort_by_key(|it| (it.closed_at.map(Reverse), Reverse(it.ticket.since())));
        let recent = records.partition_point(|it| it.closed_at.is_none_or(|at| at >= since));
        records.truncate(recent.max(1));
        records
    }
}

/// Up to `count` of the live tickets of one queue or of all, the longest wait first. It holds every
/// live ticket in memory meanwhile.
pub(crate) fn longest_waiting(
    tx: &mut Transaction,
    queue: Option<&QueueId>,
    count: usize,
) -> Result<Vec<Ticket>, StoreError> {
    let (checkpoint, head) = checkpoint_and_head(tx)?;
    let mut loader = Loader::new(&checkpoint);
    while !loader.catch_up(tx, &checkpoint, head, EVENTS_PER_READ)? {}
    Ok(loader.replica.longest_waiting(queue, count))
}
