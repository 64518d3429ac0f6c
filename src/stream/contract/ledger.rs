//! The smallest domain that uses a stream: it records each number that it is sent, once. Like
//! trading, it decides between two rounds.

use std::{collections::BTreeSet, mem, time::Duration};

use bevy_ecs::{prelude::*, system::SystemState};
use bevy_time::{Fixed, Time};

use crate::{
    clock::{Clock, Timestamp},
    node::Node,
    store::{
        Changes, Fault, Lease, NodeId, Session, Store, StoreError, Table, Transaction, Worker,
        contract::{LONG, Site},
    },
    stream::{Domain, Driver, LeaseIndex, News, Round, Tick},
};

pub const STREAM: &str = "ledger";
pub const LEASE: LeaseIndex = LeaseIndex::FIRST;
pub const RECORDED: Table<u64> = Table::new("test.recorded");

pub struct Ledger;

#[derive(Default)]
pub struct Decisions {
    numbers: Vec<u64>,
    pub changes: Changes,
    pub notice: Option<String>,
    leaves_requests: bool,
}

#[derive(Default)]
pub struct Output {
    loaded: Option<Vec<u64>>,
    new_numbers: Vec<u64>,
    heard: Timestamp,
}

fn recorded(tx: &mut Transaction, numbers: &[u64]) -> Result<Vec<u64>, StoreError> {
    let records = tx.get(&RECORDED, numbers)?.into_iter();
    Ok(records.map(|record| record.value).collect())
}

impl Domain for Ledger {
    const STREAM: &'static str = STREAM;

    type Request = u64;
    type Event = u64;
    type Question = u64;
    type Answer = u64;
    type Input = Decisions;
    type Output = Output;

    fn prepare(&mut self, round: &Round<Self>, input: &mut Decisions) -> bool {
        round.may_acquire(LEASE) || !input.numbers.is_empty() || input.notice.is_some()
    }

    fn run(
        &mut self,
        round: &mut Round<Self>,
        tx: &mut Transaction,
        input: Decisions,
    ) -> Result<Output, StoreError> {
        let mut output = Output::default();
        if round.holds(LEASE) {
            round.changes = input.changes;
            for number in input.numbers {
                round.changes.insert(&RECORDED, number, 0, &number);
                round.append(LEASE, Timestamp::default(), number);
            }
            (input.notice.into_iter()).for_each(|notice| round.publish(LEASE, notice));
            if !input.leaves_requests {
                round.acknowledge(LEASE);
            }
            round.flush(tx)?;
        } else if round.acquire(LEASE) {
            output.loaded = Some(tx.all(&RECORDED)?);
        }
        if round.holds(LEASE) {
            let (mut numbers, heard) = round.take_requests(tx, LEASE)?;
            let mut known = BTreeSet::from_iter(recorded(tx, &numbers)?);
            numbers.retain(|&number| known.insert(number));
            (output.new_numbers, output.heard) = (numbers, heard);
        }
        round.answer(recorded(tx, round.questions())?);
        Ok(output)
    }
}

/// A node that follows the ledger, and coordinates it if it has a term.
pub struct Peer {
    pub driver: Driver<Ledger>,
    pub decisions: Decisions,
    pub clock: Clock,
    pub term: Option<Duration>,
    pub loaded: Vec<Vec<u64>>,
    pub losses: usize,
    pub seen: Vec<u64>,
    pub missed: bool,
    pub answers: Vec<u64>,
    /// Every request from before this time has been taken.
    pub heard: Timestamp,
    world: World,
    worker: Worker,
}

impl Peer {
    /// It has had its first round.
    pub fn start(site: &Site, term: Option<Duration>) -> Self {
        Self::on(site, STREAM, term)
    }

    pub fn coordinator(site: &Site) -> Self {
        let peer = Self::start(site, Some(LONG));
        assert!(peer.is_coordinator());
        peer
    }

    pub fn on(site: &Site, lease: &str, term: Option<Duration>) -> Self {
        let (store, clock) = (
            Store::start(site.node(), true),
            Clock::manual(Timestamp::default()),
        );
        let (worker, mut world) = (store.take_worker().unwrap(), World::new());
        world.insert_resource(store);
        world.insert_resource(clock.clone());
        world.insert_resource(Time::<Fixed>::from_duration(Duration::from_nanos(1)));
        let mut peer = Self {
            driver: Driver::new(Ledger),
            decisions: Decisions::default(),
            clock,
            term,
            loaded: Vec::new(),
            losses: 0,
            seen: Vec::new(),
            missed: false,
            answers: Vec::new(),
            heard: Timestamp::default(),
            world,
            worker,
        };
        peer.driver.open_lease(lease);
        peer.round();
        peer
    }

    pub fn store(&self) -> &Store {
        self.world.resource()
    }

    pub fn session(&mut self) -> &mut Session {
        &mut self.worker.session
    }

    pub fn id(&self) -> Option<NodeId> {
        self.store().status().1
    }

    pub fn lease(&self) -> &Lease {
        self.driver.lease(LEASE)
    }

    pub fn is_coordinator(&self) -> bool {
        self.driver.holds(LEASE)
    }

    pub fn send(&mut self, number: u64) {
        self.driver.send(LEASE, number);
    }

    pub fn stage(&mut self, number: u64) {
        self.decisions.numbers.push(number);
    }

    pub fn start_round(&mut self) {
        self.driver.want(LEASE, self.term.is_some());
        if self.driver.is_round_due(self.store(), true) {
            let decisions = mem::take(&mut self.decisions);
            self.with_tick(|driver, tick| driver.start_round(tick, decisions));
        }
    }

    pub fn round(&mut self) {
        self.start_round();
        assert!(self.worker.run_next());
        let was_coordinator = self.is_coordinator();
        let output = self.with_tick(|driver, tick| driver.receive(tick, 0));
        let output = output.unwrap_or_default();
        if output.loaded.is_some() || !self.is_coordinator() {
            self.decisions = Decisions::default();
        }
        self.losses += usize::from(was_coordinator && !self.is_coordinator());
        self.loaded.extend(output.loaded);
        self.decisions.numbers.extend(output.new_numbers);
        self.heard = output.heard;
        while let Some(news) = self.driver.next_news() {
            match news {
                News::Event(logged) | News::OwnEvent(logged) => self.seen.push(logged.event),
                News::Answer(number) => self.answers.push(number),
                News::Gap => self.missed = true,
            }
        }
    }

    pub fn rounds(&mut self, count: usize) {
        (0..count).for_each(|_| self.round());
    }

    pub fn failing_round(&mut self, fault: Fault) {
        self.worker.session.fault = Some(fault);
        self.round();
    }

    /// Exits cleanly, without deciding the requests of the round that is under way.
    pub fn close(&mut self) {
        while self.worker.run_next() {}
        let mut decisions = mem::take(&mut self.decisions);
        self.with_tick(|driver, tick| {
            decisions.leaves_requests = driver.wait_for_round(&tick.store).is_some();
            driver.close(tick, decisions);
        });
        assert!(self.worker.run_next());
    }

    /// The whole stream, as the database has it.
    pub fn log(&mut self) -> Vec<u64> {
        let events = self.session().read(|tx| tx.events(STREAM, 0, 99_999));
        events.unwrap().into_iter().map(|it| it.event).collect()
    }

    fn with_tick<T>(&mut self, work: impl FnOnce(&mut Driver<Ledger>, &Tick) -> T) -> T {
        let node = Node::with_unchecked_lease(self.term.unwrap_or_default());
        self.world.insert_resource(node);
        let mut tick = SystemState::<Tick>::new(&mut self.world);
        work(&mut self.driver, &tick.get(&self.world).unwrap())
    }
}
