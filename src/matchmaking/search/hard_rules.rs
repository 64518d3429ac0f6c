//! Applies the hard rules and the objective to a group. Every match passes through here.

use super::{
    outcome::Limit, participant::Participant, route::RttRange, settings::Settings,
    team_packer::TeamPacker, waiting::WaitingTickets,
};
use crate::matchmaking::{Party, scorer::MatchMeasures};

pub(super) struct HardRules<'a> {
    pub waiting: &'a WaitingTickets,
    pub settings: &'a Settings,
    packer: TeamPacker,
}

impl<'a> HardRules<'a> {
    pub fn new(waiting: &'a WaitingTickets, settings: &'a Settings) -> Self {
        Self {
            waiting,
            settings,
            packer: TeamPacker::default(),
        }
    }

    /// Measures a group that has exactly the players of a match, or names the rule that forbids it.
    ///
    /// [`Participant::new`] has checked `max_rtt`. For `shuffle`, see [`TeamPacker::pack`].
    pub fn assess(&mut self, group: &[Participant], shuffle: u64) -> Result<MatchMeasures, Limit> {
        let settings = self.settings;
        let extent = Extent::of(group);
        extent.check(extent.longest_wait, settings)?;
        let mut demanding = group.iter().enumerate().filter(|pair| pair.1.demanding);
        let met = |(index, participant): (usize, &Participant)| {
            group[..index]
                .iter()
                .chain(&group[index + 1..])
                .all(|other| self.accepts(participant, other))
        };
        if !demanding.all(met) {
            return Err(Limit::Demands);
        }
        let spread = extent.spread();
        let imbalance = self
            .packer
            .pack(group, spread, shuffle, settings)
            .ok_or(Limit::PartySizes)?;
        let cost = settings.skill_weight * (spread + imbalance.team_gap) / 2.0
            + self.mean_latency_cost(group)
            + settings.uneven_parties_weight * imbalance.uneven_parties
            + self.cost_of_traits(group);
        if cost > settings.max_cost.after(extent.longest_wait) {
            return Err(Limit::MaxCost);
        }
        Ok(MatchMeasures {
            cost,
            spread,
            team_gap: imbalance.team_gap,
        })
    }

    /// The least that a group could cost, unless its ratings or round trips are too far apart. It
    /// does not pack the teams.
    pub fn least_cost(&self, group: &[Participant]) -> Option<f32> {
        let (settings, extent) = (self.settings, Extent::of(group));
        extent.check(extent.longest_wait, settings).ok()?;
        Some(settings.spread_weight * extent.spread() + self.mean_latency_cost(group))
    }

    /// False only if no choice of the group's parties fills a team exactly.
    pub fn can_fill_a_team<'p>(&self, group: impl IntoIterator<Item = &'p Participant>) -> bool {
        // Bit `n` tells whether some of the parties add up to `n` players.
        let sums = group.into_iter().fold(1_u64, |sums, participant| {
            sums | sums.unbounded_shl(participant.size.into())
        });
        self.settings.team_size >= 64 || sums >> self.settings.team_size & 1 == 1
    }

    /// The team of each ticket of the last group that passed.
    pub fn teams(&self) -> &[u8] {
        &self.packer.team_of
    }

    /// What a match saves its players, compared with waiting on. A match is worth making if its
    /// gain is above zero.
    pub fn gain(&self, group: &[Participant], measures: MatchMeasures) -> f32 {
        let saving = |participant: &Participant| {
            f32::from(participant.size) * (participant.wait_cost - measures.cost)
        };
        group.iter().map(saving).sum()
    }

    /// The [gain](Self::gain) of a group that passes.
    pub fn gain_of(&mut self, group: &[Participant]) -> Option<f32> {
        let measures = self.assess(group, 0).ok()?;
        Some(self.gain(group, measures))
    }

    /// Whether the two tickets' demands let them share a match.
    pub fn compatible(&self, a: &Participant, b: &Participant) -> bool {
        (!a.demanding || self.accepts(a, b)) && (!b.demanding || self.accepts(b, a))
    }

    /// Whether any weight needs the tickets' [`Traits`](super::ticket::Traits).
    pub fn weighs_traits(&self) -> bool {
        self.settings.sigma_weight + self.settings.mixed_input_weight > 0.0
    }

    fn accepts(&self, participant: &Participant, other: &Participant) -> bool {
        let (ticket, other) = (&self.waiting[participant.slot], &self.waiting[other.slot]);
        // Traits hold hashes, so they can prove a mismatch but not a match. They are tried first
        // because they are quicker to read than the parties.
        !ticket.traits.excludes(other.traits) && accepts(&ticket.party, &other.party)
    }

    fn mean_latency_cost(&self, group: &[Participant]) -> f32 {
        let latency_costs = group
            .iter()
            .map(|participant| participant.latency_cost * f32::from(participant.size));
        latency_costs.sum::<f32>() / self.settings.players as f32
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

/// Whether the players of `other` meet the demands of `party`.
pub(super) fn accepts(party: &Party, other: &Party) -> bool {
    let own = &party.players[0];
    other.players.iter().all(|player| {
        (!party.same_input_only || player.input == own.input)
            && (!party.same_platform_only || player.platform == own.platform)
            && !party.avoid.contains(&player.id)
    })
}

/// How far some tickets lie apart.
#[derive(Clone, Copy, Debug)]
pub(super) struct Extent {
    lowest: f32,
    highest: f32,
    rtts: RttRange,
    pub longest_wait: f32,
}

impl Extent {
    pub fn of(group: &[Participant]) -> Self {
        let empty = Self {
            lowest: f32::MAX,
            highest: f32::MIN,
            rtts: RttRange::EMPTY,
            longest_wait: 0.0,
        };
        group.iter().fold(empty, Self::with)
    }

    pub fn with(self, participant: &Participant) -> Self {
        // No number here is NaN, and plain comparisons are faster than `f32::max`.
        let larger = |a: f32, b: f32| if a > b { a } else { b };
        Self {
            lowest: if participant.rating < self.lowest {
                participant.rating
            } else {
                self.lowest
            },
            highest: larger(participant.rating, self.highest),
            rtts: self.rtts.join(participant.rtts),
            longest_wait: larger(participant.waited, self.longest_wait),
        }
    }

    pub fn spread(self) -> f32 {
        self.highest - self.lowest
    }

    /// Checks the limits as they stand after `wait`.
    pub fn check(self, wait: f32, settings: &Settings) -> Result<(), Limit> {
        if self.rtts.disparity() > settings.rtt_disparity.after(wait) {
            Err(Limit::RttDisparity)
        } else if self.spread() > settings.skill_window.after(wait) {
            Err(Limit::SkillWindow)
        } else {
            Ok(())
        }
    }
}
