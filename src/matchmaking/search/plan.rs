//! The lineups that a pass considers, and those that it has chosen.

use std::ops::Range;

use super::{
    hard_rules::HardRules, participant::Participant, route::RegionNumber, slot_lookup::Slot,
};
use crate::matchmaking::scorer::MatchMeasures;

/// A possible match: tickets in full teams that pass the hard rules in one region.
#[derive(Clone, Debug)]
pub(super) struct Lineup {
    pub region: RegionNumber,
    pub measures: MatchMeasures,
    /// See [`HardRules::gain`].
    pub gain: f32,
    pub quality: Option<f32>,
    tickets: Range<u32>,
}

/// A ticket and its team.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct LineupTicket {
    pub team: u8,
    pub slot: Slot,
}

/// A list of lineups. Their tickets share one allocation.
#[derive(Debug, Default)]
pub(super) struct Lineups {
    pub list: Vec<Lineup>,
    tickets: Vec<LineupTicket>,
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
        let start = self.tickets.len();
        let tickets = group.iter().zip(rules.teams());
        self.tickets
            .extend(tickets.map(|(participant, &team)| LineupTicket {
                team,
                slot: participant.slot,
            }));
        self.tickets[start..].sort_unstable();
        let (gain, tickets) = (
            rules.gain(group, measures),
            start as u32..self.tickets.len() as u32,
        );
        self.list.push(Lineup {
            region,
            measures,
            gain,
            quality: None,
            tickets,
        });
        true
    }

    pub fn copy(&mut self, lineup: &Lineup, from: &Self) {
        let start = self.tickets.len() as u32;
        self.tickets.extend(from.tickets_of(lineup));
        self.list.push(Lineup {
            tickets: start..self.tickets.len() as u32,
            ..*lineup
        });
    }

    /// The lineup's tickets, team by team.
    pub fn tickets_of(&self, lineup: &Lineup) -> &[LineupTicket] {
        &self.tickets[lineup.tickets.start as usize..lineup.tickets.end as usize]
    }

    /// The tickets of all the lineups, in the order of the list.
    pub fn all_tickets(&self) -> &[LineupTicket] {
        &self.tickets
    }

    pub fn clear(&mut self) {
        self.list.clear();
        self.tickets.clear();
    }
}

/// The matches that a pass has chosen so far.
#[derive(Debug)]
pub(super) struct Plan {
    pub matches: Lineups,
    /// Whether each slot's ticket is in one of the matches.
    pub taken: Vec<bool>,
    /// The anchors for which the scorer refused every lineup that was worth making.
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

    /// Makes `lineup` a match, unless one of its tickets is taken.
    pub fn take(&mut self, lineup: &Lineup, from: &Lineups) {
        let tickets = from.tickets_of(lineup);
        if tickets
            .iter()
            .all(|ticket| !self.taken[ticket.slot as usize])
        {
            tickets
                .iter()
                .for_each(|ticket| self.taken[ticket.slot as usize] = true);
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

/// What a scorer made of an anchor's lineups.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ScorerOutcome {
    /// The scorer accepted a lineup that is worth making.
    Accepted,
    /// The scorer accepted only lineups that are not worth making.
    TooCostly,
    /// The scorer accepted no lineup.
    Refused,
}
