//! The smallest domain that uses a stream: it records each number that it is sent, once.

use std::{collections::BTreeSet, time::Duration};

use super::{LONG, Site};
use crate::{
    clock::Timestamp,
    store::{
        Changes, Fault, Lead, Link, NodeId, Store, Stream, Table, Transaction, Worker,
        error::Result,
    },
};

pub const STREAM: &str = "ledger";
pub const RECORDED: Table<u64> = Table::new("test.recorded");

pub struct Ledger;

impl Stream for Ledger {
    type Request = u64;
    type Event = u64;
    type Notice = String;
    type State = Vec<u64>;
    type Intake = BTreeSet<u64>;
    type Question = u64;
    type Answers = Vec<u64>;

    fn load(tx: &mut Transaction, _: &str) -> Result<Vec<u64>> {
        tx.all(&RECORDED)
    }

    fn screen(tx: &mut Transaction, stream: &str, requests: Vec<u64>) -> Result<BTreeSet<u64>> {
        let known = BTreeSet::from_iter(Self::answer(tx, stream, &requests)?);
        Ok(&BTreeSet::from_iter(requests) - &known)
    }

    fn project(number: &u64, _: &str, changes: &mut Changes) {
        changes.insert(&RECORDED, number, 0, number);
    }

    fn answer(tx: &mut Transaction, _: &str, numbers: &[u64]) -> Result<Vec<u64>> {
        let records = tx.get(&RECORDED, numbers)?.into_iter();
        Ok(records.map(|record| record.value).collect())
    }
}

/// A node that follows the ledger, and coordinates it if it has a term.
pub struct Peer {
    pub link: Link<Ledger>,
    pub store: Store,
    pub worker: Worker,
    pub term: Option<Duration>,
    pub loaded: Vec<Vec<u64>>,
    pub losses: usize,
    pub seen: Vec<u64>,
    pub missed: bool,
    pub answers: Vec<u64>,
}

impl Peer {
    /// Has had its first round.
    pub fn start(site: &Site, term: Option<Duration>) -> Self {
        Self::on(site, STREAM, term)
    }

    pub fn leader(site: &Site) -> Self {
        let peer = Self::start(site, Some(LONG));
        assert!(peer.link.is_leading());
        peer
    }

    pub fn on(site: &Site, stream: &str, term: Option<Duration>) -> Self {
        let store = Store::start(site.node(), true);
        let mut peer = Self {
            link: Link::new(stream),
            worker: store.take_worker().unwrap(),
            store,
            term,
            loaded: Vec::new(),
            losses: 0,
            seen: Vec::new(),
            missed: false,
            answers: Vec::new(),
        };
        peer.round();
        peer
    }

    pub fn id(&self) -> Option<NodeId> {
        self.store.status().1
    }

    pub fn stage(&mut self, number: u64) {
        self.link.stage(Timestamp::from_millis(number), number);
    }

    pub fn start_round(&mut self) {
        self.link.exchange(&self.store, self.id(), self.term);
    }

    pub fn round(&mut self) {
        self.start_round();
        assert!(self.worker.run_next());
        let update = self.link.receive().unwrap();
        match update.lead {
            Lead::Gained(state) => self.loaded.push(state),
            Lead::Lost => self.losses += 1,
            Lead::Unchanged => {}
        }
        update
            .intake
            .into_iter()
            .for_each(|number| self.stage(number));
        self.seen
            .extend(update.events.iter().map(|logged| logged.event));
        self.missed |= update.missed;
        self.answers.extend(update.answers);
    }

    pub fn rounds(&mut self, count: usize) {
        (0..count).for_each(|_| self.round());
    }

    pub fn failing_round(&mut self, fault: Fault) {
        self.worker.session.fault = Some(fault);
        self.round();
    }

    /// The whole stream, as the database has it.
    pub fn log(&mut self) -> Vec<u64> {
        let events = self.worker.session.read(|tx| tx.events(STREAM, 0, 99_999));
        events
            .unwrap()
            .into_iter()
            .map(|logged| logged.event)
            .collect()
    }
}
