//! Applies the hard rules and the objective to a group. Every match passes through here.

use super::{Limit, lane::Entrant, pool::Pool, route::RttRange, teams::Packer, terms::Terms};
use crate::matchmaking::{Party, scorer::Figures};

pub(super) struct Referee<'a> {
    pub pool: &'a Pool,
    pub terms: &'a Terms,
    packer: Packer,
}

impl<'a> Referee<'a> {
    pub fn new(pool: &'a Pool, terms: &'a Terms) -> Self {
        Self {
            pool,
            terms,
            packer: Packer::default(),
        }
    }

    /// The figures of a group with exactly the players of a match, or the rule that forbids it.
    ///
    /// [`Entrant::new`] has checked each round trip. For `shuffle`, see [`Packer::pack`].
    pub fn assess(&mut self, group: &[Entrant], shuffle: u64) -> Result<Figures, Limit> {
        let terms = self.terms;
        let extent = Extent::of(group);
        extent.check(extent.longest_wait, terms)?;
        let mut demanding = group.iter().enumerate().filter(|pair| pair.1.demanding);
        let met = |(index, entrant): (usize, &Entrant)| {
            group[..index]
                .iter()
                .chain(&group[index + 1..])
                .all(|other| self.accepts(entrant, other))
        };
        if !demanding.all(met) {
            return Err(Limit::Demands);
        }
        let spread = extent.spread();
        let imbalance = self
            .packer
            .pack(group, spread, shuffle, terms)
            .ok_or(Limit::PartySizes)?;
        let cost = terms.skill * (spread + imbalance.team_gap) / 2.0
            + self.mean_toll(group)
            + terms.uneven_parties * imbalance.uneven_parties
            + self.cost_of_traits(group);
        if cost > terms.max_cost.after(extent.longest_wait) {
            return Err(Limit::MaxCost);
        }
        Ok(Figures {
            cost,
            spread,
            team_gap: imbalance.team_gap,
        })
    }

    /// The least that a group could cost, unless it plainly breaks a rule. It packs no teams.
    pub fn glance(&self, group: &[Entrant]) -> Option<f32> {
        let (terms, extent) = (self.terms, Extent::of(group));
        extent.check(extent.longest_wait, terms).ok()?;
        // Bit `n` tells whether some of the parties add up to `n` players.
        let sums = group.iter().fold(1_u64, |sums, entrant| {
            sums | sums.unbounded_shl(entrant.size.into())
        });
        let fills_a_team = terms.team_size >= 64 || sums >> terms.team_size & 1 == 1;
        fills_a_team.then(|| terms.spread * extent.spread() + self.mean_toll(group))
    }

    /// The team of each ticket of the last group that passed.
    pub fn teams(&self) -> &[u8] {
        &self.packer.team_of
    }

    /// What a match saves its players, next to waiting on. It is worth making above zero.
    pub fn gain(&self, group: &[Entrant], figures: Figures) -> f32 {
        let saving = |entrant: &Entrant| f32::from(entrant.size) * (entrant.price - figures.cost);
        group.iter().map(saving).sum()
    }

    /// The [gain](Self::gain) of a group that passes.
    pub fn gain_of(&mut self, group: &[Entrant]) -> Option<f32> {
        let figures = self.assess(group, 0).ok()?;
        Some(self.gain(group, figures))
    }

    /// Whether the two tickets' demands let them share a match.
    pub fn compatible(&self, a: &Entrant, b: &Entrant) -> bool {
        (!a.demanding || self.accepts(a, b)) && (!b.demanding || self.accepts(b, a))
    }

    /// Whether any weight needs the tickets' [`Traits`](super::pool::Traits).
    pub fn weighs_traits(&self) -> bool {
        self.terms.sigma + self.terms.mixed_input > 0.0
    }

    fn accepts(&self, entrant: &Entrant, other: &Entrant) -> bool {
        let (ticket, other) = (&self.pool[entrant.slot], &self.pool[other.slot]);
        // Traits are hashes, so they can only refuse. They do it without reading the parties.
        !ticket.traits.excludes(other.traits) && accepts(&ticket.party, &other.party)
    }

    fn mean_toll(&self, group: &[Entrant]) -> f32 {
        let tolls = group
            .iter()
            .map(|entrant| entrant.toll * f32::from(entrant.size));
        tolls.sum::<f32>() / self.terms.players as f32
    }

    fn cost_of_traits(&self, group: &[Entrant]) -> f32 {
        if !self.weighs_traits() {
            return 0.0;
        }
        let first = self.pool[group[0].slot].traits;
        let (mut lowest, mut highest, mut mixed) = (first.sigma, first.sigma, false);
        for traits in group.iter().map(|entrant| self.pool[entrant.slot].traits) {
            (lowest, highest) = (lowest.min(traits.sigma), highest.max(traits.sigma));
            mixed |= traits.mixes_input_with(first);
        }
        self.terms.sigma * (highest - lowest) + self.terms.mixed_input * f32::from(mixed)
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
    pub fn of(group: &[Entrant]) -> Self {
        let empty = Self {
            lowest: f32::MAX,
            highest: f32::MIN,
            rtts: RttRange::EMPTY,
            longest_wait: 0.0,
        };
        group.iter().fold(empty, Self::with)
    }

    pub fn with(self, entrant: &Entrant) -> Self {
        // No number here is NaN, and plain comparisons are faster than `f32::max`.
        let larger = |a: f32, b: f32| if a > b { a } else { b };
        Self {
            lowest: if entrant.rating < self.lowest {
                entrant.rating
            } else {
                self.lowest
            },
            highest: larger(entrant.rating, self.highest),
            rtts: self.rtts.join(entrant.rtts),
            longest_wait: larger(entrant.waited, self.longest_wait),
        }
    }

    pub fn spread(self) -> f32 {
        self.highest - self.lowest
    }

    /// Checks the limits as they stand after `wait`.
    pub fn check(self, wait: f32, terms: &Terms) -> Result<(), Limit> {
        if self.rtts.disparity() > terms.rtt_disparity.after(wait) {
            Err(Limit::RttDisparity)
        } else if self.spread() > terms.skill_window.after(wait) {
            Err(Limit::SkillWindow)
        } else {
            Ok(())
        }
    }
}
