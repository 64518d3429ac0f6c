//! Trading's end of its stream on the tick, with the decisions that wait for the next round.

use std::{mem, time::Duration};

use bevy_ecs::prelude::*;

use super::{
    event::TradeEvent,
    intake::Intake,
    protocol::{Notice, Question, Request, STREAM},
    records::{CooldownRecord, TallyRecord},
    stream::{Batch, LEASE, NextIntake, State, Trade},
};
use crate::{
    clock::{Countdown, Timestamp},
    player::PlayerId,
    store::NodeId,
    stream::{Budget, Driver, Slice, Tick},
};

/// From this many requests on, a round lasts longer than a tick.
const LARGE_INTAKE: usize = 1024;

#[derive(Resource)]
pub(crate) struct TradeLink {
    pub driver: Driver<Trade>,
    /// The requests of the last round that this node has still to decide as coordinator.
    pub(super) intake: Intake,
    next_intake: NextIntake,
    time_for_intake: Countdown,
    now: Timestamp,
    /// This node's decisions as coordinator since its last round began.
    batch: Batch,
    /// The last committed notice.
    notice: Notice,
    /// The last notice that this coordinator published, which may still be on its way.
    published: Option<Notice>,
}

/// What a round means for this node's coordinator.
pub(super) enum Coordination {
    Unchanged,
    /// This node has taken the lease, and starts from this state.
    Gained(Box<State>),
    /// This node has lost the lease, and must forget all that it held as coordinator.
    Lost,
}

impl Default for TradeLink {
    fn default() -> Self {
        let trade = Trade::default();
        let next_intake = trade.next_intake.clone();
        let mut driver = Driver::new(trade);
        driver.open_lease(STREAM);
        Self {
            driver,
            intake: Intake::default(),
            next_intake,
            time_for_intake: Countdown::new(Timestamp::default(), Duration::ZERO),
            now: Timestamp::default(),
            batch: Batch::default(),
            notice: Notice::default(),
            published: None,
        }
    }
}

impl TradeLink {
    /// When this tick began. Events that have the same time share a row of the journal.
    pub fn now(&self) -> Timestamp {
        self.now
    }

    /// Sends a request to the coordinator, again and again until it is durable.
    pub fn send(&mut self, request: Request) {
        self.driver.send(LEASE, request);
    }

    /// Asks a question, again and again until it is answered.
    pub fn ask(&mut self, question: Question) {
        self.driver.ask(question);
    }

    /// As coordinator, adds an event to the next commit.
    pub fn stage(&mut self, event: TradeEvent) {
        event.log("decided");
        self.batch.events.push((self.now, event));
    }

    /// The events of the next commit.
    pub fn staged(&self) -> impl Iterator<Item = &TradeEvent> {
        self.batch.events.iter().map(|(_, event)| event)
    }

    /// As coordinator, replaces a player's cooldowns in the next commit.
    pub fn set_cooldowns(&mut self, player: PlayerId, running: Vec<CooldownRecord>) {
        self.batch.cooldowns.insert(player, running);
    }

    /// As coordinator, replaces a player's tallies in the next commit.
    pub fn set_tallies(&mut self, player: PlayerId, tallies: Vec<TallyRecord>) {
        self.batch.tallies.insert(player, tallies);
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

    /// Starts a tick, and takes in the round that has ended, if one has.
    pub(super) fn receive(&mut self, tick: &Tick, players_due: usize) -> Coordination {
        self.now = tick.clock.now();
        let was_coordinator = self.is_coordinator();
        let output = self
            .driver
            .receive(tick, players_due + self.intake.of_players());
        let mut coordination = Coordination::Unchanged;
        if was_coordinator && !self.is_coordinator() {
            coordination = Coordination::Lost;
            self.drop_decisions();
        }
        let mut intake = self.next_intake.lock().take();
        if let Some(output) = output {
            self.notice = output.notice;
            if let Some(mut state) = output.state {
                intake = Some(mem::take(&mut state.intake));
                coordination = Coordination::Gained(state.into());
                self.drop_decisions();
            }
        }
        if let Some(intake) = intake.filter(|_| self.is_coordinator()) {
            self.intake = intake;
            self.time_for_intake = Countdown::new(self.now, tick.lease_term() / 4);
        }
        // A busy tick is long, and the database would idle until its end.
        if self.batch.is_large() {
            self.start_due_round(tick);
        }
        coordination
    }

    /// The time that news may take on this tick. No round starts until the intake is decided, so a
    /// large intake goes first, and the news is handled while the store works on the next round.
    pub(super) fn begin_news(&self) -> Option<Slice> {
        (self.intake.of_players() < LARGE_INTAKE).then(|| self.driver.budget.begin())
    }

    /// The time that deciding the intake may take on this tick. Spawning and pairing what was decided
    /// takes as long again, which is charged unless the next round waits for a large intake.
    pub(super) fn begin_intake(&self) -> Slice {
        if self.is_intake_overdue() {
            Budget::default().begin()
        } else if self.intake.of_players() < LARGE_INTAKE {
            self.driver.budget.begin_costing(2)
        } else {
            self.driver.budget.begin()
        }
    }

    /// No round renews the lease until all of the intake is decided, so that may take only a quarter
    /// of the lease's term.
    pub(super) fn is_intake_overdue(&self) -> bool {
        self.time_for_intake.corrected(self.now).is_over(self.now)
    }

    /// Starts the next round, if one is due. A node that `may_coordinate` takes a free lease.
    pub(super) fn start_round(&mut self, tick: &Tick, may_coordinate: bool) {
        self.driver.want(LEASE, may_coordinate);
        self.start_due_round(tick);
    }

    fn start_due_round(&mut self, tick: &Tick) {
        let has_decisions = !self.batch.is_empty();
        // A round acknowledges the requests of the one before, so they must all be decided.
        if self.intake.is_empty() && self.driver.is_round_due(&tick.store, has_decisions) {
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
            // Requests that the tick has not seen stay for the next coordinator.
            self.batch.leaves_requests =
                output.state.is_some() || self.next_intake.lock().is_some();
        }
        // Half an intake would raise players' revisions, and so outdate the requests that are left.
        if !self.intake.is_empty() {
            self.drop_decisions();
            self.batch.leaves_requests = true;
        }
        self.driver.close(tick, mem::take(&mut self.batch));
        // An App that is updated again must load again.
        self.resign();
    }

    /// Nothing that was decided under one epoch of the lease may commit under another.
    fn drop_decisions(&mut self) {
        self.intake = Intake::default();
        (self.batch, self.published) = (Batch::default(), None);
    }
}
