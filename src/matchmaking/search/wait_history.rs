//! Estimates a wait from how the waits of recent tickets ended.

use std::collections::VecDeque;

use super::{
    arrivals::push_bounded, profile::Profile, rating_order::ordered_bits, route::RegionNumber,
    ticket::WaitingTicket,
};
use crate::Timestamp;

/// How many waits are remembered.
pub(super) const REMEMBERED: usize = 1024;
/// The fewest and the most of them that make one estimate. It takes an eighth of those at hand, so
/// that in a thin queue too they are like the ticket.
const PEERS: (usize, usize) = (6, 32);

/// How long recent tickets waited for their match or their time-out.
#[derive(Debug, Default)]
pub(super) struct WaitHistory(VecDeque<Wait>);

#[derive(Debug)]
struct Wait {
    home: RegionNumber,
    /// Its party size, its kind and the hash of its division.
    kind: (u8, u32, u32),
    rating: f32,
    seconds: f32,
    ending: WaitEnding,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum WaitEnding {
    Matched,
    TimedOut,
}

impl WaitHistory {
    pub fn record(
        &mut self,
        ticket: &WaitingTicket,
        profile: &Profile,
        ending: WaitEnding,
        now: Timestamp,
    ) {
        let wait = Wait {
            home: ticket.routes[0].region,
            kind: kind(ticket, profile),
            rating: ticket.rating,
            seconds: ticket.waited(now),
            ending,
        };
        push_bounded(&mut self.0, wait, REMEMBERED);
    }

    /// The mean whole wait of the tickets most like this one that waited at least as long. There is
    /// none if no such ticket is known, or if half of them or more timed out.
    pub fn expected(&self, ticket: &WaitingTicket, profile: &Profile, waited: f32) -> Option<f32> {
        let (home, kind) = (ticket.routes[0].region, kind(ticket, profile));
        let peers = self
            .0
            .iter()
            .filter(|wait| wait.home == home && wait.seconds >= waited);
        let mut peers: Vec<_> = peers.enumerate().collect();
        let count = (peers.len() / 8).clamp(PEERS.0, PEERS.1);
        if peers.len() > count {
            peers.select_nth_unstable_by_key(count, |&(index, wait)| {
                (
                    wait.kind != kind,
                    ordered_bits((wait.rating - ticket.rating).abs()),
                    !index,
                )
            });
            peers.truncate(count);
        }
        let matched = peers
            .iter()
            .filter(|it| it.1.ending == WaitEnding::Matched)
            .count();
        let seconds: f32 = peers.iter().map(|it| it.1.seconds).sum();
        (2 * matched > peers.len()).then(|| seconds / peers.len() as f32)
    }
}

fn kind(ticket: &WaitingTicket, profile: &Profile) -> (u8, u32, u32) {
    (ticket.size, profile.kind, profile.marks.division)
}
