//! Claim tickets: what a player's save holds in place of a Pokemon that is being traded.

use std::{collections::BTreeMap, fmt, sync::Arc};

use bevy_ecs::prelude::*;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use uuid::Uuid;

use super::{channel::ChannelId, wish::Wish};
use crate::pokemon::Pokemon;

/// The newest format that [`Tickets`] are saved in. It adds wishes and daily limits to format 1.
const FORMAT: u32 = 2;

/// Names one deposit for ever.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ClaimTicketId(pub(crate) Uuid);

impl fmt::Display for ClaimTicketId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Stands for its offer until the trade is decided, and for the result after that.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ClaimTicket {
    pub id: ClaimTicketId,
    /// The revision of the [`Tickets`] that first held it.
    pub revision: u64,
    pub channel: ChannelId,
    pub cooldown_millis: u64,
    pub pokemon: Arc<Pokemon>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wish: Option<Wish>,
    /// What the player's meta sets in place of the channel's daily limit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub daily_limit: Option<u32>,
}

impl ClaimTicket {
    /// The oldest format that holds all of it, so that older releases open as many saves as they can.
    fn format(&self) -> u32 {
        if self.wish.is_some() || self.daily_limit.is_some() {
            FORMAT
        } else {
            1
        }
    }
}

/// A player's claim tickets. **Save it in the same atomic write as their party and PC.**
///
/// Insert it on the player's entity as it was last durably saved, or the default for a new player.
/// That is all that recovery takes. It works with any serde format.
#[derive(Component, Clone, Debug, Default, Eq)]
pub struct Tickets {
    /// Raised by every change, so that an old save gives itself away.
    revision: u64,
    /// Shared, so that a snapshot for a save costs nothing.
    open: Arc<BTreeMap<ClaimTicketId, Arc<ClaimTicket>>>,
    /// Whether it has changed since it was read. If so, inserting it proves no save.
    edited: bool,
}

impl PartialEq for Tickets {
    fn eq(&self, other: &Self) -> bool {
        (self.revision, &self.open) == (other.revision, &other.open)
    }
}

impl Tickets {
    /// How many Pokemon the player has in trading: waiting, or ready to collect.
    pub fn len(&self) -> usize {
        self.open.len()
    }

    /// Whether the player has nothing in trading.
    pub fn is_empty(&self) -> bool {
        self.open.is_empty()
    }

    pub(crate) fn revision(&self) -> u64 {
        self.revision
    }

    /// The revision, if this is as a save gave it.
    pub(super) fn loaded_revision(&self) -> Option<u64> {
        (!self.edited).then_some(self.revision)
    }

    pub(crate) fn get(&self, id: ClaimTicketId) -> Option<&Arc<ClaimTicket>> {
        self.open.get(&id)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Arc<ClaimTicket>> {
        self.open.values()
    }

    pub(super) fn insert(&mut self, ticket: Arc<ClaimTicket>) {
        self.raise_past(0);
        Arc::make_mut(&mut self.open).insert(ticket.id, ticket);
    }

    pub(super) fn remove(&mut self, id: ClaimTicketId) {
        Arc::make_mut(&mut self.open).remove(&id);
        self.raise_past(0);
    }

    pub(super) fn raise_past(&mut self, revision: u64) {
        self.revision = self.revision.max(revision) + 1;
        self.edited = true;
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Tickets")]
struct Saved<T> {
    format: u32,
    revision: u64,
    open: Vec<T>,
}

impl Serialize for Tickets {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let saved = Saved {
            format: self.iter().map(|ticket| ticket.format()).max().unwrap_or(1),
            revision: self.revision,
            open: self.iter().collect(),
        };
        if serializer.is_human_readable() {
            return saved.serialize(serializer);
        }
        // Binary formats name no fields, so a field added later would make old saves unreadable.
        let json = serde_json::to_string(&saved).map_err(ser::Error::custom)?;
        serializer.serialize_str(&json)
    }
}

impl<'a> Deserialize<'a> for Tickets {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        let saved: Saved<Arc<ClaimTicket>> = if deserializer.is_human_readable() {
            Saved::deserialize(deserializer)?
        } else {
            serde_json::from_str(&String::deserialize(deserializer)?).map_err(de::Error::custom)?
        };
        if saved.format > FORMAT {
            return Err(de::Error::custom(
                "these tickets were saved by a newer bevy_wonder",
            ));
        }
        // The database counts revisions in 63 bits, and no ticket can be ahead of its holder.
        if saved.revision >= 1 << 62 || saved.open.iter().any(|t| t.revision > saved.revision) {
            return Err(de::Error::custom(
                "these tickets have an impossible revision",
            ));
        }
        let open = saved.open.into_iter().map(|ticket| (ticket.id, ticket));
        Ok(Self {
            revision: saved.revision,
            open: Arc::new(open.collect()),
            edited: false,
        })
    }
}
