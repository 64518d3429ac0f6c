//! Refuses a party that could never be matched.

use smallvec::SmallVec;

use super::{
    Member, Party,
    partial_match::{PartialMatch, extent},
    roles::assign_roles,
};
use crate::{
    PlayerId, RegionId,
    matchmaking::{PlayerRole, Queue, Requirement, TeamShape},
    text::check_id,
};

impl Party {
    /// The most regions that one player may list.
    pub const MAX_REGIONS: usize = super::round_trips::MAX_REGIONS;
    /// The most players that one party may avoid, in all its lists together.
    pub const MAX_AVOIDED: usize = 256;
    /// The most attributes that one player may have.
    pub const MAX_ATTRIBUTES: usize = 32;
    /// The most tags that one player may have.
    pub const MAX_TAGS: usize = 32;
    /// The most values in all the tags of one player.
    pub const MAX_TAG_VALUES: usize = 256;
    /// The largest `mu` or `sigma`, in either direction.
    pub const MAX_RATING: f64 = 1e6;

    /// Finds the first reason why `queue` could never match this party.
    pub fn validate(&self, queue: &Queue) -> Result<(), InvalidParty> {
        let largest_side = queue.sides.iter().map(|side| side.team_size).max();
        let (size, team_size) = (self.players.len(), largest_side.unwrap_or(queue.team_size));
        let first = self.players.first().ok_or(InvalidParty::Empty)?;
        if size > team_size {
            return Err(InvalidParty::LargerThanTeam { size, team_size });
        }
        self.check_form()?;
        let avoided = self.avoid_lists();
        for (index, player) in self.players.iter().enumerate() {
            if self.players[..index]
                .iter()
                .any(|other| other.id == player.id)
            {
                return Err(InvalidParty::PlayerTwice(player.id.clone()));
            }
            if avoided.iter().any(|list| list.contains(&player.id)) {
                return Err(InvalidParty::AvoidsOwnPlayer(player.id.clone()));
            }
            if self.same_input_only && player.input != first.input {
                return Err(InvalidParty::MixedInput);
            }
            if self.same_platform_only && player.platform != first.platform {
                return Err(InvalidParty::MixedPlatforms);
            }
        }
        self.check_roles(queue)?;
        self.check_requirements(queue)?;
        let spread = extent(self.players.iter().map(|player| player.mu));
        if let Some(limit) = queue.max_party_spread.filter(|&limit| spread > limit) {
            return Err(InvalidParty::RatingsTooFarApart { spread, limit });
        }
        let usable = self.has_usable_region(queue);
        usable.then_some(()).ok_or(InvalidParty::NoUsableRegion)
    }

    /// Finds what is wrong with the party whatever the queue: a count or a number out of range.
    pub(crate) fn check_form(&self) -> Result<(), InvalidParty> {
        if self.players.is_empty() {
            return Err(InvalidParty::Empty);
        }
        check_count("players", self.players.len(), Queue::MAX_PLAYERS)?;
        let avoided = self.avoid_lists().iter().map(|list| list.len()).sum();
        check_count("avoided players", avoided, Self::MAX_AVOIDED)?;
        if self.max_party_size == Some(0) {
            return Err(InvalidParty::MeetsNobody);
        }
        self.players.iter().try_for_each(Member::validate)
    }

    fn avoid_lists(&self) -> [&[PlayerId]; 3] {
        [&self.avoid, &self.avoid_softly, &self.avoid_as_teammates]
    }

    fn check_roles(&self, queue: &Queue) -> Result<(), InvalidParty> {
        let of_sides = || queue.sides.iter().map(|side| &side.roles);
        let tables = || of_sides().chain([&queue.roles]);
        if tables().all(|roles| roles.is_empty()) {
            return Ok(());
        }
        for player in &self.players {
            let is_unknown = |role: &&PlayerRole| tables().all(|roles| !roles.contains_key(role));
            if let Some(role) = player.roles.iter().find(is_unknown) {
                return Err(InvalidParty::UnknownRole(player.id.clone(), role.clone()));
            }
            if player.roles.is_empty() && of_sides().all(|roles| !roles.is_empty()) {
                return Err(InvalidParty::NoRole(player.id.clone()));
            }
        }
        let lists: SmallVec<[_; 8]> = self.players.iter().map(|player| &player.roles).collect();
        let fits = |team: TeamShape| {
            lists.len() <= team.size
                && (team.roles.is_empty() || assign_roles(&lists, team).is_some())
        };
        // The teams of one side are alike, so only the first is tried.
        let mut last_side = None;
        let mut teams = queue
            .team_shapes()
            .filter(|team| last_side.replace(team.side) != Some(team.side));
        teams.any(fits).then_some(()).ok_or(InvalidParty::NoSeats)
    }

    fn check_requirements(&self, queue: &Queue) -> Result<(), InvalidParty> {
        if queue.require.is_empty() {
            return Ok(());
        }
        for requirement in Requirement::with_parts(&queue.require) {
            self.players
                .iter()
                .try_for_each(|player| player.check_key(requirement))?;
        }
        let players: SmallVec<[_; 8]> = self.players.iter().map(|it| (it, Some(0))).collect();
        let largest_team = queue.team_shapes().map(|team| team.size).max().unwrap_or(0);
        let alone = PartialMatch {
            players: &players,
            free_seats: &[largest_team.saturating_sub(players.len()) as u8],
            most_teams: queue.team_shapes().count(),
            to_come: queue.players().saturating_sub(players.len()),
            wait: queue.timeout().as_secs_f32(),
        };
        match (queue.require.iter()).find(|it| it.cost().is_none() && !alone.meets(it)) {
            Some(broken) => Err(InvalidParty::BreaksRequirement(broken.to_string())),
            None => Ok(()),
        }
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
        check_count(
            "roles",
            self.roles.len().max(self.role_mus.iter().len()),
            Queue::MAX_ROLES,
        )?;
        check_count("tags", self.tags.iter().len(), Party::MAX_TAGS)?;
        let values = self.tags.iter().map(|tag| tag.1.len()).sum();
        check_count("values of tags", values, Party::MAX_TAG_VALUES)?;
        let player = || self.id.clone();
        let is_mu = |mu: f64| mu.abs() <= Party::MAX_RATING;
        let are_role_mus_valid = self
            .role_mus
            .iter()
            .all(|(role, mu)| is_mu(mu) && check_id(role).is_ok());
        let is_sigma_valid = (0.0..=Party::MAX_RATING).contains(&self.sigma);
        if !(is_mu(self.mu) && is_sigma_valid && are_role_mus_valid) {
            return Err(InvalidParty::Rating(player()));
        }
        if let Some(region) = self.rtts.first_invalid() {
            return Err(InvalidParty::RoundTrip(player(), region.clone()));
        }
        let valid = |(name, number): (&str, f64)| check_id(name).is_ok() && number.is_finite();
        if !self.attributes.iter().all(valid) {
            return Err(InvalidParty::Attribute(player()));
        }
        for (name, values) in self.tags.iter() {
            if check_id(name).is_err() || values.iter().any(|value| check_id(value).is_err()) {
                return Err(InvalidParty::Tag(player()));
            }
        }
        Ok(())
    }

    /// Checks that the player has what `requirement` reads.
    fn check_key(&self, requirement: &Requirement) -> Result<(), InvalidParty> {
        let player = || self.id.clone();
        match (requirement, requirement.tag()) {
            (
                Requirement::Within {
                    key, default: None, ..
                },
                _,
            ) if self.attributes.get(key).is_none() => {
                Err(InvalidParty::MissingAttribute(player(), key.to_string()))
            }
            (_, Some((key, None))) if self.tags.get(key).is_none() => {
                Err(InvalidParty::MissingTag(player(), key.to_owned()))
            }
            (Requirement::Same { key, .. }, _) if requirement.values_of(self).len() != 1 => {
                Err(InvalidParty::SeveralValues(player(), key.to_string()))
            }
            _ => Ok(()),
        }
    }
}

fn check_count(what: &'static str, count: usize, limit: usize) -> Result<(), InvalidParty> {
    if count > limit {
        let what = what.into();
        return Err(InvalidParty::TooMany { what, limit });
    }
    Ok(())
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
    /// A player lists a role that the queue does not have.
    #[error("{0} lists the role `{1}`, which the queue does not have")]
    UnknownRole(PlayerId, PlayerRole),
    /// A player lists no role, and every seat has one.
    #[error("{0} lists no role, and every seat of the queue has one")]
    NoRole(PlayerId),
    /// No team has a seat for each of its players in a role that they list.
    #[error("no team has a seat for each of the party's players in a role that they list")]
    NoSeats,
    /// A player lacks a tag that a requirement reads and has no default for.
    #[error("{0} lacks the tag `{1}`, which the queue requires")]
    MissingTag(PlayerId, String),
    /// A player lacks an attribute that a requirement reads and has no default for.
    #[error("{0} lacks the attribute `{1}`, which the queue requires")]
    MissingAttribute(PlayerId, String),
    /// A player has a list where a `Same` requirement needs one text.
    #[error("the tag `{1}` of {0} must be one text, and not a list")]
    SeveralValues(PlayerId, String),
    /// A tag's name or value is not a valid id.
    #[error("each name and value in the tags of {0} must be a plain text of 1 to 128 bytes")]
    Tag(PlayerId),
    /// Its own players break a requirement that never lapses.
    #[error("the party's own players break the requirement {0}")]
    BreaksRequirement(String),
    /// Its `max_party_size` is 0.
    #[error("max_party_size must be 1 or more")]
    MeetsNobody,
}
