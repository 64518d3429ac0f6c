//! The rules and costs that depend on who the players are: demands, requirements and rematches.

use smallvec::SmallVec;

use super::{
    context::PassContext,
    hash::hash,
    outcome::Limit,
    participant::{Participant, players_in},
    profile::Marks,
    vacancies::Vacancies,
};
use crate::{
    PlayerId,
    matchmaking::{Member, Party, Queue, Requirement, Tags, party::PartialMatch},
};

/// The team of a ticket that has none yet.
pub(super) const NO_TEAM: u8 = u8::MAX;

/// Holds buffers that it reuses. Every cost is the mean for a player of the group.
pub(super) struct PlayerRules<'a> {
    context: PassContext<'a>,
    players: Vec<(&'a Member, Option<u8>)>,
    free_seats: Vec<u8>,
}

/// How far a group has come.
#[derive(Clone, Copy, Debug)]
pub(super) struct Progress {
    /// The longest wait that the match has, or could come to have.
    pub wait: f32,
    /// How many more players may join.
    pub to_come: usize,
}

impl<'a> PlayerRules<'a> {
    pub fn new(context: PassContext<'a>) -> Self {
        Self {
            context,
            players: Vec::new(),
            free_seats: Vec::new(),
        }
    }

    /// Whether the two tickets' demands let them share a match.
    #[inline]
    pub fn compatible(&self, a: &Participant, b: &Participant) -> bool {
        (!a.demanding || self.accepts(a, b)) && (!b.demanding || self.accepts(b, a))
    }

    pub fn accepts(&self, participant: &Participant, other: &Participant) -> bool {
        let waiting = self.context.waiting;
        let (ticket, other) = (&waiting[participant.slot], &waiting[other.slot]);
        // Traits hold hashes, so they can prove a mismatch but not a match. They are tried first
        // because they are quicker to read than the parties.
        !ticket.traits.excludes(other.traits) && accepts(&ticket.party, &other.party)
    }

    /// What the weighted requirements cost that no choice of teams can change. There is no answer
    /// if a hard one cannot hold, whatever the teams and whoever else joins.
    pub fn cost_of_requirements(
        &mut self,
        group: &[Participant],
        progress: Progress,
    ) -> Option<f32> {
        let PassContext {
            waiting,
            settings,
            queue,
            ..
        } = self.context;
        if queue.require.is_empty() {
            return Some(0.0);
        }
        let (tests, division) = (
            &settings.requirements,
            waiting.profile(group[0].slot).division,
        );
        let values = group.iter().try_fold(u64::MAX, |values, ticket| {
            let profile = waiting.profile(ticket.slot);
            (profile.division == division).then_some(values & profile.marks.values)
        });
        let values = values.filter(|&values| tests.allows_values(values, progress.wait))?;
        let in_doubt = tests.marked.filter(|_| values == Marks::OTHER_VALUES);
        if in_doubt.is_none() && !tests.reads_tags() {
            return Some(0.0);
        }
        self.list_players(group, &[]);
        self.free_seats.clear();
        self.free_seats.extend(
            settings.shape.teams[..settings.shape.min_teams]
                .iter()
                .map(|it| it.size),
        );
        let partial_match = self.partial_match(progress, settings.shape.teams.len());
        let is_hard = |index: &&usize| queue.require[**index].cost().is_none();
        let indexes = in_doubt
            .iter()
            .chain(tests.over_teams.iter().filter(is_hard));
        cost_of_broken(indexes.chain(&tests.over_match), queue, partial_match)
    }

    /// What it costs each player of `ticket` to meet those in `group` whom it would rather avoid.
    pub fn cost_of_meeting(&self, ticket: &Participant, group: &[Participant]) -> f32 {
        let avoids = |other| has_any(self.party(other), &self.party(ticket).avoid_softly);
        let meets = ticket.demanding
            && !self.party(ticket).avoid_softly.is_empty()
            && group.iter().any(avoids);
        self.context.settings.avoid_weight * f32::from(meets)
    }

    /// Whether [`Self::cost_of_teams`] could be anything but zero.
    #[inline]
    pub fn depend_on_teams(&self, group: &[Participant]) -> bool {
        let settings = self.context.settings;
        !settings.requirements.over_teams.is_empty()
            || settings.rematch_weight > 0.0
            || group
                .iter()
                .any(|it| it.demanding && !self.party(it).avoid_as_teammates.is_empty())
    }

    /// What the choice of teams costs, or the rule that forbids it. While some tickets have
    /// [`NO_TEAM`], it is the least that the choice can come to cost.
    pub fn cost_of_teams(
        &mut self,
        group: &[Participant],
        team_of: &[u8],
        vacancies: &Vacancies,
        progress: Progress,
    ) -> Result<f32, Limit> {
        let PassContext {
            settings, queue, ..
        } = self.context;
        let placed = || group.iter().zip(team_of).filter(|pair| *pair.1 != NO_TEAM);
        for (ticket, team) in placed().filter(|pair| pair.0.demanding) {
            let avoided = &self.party(ticket).avoid_as_teammates;
            if placed().any(|other| other.1 == team && has_any(self.party(other.0), avoided)) {
                return Err(Limit::Demands);
            }
        }
        let mut cost = 0.0;
        if settings.rematch_weight > 0.0 {
            let rematched = |(ticket, team): (&Participant, &u8)| {
                let opponents = placed().filter(|other| other.1 != team);
                self.rematched_players(ticket, opponents.map(|pair| pair.0))
            };
            let players: u32 = placed().map(rematched).sum();
            cost += settings.rematch_weight * players as f32 / players_in(group) as f32;
        }
        if !settings.requirements.over_teams.is_empty() {
            self.list_players(group, team_of);
            self.free_seats.clear();
            self.free_seats
                .extend(vacancies.teams.iter().map(|team| team.free));
            let partial_match = self.partial_match(progress, vacancies.teams.len());
            cost += cost_of_broken(
                settings.requirements.over_teams.iter(),
                queue,
                partial_match,
            )
            .ok_or(Limit::Requirements)?;
        }
        Ok(cost)
    }

    /// How many players of `ticket` have recently played against one of the `opponents`.
    fn rematched_players<'p>(
        &self,
        ticket: &Participant,
        opponents: impl Iterator<Item = &'p Participant>,
    ) -> u32 {
        let appearances = |it: &Participant| {
            self.context
                .waiting
                .profile(it.slot)
                .appearances
                .iter()
                .flatten()
        };
        let mut players = 0_u128;
        for (_, theirs) in opponents.flat_map(appearances) {
            let met = appearances(ticket).filter(|own| own.1.was_against(*theirs));
            players = met.fold(players, |players, own| players | 1 << own.0);
        }
        players.count_ones()
    }

    fn party(&self, ticket: &Participant) -> &'a Party {
        &self.context.waiting[ticket.slot].party
    }

    fn list_players(&mut self, group: &[Participant], team_of: &[u8]) {
        self.players.clear();
        for (index, ticket) in group.iter().enumerate() {
            let team = team_of.get(index).copied().filter(|&team| team != NO_TEAM);
            let players = self.party(ticket).players.iter();
            self.players.extend(players.map(|player| (player, team)));
        }
    }

    fn partial_match(&self, progress: Progress, most_teams: usize) -> PartialMatch<'_> {
        PartialMatch {
            players: &self.players,
            free_seats: &self.free_seats,
            most_teams,
            to_come: progress.to_come,
            wait: progress.wait,
        }
    }
}

/// The weights of the requirements that `partial_match` breaks, unless one of them is hard.
fn cost_of_broken<'a>(
    indexes: impl Iterator<Item = &'a usize>,
    queue: &Queue,
    partial_match: PartialMatch,
) -> Option<f32> {
    let broken = indexes
        .map(|&index| &queue.require[index])
        .filter(|it| !partial_match.meets(it));
    broken.map(|it| it.cost().map(|cost| cost as f32)).sum()
}

/// Whether the players of `other` meet the demands that `party` makes of the whole match.
fn accepts(party: &Party, other: &Party) -> bool {
    let own = &party.players[0];
    party
        .max_party_size
        .is_none_or(|most| other.players.len() <= most.into())
        && !has_any(other, &party.avoid)
        && other.players.iter().all(|player| {
            (!party.same_input_only || player.input == own.input)
                && (!party.same_platform_only || player.platform == own.platform)
        })
}

pub(super) fn has_any(party: &Party, players: &[PlayerId]) -> bool {
    party
        .players
        .iter()
        .any(|player| players.contains(&player.id))
}

/// The `Shared` requirements of `list` at any depth, each with its key.
pub(super) fn shared_requirements(
    list: &[Requirement],
) -> impl Iterator<Item = (&str, &Requirement)> {
    Requirement::with_parts(list).filter_map(|requirement| match requirement {
        Requirement::Shared { key, .. } => Some((key.as_str(), requirement)),
        _ => None,
    })
}

/// A value that all the players have for each `Shared` requirement. Each of the values that they
/// share is as likely, or a game would nearly always play the first of its maps.
pub(super) fn choose_values<'a>(
    players: impl Iterator<Item = &'a Member> + Clone,
    queue: &Queue,
    seed: u64,
) -> Tags {
    let choose = |(key, requirement): (_, &Requirement)| {
        let first = requirement.values_of(players.clone().next()?).iter();
        let mut values: SmallVec<[_; 8]> = first.collect();
        for player in players.clone().skip(1) {
            let own = requirement.values_of(player);
            values.retain(|value| own.contains(value));
        }
        let index = (hash((seed, key)) as usize).checked_rem(values.len())?;
        Some((key, [values[index].clone()]))
    };
    shared_requirements(&queue.require)
        .filter_map(choose)
        .collect()
}
