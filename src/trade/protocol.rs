//! What nodes and the coordinator tell each other through the store.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    admin::AdminRequest,
    channel::{ChannelId, PoolId},
    records::{CooldownRecord, Live, OldAcceptance},
    rollback::{AcceptedRollback, SaveMark},
    stored,
    ticket::{ClaimTicket, ClaimTicketId},
};
use crate::{player::PlayerId, store::stored_as_json};

/// The name of trading's lease and event stream.
pub(crate) const STREAM: &str = "trade";

stored_as_json!(Request);

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Request {
    Report(Report),
    RolledBack(#[serde(with = "stored")] SaveMark),
    SaveRestored(PlayerId),
    /// The game has durably written the save that an admin accepted, with this revision.
    AcceptedSaveWritten(PlayerId, u64),
    Admin(#[serde(with = "stored")] AdminRequest),
}

/// What a player's durable save calls for.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Report {
    pub player: PlayerId,
    pub revision: u64,
    /// Tickets that the save lists.
    #[serde(default, skip_serializing_if = "Vec::is_empty", with = "stored")]
    pub submit: Vec<ClaimTicket>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cancel: Vec<ClaimTicketId>,
    /// Tickets that the save no longer lists.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub settle: Vec<ClaimTicketId>,
}

/// What every node knows of the coordinator's state.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Notice {
    pub depths: BTreeMap<ChannelId, usize>,
    pub pool_sizes: BTreeMap<PoolId, usize>,
    pub paused: BTreeSet<ChannelId>,
    /// The fingerprint of the coordinator's channels.
    pub config: Option<Arc<str>>,
}

/// A node asks what is on record about a player who has arrived with this save.
#[derive(Clone)]
pub(crate) struct Question {
    pub visit: Visit,
    pub save: SaveMark,
}

/// One stay of a player on a node, from the loading of their save.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Visit {
    pub entity: Entity,
    pub number: u64,
}

pub(crate) struct Answer {
    pub visit: Visit,
    pub live: Vec<Live>,
    /// Tickets in the save that have ended.
    pub ended: Vec<ClaimTicketId>,
    pub cooldowns: Vec<CooldownRecord>,
    pub highest_revision: u64,
    pub rollback: Option<SaveMark>,
    pub accepted: Option<AcceptedRollback>,
    pub old_acceptance: Option<OldAcceptance>,
    /// Whether the coordinator has requests still to read, any of which may change all this.
    pub unsettled: bool,
}
