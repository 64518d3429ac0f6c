//! Tells a waiting ticket how long it may wait, and what holds it back.

use std::{collections::VecDeque, time::Duration};

use super::{
    Limit, Outlook, Search, View,
    arrivals::push_bounded,
    fill::{Choice, Filler},
    lane::{Entrant, ordered_bits},
    pool::{Slot, Ticket},
    price::ceiling,
    referee::{Extent, Referee},
    route::LaneId,
};
use crate::Timestamp;

/// The matched tickets that are remembered.
pub(super) const REMEMBERED: usize = 1024;
/// How many of them make one estimate.
const PEERS: usize = 32;
/// The limits in the order in which they thin out the other tickets.
const FUNNEL: [Limit; 8] = [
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
        let slot = self.pool.slot_of(key)?;
        let (view, ticket) = (self.view(now), &self.pool[slot]);
        let limit = match limit(view, slot) {
            Limit::BetterMatchLikely if self.held || ticket.refusals > 0 => Limit::Scorer,
            limit => limit,
        };
        let waited = ticket.waited(now);
        let opens = ticket
            .routes
            .iter()
            .map(|route| self.terms.max_rtt.reaches(route.rtts.highest()));
        let opens = opens.fold(f32::INFINITY, f32::min);
        let estimate = self.waits.expected(ticket, waited).map(|wait| {
            Duration::from_secs_f32((wait.max(opens).min(self.terms.timeout) - waited).max(0.0))
        });
        Some(Outlook { estimate, limit })
    }
}

/// How long recently matched tickets waited.
#[derive(Debug, Default)]
pub(super) struct Waits(VecDeque<Wait>);

#[derive(Debug)]
struct Wait {
    home: LaneId,
    rating: f32,
    seconds: f32,
}

impl Waits {
    pub fn record(&mut self, ticket: &Ticket, now: Timestamp) {
        let wait = Wait {
            home: ticket.routes[0].lane,
            rating: ticket.rating,
            seconds: ticket.waited(now),
        };
        push_bounded(&mut self.0, wait, REMEMBERED);
    }

    /// The mean wait of the tickets most like this one that waited at least as long.
    fn expected(&self, ticket: &Ticket, waited: f32) -> Option<f32> {
        let mut peers: Vec<_> = self
            .0
            .iter()
            .filter(|wait| wait.home == ticket.routes[0].lane)
            .collect();
        peers.sort_by_key(|wait| ordered_bits((wait.rating - ticket.rating).abs()));
        peers.truncate(PEERS);
        let mean = |least: f32| {
            let waits = peers
                .iter()
                .map(|wait| wait.seconds)
                .filter(move |&seconds| seconds >= least);
            let count = waits.clone().count();
            (count > 0).then(|| waits.sum::<f32>() / count as f32)
        };
        // Once it has outwaited them all, it is as if it had just come.
        mean(waited).or_else(|| Some(waited + mean(0.0)?))
    }
}

/// The limit that stops the ticket in the region where it gets furthest.
fn limit(view: View, slot: Slot) -> Limit {
    let players: usize = view
        .waiting()
        .map(|(_, ticket, _)| usize::from(ticket.size))
        .sum();
    if players < view.terms.players {
        return Limit::Players;
    }
    let limits = view
        .entrants(slot)
        .map(|(lane, anchor)| limit_in_lane(view, lane, anchor));
    limits
        .max_by_key(|limit| FUNNEL.iter().position(|stage| stage == limit))
        .unwrap_or(Limit::MaxRtt)
}

fn limit_in_lane(view: View, lane: LaneId, anchor: Entrant) -> Limit {
    let terms = view.terms;
    let mut referee = Referee::new(view.pool, terms);
    let others = view
        .waiting()
        .filter(|other| other.0 != anchor.slot)
        .filter_map(|(slot, ticket, waited)| {
            let route = ticket.routes.iter().find(|route| route.lane == lane)?;
            Entrant::new(slot, ticket, *route, waited, terms)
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
            pair.check(pair.longest_wait, terms) != Err(limit)
                && (limit != Limit::Demands || referee.compatible(&anchor, other))
        });
        if anchor.players() + others.iter().map(Entrant::players).sum::<usize>() < terms.players {
            return limit;
        }
    }
    for other in &mut others {
        other.worth = -other.toll - terms.spread * (other.rating - anchor.rating).abs();
    }
    others.sort_unstable_by_key(|other| !ordered_bits(other.worth));
    let mut filler = Filler::default();
    if filler.fill(
        &Choice {
            anchor,
            others: &others,
            wait: 0.0,
        },
        &referee,
    ) {
        for entrant in &mut filler.best {
            entrant.price = ceiling(entrant.waited, terms);
        }
        return match referee.assess(&filler.best, 0) {
            Ok(figures) if referee.gain(&filler.best, figures) > 0.0 => Limit::BetterMatchLikely,
            Ok(_) => Limit::Unmatched,
            Err(limit) => limit,
        };
    }
    // Each suits the ticket, but they do not suit each other, or their sizes do not add up.
    let everyone = Extent::of(&others).with(&anchor);
    let demands = others.iter().any(|other| other.demanding);
    for other in &mut others {
        *other = Entrant {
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
        &referee,
    ) {
        return Limit::PartySizes;
    }
    let rest = if demands {
        Limit::Demands
    } else {
        Limit::PartySizes
    };
    everyone.check(anchor.waited, terms).err().unwrap_or(rest)
}
