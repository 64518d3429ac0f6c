//! Tells a waiting ticket how long it may wait, and what holds it back.

use std::time::Duration;

use super::{
    context::PassContext,
    hard_rules::{Extent, HardRules},
    outcome::{Limit, Outlook},
    participant::{Participant, ordered_bits},
    route::RegionNumber,
    slot_lookup::Slot,
    state::Search,
    team_filler::{Choice, TeamFiller},
    wait_cost::ceiling,
};
use crate::Timestamp;

/// The limits in the order in which they thin out the other tickets.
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
    /// What a waiting ticket can expect. Each call reads every waiting ticket.
    pub fn outlook(&self, key: u64, now: Timestamp) -> Option<Outlook> {
        let slot = self.waiting.slot_of(key)?;
        let (context, ticket) = (self.context(now), &self.waiting[slot]);
        let limit = match limit(context, slot) {
            Limit::BetterMatchLikely if self.held || ticket.refusals > 0 => Limit::Scorer,
            limit => limit,
        };
        let waited = ticket.waited(now);
        let opens = ticket
            .routes
            .iter()
            .map(|route| self.settings.max_rtt.wait_to_allow(route.rtts.highest()));
        let opens = opens.fold(f32::INFINITY, f32::min);
        let estimate = self.wait_history.expected(ticket, waited).map(|wait| {
            Duration::from_secs_f32((wait.max(opens).min(self.settings.timeout) - waited).max(0.0))
        });
        Some(Outlook { estimate, limit })
    }
}

/// The limit that stops the ticket in the region where it gets furthest.
fn limit(context: PassContext, slot: Slot) -> Limit {
    let players: usize = context
        .unexpired()
        .map(|(_, ticket, _)| usize::from(ticket.size))
        .sum();
    if players < context.settings.players {
        return Limit::Players;
    }
    let limits = context
        .participants(slot)
        .map(|(region, anchor)| limit_in_region(context, region, anchor));
    limits
        .max_by_key(|limit| LIMITS_IN_ORDER.iter().position(|stage| stage == limit))
        .unwrap_or(Limit::MaxRtt)
}

fn limit_in_region(context: PassContext, region: RegionNumber, anchor: Participant) -> Limit {
    let settings = context.settings;
    let mut rules = HardRules::new(context.waiting, settings);
    let others = context
        .unexpired()
        .filter(|other| other.0 != anchor.slot)
        .filter_map(|(slot, ticket, waited)| {
            let route = ticket.routes.iter().find(|route| route.region == region)?;
            Participant::new(slot, ticket, *route, waited, settings)
        });
    let mut others: Vec<_> = others.collect();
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
    // Each suits the ticket, but they do not suit each other, or their sizes do not add up.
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
