//! A match that has begun and takes newcomers, as its caller describes it.

use std::{sync::Arc, time::Duration};

use crate::{
    PlayerId, RegionId, Timestamp,
    matchmaking::{Party, Roles, Tags},
};

/// A match with seats that are empty or were left. See [`Search::open_match`](super::Search::open_match).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct OpenMatch {
    /// Where it is played.
    pub region: RegionId,
    /// How many teams it has. Newcomers can also form the next teams of the queue.
    pub teams: usize,
    /// It takes no newcomers after this.
    pub until: Timestamp,
    /// The longest wait of its tickets when it was made. Limits are taken at this wait, or at a
    /// newcomer's if that is longer.
    pub longest_wait: Duration,
    /// The values that were chosen for it, which newcomers must have too.
    pub chosen: Tags,
    /// Those who still play.
    pub playing: Vec<Playing>,
    /// Players who may not join, such as those who left.
    pub barred: Vec<PlayerId>,
}

impl OpenMatch {
    /// A match to which those who play are still to be added.
    pub fn new(region: RegionId, teams: usize, until: Timestamp) -> Self {
        Self {
            region,
            teams,
            until,
            longest_wait: Duration::ZERO,
            chosen: Tags::default(),
            playing: Vec::new(),
            barred: Vec::new(),
        }
    }
}

/// A party that plays in an [`OpenMatch`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Playing {
    /// Its players, without those who left.
    pub party: Arc<Party>,
    /// Its team, counted from 0.
    pub team: usize,
    /// The role of each of those players, in their order. It is empty if the team has no roles.
    pub roles: Roles,
}

impl Playing {
    /// A party on `team`.
    pub fn new(party: Arc<Party>, team: usize, roles: Roles) -> Self {
        Self { party, team, roles }
    }
}
