//! A player's party and PC.

use std::{collections::BTreeSet, mem, sync::Arc};

use bevy_ecs::prelude::*;

use super::{
    gaps::Gaps,
    records::{LedgerEntry, Save, Writer},
};
use crate::{
    player::PlayerId,
    pokemon::{Pokemon, PokemonId},
    store::Record,
    trade::{PutError, Tickets},
};

/// A player's Pokemon. It appears on their entity once their save has loaded.
///
/// When a Pokemon leaves, those after it move up. An offer that comes back untraded takes its old
/// place among them, if there is room.
#[derive(Component, Debug)]
pub struct Trainer {
    party: Vec<Pokemon>,
    /// Shared with any save in progress, since most changes do not touch the PC.
    pc: Arc<Vec<Pokemon>>,
    pc_capacity: usize,
    party_gaps: Gaps,
    pc_gaps: Gaps,
    busy: BTreeSet<PokemonId>,
    pub(super) origin: Origin,
    pub(super) unsaved: bool,
    /// The numbered entries for created and destroyed Pokemon that are not in a snapshot yet.
    ledger: Vec<(u64, LedgerEntry)>,
    ledger_length: u64,
}

/// The save that a [`Trainer`] was loaded from.
#[derive(Clone, Debug)]
pub(super) struct Origin {
    pub player: PlayerId,
    pub writer: Writer,
    pub version: u64,
}

impl Origin {
    /// Whether a stored save is the one that was loaded, or one that this writer has written since.
    pub fn is_current(&self, version: u64, writer: Writer) -> bool {
        version == self.version || writer == self.writer
    }
}

impl Trainer {
    /// The most Pokemon in a party.
    pub const PARTY_SIZE: usize = 6;

    /// The party, in order.
    pub fn party(&self) -> &[Pokemon] {
        &self.party
    }

    /// The PC, in order.
    pub fn pc(&self) -> &[Pokemon] {
        &self.pc
    }

    /// One Pokemon of the party or the PC.
    pub fn find(&self, id: &PokemonId) -> Option<&Pokemon> {
        self.party
            .iter()
            .chain(self.pc())
            .find(|pokemon| pokemon.id == *id)
    }

    /// Whether one more Pokemon fits.
    pub fn has_room(&self) -> bool {
        self.party.len() < Self::PARTY_SIZE || self.pc.len() < self.pc_capacity
    }

    /// Adds a newly created Pokemon to the party, or else the PC, and records it for the audit.
    pub fn give(&mut self, pokemon: Pokemon) -> Result<(), PutError> {
        let created = LedgerEntry::Created(pokemon.id.clone());
        self.add(pokemon)?;
        self.record(created);
        Ok(())
    }

    /// Destroys a Pokemon, and records that for the audit.
    pub fn release(&mut self, id: &PokemonId) -> Option<Pokemon> {
        let pokemon = self.remove(id, false)?;
        self.record(LedgerEntry::Released(id.clone()));
        Some(pokemon)
    }

    /// Changes a Pokemon in any way but its id, and tells whether it was found.
    pub fn edit(&mut self, id: &PokemonId, change: impl FnOnce(&mut Pokemon)) -> bool {
        let Some((list, _, index)) = self.locate(id) else {
            return false;
        };
        change(&mut list[index]);
        list[index].id = id.clone();
        true
    }

    /// Lets two Pokemon change places, in the party or the PC, and tells whether both were found.
    pub fn swap(&mut self, a: &PokemonId, b: &PokemonId) -> bool {
        self.unsaved = true;
        let all = self.party.iter_mut().chain(Arc::make_mut(&mut self.pc));
        let mut both = all.filter(|pokemon| pokemon.id == *a || pokemon.id == *b);
        both.next()
            .zip(both.next())
            .map(|(a, b)| mem::swap(a, b))
            .is_some()
    }

    /// Marks a Pokemon as in a battle or otherwise in use, which bars it from trading. The mark
    /// is not saved.
    pub fn set_busy(&mut self, id: &PokemonId, busy: bool) {
        if busy {
            self.busy.insert(id.clone());
        } else {
            self.busy.remove(id);
        }
    }

    /// Whether a Pokemon is marked busy.
    pub fn is_busy(&self, id: &PokemonId) -> bool {
        self.busy.contains(id)
    }

    pub(super) fn load(
        player: PlayerId,
        writer: Writer,
        stored: Record<Save>,
        pc_capacity: usize,
    ) -> (Self, Tickets) {
        let Record {
            version,
            value: mut save,
            ..
        } = stored;
        // A ticket that an admin has voided leaves its gap behind.
        if save.tickets.is_empty() {
            (save.party_gaps, save.pc_gaps) = Default::default();
        }
        let trainer = Self {
            party: save.party,
            pc: save.pc,
            pc_capacity,
            party_gaps: save.party_gaps,
            pc_gaps: save.pc_gaps,
            busy: BTreeSet::new(),
            origin: Origin {
                player,
                writer,
                version,
            },
            unsaved: false,
            ledger: Vec::new(),
            ledger_length: 0,
        };
        (trainer, save.tickets)
    }

    /// Everything that must be saved in one write.
    pub(super) fn snapshot(&mut self, tickets: Tickets) -> (Save, Vec<(u64, LedgerEntry)>) {
        self.unsaved = false;
        let save = Save {
            writer: self.origin.writer,
            party: self.party.clone(),
            pc: self.pc.clone(),
            tickets,
            party_gaps: self.party_gaps.clone(),
            pc_gaps: self.pc_gaps.clone(),
        };
        (save, mem::take(&mut self.ledger))
    }

    /// Whether the party would be empty without this Pokemon, or have nothing but eggs.
    pub(super) fn is_last_in_party(&self, id: &PokemonId) -> bool {
        let is_egg = |tag: &String| tag.eq_ignore_ascii_case("egg");
        let is_hatched = |it: &&Pokemon| !it.aspects.iter().chain(&it.labels).any(is_egg);
        let mut hatched = self.party.iter().filter(is_hatched);
        match (self.party(), hatched.next(), hatched.next()) {
            ([only], ..) | (_, Some(only), None) => only.id == *id,
            _ => false,
        }
    }

    /// Adds what came of an offer.
    pub(super) fn receive(
        &mut self,
        pokemon: Pokemon,
        offered: &PokemonId,
    ) -> Result<(), PutError> {
        let id = &pokemon.id;
        if self.party.len() < Self::PARTY_SIZE
            && let Some(index) = self.party_gaps.fill(id)
        {
            self.party.insert(index.min(self.party.len()), pokemon);
        } else if self.pc.len() < self.pc_capacity
            && let Some(index) = self.pc_gaps.fill(id)
        {
            let pc = Arc::make_mut(&mut self.pc);
            pc.insert(index.min(pc.len()), pokemon);
        } else {
            self.add(pokemon)?;
        }
        self.party_gaps.close(offered);
        self.pc_gaps.close(offered);
        self.unsaved = true;
        Ok(())
    }

    fn add(&mut self, pokemon: Pokemon) -> Result<(), PutError> {
        if self.party.len() < Self::PARTY_SIZE {
            self.party.push(pokemon);
        } else if self.has_room() {
            Arc::make_mut(&mut self.pc).push(pokemon);
        } else {
            return Err(PutError::NoRoom);
        }
        self.unsaved = true;
        Ok(())
    }

    pub(super) fn remove(&mut self, id: &PokemonId, is_offered: bool) -> Option<Pokemon> {
        self.busy.remove(id);
        let (list, gaps, index) = self.locate(id)?;
        gaps.note_removal(index, is_offered.then_some(id));
        Some(list.remove(index))
    }

    /// A Pokemon's list, that list's gaps and its index, for changing it.
    fn locate(&mut self, id: &PokemonId) -> Option<(&mut Vec<Pokemon>, &mut Gaps, usize)> {
        let place_in = |list: &[Pokemon]| list.iter().position(|pokemon| pokemon.id == *id);
        let found = match place_in(&self.party) {
            Some(index) => (&mut self.party, &mut self.party_gaps, index),
            None => {
                let index = place_in(&self.pc)?;
                (Arc::make_mut(&mut self.pc), &mut self.pc_gaps, index)
            }
        };
        self.unsaved = true;
        Some(found)
    }

    fn record(&mut self, entry: LedgerEntry) {
        self.ledger_length += 1;
        self.ledger.push((self.ledger_length, entry));
    }
}
