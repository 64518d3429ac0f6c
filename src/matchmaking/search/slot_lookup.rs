//! Finds a ticket's slot from a 64-bit name.

use foldhash::HashMap;

/// The index at which a waiting ticket is stored. It is reused after the ticket leaves.
pub(super) type Slot = u32;

/// Remembers the slot that last held each name.
///
/// Nothing is erased when a ticket leaves, which spares a pass a cache miss for each. The caller
/// checks that the slot still holds the name.
#[derive(Debug, Default)]
pub(super) struct SlotLookup(HashMap<[u32; 2], Slot>);

impl SlotLookup {
    pub fn last_slot(&self, name: u64) -> Option<Slot> {
        self.0.get(&halves(name)).copied()
    }

    /// Before the table would grow, forgets each name that its slot no longer `holds`.
    pub fn record(&mut self, name: u64, slot: Slot, holds: impl Fn(Slot, u64) -> bool) {
        if self.0.len() == self.0.capacity() {
            self.0
                .retain(|&[high, low], slot| holds(*slot, u64::from(high) << 32 | u64::from(low)));
            let room = self.0.len() + self.0.len() / 4;
            self.0.shrink_to(2 * room);
            self.0.reserve(room - self.0.len());
        }
        self.0.insert(halves(name), slot);
    }
}

/// Two halves need less alignment than a `u64`, which saves a quarter of the table.
fn halves(name: u64) -> [u32; 2] {
    [(name >> 32) as u32, name as u32]
}
