//! Collects the tickets near in rating that could share a match with some others.

use super::{
    context::PassContext,
    extent::Extent,
    hard_rules::HardRules,
    hash::hash,
    open_seats::OpenSeats,
    participant::{Participant, players_in},
    player_rules::{Progress, has_any, shared_requirements},
    rating_order::Position,
    route::RegionNumber,
    slot_lookup::Slot,
};
use crate::matchmaking::Requirement;

/// A walk reads some tickets that turn out not to be able to play in its region yet. It gives up
/// once it has read this many for each neighbour that it may consider.
const READS_PER_NEIGHBOUR: usize = 8;
/// A ticket with demands may rule out many others, so it fills only this share of its quota.
const SHARE_OF_DEMANDING: f32 = 0.125;

/// Where one look starts, and how far it may go.
#[derive(Clone, Copy)]
pub(super) struct SearchBounds<'a> {
    pub anchor: Slot,
    /// The queue as this look sees it.
    pub context: PassContext<'a>,
    /// Where the anchor stands in the order of ratings.
    pub position: Position<'a>,
    /// How many neighbours the look may consider in each region, besides those that it needs.
    pub reach: usize,
    pub seed: u64,
    /// The picks that the look may try in order to miss no match. An ordinary look has none.
    pub exhaustive_tries: usize,
}

/// Decides which neighbours are collected.
#[derive(Clone, Copy)]
pub(super) struct NeighbourFilter {
    /// The gain that a match with the neighbours must exceed.
    pub floor: f32,
    /// How many players are collected of each party size and kind, so that many parties of one
    /// cannot hide the others.
    pub quota: usize,
    /// One neighbour in this many is considered.
    pub thinning: u64,
    pub only_always_refused: bool,
}

#[derive(Debug, Default)]
pub(super) struct Neighbours {
    /// Nearest first.
    pub list: Vec<Participant>,
    /// The core of the group and one neighbour.
    trial: Vec<Participant>,
    tally: Tally,
}

impl Neighbours {
    /// Collects the nearest tickets that could join `core`, which is an anchor or those who play in
    /// the open match of `rules`. Tells whether they are enough for a match.
    pub fn collect(
        &mut self,
        (core, region): (&[Participant], RegionNumber),
        bounds: &SearchBounds,
        filter: NeighbourFilter,
        taken: &[bool],
        rules: &mut HardRules,
    ) -> bool {
        let (context, anchor) = (bounds.context, &core[0]);
        let (settings, waiting) = (context.settings, context.waiting);
        let (extremes, alone) = (waiting.extremes(), Extent::of(core));
        let longest_wait = context.longest_wait().max(alone.longest_wait);
        let (players, fewest) = (players_in(core), settings.fewest_players(longest_wait));
        let is_thorough =
            bounds.exhaustive_tries > 0 || context.last_chance.is_some() || rules.open.is_some();
        // Beyond some distance, the spread would cost more than any partners could save.
        let worth_walking = |partners_saving: f32| {
            let in_match_of = |all: usize| {
                let saving =
                    anchor.total_saving() + all.saturating_sub(players) as f32 * partners_saving;
                (saving - filter.floor) / (all as f32 * settings.spread_weight)
            };
            match is_thorough {
                true => f32::INFINITY,
                false if fewest == settings.players => in_match_of(fewest),
                false => in_match_of(fewest).max(in_match_of(settings.players)),
            }
        };
        let max_distance = (settings.skill_window.after(longest_wait))
            .min(worth_walking(extremes.highest_wait_cost));
        let reach = bounds.reach + filter.quota * filter.thinning as usize;
        let looks_ahead = context.last_chance.is_some();
        let others = (bounds.position)
            .nearest(max_distance, move |it| {
                if looks_ahead { it.ever } else { it.soon }.may_contain(region)
            })
            .filter(|&slot| !taken[slot as usize])
            .take(READS_PER_NEIGHBOUR * reach)
            .filter_map(|slot| context.participant(slot, region));
        let quota = filter.quota as f32;
        self.tally.reset(extremes.largest_party());
        let (mut max_spread, mut highest_saving) = (f32::NEG_INFINITY, f32::NEG_INFINITY);
        let mut collected = 0;
        self.list.clear();
        for mut other in others.take(reach) {
            let extent = alone.with(&other);
            // Once there is a choice, the walk goes on only as far as partners like the best so
            // far would be worth. A ticket beyond that which saves more finds the match itself.
            if self.list.len() >= settings.players && extent.spread() > max_spread {
                break;
            }
            // In a larger match, a third ticket's wait may widen the limits.
            let wait = if settings.players == 2 {
                extent.longest_wait
            } else {
                longest_wait
            };
            let kind = waiting.profile(other.slot).kind;
            if extent.check(wait, settings).is_err()
                || *self.tally.count(other.players(), kind) >= quota
                || (other.always_refused != anchor.always_refused
                    && (other.always_refused || filter.only_always_refused)
                    && rules.open.is_none())
                || filter.thinning > 1
                    && !hash((bounds.seed, other.slot)).is_multiple_of(filter.thinning)
                || rules
                    .open
                    .is_some_and(|open| !may_join(open, other.slot, context))
            {
                continue;
            }
            let Some(cost) = self.cost_of_joining(core, &other, wait, rules) else {
                continue;
            };
            other.saving -= cost;
            if other.saving > highest_saving {
                (highest_saving, max_spread) = (other.saving, worth_walking(other.saving));
            }
            collected += other.players();
            self.list.push(other);
            let share = if other.demanding {
                SHARE_OF_DEMANDING
            } else {
                1.0
            };
            let count = self.tally.count(other.players(), kind);
            *count += share * f32::from(other.size);
            let is_complete = |(size, &count)| count >= quota || !extremes.has_party_of(size);
            // With profiles there may be further kinds, of which none has come yet.
            if *count >= quota
                && !settings.keeps_profiles
                && (1..).zip(&self.tally.by_size).all(is_complete)
            {
                break;
            }
        }
        let sizes = || self.list.iter().chain(core).map(|it| it.size);
        rules.open.is_some()
            || players + collected >= fewest
                && (fewest == 2 || settings.shape.usable_sizes(sizes()).contains(anchor.size))
    }

    /// The least that each player of `other` pays for differing from `core`, unless a rule keeps
    /// them apart.
    #[inline]
    fn cost_of_joining(
        &mut self,
        core: &[Participant],
        other: &Participant,
        wait: f32,
        rules: &mut HardRules,
    ) -> Option<f32> {
        let (settings, waiting) = (rules.settings, rules.waiting);
        if !core
            .iter()
            .all(|member| rules.players.compatible(member, other))
        {
            return None;
        }
        let mut cost = if other.demanding {
            rules.players.cost_of_meeting(other, core)
        } else {
            0.0
        };
        if rules.weighs_traits() {
            cost += waiting[core[0].slot]
                .traits
                .mismatch(waiting[other.slot].traits, settings);
        }
        if settings.keeps_profiles {
            self.trial.clear();
            self.trial.extend(core.iter().chain([other]));
            let to_come = settings.players.checked_sub(players_in(&self.trial))?;
            cost += rules
                .players
                .cost_of_requirements(&self.trial, Progress { wait, to_come })?;
        }
        Some(cost)
    }
}

/// Whether the ticket has no player who is barred from the open match, and has its chosen values.
fn may_join(open: &OpenSeats, slot: Slot, context: PassContext) -> bool {
    let (party, game) = (&context.waiting[slot].party, &open.game);
    let wait = context.waiting[slot]
        .waited(context.now)
        .max(game.longest_wait.as_secs_f32());
    let is_binding = |it: &&Requirement| it.cost().is_none() && !it.has_lapsed(wait);
    let mut binding = context.queue.require.iter().filter(is_binding);
    !has_any(party, &game.barred)
        && binding.all(|requirement| {
            shared_requirements(std::slice::from_ref(requirement)).all(|(key, shared)| {
                let has = |value| {
                    party
                        .players
                        .iter()
                        .all(|it| shared.values_of(it).contains(value))
                };
                shared.has_lapsed(wait) || game.chosen.get(key).into_iter().flatten().all(has)
            })
        })
}

/// Counts the players that have been collected of each party size and kind.
#[derive(Debug, Default)]
struct Tally {
    /// The counts of the kind 0, by party size. A queue without profiles has no other kind.
    by_size: Vec<f32>,
    others: Vec<((usize, u32), f32)>,
}

impl Tally {
    fn reset(&mut self, largest_party: usize) {
        self.by_size.clear();
        self.by_size.resize(largest_party, 0.0);
        self.others.clear();
    }

    #[inline]
    fn count(&mut self, size: usize, kind: u32) -> &mut f32 {
        if kind == 0 {
            return &mut self.by_size[size - 1];
        }
        let index = self
            .others
            .iter()
            .position(|it| it.0 == (size, kind))
            .unwrap_or_else(|| {
                self.others.push(((size, kind), 0.0));
                self.others.len() - 1
            });
        &mut self.others[index].1
    }
}
