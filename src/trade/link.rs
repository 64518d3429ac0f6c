//! Trading's end of its stream on the tick, with the decisions that wait for the next round.

use std::mem;

use bevy_ecs::prelude::*;

use super::{
    event::TradeEvent,
    screen::Intake,
    stream::{Batch, Notice, Question, Request, STREAM, State, Trade},
};
use crate::{
    clock::Timestamp,
    store::{Changes, NodeId},
    stream::{Driver, LeaseIndex, Tick},
};

const LEASE: LeaseIndex = LeaseIndex::FIRST;

#[derive(Resource)]
pub(crate) struct TradeLink {
    pub(super) driver: Driver<Trade>,
    /// This node's decisions as coordinator since its last round began.
    batch: Batch,
    /// The last committed notice.
    notice: Notice,
    /// The last notice that this coordinator published, which may still be on its way.
    published: Option<Notice>,
    /// The last event from before this node took the lease.
    inherited: u64,
}

/// What a round means for this node's coordinator.
pub(super) enum Coordination {
    Unchanged,
    /// This node has taken the lease, and starts from this state.
    Gained(State),
    /// This node has lost the lease, and must forget all that it held as coordinator.
    Lost,
}

impl Default for TradeLink {
    fn default() -> Self {
        let mut driver = Driver::new(Trade);
        driver.open_lease(STREAM);
        Self {
            driver,
            batch: Batch::default(),
            notice: Notice::default(),
            published: None,
            inherited: 0,
        }
    }
}

impl TradeLink {
    /// Sends a request to the coordinator, again and again until it is durable.
    pub fn send(&mut self, request: Request) {
        self.driver.send(LEASE, request);
    }

    /// Asks a question, again and again until it is answered.
    pub fn ask(&mut self, question: Question) {
        self.driver.ask(question);
    }

    /// As coordinator, adds an event to the next commit.
    pub fn stage(&mut self, at: Timestamp, event: TradeEvent) {
        self.batch.events.push((at, event));
    }

    /// The events of the next commit.
    pub fn staged(&self) -> impl Iterator<Item = &TradeEvent> {
        self.batch.events.iter().map(|(_, event)| event)
    }

    /// As coordinator, changes records in the next commit, ahead of its events' own changes.
    pub fn changes(&mut self) -> &mut Changes {
        &mut self.batch.changes
    }

    /// As coordinator, publishes a notice with the next commit, if it is a new one.
    pub fn publish(&mut self, notice: Notice) {
        if *self.published.as_ref().unwrap_or(&self.notice) != notice {
            self.published = Some(notice.clone());
            self.batch.notice = Some(notice);
        }
    }

    /// The last committed notice.
    pub fn notice(&self) -> &Notice {
        &self.notice
    }

    pub fn is_coordinator(&self) -> bool {
        self.driver.holds(LEASE)
    }

    /// The node whose lease was running at the last round.
    pub fn coordinator(&self) -> Option<NodeId> {
        self.driver.lease(LEASE).running_holder()
    }

    /// Whether this node committed an event that it has just received. No other node says so too.
    pub fn committed(&self, number: u64) -> bool {
        self.is_coordinator() && number > self.inherited
    }

    /// How much waits on this node, for the database or for the tick.
    pub fn backlog(&self) -> usize {
        self.driver.backlog() + self.batch.events.len()
    }

    /// Whether new offers should be refused.
    pub fn is_backed_up(&self) -> bool {
        self.driver.is_backed_up(LEASE)
    }

    /// Stops coordinating and drops what is uncommitted. A later round may take the lease again.
    pub fn resign(&mut self) {
        self.driver.resign(LEASE);
        self.drop_decisions();
    }

    /// Starts a tick, and takes in the round that has ended, if one has. The requests that it gives
    /// must all be decided before the next round starts, since that one acknowledges them.
    pub(super) fn receive(&mut self, tick: &Tick) -> (Coordination, Option<Intake>) {
        let was_coordinator = self.is_coordinator();
        let (mut state, mut intake) = (None, None);
        if let Some(output) = self.driver.receive(tick) {
            self.notice = output.notice;
            (state, intake) = (output.state, Some(output.intake));
        }
        let coordination = match state {
            Some((head, state)) => {
                self.inherited = head;
                Coordination::Gained(state)
            }
            None if was_coordinator && !self.is_coordinator() => Coordination::Lost,
            None => return (Coordination::Unchanged, intake.filter(|_| was_coordinator)),
        };
        // Nothing that was decided under another epoch may commit under this one.
        self.drop_decisions();
        (coordination, intake.filter(|_| self.is_coordinator()))
    }

    /// Starts the next round, if one is due. A node that `may_coordinate` takes a free lease.
    pub(super) fn start_round(&mut self, tick: &Tick, may_coordinate: bool) {
        self.driver.want(LEASE, may_coordinate);
        let has_decisions = !self.batch.is_empty();
        if self.driver.is_round_due(&tick.store, has_decisions) {
            self.driver.start_round(tick, mem::take(&mut self.batch));
        }
    }

    /// Commits what is left and frees the lease, so that another node takes over at once. It blocks
    /// for the round that is under way.
    pub(super) fn close(&mut self, tick: &Tick) {
        if let Some(output) = self.driver.wait_for_round(&tick.store) {
            if output.state.is_some() {
                self.drop_decisions();
            }
            // Nobody has decided that round's requests, so they stay for the next coordinator.
            self.batch.leaves_requests = true;
        }
        self.driver.close(tick, mem::take(&mut self.batch));
    }

    fn drop_decisions(&mut self) {
        (self.batch, self.published) = (Batch::default(), None);
    }
}
