//! What nodes and the coordinator tell each other through the store.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    active_rules::Rules,
    admin::AdminRequest,
    channel::{ChannelId, PoolId},
    listed_offers::ListedOffers,
    records::{CooldownRecord, Live, OldAcceptance, TallyRecord},
    remote::request::RemoteRequest,
    rollback::{AcceptedRollback, SaveMark},
    stored,
    ticket::{ClaimTicket, ClaimTicketId},
};
use crate::{player::PlayerId, pokemon::Pokemon, store::stored_as_json};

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
    Remote(RemoteRequest),
}

/// What a player's durable save calls for.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Report {
    pub player: PlayerId,
    pub revision: u64,
    /// Tickets that the save lists.
    #[serde(default, skip_serializing_if = "Vec::is_empty", with = "stored")]
    pub submit: Vec<Arc<ClaimTicket>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cancel: Vec<ClaimTicketId>,
    /// Tickets that the save no longer lists.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub settle: Vec<ClaimTicketId>,
    /// The results among those that the game changed on delivery.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changed: Vec<ChangedResult>,
}

/// A result as the game's `put` left it, without its payload.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ChangedResult {
    pub ticket: ClaimTicketId,
    #[serde(with = "stored")]
    pub pokemon: Arc<Pokemon>,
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

#[derive(Clone)]
pub(crate) enum Question {
    /// What is on record about a player.
    Records(Arrival),
    /// Which offers wait in the channels that have wishes under these rules.
    ListedOffers(Arc<Rules>),
}

pub(crate) enum Answer {
    Records(Box<ArrivalRecords>),
    ListedOffers(Box<ListedOffers>),
}

/// A player who has arrived on a node with this save.
#[derive(Clone)]
pub(crate) struct Arrival {
    pub visit: Visit,
    pub save: SaveMark,
}

/// One stay of a player on a node, from the loading of their save.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Visit {
    pub entity: Entity,
    pub number: u64,
}

/// What is on record about a player who has arrived.
pub(crate) struct ArrivalRecords {
    pub visit: Visit,
    pub live: Vec<Live>,
    /// Tickets in the save that have ended.
    pub ended: Vec<ClaimTicketId>,
    pub cooldowns: Vec<CooldownRecord>,
    pub tallies: Vec<TallyRecord>,
    pub is_banned: bool,
    pub highest_revision: u64,
    pub rollback: Option<SaveMark>,
    pub accepted: Option<AcceptedRollback>,
    pub old_acceptance: Option<OldAcceptance>,
    /// Whether the coordinator has requests still to read, any of which may change all this.
    pub unsettled: bool,
}
