//! Gives each ticket of a match its team and roles, at the least cost.

use std::iter;

use super::{
    balance::{Balance, RatedTicket},
    context::PassContext,
    outcome::Limit,
    player_rules::PlayerRules,
    team_search::{MAX_EXACT_TICKETS, Packing, PackingTask, TeamSearch},
    two_teams::TwoTeams,
};

/// Holds the places of the last group that it packed, and buffers that it reuses.
#[derive(Debug, Default)]
pub(super) struct TeamPacker {
    /// The team of each ticket.
    team_of: Vec<u8>,
    /// The seating of each ticket. It is empty if each has its first.
    seating_of: Vec<u8>,
    two_teams: TwoTeams,
    search: TeamSearch,
}

impl TeamPacker {
    /// The team and seating of each ticket of the last group that was packed.
    pub fn places(&self) -> impl Iterator<Item = (u8, u8)> {
        let seatings = self.seating_of.iter().copied().chain(iter::repeat(0));
        self.team_of.iter().copied().zip(seatings)
    }

    /// Packs the group, or names the rule that no packing meets.
    #[inline]
    pub fn pack(
        &mut self,
        task: &PackingTask,
        context: PassContext,
        rules: &mut PlayerRules,
    ) -> Result<Packing, Limit> {
        let (group, settings) = (task.group, context.settings);
        let teams = settings.shape.teams.len();
        self.team_of.clear();
        self.seating_of.clear();
        let is_simple =
            settings.shape.is_plain && task.open.is_none() && !rules.depend_on_teams(group);
        let max_gap = settings.max_team_gap.after(task.progress.wait);
        let balance = if is_simple && settings.team_size == 1 {
            self.team_of.extend((0..group.len()).map(|team| team as u8));
            Balance {
                spread: task.spread,
                team_gap: task.spread,
                uneven_parties: 0.0,
            }
        } else if is_simple && teams == 2 && group.len() <= MAX_EXACT_TICKETS {
            let split = self
                .two_teams
                .split(group, (task.spread, max_gap), task.shuffle, settings);
            self.team_of.extend(split.ok_or(Limit::PartySizes)?);
            let tickets = group
                .iter()
                .zip(&self.team_of)
                .map(|(ticket, &team)| RatedTicket {
                    team,
                    size: ticket.size,
                    rating: ticket.rating - group[0].rating,
                });
            Balance::of(tickets, teams, task.spread)
        } else {
            return self.search.pack(
                task,
                context,
                rules,
                (&mut self.team_of, &mut self.seating_of),
            );
        };
        let cost = balance.cost(settings);
        (balance.team_gap <= max_gap)
            .then_some(Packing { balance, cost })
            .ok_or(Limit::TeamGap)
    }
}
