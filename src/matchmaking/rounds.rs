//! Matchmaking's work in each round, on the store's thread.
//!
//! All queues share one stream. Every node keeps a replica of what is live in it, and runs a
//! coordinator for each queue whose lease it holds.

use std::{collections::BTreeMap, mem, sync::Arc, time::Duration};

use foldhash::HashMap;
use tracing::info;

use super::{
    Queue, QueueId,
    admin::Restrictions,
    checkpoints::Checkpointer,
    coordinator::{Conditions, Coordinator, CoordinatorState, MatchIds, QueueSettings},
    event::Event,
    loader::Loader,
    metrics::EventMetrics,
    protocol::{Answer, Question, Request},
    records::Records,
    replica::{Depth, Replica},
    stored::{
        self, ADMIN_REPORTS, CHECKPOINT_LEASE, Checkpoint, QueueNotice, RESTRICTIONS, STREAM,
        format_1,
    },
};
use crate::{
    StoreError, Timestamp,
    store::{Lease, Transaction, to_json},
    stream::{Domain, LeaseIndex, Round},
};

/// How much one round does. The limits keep the stream's lock, and the store's thread, from being
/// held for long.
#[derive(Clone, Copy)]
pub(super) struct RoundLimits {
    /// The findings, and the deadlines, that are acted on. The queues share them.
    pub steps: usize,
    /// The items in one page of a checkpoint. Loading reads four times as many.
    pub page: usize,
    /// How many events call for a checkpoint. With more, each costs less for an event, but every
    /// node needs more memory, and longer to start.
    pub events_per_checkpoint: u64,
}

impl Default for RoundLimits {
    fn default() -> Self {
        Self {
            steps: 8192,
            page: 4096,
            events_per_checkpoint: 400_000,
        }
    }
}

/// What the tick gives to a round.
pub(super) struct RoundInput {
    pub queues: Vec<(LeaseIndex, QueueSettings)>,
    pub checkpoint_lease: LeaseIndex,
    pub conditions: Conditions,
    pub limits: RoundLimits,
    #[cfg(feature = "serve")]
    pub activity: Option<super::activity::RecentActivity>,
}

/// What a round tells the tick.
#[derive(Default)]
pub(super) struct RoundOutput {
    /// One for each queue of the input, in its order. There are none until the replica has loaded.
    pub queues: Vec<QueueReport>,
    /// The next time at which a coordinator has something to do.
    pub alarm: Option<Timestamp>,
    /// There are none until the replica has loaded.
    pub restrictions: Option<Arc<Restrictions>>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct QueueReport {
    pub depth: Depth,
    /// Whether this node has game servers to free, if it coordinates.
    pub has_releases: bool,
    /// The fewest leases held by a standby whose heartbeat came in this round.
    pub fewest_standby_leases: Option<usize>,
}

#[derive(Default)]
pub(super) struct Matchmaking {
    /// It holds the replica.
    loader: Option<Loader>,
    /// Whether the replica was behind the stream in the last round.
    is_behind: bool,
    /// Whether the replica has applied decisions that are not committed yet.
    has_uncommitted: bool,
    coordinators: BTreeMap<LeaseIndex, CoordinatorState>,
    checkpointer: Option<Checkpointer>,
    match_ids: MatchIds,
    metrics: EventMetrics,
    #[cfg(feature = "serve")]
    activity: Option<super::activity::RecentActivity>,
}

impl Domain for Matchmaking {
    const STREAM: &'static str = STREAM;
    const LONGEST_PAUSE: Duration = Duration::from_millis(75);

    type Request = Request;
    type Event = Event;
    type Question = Question;
    type Answer = Answer;
    type Input = RoundInput;
    type Output = RoundOutput;

    fn prepare(&mut self, round: &Round<Self>, input: &mut RoundInput) -> bool {
        (input.conditions.node, input.conditions.now) = (round.node, round.now);
        #[cfg(feature = "serve")]
        self.activity.clone_from(&input.activity);
        let leases = input.queues.iter().map(|queue| queue.0);
        let mut locks = leases
            .chain([input.checkpoint_lease])
            .any(|it| round.may_acquire(it));
        let Some(Loader { replica, .. }) = &self.loader else {
            return locks;
        };
        if self.is_behind || round.is_last {
            return false;
        }
        for (lease, settings) in &input.queues {
            if let Some(state) = self.coordinators.get_mut(lease) {
                state.prepare(settings.clone(), input.conditions.clone(), replica);
                locks |= state.has_decisions() || round.has_requests(*lease);
            }
        }
        if let Some(checkpointer) = &mut self.checkpointer {
            let sizes = (input.limits.events_per_checkpoint, input.limits.page);
            checkpointer.plan(replica, round.now, sizes, || {
                // The events of an upgrade come from all queues, under the checkpoint lease.
                let longest = round.leases().map(history_of).max().unwrap_or_default();
                let history = |lease: &Lease| match &*lease.name {
                    CHECKPOINT_LEASE => longest,
                    _ => history_of(lease),
                };
                Vec::from_iter(round.leases().map(|it| (it.name.to_string(), history(it))))
            });
            locks |= checkpointer.has_steps() || checkpointer.checkpoint.upgrading;
        }
        locks
    }

    fn run(
        &mut self,
        round: &mut Round<Self>,
        tx: &mut Transaction,
        input: RoundInput,
    ) -> Result<RoundOutput, StoreError> {
        // These are not read again if the round fails.
        #[cfg(feature = "serve")]
        if let Some(activity) = &self.activity {
            activity.count(round.events_read().map(|logged| &logged.event));
        }
        self.coordinators.retain(|&lease, _| round.holds(lease));
        self.checkpointer
            .take_if(|_| !round.holds(input.checkpoint_lease));
        let checkpoint: Checkpoint = round.lease(input.checkpoint_lease).read_notice()?;
        let loader = self.loader.get_or_insert_with(|| Loader::new(&checkpoint));
        loader.follow(round.events_read());
        let loaded = loader.catch_up(tx, &checkpoint, round.head(), 4 * input.limits.page)?;
        spread_changes(&mut loader.replica, &mut self.coordinators);
        // After a round that was behind, the coordinators have not been prepared for this one.
        let was_behind = mem::replace(&mut self.is_behind, !(loaded && round.is_current()));
        if self.is_behind || was_behind {
            round.has_more_work = true;
            return Ok(RoundOutput::default());
        }
        loader
            .replica
            .note_checkpoint(checkpoint.position, round.now);

        if round.acquire(input.checkpoint_lease) {
            self.checkpointer = Some(Checkpointer::new(checkpoint, round.now));
        }
        if checkpoint.upgrading {
            self.upgrade(round, tx, &input)?;
        } else {
            self.serve(round, tx, &input)?;
        }
        self.write_checkpoint(round, tx, &input)?;
        Ok(self.report(round, &input))
    }

    fn committed(&mut self, round: &Round<Self>) {
        self.has_uncommitted = false;
        self.metrics
            .count(round.appended().map(|logged| &logged.event));
        #[cfg(feature = "serve")]
        if let Some(activity) = &self.activity {
            activity.count(round.appended().map(|logged| &logged.event));
        }
    }

    fn failed(&mut self) {
        self.coordinators.clear();
        self.checkpointer = None;
        if mem::take(&mut self.has_uncommitted) {
            (self.loader, self.is_behind) = (None, false);
        }
    }
}

impl Matchmaking {
    /// Takes the free leases, gives each of this node's coordinators its turn, and answers this
    /// node's questions.
    fn serve(
        &mut self,
        round: &mut Round<Self>,
        tx: &mut Transaction,
        input: &RoundInput,
    ) -> Result<(), StoreError> {
        let has_work = round.is_locked() || !round.questions().is_empty();
        let Some(Loader { replica, .. }) = self.loader.as_mut().filter(|_| has_work) else {
            return Ok(());
        };
        for (lease, settings) in &input.queues {
            if round.acquire(*lease) {
                let conditions = input.conditions.clone();
                let state = CoordinatorState::new(settings.clone(), conditions, replica);
                self.coordinators.insert(*lease, state);
            }
        }
        let records = &mut Records::new(replica, round.now, histories(round));
        let steps = input.limits.steps.div_ceil(self.coordinators.len().max(1));
        // How many events each coordinator has decided, in their order.
        let mut turns = Vec::new();
        // A node that exits could tell nobody of a new match.
        let locked = round.is_locked() && !round.is_last;
        for &(lease, _) in input.queues.iter().filter(|_| locked) {
            let Some(state) = self.coordinators.get_mut(&lease) else {
                continue;
            };
            let (requests, heard) = round.take_requests(tx, lease)?;
            let (queue, before) = (state.settings.queue.clone(), records.decided.len());
            records.fetch_for_requests(tx, (&queue, &state.conditions.queues), &requests)?;
            let mut coordinator = Coordinator {
                state,
                records,
                match_ids: &mut self.match_ids,
            };
            coordinator.take_turn(requests, heard, steps);
            self.has_uncommitted = !records.decided.is_empty();
            turns.push((lease, records.decided.len() - before));
            round.acknowledge(lease);

            // A queue that this node only empties keeps the history that its owners chose.
            let Depth { tickets, players } = records.replica.queue(&queue.id).depth;
            let history = match state.settings.removed {
                true => history_of(round.lease(lease)),
                false => Duration::from_secs_f64(queue.history_seconds),
            };
            let (module, scorer) = state.settings.rule();
            let notice = QueueNotice {
                tickets,
                players,
                history_millis: Some(history.as_millis() as u64),
                module: module.map(String::from),
                scorer: scorer.map(String::from),
            };
            round.publish(lease, to_json(&notice));
            spread_changes(records.replica, &mut self.coordinators);
        }

        for (id, report) in &records.admin_reports {
            round.changes.put(&ADMIN_REPORTS, id, report);
            (round.changes).put(&RESTRICTIONS, STREAM, &records.replica.restrictions);
        }
        let mut answers = records.answer(tx, round.questions())?;
        for state in self.coordinators.values_mut() {
            let outlooks = state.own_outlooks.drain(..);
            answers.extend(outlooks.map(|it| Answer::Outlook(it.0, it.1, round.now)));
        }
        round.answer(answers);
        let mut decided = records.decided.drain(..);
        for (lease, count) in turns {
            for event in decided.by_ref().take(count) {
                round.append(lease, round.now, event);
            }
        }
        Ok(())
    }

    /// Turns a page of the records of storage format 1 into events, if that is this node's job.
    fn upgrade(
        &mut self,
        round: &mut Round<Self>,
        tx: &mut Transaction,
        input: &RoundInput,
    ) -> Result<(), StoreError> {
        let (Some(checkpointer), Some(loader)) = (&mut self.checkpointer, &mut self.loader) else {
            return Ok(());
        };
        round.has_more_work = true;
        if !round.is_locked() {
            return Ok(());
        }
        let (now, limit) = (round.now, input.limits.page);
        let Some(page) = format_1::take_page(tx, &mut round.changes, now, limit)? else {
            info!("matchmaking's records are upgraded to storage format 2");
            checkpointer.checkpoint.upgrading = false;
            return Ok(());
        };
        for (lease, requests) in &page.requests {
            round.changes.send(STREAM, lease, now, requests.iter());
        }
        for event in page.events {
            self.has_uncommitted = true;
            loader.replica.apply(&event);
            round.append(input.checkpoint_lease, now, event);
        }
        Ok(())
    }

    fn write_checkpoint(
        &mut self,
        round: &mut Round<Self>,
        tx: &mut Transaction,
        input: &RoundInput,
    ) -> Result<(), StoreError> {
        let Some(checkpointer) = self.checkpointer.as_mut().filter(|_| round.is_locked()) else {
            return Ok(());
        };
        // A busy round takes more steps, or the checkpoints would fall ever further behind.
        let events = round.events_read().count() + round.appended().count();
        let (head, page) = (round.head(), input.limits.page);
        for _ in 0..=events * 4 / page {
            if checkpointer.has_steps() {
                checkpointer.step(tx, &mut round.changes, head, page)?;
                round.flush(tx)?;
            }
        }
        round.has_more_work |= checkpointer.has_steps();
        round.publish(input.checkpoint_lease, to_json(&checkpointer.checkpoint));
        Ok(())
    }

    fn report(&mut self, round: &mut Round<Self>, input: &RoundInput) -> RoundOutput {
        let mut output = RoundOutput::default();
        let Some(Loader { replica, .. }) = &self.loader else {
            return output;
        };
        output.restrictions = Some(replica.restrictions.clone());
        for (lease, settings) in &input.queues {
            let (queue, state) = (
                replica.queue(&settings.queue.id),
                self.coordinators.get_mut(lease),
            );
            let mut report = QueueReport {
                depth: queue.depth,
                has_releases: !queue.releases.is_empty()
                    && input.conditions.allocation_limit().is_some(),
                fewest_standby_leases: None,
            };
            if let Some(state) = state {
                report.fewest_standby_leases = state.fewest_standby_leases.take();
                round.has_more_work |= state.has_decisions() || round.has_requests(*lease);
                let alarms = state.alarms().filter(|&at| at > round.now);
                output.alarm = alarms.chain(output.alarm).min();
            }
            output.queues.push(report);
        }
        output
    }
}

/// Tells this node's coordinators of what another queue's may have changed.
fn spread_changes(
    replica: &mut Replica,
    coordinators: &mut BTreeMap<LeaseIndex, CoordinatorState>,
) {
    (coordinators.values_mut()).for_each(|state| state.follow_restrictions(replica));
    for id in mem::take(&mut replica.changed_across_queues) {
        (coordinators.values_mut()).for_each(|state| state.reindex(&id, replica));
    }
}

/// How long each queue remembers what has closed, as its coordinator has published it.
fn histories(round: &Round<Matchmaking>) -> HashMap<QueueId, Duration> {
    let history = |lease: &Lease| Some((stored::queue_of_lease(&lease.name)?, history_of(lease)));
    round.leases().filter_map(history).collect()
}

fn history_of(lease: &Lease) -> Duration {
    let notice = lease.read_notice::<QueueNotice>();
    notice.map_or(Queue::DEFAULT_HISTORY, |notice| notice.history())
}
