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
    clock::Timestamp,
    player::PlayerId,
    store::{Changes, StoreError, Transaction, stored_as_json, to_json},
    stream::{Domain, LeaseIndex, Round},
};

/// The name of trading's lease and event stream.
pub(crate) const STREAM: &str = "trade";

stored_as_json!(Request);
stored_as_json!(TradeEvent);

#[derive(Clone, Debug, Serialize, Deserialize)]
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
#[derive(Clone, Debug, Serialize, Deserialize)]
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
    pub pardon: Option<Pardon>,
    /// Whether the coordinator has requests still to read, any of which may change all this.
    pub unsettled: bool,
}

/// A coordinator's decisions since its last round began.
#[derive(Default)]
pub(crate) struct Batch {
    pub events: Vec<(Timestamp, TradeEvent)>,
    /// Housekeeping that no event implies. It is applied before the events' own changes.
    pub changes: Changes,
    pub notice: Option<Notice>,
    /// The requests of the last round have not all been decided, and must be given out again.
    pub leaves_requests: bool,
}

impl Batch {
    pub fn is_empty(&self) -> bool {
        self.events.is_empty() && self.changes.is_empty() && self.notice.is_none()
    }
}

/// What a round brings to the tick, beside its news.
#[derive(Default)]
pub(crate) struct RoundOutput {
    pub notice: Notice,
    /// If this round took the lease: the number of the last event, and the state after it.
    pub state: Option<(u64, State)>,
    pub intake: Intake,
}

/// Trading's work in each round. The coordinator itself decides on the tick, between two rounds.
pub(crate) struct Trade;

const LEASE: LeaseIndex = LeaseIndex::FIRST;

impl Domain for Trade {
    const STREAM: &'static str = STREAM;

    type Request = Request;
    type Event = TradeEvent;
    type Question = Question;
    type Answer = Answer;
    type Input = Batch;
    type Output = RoundOutput;

    fn prepare(&mut self, round: &Round<Self>, batch: &mut Batch) -> bool {
        for (_, event) in &batch.events {
            records::project(event, &mut batch.changes);
        }
        round.may_acquire(LEASE) || (round.holds(LEASE) && !batch.is_empty())
    }

    fn run(
        &mut self,
        round: &mut Round<Self>,
        tx: &mut Transaction,
        batch: Batch,
    ) -> Result<RoundOutput, StoreError> {
        let mut output = RoundOutput::default();
        if round.holds(LEASE) {
            round.changes = batch.changes;
            for (at, event) in batch.events {
                round.append(LEASE, at, event);
            }
            if let Some(notice) = &batch.notice {
                round.publish(LEASE, to_json(notice));
            }
            if !batch.leaves_requests {
                round.acknowledge(LEASE);
            }
            // New requests are screened against all that has been decided.
            round.flush(tx)?;
        } else if round.acquire(LEASE) {
            output.state = Some((round.head(), Self::load(tx)?));
        }
        if round.holds(LEASE) {
            let (requests, _) = round.take_requests(tx, LEASE)?;
            output.intake = screen::screen(tx, requests)?;
        }
        if !round.questions().is_empty() {
            let unsettled = round.has_unanswered_requests(LEASE);
            round.answer(Self::answer(tx, round.questions(), unsettled)?);
        }
        output.notice = round.lease(LEASE).read_notice()?;
        Ok(output)
    }
}

impl Trade {
    fn load(tx: &mut Transaction) -> Result<State, StoreError> {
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

    /// Another node may commit between two reads. In this order, a ticket that moves meanwhile is
    /// never taken for ended without its claim's revision showing too.
    fn answer(
        tx: &mut Transaction,
        questions: &[Question],
        unsettled: bool,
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
