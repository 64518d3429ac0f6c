//! What the events imply, worked out apart from the code that keeps the live tables.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt::Display,
};

use serde::{Deserialize, Serialize};

use super::finding::{Finding, Place};
use crate::{
    clock::Timestamp,
    player::PlayerId,
    pokemon::{Pokemon, PokemonId},
    store::{Changes, Logged, StoreError, Table, Transaction},
    trade::{Cause, ClaimTicketId, OfferId, Outcome, STREAM, TradeEvent, WriteOff, records::Live},
};

/// The checkpoint: the state of the replay after the last pruned event.
pub(super) const PROGRESS: Table<Progress> = Table::new("audit.mark");
pub(super) const TRACES: Table<Trace> = Table::new("audit.pokemon");
pub(super) const ENTRIES: Table<LiveTicket> = Table::new("audit.tickets");

#[derive(Default)]
pub(super) struct Replay {
    pub progress: Progress,
    pub traces: BTreeMap<PokemonId, Trace>,
    pub entries: BTreeMap<ClaimTicketId, LiveTicket>,
    pub findings: Vec<Finding>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Progress {
    /// The last event that was applied.
    pub through: u64,
    /// The latest time on a pruned event, leaving out those of a clock that was ahead.
    #[serde(default)]
    pub latest_time: Timestamp,
    pub decided: TicketSetHash,
    /// The decided tickets whose history was pruned.
    #[serde(default)]
    pub forgotten: TicketSetHash,
    /// The offer ids of remote games, each with its ticket.
    #[serde(default)]
    pub offer_ids: TicketSetHash,
    /// Players whose saves were deleted, with all that was in them.
    pub removed: BTreeSet<PlayerId>,
}

/// The checkpoint's progress as it was read, such that only one of two tools can write it back.
pub(super) struct ReadProgress {
    version: Option<u64>,
    pub progress: Progress,
}

impl ReadProgress {
    pub fn read(tx: &mut Transaction) -> Result<Self, StoreError> {
        let row = tx.get(&PROGRESS, [STREAM])?.pop();
        let (version, progress) = row.map(|row| (row.version, row.value)).unzip();
        Ok(Self {
            version,
            progress: progress.unwrap_or_default(),
        })
    }

    pub fn write(&mut self, changes: &mut Changes) {
        match self.version {
            Some(version) => changes.update(&PROGRESS, STREAM, version, &self.progress),
            None => changes.insert(&PROGRESS, STREAM, 0, &self.progress),
        }
        self.version = Some(self.version.map_or(0, |version| version + 1));
    }
}

/// The size and hash of a set of tickets, whatever their order.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct TicketSetHash {
    pub count: u64,
    sum: u64,
}

impl TicketSetHash {
    pub fn add(&mut self, ticket: impl Display) {
        self.count += 1;
        self.sum = self.sum.wrapping_add(digest(ticket.to_string().as_bytes()));
    }

    pub fn add_offer(&mut self, id: impl Display, ticket: ClaimTicketId) {
        self.add(format_args!("{id} {ticket}"));
    }
}

/// What the events so far say of one Pokemon.
#[derive(Serialize, Deserialize)]
pub(super) struct Trace {
    pub id: PokemonId,
    /// One, unless a loss or a copy is on record.
    pub copies: u32,
    pub last_seen: Place,
    /// Present while it is queued or pooled.
    pub escrow: Option<(Place, Fingerprint)>,
    /// Whether it was last paid out to a remote game.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_remote: bool,
}

/// How often the game says that it has created and destroyed a Pokemon of one id.
#[derive(Clone, Copy, Default)]
pub(super) struct GameRecord {
    pub created: u32,
    pub released: u32,
}

impl GameRecord {
    /// Whether the Pokemon must still exist, given the copies that the events leave.
    pub fn leaves_any(self, copies: u32) -> bool {
        copies + self.created.saturating_sub(1) > self.released
    }
}

/// A live ticket.
#[derive(PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct LiveTicket {
    pub ticket: ClaimTicketId,
    pub player: PlayerId,
    pub revision: u64,
    pub ready: bool,
    pub pokemon: PokemonId,
    #[serde(rename = "seal")]
    pub fingerprint: Fingerprint,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub offer: Option<Box<OfferId>>,
}

impl LiveTicket {
    pub fn new(live: &Live) -> Self {
        Self {
            ticket: live.ticket(),
            player: live.player().clone(),
            revision: live.revision(),
            ready: matches!(live, Live::Ready(_)),
            pokemon: live.value().id.clone(),
            fingerprint: Fingerprint::of(live.value()),
            offer: live.offer_id().cloned().map(Box::new),
        }
    }

    pub fn place(&self) -> Place {
        Place::Ticket(self.player.clone(), self.ticket)
    }
}

/// A hash of all of a Pokemon but its id. Checkpoints hold it, so it must never be worked out otherwise.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Fingerprint(u64);

impl Fingerprint {
    pub fn of(p: &Pokemon) -> Self {
        let traits = (&p.species, p.level, p.shiny, &p.nickname, p.tradeable);
        let payload = (p.payload.version, digest(&p.payload.bytes));
        let all = serde_json::to_vec(&(traits, &p.labels, &p.aspects, payload));
        Self(digest(&all.expect("these are plain values")))
    }
}

fn digest(bytes: &[u8]) -> u64 {
    let mut start = [0; 8];
    start.copy_from_slice(&blake3::hash(bytes).as_bytes()[..8]);
    u64::from_le_bytes(start)
}

impl Replay {
    pub fn from_checkpoint(tx: &mut Transaction) -> Result<Self, StoreError> {
        let mut replay = Self {
            progress: tx.all(&PROGRESS)?.pop().unwrap_or_default(),
            ..Self::default()
        };
        tx.scan(&TRACES, |r| {
            drop(replay.traces.insert(r.value.id.clone(), r.value))
        })?;
        tx.scan(&ENTRIES, |r| {
            drop(replay.entries.insert(r.value.ticket, r.value))
        })?;
        Ok(replay)
    }

    /// The Pokemon and tickets whose state [`apply`](Self::apply) reads or writes for `event`.
    pub fn concerned(event: &TradeEvent) -> (Vec<&PokemonId>, Vec<ClaimTicketId>) {
        match event {
            TradeEvent::Queued(offer) => (vec![&offer.pokemon.id], vec![offer.ticket]),
            TradeEvent::Ready(to) => (vec![&to.sent.id, &to.received.id], vec![to.ticket]),
            TradeEvent::Claimed { ticket, .. } => (vec![], vec![*ticket]),
            TradeEvent::PoolFilled { pokemon, .. } => {
                (pokemon.iter().map(|pokemon| &pokemon.id).collect(), vec![])
            }
            TradeEvent::PoolItemRemoved { pokemon, .. } => (vec![pokemon], vec![]),
            TradeEvent::WrittenOff(off) => (
                off.copied.iter().chain(&off.lost).collect(),
                off.voided.clone(),
            ),
            _ => (vec![], vec![]),
        }
    }

    pub fn apply(&mut self, logged: &Logged<TradeEvent>) {
        self.expect_through(logged.number - 1);
        self.progress.through = logged.number;
        match &logged.event {
            TradeEvent::Queued(offer) => {
                let entry = LiveTicket::new(&Live::Queued(offer.clone()));
                self.take_into_escrow(&offer.pokemon, entry.place());
                if let Some(id) = offer.offer_id() {
                    self.progress.offer_ids.add_offer(id, offer.ticket);
                }
                if self.entries.insert(offer.ticket, entry).is_some() {
                    self.contradict(format_args!("queues ticket {} again", offer.ticket));
                }
            }
            TradeEvent::Ready(outcome) => {
                let entry = LiveTicket::new(&Live::Ready(outcome.clone()));
                self.resolve(outcome, entry);
            }
            TradeEvent::Claimed { ticket, .. } => self.end(*ticket),
            TradeEvent::PoolFilled { pool, pokemon, .. } => {
                for pokemon in pokemon {
                    self.take_into_escrow(pokemon, Place::Pool(pool.clone()));
                }
            }
            TradeEvent::PoolItemRemoved { pool, pokemon, .. } => {
                let trace = self.trace(pokemon, Place::Pool(pool.clone()));
                trace.copies = trace.copies.saturating_sub(1);
                if !matches!(trace.escrow.take(), Some((Place::Pool(_), _))) {
                    self.contradict(format_args!("removes {pokemon}, which is in no pool"));
                }
            }
            TradeEvent::WrittenOff(off) => {
                off.voided.iter().for_each(|&ticket| self.end(ticket));
                self.allow_copies_and_losses(off);
                if off.accepted.is_none() {
                    self.progress.removed.insert(off.player.clone());
                }
            }
            _ => {}
        }
    }

    pub fn allow_copies_and_losses(&mut self, write_off: &WriteOff) {
        for (pokemon, change) in [(&write_off.copied, 1), (&write_off.lost, -1)] {
            for id in pokemon {
                let trace = self.trace(id, Place::Save(write_off.player.clone()));
                trace.copies = trace.copies.saturating_add_signed(change);
            }
        }
    }

    /// Checks that the stream ended at its head, with every offer still in its ticket or paid out.
    pub fn close(&mut self, head: u64) {
        self.expect_through(head);
        for Trace { id, escrow, .. } in self.traces.values() {
            if let Some((Place::Ticket(_, ticket), _)) = escrow
                && self.entries.get(ticket).is_none_or(|entry| entry.ready)
            {
                let why = format_args!("ticket {ticket} was decided, but nobody got its {id}");
                self.findings.push(Finding::mismatch(why));
            }
        }
        for LiveTicket {
            ticket, pokemon, ..
        } in self.entries.values().filter(|entry| !entry.ready)
        {
            if self
                .traces
                .get(pokemon)
                .is_none_or(|trace| trace.escrow.is_none())
            {
                let why = format_args!("ticket {ticket} is queued, but its {pokemon} was paid out");
                self.findings.push(Finding::mismatch(why));
            }
        }
    }

    fn resolve(&mut self, outcome: &Outcome, entry: LiveTicket) {
        let (ticket, place, fingerprint) = (entry.ticket, entry.place(), entry.fingerprint);
        let (sent, received) = (&outcome.sent, &outcome.received.id);
        self.progress.decided.add(ticket);
        let before = self.entries.insert(ticket, entry);
        if outcome.was_turned_away() {
            if before.is_some() || *sent != outcome.received {
                self.contradict(format_args!("is no plain refusal of ticket {ticket}"));
            }
            if let Some(id) = outcome.offer_id() {
                self.progress.offer_ids.add_offer(id, ticket);
            }
            // The game may have taken a withdrawn offer back long before it came.
            if !outcome.was_withdrawn() {
                let trace = self.trace(received, place.clone());
                (trace.last_seen, trace.is_remote) = (place, outcome.remote.is_some());
            }
            return;
        }
        if before.is_none_or(|before| before.ready || before.pokemon != sent.id) {
            self.contradict(format_args!(
                "decides ticket {ticket}, which was not so queued"
            ));
        }
        let trace = self.trace(received, place.clone());
        (trace.last_seen, trace.is_remote) = (place, outcome.remote.is_some());
        match trace.escrow.take() {
            Some((_, offered)) if offered == fingerprint => {}
            Some(_) => self.contradict(format_args!("pays out an altered {received}")),
            None => self.contradict(format_args!("pays out {received}, which was not on offer")),
        }
        if let Cause::PoolTrade { pool, .. } = &outcome.cause {
            let place = Place::Pool(pool.clone());
            let trace = self.trace(&sent.id, place.clone());
            trace.last_seen = place.clone();
            match &mut trace.escrow {
                Some((held_in, _)) => *held_in = place,
                None => self.contradict(format_args!("pools {}, which was paid out", sent.id)),
            }
        }
    }

    fn take_into_escrow(&mut self, pokemon: &Pokemon, place: Place) {
        let trace = self.trace(&pokemon.id, place.clone());
        trace.copies = trace.copies.max(1);
        trace.last_seen = place.clone();
        if trace
            .escrow
            .replace((place, Fingerprint::of(pokemon)))
            .is_some()
        {
            self.contradict(format_args!("takes in {} while it is on offer", pokemon.id));
        }
    }

    fn end(&mut self, ticket: ClaimTicketId) {
        if self
            .entries
            .remove(&ticket)
            .is_none_or(|entry| !entry.ready)
        {
            self.contradict(format_args!("ends ticket {ticket}, which was not ready"));
        }
    }

    pub fn trace(&mut self, id: &PokemonId, first_seen: Place) -> &mut Trace {
        self.traces.entry(id.clone()).or_insert_with(|| Trace {
            id: id.clone(),
            copies: 1,
            last_seen: first_seen,
            escrow: None,
            is_remote: false,
        })
    }

    fn expect_through(&mut self, expected: u64) {
        let through = self.progress.through;
        if through != expected {
            let why =
                format_args!("the events break off at {through}, but should reach {expected}");
            self.findings.push(Finding::mismatch(why));
        }
    }

    fn contradict(&mut self, how: impl Display) {
        let why = format_args!("event {} {how}", self.progress.through);
        self.findings.push(Finding::mismatch(why));
    }
}
