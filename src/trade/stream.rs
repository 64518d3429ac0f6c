//! Trading's work in each round, on the store's thread.

use std::{mem, sync::Arc};

use foldhash::{HashMap, HashSet};
use parking_lot::Mutex;
use serde::{Serialize, de::DeserializeOwned};

use super::{
    admin::Ban,
    channel::{ChannelId, PoolId},
    event::{Offer, TradeEvent},
    intake::Intake,
    listed_offers::ListedOffers,
    protocol::{Answer, Arrival, ArrivalRecords, Notice, Question, Request, STREAM},
    record_cache::RecordCache,
    records::{
        self, ACCEPTED, BANS, COOLDOWNS, CooldownRecord, HISTORY, LINKS, LIVE, Live,
        OLD_ACCEPTANCES, PAUSED, POOLED, Pooled, REVISIONS, ROLLBACKS, SEEDED, TALLIES,
        TallyRecord,
    },
};
use crate::{
    clock::Timestamp,
    player::PlayerId,
    store::{Changes, StoreError, Table, Transaction, to_json},
    stream::{Domain, LeaseIndex, Round},
};

/// From this many events on, a batch is written in three parts: revisions, other records, and events.
/// Each is encoded while the one before it is written, at the price of more round trips.
pub(super) const LARGE_BATCH: usize = 4096;

/// Where a round leaves its intake for the tick, which can then decide it while the round commits.
/// If the commit fails, those decisions are dropped like any others.
pub(super) type NextIntake = Arc<Mutex<Option<Intake>>>;

/// What a new coordinator starts from.
pub(crate) struct State {
    pub queued: Vec<Arc<Offer>>,
    pub cooldowns: Vec<CooldownRecord>,
    pub tallies: Vec<TallyRecord>,
    pub pooled: Vec<Pooled>,
    pub seeded: Vec<PoolId>,
    pub paused: Vec<ChannelId>,
    pub rolled_back: Vec<PlayerId>,
    pub bans: Vec<Ban>,
    /// The accounts of each person who has several.
    pub people: Vec<Vec<PlayerId>>,
    /// The first requests. They come with the state, so that no older state can decide them.
    pub intake: Intake,
}

/// A coordinator's decisions since its last round began.
#[derive(Default)]
pub(crate) struct Batch {
    pub events: Vec<(Timestamp, TradeEvent)>,
    /// All running cooldowns of each player whose cooldowns have changed.
    pub cooldowns: HashMap<PlayerId, Vec<CooldownRecord>>,
    /// The same for tallies.
    pub tallies: HashMap<PlayerId, Vec<TallyRecord>>,
    pub notice: Option<Notice>,
    /// The requests of the last round have not all been decided, and must be given out again.
    pub leaves_requests: bool,
}

impl Batch {
    pub fn is_large(&self) -> bool {
        self.events.len() >= LARGE_BATCH
    }

    pub fn is_empty(&self) -> bool {
        self.events.is_empty()
            && self.cooldowns.is_empty()
            && self.tallies.is_empty()
            && self.notice.is_none()
    }
}

/// What a round brings to the tick, beside its news.
#[derive(Default)]
pub(crate) struct RoundOutput {
    pub notice: Notice,
    /// What to start from, if this round took the lease.
    pub state: Option<State>,
}

/// Trading's work in each round. The coordinator itself decides on the tick.
#[derive(Default)]
pub(crate) struct Trade {
    cache: RecordCache,
    pub(super) next_intake: NextIntake,
}

pub(super) const LEASE: LeaseIndex = LeaseIndex::FIRST;

impl Domain for Trade {
    const STREAM: &'static str = STREAM;

    type Request = Request;
    type Event = TradeEvent;
    type Question = Question;
    type Answer = Answer;
    type Input = Batch;
    type Output = RoundOutput;

    fn prepare(&mut self, round: &Round<Self>, batch: &mut Batch) -> bool {
        round.may_acquire(LEASE) || (round.holds(LEASE) && !batch.is_empty())
    }

    fn run(
        &mut self,
        round: &mut Round<Self>,
        tx: &mut Transaction,
        batch: Batch,
    ) -> Result<RoundOutput, StoreError> {
        let mut output = RoundOutput::default();
        let is_large = batch.is_large();
        if round.holds(LEASE) {
            // New requests are checked against all that has been decided.
            self.write(round, tx, batch)?;
        } else if round.acquire(LEASE) {
            self.cache = RecordCache::default();
            output.state = Some(Self::load(tx)?);
        }
        if round.holds(LEASE) {
            let (requests, _) = round.take_requests(tx, LEASE)?;
            let intake = Intake::read(tx, &mut self.cache, requests)?;
            match &mut output.state {
                Some(state) => state.intake = intake,
                None => *self.next_intake.lock() = Some(intake),
            }
        }
        if is_large {
            tx.apply_deferred_during(|| round.encode_events())?;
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
    /// Writes a batch, so that later reads see its records.
    ///
    /// Of a large one, only the revisions are written here, since the intake mostly reads those
    /// alone. The other records are deferred, so the tick can decide the intake while they are written.
    fn write(
        &mut self,
        round: &mut Round<Self>,
        tx: &mut Transaction,
        batch: Batch,
    ) -> Result<(), StoreError> {
        records::project_revisions(&batch.events, &mut round.changes);
        if let Some(notice) = &batch.notice {
            round.publish(LEASE, to_json(notice));
        }
        if !batch.leaves_requests {
            round.acknowledge(LEASE);
        }
        if !batch.is_large() {
            self.add_events(round, batch);
            return round.flush(tx);
        }
        let revisions = mem::take(&mut round.changes);
        tx.defer(revisions)?;
        tx.apply_deferred_during(|| self.add_events(round, batch))?;
        tx.defer(mem::take(&mut round.changes))
    }

    /// Gives the round a batch's events, and its changes to all records but the revisions.
    fn add_events(&mut self, round: &mut Round<Self>, batch: Batch) {
        records::project(&batch.events, &mut round.changes);
        replace_lists(&mut round.changes, &COOLDOWNS, &batch.cooldowns);
        replace_lists(&mut round.changes, &TALLIES, &batch.tallies);
        for (at, event) in batch.events {
            self.cache.follow(&event);
            round.append(LEASE, at, event);
        }
    }

    fn load(tx: &mut Transaction) -> Result<State, StoreError> {
        let mut queued = Vec::new();
        tx.scan(&LIVE, |row| {
            if let Live::Queued(offer) = row.value {
                queued.push(offer);
            }
        })?;
        let mut people = Vec::new();
        // Each account has the whole list, so only the first one's is kept.
        tx.scan(&LINKS, |row| {
            if row
                .value
                .first()
                .is_some_and(|first| first.as_str() == row.key)
            {
                people.push(row.value);
            }
        })?;
        Ok(State {
            queued,
            cooldowns: tx.all(&COOLDOWNS)?.concat(),
            tallies: tx.all(&TALLIES)?.concat(),
            pooled: tx.all(&POOLED)?,
            seeded: tx.all(&SEEDED)?,
            paused: tx.all(&PAUSED)?,
            rolled_back: Vec::from_iter(tx.all(&ROLLBACKS)?.into_iter().map(|it| it.0.player)),
            bans: Vec::from_iter(tx.all(&BANS)?.into_iter().map(|it| it.0)),
            people,
            intake: Intake::default(),
        })
    }

    fn answer(
        tx: &mut Transaction,
        questions: &[Question],
        unsettled: bool,
    ) -> Result<Vec<Answer>, StoreError> {
        let (mut arrivals, mut latest_rules) = (Vec::new(), None);
        for question in questions {
            match question {
                Question::Records(arrival) => arrivals.push(arrival),
                Question::ListedOffers(rules) => latest_rules = Some(rules),
            }
        }
        let records = Self::read_records(tx, &arrivals, unsettled)?.into_iter();
        let mut answers = Vec::from_iter(records.map(|it| Answer::Records(it.into())));
        if let Some(rules) = latest_rules {
            answers.push(Answer::ListedOffers(
                ListedOffers::read(tx, rules.clone())?.into(),
            ));
        }
        Ok(answers)
    }

    /// Another node may commit between two reads. In this order, a ticket that moves meanwhile is
    /// never taken for ended without its claim's revision showing too.
    fn read_records(
        tx: &mut Transaction,
        arrivals: &[&Arrival],
        unsettled: bool,
    ) -> Result<Vec<ArrivalRecords>, StoreError> {
        let players = || arrivals.iter().map(|arrival| &arrival.save.player);
        let tickets = arrivals.iter().flat_map(|arrival| &arrival.save.tickets);
        let decided = tx.get(&HISTORY, tickets)?.into_iter();
        let mut ended: HashSet<_> = decided.map(|row| row.value.ticket).collect();
        let mut live = HashMap::<_, Vec<_>>::default();
        // A remote game's tickets are in no save here, and must not be taken for redeemed.
        let rows = tx.owned_by(&LIVE, players())?.into_iter();
        for row in rows.filter(|row| row.value.offer_id().is_none()) {
            ended.remove(&row.value.ticket());
            live.entry(row.value.player().clone())
                .or_default()
                .push(row.value);
        }
        let cooldowns = by_player(tx, &COOLDOWNS, players())?;
        let tallies = by_player(tx, &TALLIES, players())?;
        let bans = by_player(tx, &BANS, players())?;
        let revisions = tx.get(&REVISIONS, players())?.into_iter();
        let revisions: HashMap<_, _> = revisions.map(|row| (row.key, row.version)).collect();
        let highest = |player: &PlayerId| revisions.get(player.as_str()).copied().unwrap_or(0);
        let rollbacks = by_player(tx, &ROLLBACKS, players())?;
        let accepted = by_player(tx, &ACCEPTED, players())?;
        let saves = arrivals.iter().map(|arrival| &arrival.save);
        let old_saves = saves.filter(|save| save.revision < highest(&save.player));
        let old_acceptances = by_player(tx, &OLD_ACCEPTANCES, old_saves.map(|it| &it.player))?;

        let answer = |Arrival { visit, save }: &Arrival| ArrivalRecords {
            visit: *visit,
            live: live.get(&save.player).cloned().unwrap_or_default(),
            ended: save
                .tickets
                .iter()
                .copied()
                .filter(|id| ended.contains(id))
                .collect(),
            cooldowns: cooldowns
                .get(save.player.as_str())
                .cloned()
                .unwrap_or_default(),
            tallies: tallies
                .get(save.player.as_str())
                .cloned()
                .unwrap_or_default(),
            is_banned: bans.contains_key(save.player.as_str()),
            highest_revision: highest(&save.player),
            rollback: rollbacks.get(save.player.as_str()).map(|it| it.0.clone()),
            accepted: accepted.get(save.player.as_str()).map(|it| it.0.clone()),
            old_acceptance: old_acceptances.get(save.player.as_str()).copied(),
            unsettled,
        };
        Ok(arrivals.iter().copied().map(answer).collect())
    }
}

/// Writes each player's list, or deletes its row if it is empty.
fn replace_lists<T: Serialize>(
    changes: &mut Changes,
    table: &Table<Vec<T>>,
    lists: &HashMap<PlayerId, Vec<T>>,
) {
    for (player, list) in lists {
        match list.is_empty() {
            true => changes.clear(table, player),
            false => changes.put(table, player, list),
        }
    }
}

fn by_player<'a, T: DeserializeOwned>(
    tx: &mut Transaction,
    table: &Table<T>,
    players: impl Iterator<Item = &'a PlayerId>,
) -> Result<HashMap<String, T>, StoreError> {
    let rows = tx.get(table, players)?.into_iter();
    Ok(rows.map(|row| (row.key, row.value)).collect())
}
