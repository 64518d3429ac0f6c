//! What desks and the coordinator tell each other through the store.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use bevy_ecs::prelude::*;
use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::{
    admin::AdminRequest,
    channel::{ChannelId, PoolId},
    event::{Offer, TradeEvent},
    records::{
        self, ACCEPTED, COOLDOWNS, CooldownRecord, HISTORY, LIVE, Live, PARDONS, PAUSED, POOLED,
        Pardon, Pooled, REVISIONS, ROLLBACKS, SEEDED,
    },
    rollback::{AcceptedRollback, SaveMark},
    screen::{self, Intake},
    ticket::{ClaimTicketId, Ticket},
};
use crate::{
    player::PlayerId,
    store::{Changes, StoreError, Stream, Transaction},
};

/// The name of trading's lease and event stream.
pub(crate) const STREAM: &str = "trade";

pub(crate) struct Trade;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Request {
    Report(Report),
    RolledBack(SaveMark),
    SaveRestored(PlayerId),
    /// The game has durably written the save that an admin accepted, with this revision.
    AcceptedSaveWritten(PlayerId, u64),
    Admin(AdminRequest),
}

/// What a player's durable save calls for.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Report {
    pub player: PlayerId,
    pub revision: u64,
    /// Tickets that the save lists.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub submit: Vec<Ticket>,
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

/// What a new coordinator starts from.
pub(crate) struct State {
    pub queued: Vec<Arc<Offer>>,
    pub cooldowns: Vec<CooldownRecord>,
    pub pooled: Vec<Pooled>,
    pub seeded: Vec<PoolId>,
    pub paused: Vec<ChannelId>,
    pub rolled_back: Vec<SaveMark>,
}

/// A desk asks what is on record about a player who has arrived with this save.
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
    pub pardon: Option<Pardon>,
    /// Whether the coordinator has requests still to read, any of which may change all this.
    pub unsettled: bool,
}

impl Stream for Trade {
    type Request = Request;
    type Event = TradeEvent;
    type Notice = Notice;
    type State = State;
    type Intake = Intake;
    type Question = Question;
    type Answers = Vec<Answer>;

    fn load(tx: &mut Transaction, _: &str) -> Result<State, StoreError> {
        let mut queued = Vec::new();
        tx.scan(&LIVE, |row| {
            if let Live::Queued(offer) = row.value {
                queued.push(offer);
            }
        })?;
        Ok(State {
            queued,
            cooldowns: tx.all(&COOLDOWNS)?,
            pooled: tx.all(&POOLED)?,
            seeded: tx.all(&SEEDED)?,
            paused: tx.all(&PAUSED)?,
            rolled_back: tx.all(&ROLLBACKS)?,
        })
    }

    fn screen(tx: &mut Transaction, _: &str, requests: Vec<Request>) -> Result<Intake, StoreError> {
        screen::screen(tx, requests)
    }

    fn project(event: &TradeEvent, _: &str, changes: &mut Changes) {
        records::project(event, changes);
    }

    /// Another node may commit between two reads. In this order, a ticket that moves meanwhile is
    /// never taken for ended without its claim's revision showing too.
    fn answer(
        tx: &mut Transaction,
        _: &str,
        questions: &[Question],
    ) -> Result<Vec<Answer>, StoreError> {
        let players = || questions.iter().map(|question| &question.save.player);
        let tickets = questions.iter().flat_map(|question| &question.save.tickets);
        let decided = tx.get(&HISTORY, tickets)?.into_iter();
        let mut ended: HashSet<_> = decided.map(|row| row.value.ticket).collect();
        let mut live = HashMap::<_, Vec<_>>::default();
        for row in tx.owned_by(&LIVE, players())? {
            ended.remove(&row.value.ticket());
            live.entry(row.value.player().clone())
                .or_default()
                .push(row.value);
        }
        let mut cooldowns = HashMap::<_, Vec<_>>::default();
        for row in tx.owned_by(&COOLDOWNS, players())? {
            cooldowns
                .entry(row.value.player.clone())
                .or_default()
                .push(row.value);
        }
        let revisions = tx.get(&REVISIONS, players())?.into_iter();
        let revisions: HashMap<_, _> = revisions.map(|row| (row.key, row.version)).collect();
        let rollbacks = tx.get(&ROLLBACKS, players())?.into_iter();
        let rollbacks: HashMap<_, _> = rollbacks.map(|row| (row.key, row.value)).collect();
        let accepted = tx.get(&ACCEPTED, players())?.into_iter();
        let accepted: HashMap<_, _> = accepted.map(|row| (row.key, row.value)).collect();
        let pardons = tx.get(&PARDONS, players())?.into_iter();
        let pardons: HashMap<_, _> = pardons.map(|row| (row.key, row.value)).collect();

        let unsettled = tx.has_requests(STREAM)?;

        let answer = |Question { visit, save }: &Question| Answer {
            visit: *visit,
            live: live.get(&save.player).cloned().unwrap_or_default(),
            ended: save
                .tickets
                .iter()
                .copied()
                .filter(|id| ended.contains(id))
                .collect(),
            cooldowns: cooldowns.get(&save.player).cloned().unwrap_or_default(),
            highest_revision: revisions.get(save.player.as_str()).copied().unwrap_or(0),
            rollback: rollbacks.get(save.player.as_str()).cloned(),
            accepted: accepted.get(save.player.as_str()).cloned(),
            pardon: pardons.get(save.player.as_str()).copied(),
            unsettled,
        };
        Ok(questions.iter().map(answer).collect())
    }
}
