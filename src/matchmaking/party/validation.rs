//! Refuses a party that could never be matched.

use super::{Member, Party};
use crate::{PlayerId, RegionId, matchmaking::Queue, text::check_id};

impl Party {
    /// The most regions that one player may list.
    pub const MAX_REGIONS: usize = 64;
    /// The most players that one party may avoid.
    pub const MAX_AVOIDED: usize = 256;
    /// The most attributes that one player may have.
    pub const MAX_ATTRIBUTES: usize = 32;
    /// The largest `mu` or `sigma`, in either direction.
    pub const MAX_RATING: f64 = 1e6;

    /// Finds the first reason why `queue` could never match this party.
    pub fn validate(&self, queue: &Queue) -> Result<(), InvalidParty> {
        let (size, team_size) = (self.players.len(), queue.team_size);
        let first = self.players.first().ok_or(InvalidParty::Empty)?;
        if size > team_size {
            return Err(InvalidParty::LargerThanTeam { size, team_size });
        }
        check_count("avoided players", self.avoid.len(), Self::MAX_AVOIDED)?;
        for (index, player) in self.players.iter().enumerate() {
            player.validate()?;
            if self.players[..index]
                .iter()
                .any(|other| other.id == player.id)
            {
                return Err(InvalidParty::PlayerTwice(player.id.clone()));
            }
            if self.avoid.contains(&player.id) {
                return Err(InvalidParty::AvoidsOwnPlayer(player.id.clone()));
            }
            if self.same_input_only && player.input != first.input {
                return Err(InvalidParty::MixedInput);
            }
            if self.same_platform_only && player.platform != first.platform {
                return Err(InvalidParty::MixedPlatforms);
            }
        }
        let spread = extent(self.players.iter().map(|player| player.mu));
        if let Some(limit) = queue.max_party_spread.filter(|&limit| spread > limit) {
            return Err(InvalidParty::RatingsTooFarApart { spread, limit });
        }
        let usable = self.has_usable_region(queue);
        usable.then_some(()).ok_or(InvalidParty::NoUsableRegion)
    }

    /// Whether the limits widen enough, before the time-out, for the party to play somewhere.
    fn has_usable_region(&self, queue: &Queue) -> bool {
        let max_rtt = queue.max_rtt.after(queue.timeout()) as f32;
        let max_disparity = queue.rtt_disparity.after(queue.timeout()) + 1e-3;
        let can_use = |(position, region): (usize, &RegionId)| {
            let players = self.players.iter();
            let round_trips = players.filter_map(|player| player.rtts.get_near(region, position));
            let millis = round_trips.map(|round_trip| round_trip.millis);
            millis.clone().all(|millis| millis <= max_rtt)
                && (queue.regions.len() == 1 || millis.clone().count() == self.players.len())
                && extent(millis.map(f64::from)) <= max_disparity
        };
        match queue.regions.as_slice() {
            [] => {
                let listed = self.players[0].rtts.iter().map(|pair| pair.0);
                listed.enumerate().any(can_use)
            }
            regions => regions.iter().enumerate().any(can_use),
        }
    }
}

impl Member {
    fn validate(&self) -> Result<(), InvalidParty> {
        check_count("regions", self.rtts.iter().len(), Party::MAX_REGIONS)?;
        check_count(
            "attributes",
            self.attributes.iter().len(),
            Party::MAX_ATTRIBUTES,
        )?;
        let player = || self.id.clone();
        if !(self.mu.abs() <= Party::MAX_RATING && (0.0..=Party::MAX_RATING).contains(&self.sigma))
        {
            return Err(InvalidParty::Rating(player()));
        }
        if let Some((region, _)) = self.rtts.iter().find(|pair| !pair.1.is_valid()) {
            return Err(InvalidParty::RoundTrip(player(), region.clone()));
        }
        let valid = |(name, number): (&str, f64)| check_id(name).is_ok() && number.is_finite();
        if !self.attributes.iter().all(valid) {
            return Err(InvalidParty::Attribute(player()));
        }
        Ok(())
    }
}

fn check_count(what: &'static str, count: usize, limit: usize) -> Result<(), InvalidParty> {
    if count > limit {
        let what = what.into();
        return Err(InvalidParty::TooMany { what, limit });
    }
    Ok(())
}

fn extent(numbers: impl Iterator<Item = f64> + Clone) -> f64 {
    numbers.clone().fold(f64::NEG_INFINITY, f64::max) - numbers.fold(f64::INFINITY, f64::min)
}

/// Why a queue could never match a [`Party`].
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum InvalidParty {
    /// It has no players.
    #[error("the party has no players")]
    Empty,
    /// It does not fit a team.
    #[error("a party of {size} does not fit a team of {team_size}")]
    LargerThanTeam {
        /// The players in the party.
        size: usize,
        /// The players in a team.
        team_size: usize,
    },
    /// It lists a player twice.
    #[error("{0} is in the party twice")]
    PlayerTwice(PlayerId),
    /// One of its players is waiting with another ticket.
    #[error("{0} is already waiting with another ticket")]
    AlreadyWaiting(PlayerId),
    /// It avoids one of its own players.
    #[error("the party avoids its own player {0}")]
    AvoidsOwnPlayer(PlayerId),
    /// It asks for one input device but has several.
    #[error("the party asks for same_input_only, but its own input devices differ")]
    MixedInput,
    /// It asks for one platform but has several.
    #[error("the party asks for same_platform_only, but its own platforms differ")]
    MixedPlatforms,
    /// A `mu` or `sigma` is not finite or is out of range.
    #[error("{0} needs a mu within {max} of 0 and a sigma from 0 to {max}", max = Party::MAX_RATING)]
    Rating(PlayerId),
    /// A round trip, jitter or loss is not finite or is out of range.
    #[error("{0} needs a finite round trip and jitter of 0 or more to {1}, and a loss from 0 to 1")]
    RoundTrip(PlayerId, RegionId),
    /// An attribute is not finite, or its name is not a valid id.
    #[error("each attribute of {0} needs a finite number and a plain name of 1 to 128 bytes")]
    Attribute(PlayerId),
    /// A list is too long.
    #[error("there can be at most {limit} {what}")]
    TooMany {
        /// What the list holds.
        what: std::borrow::Cow<'static, str>,
        /// The most it may hold.
        limit: usize,
    },
    /// Its ratings differ by more than the queue's `max_party_spread`.
    #[error("the party's ratings are {spread:.0} apart, and the queue allows {limit}")]
    RatingsTooFarApart {
        /// The highest `mu` less the lowest.
        spread: f64,
        /// The queue's limit.
        limit: f64,
    },
    /// No region of the queue is within reach of all its players, however long they wait.
    #[error("no region of the queue has a round trip within its limits for every player")]
    NoUsableRegion,
}
