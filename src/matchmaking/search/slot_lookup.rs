//! Finds a ticket's slot from its key, or from the id of one of its players.

use std::hash::{BuildHasher, Hash};

use foldhash::quality::RandomState;
use hashbrown::HashTable;

/// The index at which a waiting ticket is stored. It is reused after the ticket leaves.
pub(super) type Slot = u32;

/// Remembers the slots that names were recorded with.
///
/// Nothing is erased when a ticket leaves, which spares a pass a cache miss for each, and only a
/// short hash of each name is kept. So the caller checks that a slot really has the name.
#[derive(Debug, Default)]
pub(super) struct SlotLookup {
    table: HashTable<(u32, Slot)>,
    hasher: NameHasher,
}

/// Shortens names to 32 bits. Its seed is random, so that players cannot choose ids that collide.
#[derive(Debug, Default)]
pub(super) struct NameHasher(RandomState);

impl NameHasher {
    pub fn hash(&self, name: impl Hash) -> u32 {
        self.0.hash_one(name) as u32
    }
}

impl SlotLookup {
    /// The slot that was recorded with `name` and still `has_name`.
    pub fn find(&self, name: impl Hash, has_name: impl Fn(Slot) -> bool) -> Option<Slot> {
        let hash = self.hasher.hash(name);
        let is_it = |&(other, slot): &(u32, Slot)| other == hash && has_name(slot);
        self.table.find(widen(hash), is_it).map(|&(_, slot)| slot)
    }

    /// Records that `slot` has `name`. `has_hash` tells whether a slot now has a name with a hash.
    pub fn record(
        &mut self,
        name: impl Hash,
        slot: Slot,
        names_in_use: usize,
        has_hash: impl Fn(Slot, u32, &NameHasher) -> bool,
    ) {
        let Self { table, hasher } = self;
        let rehash = |&(hash, _): &(u32, Slot)| widen(hash);
        // Before the table would grow, it forgets the tickets that have left, unless they are few.
        if table.len() == table.capacity() && table.len() > names_in_use + names_in_use / 8 {
            table.retain(|&mut (hash, slot)| has_hash(slot, hash, hasher));
            let room = table.len() + table.len() / 4;
            table.shrink_to(2 * room, rehash);
            table.reserve(room - table.len(), rehash);
        }
        let hash = hasher.hash(name);
        let is_replaced = |&(other, old_slot): &(u32, Slot)| {
            other == hash && (old_slot == slot || !has_hash(old_slot, hash, hasher))
        };
        let entry = table.entry(widen(hash), is_replaced, rehash);
        entry.insert((hash, slot));
    }
}

/// The table reads both ends of a 64-bit hash.
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}
