//! The entries of one band that are left over: no two of them may meet.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::queue::Age;
use crate::player::PlayerId;

/// Grouped by player, so that one who owns most of a queue is passed over in a single step.
#[derive(Default)]
pub(super) struct Lane {
    by_player: HashMap<PlayerId, BTreeSet<Age>>,
    /// Each player's oldest entry.
    heads: BTreeMap<Age, PlayerId>,
}

impl Lane {
    pub fn is_empty(&self) -> bool {
        self.heads.is_empty()
    }

    pub fn insert(&mut self, player: &PlayerId, age: Age) {
        let ages = self.by_player.entry(player.clone()).or_default();
        if let Some(head) = ages.first() {
            self.heads.remove(head);
        }
        ages.insert(age);
        self.heads
            .extend(ages.first().map(|head| (*head, player.clone())));
    }

    pub fn remove(&mut self, player: &PlayerId, age: Age) {
        let Some(ages) = self.by_player.get_mut(player) else {
            return;
        };
        ages.remove(&age);
        self.heads.remove(&age);
        match ages.first() {
            Some(head) => drop(self.heads.insert(*head, player.clone())),
            None => drop(self.by_player.remove(player)),
        }
    }

    /// The oldest entry that `fits` and is not `player`'s.
    pub fn oldest(&self, player: &PlayerId, fits: impl Fn(Age) -> bool) -> Option<Age> {
        let mut best = None;
        for (&head, owner) in self.heads.iter().filter(|(_, owner)| *owner != player) {
            let improves = move |age: &Age| best.is_none_or(|best| *age < best);
            if !improves(&head) {
                break;
            }
            let ages = self.by_player[owner].iter().copied();
            best = ages.take_while(improves).find(|age| fits(*age)).or(best);
        }
        best
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::clock::Timestamp;

    proptest! {
        #[test]
        fn finds_what_a_plain_scan_does(entries: Vec<(u8, bool, bool)>, seeker in 0..4u64) {
            let age = |index: usize| (Timestamp::default(), index as u64);
            let owner = |index: usize| PlayerId::from(u64::from(entries[index].0 % 4));
            let (fits, stays) = (|index: usize| entries[index].1, |index: usize| entries[index].2);
            let mut lane = Lane::default();
            for index in (0..entries.len()).rev() {
                lane.insert(&owner(index), age(index));
            }
            for index in (0..entries.len()).filter(|index| !stays(*index)) {
                lane.remove(&owner(index), age(index));
            }
            let seeker = PlayerId::from(seeker);
            let scan = (0..entries.len()).find(|&i| stays(i) && fits(i) && owner(i) != seeker);
            prop_assert_eq!(lane.oldest(&seeker, |(_, index)| fits(index as usize)), scan.map(age));
        }
    }
}
