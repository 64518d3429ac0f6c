//! What matchmaking writes to the store, in storage format 2.
//!
//! These types are private copies of the public ones, so that a public type can grow without
//! changing what is stored. Events and requests are written with `postcard`, which names neither
//! fields nor variants. So no field is ever added, moved or removed, and a variant is only ever
//! added at the end of its enum. Something new about a player, a party or a match is a new variant
//! in its list of details. An older node halts when it meets one, and never drops it in silence.

mod event;
pub(super) mod format_1;
mod matches;
mod party;
mod request;
mod row;
mod ticket;

use std::time::Duration;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{
    Queue, QueueId, Rating, TicketId,
    admin::{AdminReport, Restrictions},
    ladder::Ladder,
    rating::StoredRating,
};
use crate::{PlayerId, Timestamp, store::Table};

/// The stream of all queues.
pub(super) const STREAM: &str = "match";

/// The part of the journal that holds the snapshots.
pub(super) const SNAPSHOTS: &str = "match.snapshot";

/// The lease of the node that writes checkpoints. Its notice is the last [`Checkpoint`].
pub(super) const CHECKPOINT_LEASE: &str = "match.checkpoint";

const QUEUE_LEASE_PREFIX: &str = "match/";

/// The name of a queue's lease, whose notice is a [`QueueNotice`].
pub(super) fn queue_lease(queue: &QueueId) -> String {
    format!("{QUEUE_LEASE_PREFIX}{queue}")
}

/// The queue of a lease, if it is a queue's.
pub(super) fn queue_of_lease(lease: &str) -> Option<QueueId> {
    QueueId::new(lease.strip_prefix(QUEUE_LEASE_PREFIX)?).ok()
}

/// What a queue's coordinator tells tools, and nodes that lack the queue's settings.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct QueueNotice {
    pub tickets: usize,
    pub players: usize,
    pub history_millis: Option<u64>,
    /// The queue's `rules.module`.
    pub module: Option<String>,
    /// The label of the scorer in force.
    pub scorer: Option<String>,
}

impl QueueNotice {
    pub fn history(&self) -> Duration {
        let stated = self.history_millis.map(Duration::from_millis);
        stated.unwrap_or(Queue::DEFAULT_HISTORY)
    }
}

/// The place in the stream from which a node starts, and the state of the housekeeping.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Checkpoint {
    /// The index and the ratings are complete up to the event with this number.
    pub position: u64,
    pub at: Timestamp,
    /// What was live then is in [`SNAPSHOTS`], after the first of these numbers up to the second.
    pub snapshot_after: u64,
    pub snapshot_end: u64,
    /// The highest number that any snapshot has taken, finished or not.
    pub snapshot_reserved: u64,
    /// Where the next sweep of the index begins.
    pub next_swept_hash: u64,
    /// The oldest event that there was at the last sweep.
    pub swept_before: u64,
    /// Records of storage format 1 are still to be turned into events. No queue runs until then.
    pub upgrading: bool,
}

/// By the id of the request.
pub(super) const ADMIN_REPORTS: Table<AdminReport> = Table::new("match_admin");

/// A copy of the last `Restricted` event, for tools that have no replica. It has one record, under
/// the name of the stream.
pub(super) const RESTRICTIONS: Table<Restrictions> = Table::new("match_restrictions");

/// By [`rating_key`]. A record's version is the number of the event that gave the rating.
pub(super) const RATINGS: Table<RatingRecord> = Table::new("match_rating").small();

pub(super) fn rating_key(ladder: &Ladder, player: &PlayerId) -> String {
    rating_key_prefix(ladder) + player.as_str()
}

/// The keys of one ladder, and no others, start with this. No id holds a tab or a line break.
pub(super) fn rating_key_prefix(Ladder { name, role }: &Ladder) -> String {
    match role {
        None => [name.as_str(), "\t"].concat(),
        Some(role) => [name.as_str(), "\n", role.as_str(), "\t"].concat(),
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct RatingRecord {
    rating: RatingValues,
    season: u32,
}

#[derive(Serialize, Deserialize)]
struct RatingValues {
    mu: f64,
    sigma: f64,
    games: u32,
}

impl From<StoredRating> for RatingRecord {
    fn from(StoredRating { rating, season }: StoredRating) -> Self {
        let Rating { mu, sigma, games } = rating;
        let rating = RatingValues { mu, sigma, games };
        Self { rating, season }
    }
}

impl From<RatingRecord> for StoredRating {
    fn from(RatingRecord { rating, season }: RatingRecord) -> Self {
        let RatingValues { mu, sigma, games } = rating;
        let rating = Rating { mu, sigma, games };
        Self { rating, season }
    }
}

/// Something that can be looked up in the history. The index leads to the last event about it.
#[derive(Clone, Copy)]
pub(super) enum IndexKey<'a> {
    /// A closed ticket.
    Ticket(&'a TicketId),
    /// The last ticket that held a player, as it closed.
    Player(&'a PlayerId),
    /// A match that has begun or was called off.
    Match(Uuid),
    /// A signed ping vector that is used up.
    PingVector(Uuid),
}

impl IndexKey<'_> {
    /// How many hashes there are: all that fit a database's signed integer.
    pub const HASHES: u64 = 1 << 63;

    /// The index holds this in place of the id, which makes an entry about 16 bytes. It is a
    /// cryptographic hash, so that nobody can choose an id that hides another.
    pub fn hash(self) -> u64 {
        let (kind, id): (u8, &[u8]) = match &self {
            Self::Ticket(id) => (0, id.as_str().as_bytes()),
            Self::Player(id) => (1, id.as_str().as_bytes()),
            Self::Match(id) => (2, id.as_bytes()),
            Self::PingVector(id) => (3, id.as_bytes()),
        };
        let hash = blake3::keyed_hash(&[kind; blake3::KEY_LEN], id);
        let first_bytes = std::array::from_fn(|at| hash.as_bytes()[at]);
        u64::from_le_bytes(first_bytes) % Self::HASHES
    }
}
