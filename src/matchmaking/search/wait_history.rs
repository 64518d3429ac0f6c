//! Estimates a wait from the waits of recently matched tickets.

use std::collections::VecDeque;

use super::{
    arrivals::push_bounded, rating_order::ordered_bits, route::RegionNumber, ticket::WaitingTicket,
};
use crate::Timestamp;

/// How many matched tickets are remembered.
pub(super) const REMEMBERED: usize = 1024;
/// How many of them make one estimate.
const PEERS: usize = 32;

/// How long recently matched tickets waited.
#[derive(Debug, Default)]
pub(super) struct WaitHistory(VecDeque<Wait>);

#[derive(Debug)]
struct Wait {
    home: RegionNumber,
    rating: f32,
    seconds: f32,
}

impl WaitHistory {
    pub fn record(&mut self, ticket: &WaitingTicket, now: Timestamp) {
        let wait = Wait {
            home: ticket.routes[0].region,
            rating: ticket.rating,
            seconds: ticket.waited(now),
        };
        push_bounded(&mut self.0, wait, REMEMBERED);
    }

    /// The mean wait of the tickets most like this one that waited at least as long.
    pub fn expected(&self, ticket: &WaitingTicket, waited: f32) -> Option<f32> {
        let mut peers: Vec<_> = self
            .0
            .iter()
            .filter(|wait| wait.home == ticket.routes[0].region)
            .enumerate()
            .collect();
        if peers.len() > PEERS {
            let distance = |&(index, wait): &(usize, &Wait)| {
                (ordered_bits((wait.rating - ticket.rating).abs()), index)
            };
            peers.select_nth_unstable_by_key(PEERS, distance);
            peers.truncate(PEERS);
        }
        let mean = |least: f32| {
            let wait_history = peers
                .iter()
                .map(|(_, wait)| wait.seconds)
                .filter(move |&seconds| seconds >= least);
            let count = wait_history.clone().count();
            (count > 0).then(|| wait_history.sum::<f32>() / count as f32)
        };
        // A ticket that has waited longer than all of them is treated as if it had just arrived.
        mean(waited).or_else(|| Some(waited + mean(0.0)?))
    }
}
