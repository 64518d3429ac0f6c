//! One waiting ticket.

use std::sync::Arc;

use super::{hash::hash, route::Routes, settings::Settings};
use crate::{Timestamp, matchmaking::Party};

/// A waiting ticket, with what a pass needs of its party close at hand.
#[derive(Debug)]
pub(super) struct WaitingTicket {
    pub key: u64,
    pub party: Arc<Party>,
    pub since: Timestamp,
    pub routes: Routes,
    pub rating: f32,
    pub traits: Traits,
    pub size: u8,
    /// Whether it has an avoid list or asks for one input device or platform.
    pub demanding: bool,
    /// What its last appraisal said.
    pub estimate: Option<f32>,
    /// What each of its players can be expected to cost by waiting on.
    pub wait_cost: f32,
    /// The wait at which a pass next searches around it.
    pub next_look: f32,
    /// How often a pass has, wrapping around.
    pub looks: u8,
    /// In how many of those looks the scorer refused all that was worth taking.
    pub refusals: u8,
    /// Whether the scorer has refused all its groupings in one look. It would spoil those of
    /// ordinary tickets, so it is left to find its own match.
    pub always_refused: bool,
}

impl WaitingTicket {
    pub fn new(key: u64, party: Arc<Party>, since: Timestamp, routes: Routes) -> Self {
        Self {
            key,
            since,
            routes,
            rating: party.rating() as f32,
            traits: Traits::of(&party),
            size: party.players.len() as u8,
            demanding: party.same_input_only || party.same_platform_only || !party.avoid.is_empty(),
            estimate: None,
            wait_cost: 0.0,
            next_look: 0.0,
            looks: 0,
            refusals: 0,
            always_refused: false,
            party,
        }
    }

    /// Whether no pass has seen it yet.
    pub fn is_new(&self) -> bool {
        self.next_look == 0.0
    }

    /// When a pass next searches around it.
    pub fn due(&self) -> Timestamp {
        Timestamp::from_millis(
            self.since
                .as_millis()
                .saturating_add((self.next_look * 1000.0) as u64),
        )
    }

    pub fn waited(&self, now: Timestamp) -> f32 {
        now.as_millis().saturating_sub(self.since.as_millis()) as f32 / 1000.0
    }
}

/// What tickets are compared by, besides rating and round trips.
///
/// Devices and platforms are hashes, good for costs and estimates. Hard rules read the party.
#[derive(Clone, Copy, Debug)]
pub(super) struct Traits {
    pub sigma: f32,
    pub input: u16,
    pub platform: u16,
    pub mixed_input: bool,
    pub same_input_only: bool,
    pub same_platform_only: bool,
}

impl Traits {
    fn of(party: &Party) -> Self {
        let (players, first) = (&party.players, &party.players[0]);
        Self {
            sigma: players
                .iter()
                .map(|player| player.sigma as f32)
                .sum::<f32>()
                / players.len() as f32,
            input: hash(&first.input) as u16,
            platform: hash(&first.platform) as u16,
            mixed_input: players.iter().any(|player| player.input != first.input),
            same_input_only: party.same_input_only,
            same_platform_only: party.same_platform_only,
        }
    }

    pub fn mixes_input_with(self, other: Self) -> bool {
        self.mixed_input || other.mixed_input || self.input != other.input
    }

    /// Whether a demand for one input device or platform keeps the two apart.
    pub fn excludes(self, other: Self) -> bool {
        (self.same_input_only || other.same_input_only) && self.mixes_input_with(other)
            || (self.same_platform_only || other.same_platform_only)
                && self.platform != other.platform
    }

    /// The least that their differences cost each player of a match that holds both.
    pub fn mismatch(self, other: Self, settings: &Settings) -> f32 {
        settings.sigma_weight * (self.sigma - other.sigma).abs()
            + settings.mixed_input_weight * f32::from(self.mixes_input_with(other))
    }
}
