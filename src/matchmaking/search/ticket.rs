//! One waiting ticket.

use std::sync::Arc;

use super::{hash::hash, route::Routes, settings::Settings};
use crate::{
    Timestamp,
    matchmaking::{Party, Queue},
};

/// A waiting ticket. It copies what a pass needs from the party, to spare a cache miss.
#[derive(Debug)]
pub(super) struct WaitingTicket {
    pub key: u64,
    pub party: Arc<Party>,
    pub since: Timestamp,
    pub routes: Routes,
    pub rating: f32,
    pub traits: Traits,
    /// The number of its players.
    pub size: u8,
    /// The estimator's last answer, or NaN before its first. An `Option` would take more memory.
    estimate: f32,
    /// What each of its players can be expected to cost by waiting on.
    pub wait_cost: f32,
    /// The wait at which its next look is due, in milliseconds. It is zero until a pass sets it.
    next_look_millis: u32,
    /// How many looks it has had. The count wraps around.
    pub looks: u8,
    /// In how many of those looks the scorer refused every lineup that was worth making.
    pub refusals: u8,
    pub standing: Standing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Standing {
    Ordinary,
    /// The scorer has refused all its lineups in one look. It would spoil the lineups of ordinary
    /// tickets, so it is left out of them and must find its own match.
    AlwaysRefused,
    /// It does not wait, but plays in an open match.
    Playing,
}

impl WaitingTicket {
    pub fn new(
        key: u64,
        party: Arc<Party>,
        since: Timestamp,
        routes: Routes,
        queue: &Queue,
    ) -> Self {
        Self {
            key,
            since,
            routes,
            rating: queue.party_rating.of(party.players.iter().map(|it| it.mu)) as f32,
            traits: Traits::of(&party),
            size: party.players.len() as u8,
            estimate: f32::NAN,
            wait_cost: 0.0,
            next_look_millis: 0,
            looks: 0,
            refusals: 0,
            standing: Standing::Ordinary,
            party,
        }
    }

    pub fn is_always_refused(&self) -> bool {
        self.standing == Standing::AlwaysRefused
    }

    pub fn is_playing(&self) -> bool {
        self.standing == Standing::Playing
    }

    /// Whether no pass has seen the ticket yet.
    pub fn is_new(&self) -> bool {
        self.next_look_millis == 0
    }

    /// When the ticket's next look is due.
    pub fn next_look(&self) -> Timestamp {
        let millis = self.since.as_millis();
        Timestamp::from_millis(millis.saturating_add(self.next_look_millis.into()))
    }

    /// Sets the wait at which the next look is due. It does not set a timer.
    pub fn set_next_look(&mut self, seconds: f32) {
        self.next_look_millis = (seconds * 1000.0).round() as u32;
    }

    /// The estimator's last answer for the ticket.
    pub fn estimate(&self) -> Option<f32> {
        Some(self.estimate).filter(|estimate| !estimate.is_nan())
    }

    pub fn set_estimate(&mut self, estimate: f32) {
        self.estimate = estimate;
    }

    /// The wait at which `max_rtt` first lets the ticket play in some region.
    pub fn first_playable_wait(&self, settings: &Settings) -> f32 {
        let round_trips = self.routes.iter().map(|route| route.rtts.highest());
        let shortest = round_trips.fold(f32::INFINITY, f32::min);
        settings.max_rtt.wait_to_allow(shortest)
    }

    /// The seconds that the ticket has waited.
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
    /// Whether the party asks anything of the others, as with an avoid list.
    pub demanding: bool,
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
            demanding: party.same_input_only
                || party.same_platform_only
                || party.max_party_size.is_some()
                || party.avoid.len() + party.avoid_softly.len() + party.avoid_as_teammates.len()
                    > 0,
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
