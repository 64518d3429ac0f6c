//! A set of entries in which the oldest of any other player is quick to find.

use std::{
    collections::{BTreeMap, BTreeSet},
    hash::Hash,
};

use foldhash::HashMap;

use super::components::Age;
use crate::player::PlayerId;

/// Entries are grouped by player, so that one who owns most of a queue is passed over in a single step.
#[derive(Default)]
pub(super) struct EntriesByPlayer {
    by_player: HashMap<PlayerId, BTreeSet<Age>>,
    /// Each player's oldest entry.
    heads: BTreeMap<Age, PlayerId>,
}

impl EntriesByPlayer {
    pub fn players(&self) -> usize {
        self.heads.len()
    }

    pub fn contains(&self, player: &PlayerId) -> bool {
        self.by_player.contains_key(player)
    }

    /// Removes an entry from one of several sets, and the set too if that leaves it empty.
    pub fn remove_from<K: Hash + Eq>(
        sets: &mut HashMap<K, Self>,
        key: K,
        player: &PlayerId,
        age: Age,
    ) {
        if let Some(set) = sets.get_mut(&key) {
            set.remove(player, age);
            if set.players() == 0 {
                sets.remove(&key);
            }
        }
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

    fn remove(&mut self, player: &PlayerId, age: Age) {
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

    /// The oldest entry that `fits` and is not the `excluded` player's.
    pub fn oldest(&self, excluded: Option<&PlayerId>, fits: impl Fn(Age) -> bool) -> Option<Age> {
        let mut best = None;
        for (&head, owner) in self
            .heads
            .iter()
            .filter(|(_, owner)| Some(*owner) != excluded)
        {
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
            let mut set = EntriesByPlayer::default();
            for index in (0..entries.len()).rev() {
                set.insert(&owner(index), age(index));
            }
            for index in (0..entries.len()).filter(|index| !stays(*index)) {
                set.remove(&owner(index), age(index));
            }
            let seeker = PlayerId::from(seeker);
            let scan = (0..entries.len()).find(|&i| stays(i) && fits(i) && owner(i) != seeker);
            prop_assert_eq!(set.oldest(Some(&seeker), |(_, index)| fits(index as usize)), scan.map(age));
        }
    }
}
