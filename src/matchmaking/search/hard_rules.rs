//! Applies the hard rules and the objective to a group. Every match passes through here.

use super::{
    context::PassContext,
    extent::Extent,
    open_seats::OpenSeats,
    outcome::Limit,
    participant::{Participant, players_in},
    player_rules::{PlayerRules, Progress},
    settings::Settings,
    team_packer::TeamPacker,
    team_search::PackingTask,
    waiting::WaitingTickets,
};
use crate::matchmaking::scorer::MatchMeasures;

pub(super) struct HardRules<'a> {
    pub waiting: &'a WaitingTickets,
    pub settings: &'a Settings,
    pub players: PlayerRules<'a>,
    /// The open match whose players are the first tickets of each group.
    pub open: Option<&'a OpenSeats>,
    /// Whether packing may take long, rather than miss the best teams.
    pub is_exhaustive: bool,
    context: PassContext<'a>,
    packer: TeamPacker,
}

impl<'a> HardRules<'a> {
    pub fn new(context: PassContext<'a>) -> Self {
        Self {
            waiting: context.waiting,
            settings: context.settings,
            players: PlayerRules::new(context),
            open: None,
            is_exhaustive: false,
            context,
            packer: TeamPacker::default(),
        }
    }

    /// Measures a group as a match, or names the rule that forbids it.
    ///
    /// [`Participant::new`] has checked `max_rtt`. For `shuffle`, see [`PackingTask`].
    pub fn assess(&mut self, group: &[Participant], shuffle: u64) -> Result<MatchMeasures, Limit> {
        self.assess_below(group, shuffle, f32::INFINITY)
    }

    /// Like [`Self::assess`], but it may give up on a match that costs `ceiling` or more.
    fn assess_below(
        &mut self,
        group: &[Participant],
        shuffle: u64,
        ceiling: f32,
    ) -> Result<MatchMeasures, Limit> {
        let settings = self.settings;
        let (extent, players) = (Extent::of(group), players_in(group));
        let wait = extent.longest_wait;
        let has_role_ratings = settings.shape.has_roles()
            && group
                .iter()
                .any(|it| self.waiting.profile(it.slot).ratings.is_some());
        match extent.check(wait, settings) {
            Err(Limit::SkillWindow) if has_role_ratings => {}
            checked => checked?,
        }
        let fewest = if self.open.is_some() {
            0
        } else {
            settings.fewest_players(wait)
        };
        if !(fewest..=settings.players).contains(&players) {
            return Err(Limit::PartySizes);
        }
        let progress = Progress {
            wait,
            // The seats that a backfill leaves empty can still be taken later.
            to_come: self.open.map_or(0, |_| settings.players - players),
        };
        let mut cost = (self.cost_of_demands(group)? + total_latency_cost(group)) / players as f32;
        if !self.context.queue.require.is_empty() {
            cost +=
                (self.players.cost_of_requirements(group, progress)).ok_or(Limit::Requirements)?;
        }
        if players < settings.players {
            cost += settings.cost_of_empty_seats(players);
        }
        cost += self.cost_of_traits(group);
        let task = PackingTask {
            group,
            open: self.open,
            progress,
            spread: extent.spread(),
            has_role_ratings,
            shuffle,
            ceiling: ceiling - cost,
            is_exhaustive: self.is_exhaustive,
        };
        let packing = self.packer.pack(&task, self.context, &mut self.players)?;
        cost += packing.cost;
        if cost > settings.max_cost.after(wait) {
            return Err(Limit::MaxCost);
        }
        Ok(MatchMeasures {
            cost,
            spread: packing.balance.spread,
            team_gap: packing.balance.team_gap,
        })
    }

    /// The least that a group with the players of a full match could cost, unless its ratings or
    /// round trips are too far apart. It does not pack the teams.
    pub fn least_cost(&self, group: &[Participant]) -> Option<f32> {
        let (settings, extent) = (self.settings, Extent::of(group));
        extent.check(extent.longest_wait, settings).ok()?;
        Some(
            settings.spread_weight * extent.spread()
                + total_latency_cost(group) / settings.players as f32,
        )
    }

    /// The team and seating of each ticket of the last group that passed.
    pub fn places(&self) -> impl Iterator<Item = (u8, u8)> {
        self.packer.places()
    }

    /// The [`gain`] of a group that passes, if it is above `floor`.
    pub fn gain_above(&mut self, group: &[Participant], floor: f32) -> Option<f32> {
        // Only the packing of shaped teams is costly enough to be worth cutting short.
        let ceiling = match self.settings.shape.is_plain {
            true => f32::INFINITY,
            false => (gain(group, 0.0) - floor) / players_in(group) as f32 * 1.001 + 0.001,
        };
        let measures = self.assess_below(group, 0, ceiling).ok()?;
        Some(gain(group, measures.cost)).filter(|&gain| gain > floor)
    }

    /// Whether any weight needs the tickets' [`Traits`](super::ticket::Traits).
    pub fn weighs_traits(&self) -> bool {
        self.settings.sigma_weight + self.settings.mixed_input_weight > 0.0
    }

    /// What soft avoidance costs all the players together, unless a ticket's demand is not met.
    fn cost_of_demands(&self, group: &[Participant]) -> Result<f32, Limit> {
        let mut cost = 0.0;
        for (index, ticket) in group.iter().enumerate().filter(|pair| pair.1.demanding) {
            let mut others = group[..index].iter().chain(&group[index + 1..]);
            if !others.all(|other| self.players.accepts(ticket, other)) {
                return Err(Limit::Demands);
            }
            cost += f32::from(ticket.size) * self.players.cost_of_meeting(ticket, group);
        }
        Ok(cost)
    }

    fn cost_of_traits(&self, group: &[Participant]) -> f32 {
        if !self.weighs_traits() {
            return 0.0;
        }
        let first = self.waiting[group[0].slot].traits;
        let (mut lowest, mut highest, mut mixed) = (first.sigma, first.sigma, false);
        for traits in group
            .iter()
            .map(|participant| self.waiting[participant.slot].traits)
        {
            (lowest, highest) = (lowest.min(traits.sigma), highest.max(traits.sigma));
            mixed |= traits.mixes_input_with(first);
        }
        self.settings.sigma_weight * (highest - lowest)
            + self.settings.mixed_input_weight * f32::from(mixed)
    }
}

/// What a match that costs each player `cost` saves them, compared with waiting on. A match is worth
/// making if its gain is above zero.
pub(super) fn gain(group: &[Participant], cost: f32) -> f32 {
    group
        .iter()
        .map(|it| f32::from(it.size) * (it.wait_cost - cost))
        .sum()
}

fn total_latency_cost(group: &[Participant]) -> f32 {
    group
        .iter()
        .map(|it| it.latency_cost * f32::from(it.size))
        .sum()
}
