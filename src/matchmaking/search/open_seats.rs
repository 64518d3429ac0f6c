//! The open matches of one search.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::{
    open_match::OpenMatch,
    route::RegionNumber,
    shape::{Shape, TeamPlan},
    slot_lookup::Slot,
};

/// The most open matches that one pass looks at, besides new ones. The others have their turn later.
const LOOKS_PER_PASS: usize = 256;

/// An open match. Those who play have slots like waiting tickets, so that the same rules read them.
#[derive(Debug)]
pub(super) struct OpenSeats {
    pub key: u64,
    pub game: OpenMatch,
    pub region: RegionNumber,
    /// The slot of each of `game.playing`. The first is the anchor of the match's looks.
    pub slots: Vec<Slot>,
    /// How far its teams may differ in size: the queue's limit, or as far as they do already.
    pub max_size_gap: usize,
}

impl OpenSeats {
    /// The queue's teams. Those that play already have no least size.
    pub fn teams<'a>(&self, shape: &'a Shape) -> impl Iterator<Item = TeamPlan> + use<'a> {
        let playing = self.game.teams;
        shape
            .teams
            .iter()
            .enumerate()
            .map(move |(index, &team)| TeamPlan {
                min_size: if index < playing { 0 } else { team.min_size },
                ..team
            })
    }
}

#[derive(Debug, Default)]
pub(super) struct OpenMatches {
    by_anchor: BTreeMap<Slot, OpenSeats>,
    anchors: HashMap<u64, Slot>,
    /// The keys of the matches that no pass has looked at.
    new: Vec<u64>,
    /// The anchor from which the next pass takes its turn of matches.
    next_anchor: Slot,
}

impl OpenMatches {
    pub fn is_empty(&self) -> bool {
        self.by_anchor.is_empty()
    }

    pub fn has_new(&self) -> bool {
        !self.new.is_empty()
    }

    pub fn insert(&mut self, open: OpenSeats) {
        // No pass runs in an empty queue, and a turn reaches the rest in any case.
        if self.new.len() < 16 * LOOKS_PER_PASS {
            self.new.push(open.key);
        }
        self.anchors.insert(open.key, open.slots[0]);
        self.by_anchor.insert(open.slots[0], open);
    }

    pub fn remove(&mut self, key: u64) -> Option<OpenSeats> {
        self.by_anchor.remove(&self.anchors.remove(&key)?)
    }

    /// The match that has this slot as its anchor.
    pub fn at(&self, anchor: Slot) -> Option<&OpenSeats> {
        self.by_anchor.get(&anchor)
    }

    pub fn into_matches(self) -> impl Iterator<Item = OpenSeats> {
        self.by_anchor.into_values()
    }

    /// The anchors of the matches that this pass looks at.
    pub fn take_due(&mut self) -> Vec<Slot> {
        let (later, earlier) = (
            self.by_anchor.range(self.next_anchor..),
            self.by_anchor.range(..self.next_anchor),
        );
        let mut due: Vec<Slot> = later
            .chain(earlier)
            .map(|pair| *pair.0)
            .take(LOOKS_PER_PASS)
            .collect();
        self.next_anchor = due.last().map_or(0, |last| last + 1);
        due.extend(self.new.drain(..).filter_map(|key| self.anchors.get(&key)));
        due.sort_unstable();
        due.dedup();
        due
    }
}
