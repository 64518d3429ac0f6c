//! Keeps the waiting tickets in order of rating between passes.
//!
//! One order serves all regions. Each entry marks the regions of its ticket, and a walk skips the
//! entries and whole blocks that lack the region it wants. An order for each region would take a
//! dozen entries, and a dozen insertions, for a ticket that can reach a dozen regions.

use std::iter;

use super::{route::RegionSet, slot_lookup::Slot};

/// A block that grows past this many entries is split in two.
const MAX_BLOCK: usize = 64;
/// A block that shrinks below this many entries gives them to the block beside it.
const MIN_BLOCK: usize = 8;
/// A search within a block first reads one entry in this many.
const SCAN_STEP: usize = 8;

/// A sorted list of entries, cut into short blocks so that a change moves few of them.
#[derive(Debug)]
pub(super) struct RatingOrder {
    /// There is always at least one block. Only a lone block can be empty.
    blocks: Vec<Block>,
    /// `boundaries[i]` is the lowest [`sort_key`] that belongs in `blocks[i + 1]`.
    boundaries: Vec<u64>,
}

/// One ticket in the order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Entry {
    pub rating: f32,
    pub slot: Slot,
    pub regions: TicketRegions,
}

/// The regions that `max_rtt` lets a ticket play in.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct TicketRegions {
    /// The regions that it allows by the ticket's next look.
    pub soon: RegionSet,
    /// The regions that it allows by the ticket's time-out.
    pub ever: RegionSet,
}

#[derive(Debug, Default)]
struct Block {
    entries: Vec<Entry>,
    /// The regions of all the entries together.
    regions: TicketRegions,
}

/// Where a ticket stands in the order. Any number of walks can start from it.
#[derive(Clone, Copy)]
pub(super) struct Position<'a> {
    rating: f32,
    /// The entries of the ticket's own block that are below it, and those above it.
    entries: (&'a [Entry], &'a [Entry]),
    /// The blocks below the ticket's own, and those above it.
    blocks: (&'a [Block], &'a [Block]),
}

impl Default for RatingOrder {
    fn default() -> Self {
        Self {
            blocks: vec![Block::default()],
            boundaries: Vec::new(),
        }
    }
}

impl RatingOrder {
    /// Every entry, from the lowest rating up.
    pub fn iter(&self) -> impl Iterator<Item = &Entry> {
        self.blocks.iter().flat_map(|block| &block.entries)
    }

    /// Adds an entry, or replaces the one with the same rating and slot.
    pub fn insert(&mut self, entry: Entry) {
        let (number, found) = self.find(entry.rating, entry.slot);
        let block = &mut self.blocks[number];
        match found {
            Ok(index) => {
                block.entries[index] = entry;
                block.update_regions();
            }
            Err(index) => {
                // Doubling the capacity would leave a third of the memory unused.
                if block.entries.len() == block.entries.capacity() {
                    block.entries.reserve_exact(MIN_BLOCK);
                }
                block.entries.insert(index, entry);
                block.regions = block.regions.union(entry.regions);
            }
        }
        if block.entries.len() > MAX_BLOCK {
            let (lower, upper) = block.entries.split_at(MAX_BLOCK / 2);
            self.boundaries.insert(number, upper[0].sort_key());
            let halves = [Block::new(lower), Block::new(upper)];
            self.blocks.splice(number..=number, halves);
        }
    }

    /// Removes a ticket's entry, if it has one.
    pub fn remove(&mut self, rating: f32, slot: Slot) {
        let (number, Ok(index)) = self.find(rating, slot) else {
            return;
        };
        let block = &mut self.blocks[number];
        block.entries.remove(index);
        block.update_regions();
        if block.entries.len() < MIN_BLOCK && !self.boundaries.is_empty() {
            self.boundaries.remove(number.saturating_sub(1));
            for entry in self.blocks.remove(number).entries {
                self.insert(entry);
            }
        }
    }

    /// Removes the entries of all the slots that `keep` rejects, in one walk over the whole order.
    pub fn retain(&mut self, keep: impl Fn(Slot) -> bool) {
        if let [only] = &mut *self.blocks {
            only.entries.retain(|entry| keep(entry.slot));
            return only.update_regions();
        }
        let kept: Vec<Entry> = self.iter().filter(|it| keep(it.slot)).copied().collect();
        let blocks = kept.chunks(MAX_BLOCK * 3 / 4);
        let boundaries = blocks.clone().skip(1).map(|block| block[0].sort_key());
        self.boundaries = boundaries.collect();
        self.blocks = blocks.map(Block::new).collect();
        if self.blocks.is_empty() {
            self.blocks.push(Block::default());
        }
    }

    /// Where the ticket stands, or where it would stand if it has no entry.
    pub fn position(&self, rating: f32, slot: Slot) -> Position<'_> {
        let (number, found) = self.find(rating, slot);
        let (below, above) = match found {
            Ok(index) => (index, index + 1),
            Err(index) => (index, index),
        };
        let entries = &self.blocks[number].entries;
        Position {
            rating,
            entries: (&entries[..below], &entries[above..]),
            blocks: (&self.blocks[..number], &self.blocks[number + 1..]),
        }
    }

    /// The number of the block that a ticket belongs in, and its index there: `Ok` if it has an
    /// entry, and `Err` for where one would go.
    fn find(&self, rating: f32, slot: Slot) -> (usize, Result<usize, usize>) {
        let key = sort_key(rating, slot);
        let number = self.boundaries.partition_point(|&lowest| lowest <= key);
        let entries = &self.blocks[number].entries;
        // A binary search would wait for one cache miss after another. These reads overlap.
        let is_below = |entry: &&Entry| entry.sort_key() < key;
        let (groups, _) = entries.as_chunks::<SCAN_STEP>();
        let group_ends = groups.iter().map(|group| &group[SCAN_STEP - 1]);
        let start = SCAN_STEP * group_ends.filter(is_below).count();
        let index = start
            + entries[start..]
                .iter()
                .take(SCAN_STEP)
                .filter(is_below)
                .count();
        let is_there = entries.get(index).is_some_and(|it| it.sort_key() == key);
        (number, if is_there { Ok(index) } else { Err(index) })
    }
}

impl<'a> Position<'a> {
    /// The slots of the other tickets whose regions are `wanted`, nearest in rating first, up to
    /// `max_distance` away. If `wanted` accepts some regions, it must accept any that include them.
    pub fn nearest(
        self,
        max_distance: f32,
        wanted: impl Fn(TicketRegions) -> bool + Copy + 'a,
    ) -> impl Iterator<Item = Slot> + 'a {
        let distance = move |entry: &Entry| (entry.rating - self.rating).abs();
        let is_near = move |entry: &Entry| distance(entry) <= max_distance;
        let mut below = Walk::<false> {
            entries: self.entries.0,
            blocks: self.blocks.0,
        };
        let mut above = Walk::<true> {
            entries: self.entries.1,
            blocks: self.blocks.1,
        };
        let mut next = [below.next(is_near, wanted), above.next(is_near, wanted)];
        let mut go_up = false;
        iter::from_fn(move || {
            let [down, up] = next.map(|entry| entry.map_or(f32::INFINITY, distance));
            // Tickets at one distance come from each side in turn.
            go_up = if down == up { !go_up } else { up < down };
            let entry = next[usize::from(go_up)]?;
            next[usize::from(go_up)] = if go_up {
                above.next(is_near, wanted)
            } else {
                below.next(is_near, wanted)
            };
            Some(entry.slot)
        })
    }
}

/// The part of the order that is still to be walked on one side of a position.
struct Walk<'a, const UPWARD: bool> {
    entries: &'a [Entry],
    blocks: &'a [Block],
}

impl<'a, const UPWARD: bool> Walk<'a, UPWARD> {
    /// The next entry whose regions are `wanted`. There is none beyond the first that is not near.
    fn next(
        &mut self,
        is_near: impl Fn(&Entry) -> bool,
        wanted: impl Fn(TicketRegions) -> bool,
    ) -> Option<&'a Entry> {
        loop {
            while let Some(entry) = Self::take_nearest(&mut self.entries) {
                if !is_near(entry) {
                    return None;
                } else if wanted(entry.regions) {
                    return Some(entry);
                }
            }
            let block = Self::take_nearest(&mut self.blocks)?;
            if wanted(block.regions) {
                self.entries = &block.entries;
            } else if !is_near(&block.entries[0]) {
                return None;
            }
        }
    }

    fn take_nearest<T>(items: &mut &'a [T]) -> Option<&'a T> {
        if UPWARD {
            items.split_off_first()
        } else {
            items.split_off_last()
        }
    }
}

impl Block {
    fn new(entries: &[Entry]) -> Self {
        let mut block = Self {
            entries: entries.to_vec(),
            regions: TicketRegions::default(),
        };
        block.update_regions();
        block
    }

    fn update_regions(&mut self) {
        let regions = self.entries.iter().map(|entry| entry.regions);
        self.regions = regions.fold(TicketRegions::default(), TicketRegions::union);
    }
}

impl Entry {
    fn sort_key(&self) -> u64 {
        sort_key(self.rating, self.slot)
    }
}

impl TicketRegions {
    fn union(self, other: Self) -> Self {
        Self {
            soon: self.soon.union(other.soon),
            ever: self.ever.union(other.ever),
        }
    }
}

/// A number that sorts tickets by rating, and those of one rating by slot.
pub(super) fn sort_key(rating: f32, slot: Slot) -> u64 {
    u64::from(ordered_bits(rating)) << 32 | u64::from(slot)
}

/// An integer that sorts as [`f32::total_cmp`] sorts `number`.
pub(super) fn ordered_bits(number: f32) -> u32 {
    let bits = number.to_bits();
    bits ^ ((bits.cast_signed() >> 31).cast_unsigned() | 1 << 31)
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::StdRng};

    use super::*;

    #[test]
    fn a_walk_finds_what_a_scan_finds_as_the_order_grows_and_shrinks() {
        let mut rng = StdRng::seed_from_u64(1);
        let (mut order, mut model) = (RatingOrder::default(), Vec::<Entry>::new());
        for slot in 0..6000 {
            // Region 0 is so rare that most blocks lack it.
            let soon = RegionSet::from_iter([u16::from(rng.random_ratio(199, 200))]);
            let entry = Entry {
                rating: rng.random_range(-200..200) as f32,
                slot,
                regions: TicketRegions { soon, ever: soon },
            };
            if model.is_empty() || rng.random_bool(if slot < 3000 { 0.8 } else { 0.2 }) {
                order.insert(entry);
                model.push(entry);
            } else {
                let gone = model.swap_remove(rng.random_range(0..model.len()));
                order.remove(gone.rating, gone.slot);
            }
            if slot == 2000 {
                order.retain(|slot| slot % 3 != 0);
                model.retain(|entry| entry.slot % 3 != 0);
            }
            if slot % 20 != 0 {
                continue;
            }
            model.sort_by_key(Entry::sort_key);
            assert!(order.iter().eq(&model));
            let distance = |other: &Entry| (other.rating - entry.rating).abs() as u32;
            for region in [0, 1] {
                let wanted = move |regions: TicketRegions| regions.soon.may_contain(region);
                let mut expected: Vec<u32> = (model.iter())
                    .filter(|it| it.slot != slot && wanted(it.regions) && distance(it) <= 90)
                    .map(distance)
                    .collect();
                expected.sort_unstable();
                let found = order.position(entry.rating, slot).nearest(90.0, wanted);
                let found = found.map(|slot| model.iter().find(|it| it.slot == slot).unwrap());
                assert_eq!(found.map(distance).collect::<Vec<_>>(), expected);
            }
        }
    }
}
