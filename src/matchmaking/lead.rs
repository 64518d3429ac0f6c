//! What a node holds for a queue while it has the lease, and the systems that work it.

use std::{mem, time::Duration};

use bevy_ecs::prelude::*;

use super::{
    Scorers,
    budget::{Budget, Slice},
    coordinator::{Context, Coordinator},
    line::Tick,
    lines::Lines,
    passes::{Brief, Passes},
    stream::{self, Event, Intake, QueueStream, State},
};
use crate::{
    Node, StoreError, Timestamp,
    clock::Alarm,
    store::{Pending, Store},
};

/// A round with this many events is likely to have left more behind.
const RUSH: usize = 2048;

/// The time between sweeps of old history.
const SWEEP_INTERVAL: Duration = Duration::from_secs(60);

pub(super) struct Lead {
    pub coordinator: Coordinator,
    #[cfg(feature = "handoff")]
    pub allocations: super::handover::Allocations,
    intake: Intake,
    passes: Passes,
    rush: bool,
    /// When the last round ended, which is before the next one begins.
    last_round: Timestamp,
    /// Every request from before this time has been taken in.
    heard: Timestamp,
    sweep: Option<Pending<Result<bool, StoreError>>>,
    next_sweep: Timestamp,
}

impl Lead {
    pub fn new(context: Context, state: State) -> Self {
        let now = context.now;
        Self {
            #[cfg(feature = "handoff")]
            allocations: super::handover::Allocations::resume(&state),
            coordinator: Coordinator::new(context, state),
            intake: Intake::default(),
            passes: Passes::default(),
            rush: false,
            last_round: now,
            heard: Timestamp::default(),
            sweep: None,
            next_sweep: now + SWEEP_INTERVAL,
        }
    }

    /// Takes a round's requests, behind which `more` may wait. It also brought this many events.
    pub fn take_in(&mut self, intake: Intake, more: bool, events: usize) {
        let before = mem::replace(&mut self.last_round, self.coordinator.context().now);
        if !more {
            self.heard = before;
        }
        self.rush = events >= RUSH;
        self.intake = intake;
    }

    pub fn has_requests(&self) -> bool {
        !self.intake.requests.is_empty()
    }

    pub fn committed(&mut self, event: &Event) {
        self.coordinator.committed(event);
        #[cfg(feature = "handoff")]
        self.allocations.committed(event);
    }

    pub fn admit(&mut self, mut slice: Slice) {
        while slice.step()
            && let Some(request) = self.intake.requests.pop_front()
        {
            self.coordinator.handle(request, &mut self.intake);
        }
    }

    fn search(&mut self, store: &Store, scorers: &Scorers, node: &mut Node, mut slice: Slice) {
        let now = self.coordinator.context().now;
        // The second turn starts the next job, or in lockstep settles the one that the first ran.
        for turn in 0..2 {
            self.passes.poll();
            while slice.step()
                && let Some(finding) = self.passes.findings.pop_front()
            {
                let fresh_id = || node.fresh_id(now).expect("the node has its number");
                self.coordinator.settle(finding, fresh_id);
            }
            if turn == 0 && self.passes.is_ready() {
                let orders = mem::take(&mut self.coordinator.orders);
                let context = self.coordinator.context();
                let brief = Brief {
                    queue: context.queue.clone(),
                    orders,
                    now,
                    scorer: scorers.get(&context.queue.id).cloned(),
                    allocates: context.allocation.is_some(),
                };
                self.passes.start(store, brief, self.rush);
            }
        }
    }

    fn expire(&mut self, mut slice: Slice) {
        // A request that was sent in time must not lose to its deadline.
        if !self.has_requests() {
            self.coordinator.expire_hosts(self.heard);
            while slice.step() && self.coordinator.expire_next(self.heard) {}
        }
    }

    fn set_alarm(&self, alarm: &mut Alarm) {
        let alarms = self.coordinator.alarms().chain(self.passes.next_pass);
        #[cfg(feature = "handoff")]
        let alarms = alarms.chain(self.allocations.alarms());
        let now = self.coordinator.context().now;
        alarms.filter(|&at| at > now).for_each(|at| alarm.set(at));
    }

    fn sweep(&mut self, store: &Store) {
        let Context { queue, now, .. } = self.coordinator.context();
        let more = Pending::poll(&mut self.sweep) == Some(Ok(true));
        if self.sweep.is_none() && (more || *now >= self.next_sweep) {
            self.next_sweep = *now + SWEEP_INTERVAL;
            let kept = (queue.history_seconds * 1000.0) as u64;
            let cutoff = Timestamp::from_millis(now.as_millis().saturating_sub(kept));
            let name = QueueStream::name(&queue.id);
            let sweep = store.run(move |it| it.write(|tx| stream::sweep(tx, &name, cutoff)));
            self.sweep = Some(sweep);
        }
    }
}

pub(super) fn admit(mut lines: ResMut<Lines>, mut budget: ResMut<Budget>) {
    budget.spend(|slice| lines.leads().for_each(|lead| lead.admit(slice.clone())));
}

pub(super) fn search(
    mut lines: ResMut<Lines>,
    mut budget: ResMut<Budget>,
    mut node: ResMut<Node>,
    store: Res<Store>,
    scorers: Res<Scorers>,
) {
    if node.id().is_some() {
        let node = node.bypass_change_detection();
        budget.draw_reserve();
        budget.spend(|slice| {
            for lead in lines.leads() {
                lead.search(&store, &scorers, node, slice.clone());
            }
        });
    }
}

pub(super) fn expire(mut lines: ResMut<Lines>, mut budget: ResMut<Budget>) {
    budget.spend(|slice| lines.leads().for_each(|lead| lead.expire(slice.clone())));
}

pub(super) fn persist(
    mut lines: ResMut<Lines>,
    mut alarm: ResMut<Alarm>,
    store: Res<Store>,
    tick: Res<Tick>,
) {
    lines.exchange(&store, &tick);
    for lead in lines.leads() {
        lead.sweep(&store);
        lead.set_alarm(&mut alarm);
    }
}
