//! Tests a requirement on the players of a match, which may still be incomplete.

use std::time::Duration;

use foldhash::HashMap;
use smol_str::SmolStr;

use super::Member;
use crate::matchmaking::queue::{Requirement, Scope};

/// The players that a match has so far.
#[derive(Clone, Copy)]
pub struct PartialMatch<'a> {
    /// Each player, with their team if they have one yet.
    pub players: &'a [(&'a Member, Option<u8>)],
    /// The free seats of each team that is sure to play.
    pub free_seats: &'a [u8],
    /// The most teams that the match can have.
    pub most_teams: usize,
    /// How many more players may join.
    pub to_come: usize,
    /// The match's longest wait, in seconds.
    pub wait: f32,
}

impl<'a> PartialMatch<'a> {
    /// Whether `requirement` holds. For an incomplete match it is false only if no choice of further
    /// players and of teams could make it hold.
    pub fn meets(&self, requirement: &Requirement) -> bool {
        if requirement.has_lapsed(self.wait) {
            return true;
        }
        let values = |player| requirement.values_of(player);
        match requirement {
            Requirement::Same { per, .. } => self.groups(*per).all(|mut group| {
                let first = group.next().map(values);
                group.all(|player| Some(values(player)) == first)
            }),
            Requirement::Shared { .. } => self.everyone().next().is_none_or(|first| {
                (values(first).iter())
                    .any(|it| self.everyone().all(|player| values(player).contains(it)))
            }),
            Requirement::Distinct { per, .. } => {
                let within_teams = self
                    .groups(*per)
                    .all(|it| most_repeats(it.flat_map(values)) <= 1);
                within_teams
                    && (*per == Scope::Match
                        || most_repeats(self.everyone().flat_map(values)) <= self.most_teams)
            }
            Requirement::Within {
                key,
                limit,
                per,
                default,
                ..
            } => {
                let limit = limit.after(Duration::from_secs_f32(self.wait));
                self.groups(*per).all(|group| {
                    let numbers =
                        group.filter_map(|player| player.attributes.get(key).or(*default));
                    extent(numbers) <= limit + 1e-9
                })
            }
            Requirement::Count {
                value,
                min,
                max,
                per,
                ..
            } => {
                let has_value = |player: &&Member| requirement.values_of(player).contains(value);
                self.meets_count(has_value, *min, max.unwrap_or(usize::MAX), *per)
            }
            Requirement::AnyOf(list) => list.of.iter().any(|part| self.meets(part)),
            Requirement::AllOf(list) => list.of.iter().all(|part| self.meets(part)),
        }
    }

    fn meets_count(
        &self,
        has_value: impl Fn(&&Member) -> bool,
        min: usize,
        max: usize,
        per: Scope,
    ) -> bool {
        let total = self.everyone().filter(&has_value).count();
        if per == Scope::Match {
            return total <= max && total + self.to_come >= min;
        }
        let (mut without_team, mut lacking) = (total, 0);
        for (team, &free) in self.groups(per).zip(self.free_seats) {
            let count = team.filter(&has_value).count();
            if count > max || count + usize::from(free) < min {
                return false;
            }
            without_team -= count;
            lacking += min.saturating_sub(count);
        }
        total <= max.saturating_mul(self.most_teams) && lacking <= without_team + self.to_come
    }

    fn everyone(&self) -> impl Iterator<Item = &'a Member> + use<'a> {
        self.players.iter().map(|player| player.0)
    }

    /// Everyone together, or the players of each team.
    fn groups(&self, per: Scope) -> impl Iterator<Item = impl Iterator<Item = &'a Member> + Clone> {
        let players = self.players;
        let groups = if per == Scope::Match {
            1
        } else {
            self.free_seats.len()
        };
        (0..groups).map(move |team| {
            let belongs = move |it: &&(_, _)| per == Scope::Match || it.1 == Some(team as u8);
            players.iter().filter(belongs).map(|player| player.0)
        })
    }
}

impl Requirement {
    /// Whether it is dropped at this longest wait, in seconds.
    pub(in crate::matchmaking) fn has_lapsed(&self, wait: f32) -> bool {
        self.lapse().is_some_and(|at| wait >= at as f32)
    }

    /// The player's values of the tag that it reads.
    pub(in crate::matchmaking) fn values_of<'a>(&'a self, player: &'a Member) -> &'a [SmolStr] {
        let values = self
            .tag()
            .and_then(|(key, default)| player.tags.get(key).or(default.map(|it| &**it)));
        values.unwrap_or_default()
    }
}

/// How often the most frequent value comes.
fn most_repeats<'a>(values: impl Iterator<Item = &'a SmolStr>) -> usize {
    let mut counts = HashMap::<&str, usize>::default();
    values.for_each(|value| *counts.entry(value).or_default() += 1);
    counts.into_values().max().unwrap_or(0)
}

/// The highest number less the lowest.
pub(super) fn extent(numbers: impl Iterator<Item = f64> + Clone) -> f64 {
    numbers.clone().fold(f64::NEG_INFINITY, f64::max) - numbers.fold(f64::INFINITY, f64::min)
}
