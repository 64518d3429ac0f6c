//! Groupings that a pass considers or has chosen.

use std::ops::Range;

use super::{auction::Reception, lane::Entrant, pool::Slot, referee::Referee, route::LaneId};
use crate::matchmaking::scorer::Figures;

/// A grouping that passes the hard rules.
#[derive(Clone, Debug)]
pub(super) struct Draft {
    pub lane: LaneId,
    pub figures: Figures,
    /// See [`Referee::gain`].
    pub gain: f32,
    pub quality: Option<f32>,
    places: Range<u32>,
}

/// A ticket and its team.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place {
    pub team: u8,
    pub slot: Slot,
}

/// Drafts, with their places in one allocation.
#[derive(Debug, Default)]
pub(super) struct Drafts {
    pub list: Vec<Draft>,
    places: Vec<Place>,
}

impl Drafts {
    /// Adds the group if it passes the hard rules, and tells whether it did.
    pub fn try_add(
        &mut self,
        lane: LaneId,
        group: &[Entrant],
        shuffle: u64,
        referee: &mut Referee,
    ) -> bool {
        let Ok(figures) = referee.assess(group, shuffle) else {
            return false;
        };
        let start = self.places.len();
        let places = group.iter().zip(referee.teams());
        self.places.extend(places.map(|(entrant, &team)| Place {
            team,
            slot: entrant.slot,
        }));
        self.places[start..].sort_unstable();
        let (gain, places) = (
            referee.gain(group, figures),
            start as u32..self.places.len() as u32,
        );
        self.list.push(Draft {
            lane,
            figures,
            gain,
            quality: None,
            places,
        });
        true
    }

    pub fn copy(&mut self, draft: &Draft, from: &Self) {
        let start = self.places.len() as u32;
        self.places.extend(from.places(draft));
        self.list.push(Draft {
            places: start..self.places.len() as u32,
            ..*draft
        });
    }

    /// The draft's tickets, team by team.
    pub fn places(&self, draft: &Draft) -> &[Place] {
        &self.places[draft.places.start as usize..draft.places.end as usize]
    }

    pub fn all_places(&self) -> &[Place] {
        &self.places
    }

    pub fn clear(&mut self) {
        self.list.clear();
        self.places.clear();
    }
}

/// The matches that a pass has chosen so far.
#[derive(Debug)]
pub(super) struct Plan {
    pub matches: Drafts,
    /// Whether each slot is in one of them.
    pub taken: Vec<bool>,
    /// The tickets for which the scorer refused all that was worth taking.
    pub refused: Vec<(Slot, Reception)>,
}

impl Plan {
    pub fn new(slots: usize) -> Self {
        Self {
            matches: Drafts::default(),
            taken: vec![false; slots],
            refused: Vec::new(),
        }
    }

    /// Makes `draft` a match, unless one of its tickets is taken.
    pub fn take(&mut self, draft: &Draft, from: &Drafts) {
        let places = from.places(draft);
        if places.iter().all(|place| !self.taken[place.slot as usize]) {
            places
                .iter()
                .for_each(|place| self.taken[place.slot as usize] = true);
            self.matches.copy(draft, from);
        }
    }

    pub fn gain(&self) -> f64 {
        self.matches
            .list
            .iter()
            .map(|draft| f64::from(draft.gain))
            .sum()
    }
}
