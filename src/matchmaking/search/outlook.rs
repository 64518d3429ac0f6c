//! Tells a waiting ticket how long it may wait, and what holds it back.

use std::{cmp, iter, time::Duration};

use super::{
    context::PassContext,
    hard_rules::{Extent, HardRules},
    outcome::{Limit, Outlook},
    participant::Participant,
    rating_order::ordered_bits,
    route::RegionNumber,
    slot_lookup::Slot,
    state::Search,
    team_filler::{Choice, TeamFiller},
    wait_cost::ceiling,
};
use crate::Timestamp;

/// The most tickets that an outlook reads in one region, besides four for each player of a match.
const NEIGHBOURHOOD: usize = 256;
/// The limits in the order in which they are tested. A ticket that is stopped by a later one is
/// closer to a match.
const LIMITS_IN_ORDER: [Limit; 8] = [
    Limit::MaxRtt,
    Limit::RttDisparity,
    Limit::SkillWindow,
    Limit::Demands,
    Limit::PartySizes,
    Limit::MaxCost,
    Limit::Unmatched,
    Limit::BetterMatchLikely,
];

impl Search {
    /// What a waiting ticket can expect. It reads the tickets nearest to it in rating.
    pub fn outlook(&self, key: u64, now: Timestamp) -> Option<Outlook> {
        let slot = self.waiting.slot_of(key)?;
        let (context, ticket) = (self.context(now), &self.waiting[slot]);
        let limit = match limit(context, slot) {
            Limit::BetterMatchLikely if self.held || ticket.refusals > 0 => Limit::Scorer,
            limit => limit,
        };
        let waited = ticket.waited(now);
        let opens = ticket.first_playable_wait(&self.settings);
        let estimate = self.wait_history.expected(ticket, waited).map(|wait| {
            Duration::from_secs_f32((wait.max(opens).min(self.settings.timeout) - waited).max(0.0))
        });
        Some(Outlook { estimate, limit })
    }
}

/// The limit that stops the ticket in the region where it gets furthest.
fn limit(context: PassContext, slot: Slot) -> Limit {
    let needed = context.settings.players;
    let everyone = context.position(slot).nearest(f32::INFINITY, |_| true);
    let tickets = iter::once(slot)
        .chain(everyone)
        .map(|slot| &context.waiting[slot]);
    let unexpired = tickets.filter(|it| it.waited(context.now) <= context.settings.timeout);
    let players: usize = unexpired.take(needed).map(|it| usize::from(it.size)).sum();
    if players < needed {
        return Limit::Players;
    }
    let rank = |limit: &Limit| LIMITS_IN_ORDER.iter().position(|other| other == limit);
    let mut furthest = Limit::MaxRtt;
    for (region, anchor) in context.participants(slot) {
        furthest = cmp::max_by_key(furthest, limit_in_region(context, region, anchor), rank);
        if furthest == Limit::BetterMatchLikely {
            break;
        }
    }
    furthest
}

/// The tickets nearest to the anchor in rating that can play in the region now.
fn neighbourhood(
    context: PassContext,
    region: RegionNumber,
    anchor: &Participant,
) -> Vec<Participant> {
    let settings = context.settings;
    let widest_window = settings.skill_window.after(context.longest_wait());
    let nearest = (context.position(anchor.slot))
        .nearest(f32::INFINITY, move |it| it.ever.may_contain(region))
        .take(NEIGHBOURHOOD + 4 * settings.players)
        .filter_map(|slot| context.participant(slot, region));
    let (mut others, alone) = (Vec::new(), Extent::of(&[*anchor]));
    let mut players_within_disparity = anchor.players();
    for other in nearest {
        let pair = alone.with(&other);
        // A ticket outside the skill window only matters as proof that round trips are not the limit.
        if pair.spread() > widest_window && players_within_disparity >= settings.players {
            break;
        }
        if pair.check(pair.longest_wait, settings) != Err(Limit::RttDisparity) {
            players_within_disparity += other.players();
        }
        others.push(other);
    }
    others
}

/// The first limit that leaves the anchor without a match among its neighbours in one region.
fn limit_in_region(context: PassContext, region: RegionNumber, anchor: Participant) -> Limit {
    let settings = context.settings;
    let mut rules = HardRules::new(context.waiting, settings);
    let mut others = neighbourhood(context, region, &anchor);
    let alone = Extent::of(&[anchor]);
    for limit in [
        Limit::MaxRtt,
        Limit::RttDisparity,
        Limit::SkillWindow,
        Limit::Demands,
    ] {
        others.retain(|other| {
            let pair = alone.with(other);
            pair.check(pair.longest_wait, settings) != Err(limit)
                && (limit != Limit::Demands || rules.compatible(&anchor, other))
        });
        if anchor.players() + others.iter().map(Participant::players).sum::<usize>()
            < settings.players
        {
            return limit;
        }
    }
    for other in &mut others {
        other.saving =
            -other.latency_cost - settings.spread_weight * (other.rating - anchor.rating).abs();
    }
    others.sort_unstable_by_key(|other| !ordered_bits(other.saving));
    let mut filler = TeamFiller::default();
    if filler.fill(
        &Choice {
            anchor,
            others: &others,
            wait: 0.0,
        },
        &rules,
    ) {
        for participant in &mut filler.best {
            participant.wait_cost = ceiling(participant.waited, settings);
        }
        return match rules.assess(&filler.best, 0) {
            Ok(measures) if rules.gain(&filler.best, measures) > 0.0 => Limit::BetterMatchLikely,
            Ok(_) => Limit::Unmatched,
            Err(limit) => limit,
        };
    }
    // Each neighbour suits the anchor, but they do not suit each other or their sizes do not add
    // up. Trying again as if they were all alike tells which.
    let everyone = Extent::of(&others).with(&anchor);
    let demands = others.iter().any(|other| other.demanding);
    for other in &mut others {
        *other = Participant {
            rating: anchor.rating,
            rtts: anchor.rtts,
            demanding: false,
            ..*other
        };
    }
    if !filler.fill(
        &Choice {
            anchor,
            others: &others,
            wait: 0.0,
        },
        &rules,
    ) {
        return Limit::PartySizes;
    }
    let rest = if demands {
        Limit::Demands
    } else {
        Limit::PartySizes
    };
    everyone
        .check(anchor.waited, settings)
        .err()
        .unwrap_or(rest)
}
