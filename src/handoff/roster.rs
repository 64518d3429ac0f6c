//! Who plays in a match, and on which team.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::PlayerId;

/// What a game server is told of a match.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Roster {
    /// Unique among all queues that share a server.
    pub match_id: Uuid,
    /// The queue that made the match, from which the server knows the game mode.
    pub queue: String,
    /// The players of each team.
    pub teams: Vec<Vec<PlayerId>>,
    /// 0 at the match's start, and higher with each backfill, though not by one.
    #[serde(default)]
    pub revision: u64,
    /// The side of each team, if the queue has sides.
    #[serde(default)]
    pub sides: Vec<String>,
    /// The role of each player who has one.
    #[serde(default)]
    pub roles: BTreeMap<PlayerId, String>,
    /// The seats that nobody has.
    #[serde(default)]
    pub empty_seats: Vec<EmptySeat>,
    /// For each tag that everyone must share, such as the map, the value that was chosen.
    #[serde(default)]
    pub chosen: BTreeMap<String, String>,
    /// The tags of each player who has any, as far as they fit into 96 KiB.
    #[serde(default)]
    pub tags: BTreeMap<PlayerId, BTreeMap<String, Vec<String>>>,
}

/// A seat of a [`Roster`] that nobody has. The game can give it to a bot.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EmptySeat {
    /// The team's index in the roster.
    pub team: u16,
    /// Its role, if the queue has roles.
    pub role: Option<String>,
}

impl Roster {
    /// The roster of one match.
    pub fn new(match_id: Uuid, queue: impl Into<String>, teams: Vec<Vec<PlayerId>>) -> Self {
        Self {
            match_id,
            queue: queue.into(),
            teams,
            revision: 0,
            sides: Vec::new(),
            roles: BTreeMap::new(),
            empty_seats: Vec::new(),
            chosen: BTreeMap::new(),
            tags: BTreeMap::new(),
        }
    }

    /// The match's value of a tag: the one that was chosen, or else the one value that all players
    /// with that tag have. A queue ensures one with the requirement `Shared` or `Same`.
    pub fn tag_value(&self, tag: &str) -> Option<&str> {
        if let Some(chosen) = self.chosen.get(tag) {
            return Some(chosen);
        }
        let mut values = self.tags.values().filter_map(|it| it.get(tag)).flatten();
        let first = values.next()?;
        values.all(|value| value == first).then_some(first)
    }

    /// The player's place, if they are in the match.
    pub fn seat(&self, player: &PlayerId) -> Option<Seat> {
        let (team, _) = (0..=u16::MAX)
            .zip(&self.teams)
            .find(|(_, team)| team.contains(player))?;
        Some(Seat {
            match_id: self.match_id,
            team,
            player: player.clone(),
        })
    }
}

/// One player's place in a match. Their connect token carries it to the game server.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Seat {
    /// The match.
    pub match_id: Uuid,
    /// The team's index in the roster.
    pub team: u16,
    /// The player.
    pub player: PlayerId,
}

impl Seat {
    const TAG: &[u8] = b"WND1";

    /// Reads the user data of a netcode client that connected with a
    /// [`NetcodeMinter`](super::NetcodeMinter)'s token. Returns `None` for other data.
    pub fn from_user_data(data: &[u8]) -> Option<Self> {
        let (match_id, rest) = data.strip_prefix(Self::TAG)?.split_first_chunk()?;
        let (&[low, high, length], rest) = rest.split_first_chunk()?;
        let player = str::from_utf8(rest.get(..length.into())?).ok()?;
        Some(Self {
            match_id: Uuid::from_bytes(*match_id),
            team: u16::from_le_bytes([low, high]),
            player: player.parse().ok()?,
        })
    }

    /// The seat as netcode's user data. The longest id leaves 105 of the bytes spare.
    pub fn to_user_data(&self) -> [u8; 256] {
        let player = self.player.as_str().as_bytes();
        let team = self.team.to_le_bytes();
        let fields = [
            Self::TAG,
            self.match_id.as_bytes(),
            &team,
            &[player.len() as u8],
            player,
        ]
        .concat();
        let mut data = [0; 256];
        data[..fields.len()].copy_from_slice(&fields);
        data
    }
}
