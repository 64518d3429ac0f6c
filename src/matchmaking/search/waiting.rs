//! The waiting tickets.

use std::ops::{Index, IndexMut};

use super::{
    hash::hash,
    slot_lookup::{Slot, SlotLookup},
    ticket::WaitingTicket,
};
use crate::PlayerId;

#[derive(Debug, Default)]
pub(super) struct WaitingTickets {
    slots: Vec<Option<WaitingTicket>>,
    free: Vec<Slot>,
    by_key: SlotLookup,
    by_player: SlotLookup,
    players: usize,
}

impl WaitingTickets {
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

    pub fn iter(&self) -> impl Iterator<Item = (Slot, &WaitingTicket)> {
        (0..)
            .zip(&self.slots)
            .filter_map(|(slot, ticket)| Some((slot, ticket.as_ref()?)))
    }

    pub fn into_tickets(self) -> impl Iterator<Item = WaitingTicket> {
        self.slots.into_iter().flatten()
    }

    pub fn slot_of(&self, key: u64) -> Option<Slot> {
        self.by_key
            .last_slot(key)
            .filter(|&slot| holds_key(&self.slots, slot, key))
    }

    pub fn ticket_of(&self, player: &PlayerId) -> Option<&WaitingTicket> {
        let ticket = ticket_in(&self.slots, self.by_player.last_slot(hash(player))?)?;
        ticket
            .party
            .players
            .iter()
            .any(|member| member.id == *player)
            .then_some(ticket)
    }

    pub fn insert(&mut self, ticket: WaitingTicket) {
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

    pub fn remove(&mut self, slot: Slot) -> WaitingTicket {
        let ticket = self.slots[slot as usize]
            .take()
            .expect("the slot holds a ticket");
        self.free.push(slot);
        self.players -= usize::from(ticket.size);
        ticket
    }
}

impl Index<Slot> for WaitingTickets {
    type Output = WaitingTicket;

    fn index(&self, slot: Slot) -> &WaitingTicket {
        ticket_in(&self.slots, slot).expect("the slot holds a ticket")
    }
}

impl IndexMut<Slot> for WaitingTickets {
    fn index_mut(&mut self, slot: Slot) -> &mut WaitingTicket {
        self.slots[slot as usize]
            .as_mut()
            .expect("the slot holds a ticket")
    }
}

fn ticket_in(slots: &[Option<WaitingTicket>], slot: Slot) -> Option<&WaitingTicket> {
    slots.get(slot as usize)?.as_ref()
}

fn holds_key(slots: &[Option<WaitingTicket>], slot: Slot, key: u64) -> bool {
    ticket_in(slots, slot).is_some_and(|ticket| ticket.key == key)
}

fn holds_player(slots: &[Option<WaitingTicket>], slot: Slot, name: u64) -> bool {
    ticket_in(slots, slot).is_some_and(|ticket| {
        ticket
            .party
            .players
            .iter()
            .any(|player| hash(&player.id) == name)
    })
}
