//! Groupings that a pass considers or has chosen.

use std::ops::Range;

use super::{
    hard_rules::HardRules, participant::Participant, route::RegionNumber, slot_lookup::Slot,
};
use crate::matchmaking::scorer::MatchMeasures;

/// A grouping that passes the hard rules.
#[derive(Clone, Debug)]
pub(super) struct Lineup {
    pub region: RegionNumber,
    pub measures: MatchMeasures,
    /// See [`HardRules::gain`].
    pub gain: f32,
    pub quality: Option<f32>,
    places: Range<u32>,
}

/// A ticket and its team.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct LineupTicket {
    pub team: u8,
    pub slot: Slot,
}

/// Drafts, with their places in one allocation.
#[derive(Debug, Default)]
pub(super) struct Lineups {
    pub list: Vec<Lineup>,
    places: Vec<LineupTicket>,
}

impl Lineups {
    /// Adds the group if it passes the hard rules, and tells whether it did.
    pub fn try_add(
        &mut self,
        region: RegionNumber,
        group: &[Participant],
        shuffle: u64,
        rules: &mut HardRules,
    ) -> bool {
        let Ok(measures) = rules.assess(group, shuffle) else {
            return false;
        };
        let start = self.places.len();
        let places = group.iter().zip(rules.teams());
        self.places
            .extend(places.map(|(participant, &team)| LineupTicket {
                team,
                slot: participant.slot,
            }));
        self.places[start..].sort_unstable();
        let (gain, places) = (
            rules.gain(group, measures),
            start as u32..self.places.len() as u32,
        );
        self.list.push(Lineup {
            region,
            measures,
            gain,
            quality: None,
            places,
        });
        true
    }

    pub fn copy(&mut self, lineup: &Lineup, from: &Self) {
        let start = self.places.len() as u32;
        self.places.extend(from.tickets_of(lineup));
        self.list.push(Lineup {
            places: start..self.places.len() as u32,
            ..*lineup
        });
    }

    /// The draft's tickets, team by team.
    pub fn tickets_of(&self, lineup: &Lineup) -> &[LineupTicket] {
        &self.places[lineup.places.start as usize..lineup.places.end as usize]
    }

    pub fn all_tickets(&self) -> &[LineupTicket] {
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
    pub matches: Lineups,
    /// Whether each slot is in one of them.
    pub taken: Vec<bool>,
    /// The tickets for which the scorer refused all that was worth taking.
    pub refused: Vec<(Slot, ScorerOutcome)>,
}

impl Plan {
    pub fn new(slots: usize) -> Self {
        Self {
            matches: Lineups::default(),
            taken: vec![false; slots],
            refused: Vec::new(),
        }
    }

    /// Makes `draft` a match, unless one of its tickets is taken.
    pub fn take(&mut self, lineup: &Lineup, from: &Lineups) {
        let places = from.tickets_of(lineup);
        if places.iter().all(|place| !self.taken[place.slot as usize]) {
            places
                .iter()
                .for_each(|place| self.taken[place.slot as usize] = true);
            self.matches.copy(lineup, from);
        }
    }

    pub fn gain(&self) -> f64 {
        self.matches
            .list
            .iter()
            .map(|lineup| f64::from(lineup.gain))
            .sum()
    }
}

/// What a scorer made of an anchor's groupings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ScorerOutcome {
    /// It accepted one that is worth making.
    Accepted,
    /// It accepted only those that are not.
    TooCostly,
    /// It accepted none.
    Refused,
}
