//! The lineups that a pass considers, and those that it has chosen.

use std::ops::Range;

use super::{
    context::PassContext,
    hard_rules::{HardRules, gain},
    hash::hash,
    open_seats::OpenSeats,
    participant::Participant,
    player_rules::choose_values,
    route::RegionNumber,
    slot_lookup::Slot,
};
use crate::matchmaking::{Tags, scorer::MatchMeasures};

/// A possible match: tickets in teams that pass the hard rules in one region.
#[derive(Clone, Debug)]
pub(super) struct Lineup {
    pub region: RegionNumber,
    pub measures: MatchMeasures,
    /// See [`gain`].
    pub gain: f32,
    pub quality: Option<f32>,
    tickets: Range<u32>,
}

/// A ticket, its team and its seating.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct LineupTicket {
    pub team: u8,
    pub slot: Slot,
    pub seating: u8,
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
        let tickets = group.iter().zip(rules.places());
        self.tickets
            .extend(tickets.map(|(participant, (team, seating))| LineupTicket {
                team,
                seating,
                slot: participant.slot,
            }));
        self.tickets[start..].sort_unstable();
        let (gain, tickets) = (
            gain(group, measures.cost),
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

    /// The open match that the lineup is a backfill of.
    pub fn open_match_of<'a>(
        &self,
        lineup: &Lineup,
        context: PassContext<'a>,
    ) -> Option<&'a OpenSeats> {
        let tickets = self.tickets_of(lineup);
        tickets
            .iter()
            .find_map(|it| context.open_matches.at(it.slot))
    }

    /// The lineup's value for each `Shared` requirement.
    pub fn chosen_values(&self, lineup: &Lineup, context: PassContext) -> Tags {
        if context.queue.require.is_empty() {
            return Tags::default();
        } else if let Some(open) = self.open_match_of(lineup, context) {
            return open.game.chosen.clone();
        }
        let (waiting, slots) = (
            context.waiting,
            self.tickets_of(lineup).iter().map(|it| it.slot),
        );
        let seed = slots
            .clone()
            .fold(context.now.as_millis(), |seed, slot| hash((seed, slot)));
        let values = slots.clone().fold(u64::MAX, |values, it| {
            values & waiting.profile(it).marks.values
        });
        // Reading the marks spares a cache miss for each player.
        match context.profiler.choose_value(values, seed) {
            Some(chosen) if context.settings.requirements.marks_tell_choice => chosen.clone(),
            _ => choose_values(
                slots.flat_map(|it| &waiting[it].party.players),
                context.queue,
                seed,
            ),
        }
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
    /// Whether each slot's ticket is in one of the matches, or is reserved for a later one.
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

    /// Undoes the matches that `keep` rejects, by their indexes.
    pub fn retain(&mut self, keep: impl Fn(usize) -> bool) {
        let all = std::mem::take(&mut self.matches);
        all.all_tickets()
            .iter()
            .for_each(|ticket| self.taken[ticket.slot as usize] = false);
        for (_, lineup) in all.list.iter().enumerate().filter(|pair| keep(pair.0)) {
            self.take(lineup, &all);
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
