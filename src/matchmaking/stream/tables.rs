//! The stored records, and how each event changes them.

use std::fmt::Display;

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use uuid::Uuid;

use super::{Event, State};
use crate::{
    PlayerId, StoreError, Timestamp,
    matchmaking::{
        QueueId, Ticket, TicketId,
        matches::{GameServer, MatchRecord},
        rating::StoredRating,
    },
    store::{Changes, Table, Transaction},
};

/// By id. A queue owns the live ones, so that a new coordinator reads no history.
pub const TICKETS: Table<Ticket> = Table::owned("match_ticket", |ticket| {
    let live = ticket.status().is_live();
    if live { ticket.queue().as_str() } else { "" }
});
/// By id. A queue owns those that have not begun.
pub(super) const MATCHES: Table<MatchRecord> = Table::owned("match", |record| {
    let pending = record.phase.is_pending();
    if pending {
        record.game.queue.as_str()
    } else {
        ""
    }
});
/// By player. The key being unique is what keeps a player to one live ticket across coordinators.
pub const LOCKS: Table<Lock> = Table::new("match_lock");
/// By player: the last ticket that held them.
pub(super) const LATEST: Table<TicketId> = Table::new("match_latest");
/// By player.
pub(super) const COOLDOWNS: Table<Cooldown> = Table::new("match_cooldown");
/// By [`rating_key`].
pub(super) const RATINGS: Table<StoredRating> = Table::new("match_rating");
/// The ids of the signed ping vectors that are used up.
pub(super) const VECTORS: Table<Uuid> = Table::new("match_ping_vector");
const RELEASES: Table<Release> = Table::owned("match_release", |release| release.queue.as_str());

/// A live ticket's hold on one player.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Lock {
    pub player: PlayerId,
    pub queue: QueueId,
    pub ticket: TicketId,
}

impl Lock {
    pub fn all(ticket: &Ticket) -> impl Iterator<Item = Self> {
        ticket.players().map(|player| Self {
            player: player.clone(),
            queue: ticket.queue().clone(),
            ticket: ticket.id().clone(),
        })
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cooldown {
    pub player: PlayerId,
    pub until: Timestamp,
}

/// A game server that its match is done with.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Release {
    pub queue: QueueId,
    pub match_id: Uuid,
    pub server: GameServer,
}

impl Release {
    fn key(&self) -> String {
        format!(
            "{} {}",
            self.match_id,
            serde_json::json!(self.server)["name"]
        )
    }
}

/// No id holds a tab.
pub(super) fn rating_key(queue: impl Display, player: &PlayerId) -> String {
    format!("{queue}\t{player}")
}

pub(super) fn values<T: DeserializeOwned>(
    tx: &mut Transaction,
    table: &Table<T>,
    keys: impl IntoIterator<Item: Display>,
) -> Result<std::vec::IntoIter<T>, StoreError> {
    let values = tx.get(table, keys)?.into_iter().map(|record| record.value);
    Ok(values.collect::<Vec<_>>().into_iter())
}

pub(super) fn load(tx: &mut Transaction, queue: &str) -> Result<State, StoreError> {
    fn owned<T: DeserializeOwned>(
        tx: &mut Transaction,
        table: &Table<T>,
        queue: &str,
    ) -> Result<Vec<T>, StoreError> {
        let records = tx.owned_by(table, [queue])?;
        Ok(records.into_iter().map(|record| record.value).collect())
    }
    Ok(State {
        tickets: owned(tx, &TICKETS, queue)?,
        matches: owned(tx, &MATCHES, queue)?,
        releases: owned(tx, &RELEASES, queue)?,
    })
}

pub(super) fn project(event: &Event, changes: &mut Changes) {
    match event {
        Event::Opened { ticket, vectors } => {
            write_ticket(ticket, changes);
            for lock in Lock::all(ticket) {
                changes.insert(&LOCKS, &lock.player, 0, &lock);
                changes.put(&LATEST, &lock.player, ticket.id());
            }
            for vector in vectors {
                changes.insert(&VECTORS, vector, 0, vector);
            }
        }
        Event::Changed(ticket) => change_live_ticket(ticket, changes),
        Event::Noted(ticket) => write_ticket(ticket, changes),
        Event::Match { record, tickets } => {
            write_match(record, changes);
            for ticket in tickets {
                change_live_ticket(ticket, changes);
            }
        }
        Event::Rated {
            record,
            changes: ratings,
            season,
            ..
        } => {
            write_match(record, changes);
            for change in ratings {
                let (rating, season) = (change.after, *season);
                let key = rating_key(&record.game.queue, &change.player);
                changes.put(&RATINGS, key, &StoredRating { rating, season });
            }
        }
        Event::Cooldown(cooldown) => {
            // As the version, the time keeps a short cooldown from replacing a longer one.
            let version = cooldown.until.as_millis();
            changes.raise(&COOLDOWNS, &cooldown.player, version, cooldown);
        }
        Event::Release(release) => changes.put(&RELEASES, release.key(), release),
        Event::Released(release) => changes.clear(&RELEASES, release.key()),
        Event::Repeated(_) | Event::ReportRefused { .. } | Event::Outlook { .. } => {}
    }
}

fn change_live_ticket(ticket: &Ticket, changes: &mut Changes) {
    write_ticket(ticket, changes);
    if !ticket.status().is_live() {
        for player in ticket.players() {
            changes.clear(&LOCKS, player);
        }
    }
}

/// The first write is guarded, since another queue's coordinator may be given the same id.
fn write_ticket(ticket: &Ticket, changes: &mut Changes) {
    match ticket.0.revision {
        1 => changes.insert(&TICKETS, ticket.id(), 1, ticket),
        revision => changes.raise(&TICKETS, ticket.id(), revision.into(), ticket),
    }
}

fn write_match(record: &MatchRecord, changes: &mut Changes) {
    changes.raise(&MATCHES, record.game.id, record.revision.into(), record);
}
