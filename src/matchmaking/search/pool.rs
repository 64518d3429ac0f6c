//! The waiting tickets.

use std::{
    hash::{BuildHasher, Hash},
    ops::{Index, IndexMut},
    sync::Arc,
};

use foldhash::quality::FixedState;

use super::{directory::Directory, route::Routes, terms::Terms};
use crate::{PlayerId, Timestamp, matchmaking::Party};

/// A ticket's place in the [`Pool`]. It is reused after the ticket leaves.
pub(super) type Slot = u32;

#[derive(Debug, Default)]
pub(super) struct Pool {
    slots: Vec<Option<Ticket>>,
    free: Vec<Slot>,
    by_key: Directory,
    by_player: Directory,
    players: usize,
}

impl Pool {
    pub fn len(&self) -> usize {
        self.slots.len() - self.free.len()
    }

    pub fn players(&self) -> usize {
        self.players
    }

    /// One more than the highest slot.
    pub fn slots(&self) -> usize {
        self.slots.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (Slot, &Ticket)> {
        (0..)
            .zip(&self.slots)
            .filter_map(|(slot, ticket)| Some((slot, ticket.as_ref()?)))
    }

    pub fn into_tickets(self) -> impl Iterator<Item = Ticket> {
        self.slots.into_iter().flatten()
    }

    pub fn slot_of(&self, key: u64) -> Option<Slot> {
        self.by_key
            .last_slot(key)
            .filter(|&slot| holds_key(&self.slots, slot, key))
    }

    pub fn ticket_of(&self, player: &PlayerId) -> Option<&Ticket> {
        let ticket = ticket_in(&self.slots, self.by_player.last_slot(hash(player))?)?;
        ticket
            .party
            .players
            .iter()
            .any(|member| member.id == *player)
            .then_some(ticket)
    }

    pub fn insert(&mut self, ticket: Ticket) {
        if self.len() == 0 {
            // A pass walks every slot, so a crowd that has gone must not leave its slots behind.
            self.slots.clear();
            self.free.clear();
        }
        let slot = self.free.pop().unwrap_or_else(|| {
            if self.slots.len() == self.slots.capacity() {
                self.slots.reserve_exact(self.slots.len() / 8 + 16);
            }
            self.slots.push(None);
            self.slots.len() as Slot - 1
        });
        self.players += usize::from(ticket.size);
        self.slots[slot as usize] = Some(ticket);
        let slots = &self.slots;
        let ticket = ticket_in(slots, slot).expect("the slot was just filled");
        self.by_key
            .record(ticket.key, slot, |slot, key| holds_key(slots, slot, key));
        for player in &ticket.party.players {
            self.by_player.record(hash(&player.id), slot, |slot, name| {
                holds_player(slots, slot, name)
            });
        }
    }

    pub fn remove(&mut self, slot: Slot) -> Ticket {
        let ticket = self.slots[slot as usize]
            .take()
            .expect("the slot holds a ticket");
        self.free.push(slot);
        self.players -= usize::from(ticket.size);
        ticket
    }
}

impl Index<Slot> for Pool {
    type Output = Ticket;

    fn index(&self, slot: Slot) -> &Ticket {
        ticket_in(&self.slots, slot).expect("the slot holds a ticket")
    }
}

impl IndexMut<Slot> for Pool {
    fn index_mut(&mut self, slot: Slot) -> &mut Ticket {
        self.slots[slot as usize]
            .as_mut()
            .expect("the slot holds a ticket")
    }
}

fn ticket_in(slots: &[Option<Ticket>], slot: Slot) -> Option<&Ticket> {
    slots.get(slot as usize)?.as_ref()
}

fn holds_key(slots: &[Option<Ticket>], slot: Slot, key: u64) -> bool {
    ticket_in(slots, slot).is_some_and(|ticket| ticket.key == key)
}

fn holds_player(slots: &[Option<Ticket>], slot: Slot, name: u64) -> bool {
    ticket_in(slots, slot).is_some_and(|ticket| {
        ticket
            .party
            .players
            .iter()
            .any(|player| hash(&player.id) == name)
    })
}

/// The same on every run, as the matches must be.
pub(super) fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

/// A waiting ticket, with what a pass needs of its party close at hand.
#[derive(Debug)]
pub(super) struct Ticket {
    pub key: u64,
    pub party: Arc<Party>,
    pub since: Timestamp,
    pub routes: Routes,
    pub rating: f32,
    pub traits: Traits,
    pub size: u8,
    /// Whether it has an avoid list or asks for one input device or platform.
    pub demanding: bool,
    /// What its last appraisal said.
    pub estimate: Option<f32>,
    /// What each of its players can be expected to cost by waiting on.
    pub price: f32,
    /// The wait at which a pass next searches around it.
    pub next_look: f32,
    /// How often a pass has, wrapping around.
    pub looks: u8,
    /// In how many of those looks the scorer refused all that was worth taking.
    pub refusals: u8,
    /// Whether the scorer has refused all its groupings in one look. It would spoil those of
    /// ordinary tickets, so it is left to find its own match.
    pub shunned: bool,
}

impl Ticket {
    pub fn new(key: u64, party: Arc<Party>, since: Timestamp, routes: Routes) -> Self {
        Self {
            key,
            since,
            routes,
            rating: party.rating() as f32,
            traits: Traits::of(&party),
            size: party.players.len() as u8,
            demanding: party.same_input_only || party.same_platform_only || !party.avoid.is_empty(),
            estimate: None,
            price: 0.0,
            next_look: 0.0,
            looks: 0,
            refusals: 0,
            shunned: false,
            party,
        }
    }

    /// Whether no pass has seen it yet.
    pub fn is_new(&self) -> bool {
        self.next_look == 0.0
    }

    /// When a pass next searches around it.
    pub fn due(&self) -> Timestamp {
        Timestamp::from_millis(
            self.since
                .as_millis()
                .saturating_add((self.next_look * 1000.0) as u64),
        )
    }

    pub fn waited(&self, now: Timestamp) -> f32 {
        now.as_millis().saturating_sub(self.since.as_millis()) as f32 / 1000.0
    }
}

/// What tickets are compared by, besides rating and round trips.
///
/// Devices and platforms are hashes, good for costs and estimates. Hard rules read the party.
#[derive(Clone, Copy, Debug)]
pub(super) struct Traits {
    pub sigma: f32,
    pub input: u16,
    pub platform: u16,
    pub mixed_input: bool,
    pub same_input_only: bool,
    pub same_platform_only: bool,
}

impl Traits {
    fn of(party: &Party) -> Self {
        let (players, first) = (&party.players, &party.players[0]);
        Self {
            sigma: players
                .iter()
                .map(|player| player.sigma as f32)
                .sum::<f32>()
                / players.len() as f32,
            input: hash(&first.input) as u16,
            platform: hash(&first.platform) as u16,
            mixed_input: players.iter().any(|player| player.input != first.input),
            same_input_only: party.same_input_only,
            same_platform_only: party.same_platform_only,
        }
    }

    pub fn mixes_input_with(self, other: Self) -> bool {
        self.mixed_input || other.mixed_input || self.input != other.input
    }

    /// Whether a demand for one input device or platform keeps the two apart.
    pub fn excludes(self, other: Self) -> bool {
        (self.same_input_only || other.same_input_only) && self.mixes_input_with(other)
            || (self.same_platform_only || other.same_platform_only)
                && self.platform != other.platform
    }

    /// The least that their differences cost each player of a match that holds both.
    pub fn mismatch(self, other: Self, terms: &Terms) -> f32 {
        terms.sigma * (self.sigma - other.sigma).abs()
            + terms.mixed_input * f32::from(self.mixes_input_with(other))
    }
}
