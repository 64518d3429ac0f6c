//! The teams of a match: their sides, sizes and seats.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::text::text_id;

text_id! {
    /// What a player does in a team, such as `tank`. It is kept in lower case.
    PlayerRole,
    crate::text::trim_and_lower
}

text_id! {
    /// The name of a [`Side`], such as `survivors`. It is kept in lower case.
    SideName,
    crate::text::trim_and_lower
}

/// One kind of team, in a game whose teams differ.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Side {
    /// What the game calls it.
    pub name: SideName,
    /// The teams of this kind in a match. 1 unless set.
    #[serde(default = "one")]
    pub teams: usize,
    /// The players in a full team.
    pub team_size: usize,
    /// The fewest players that a team may start with. The queue's `min_team_size` unless set.
    #[serde(default)]
    pub min_team_size: Option<usize>,
    /// Each team's seats by role. If empty, anyone can take any seat.
    #[serde(default)]
    pub roles: BTreeMap<PlayerRole, usize>,
}

fn one() -> usize {
    1
}

impl Side {
    /// One team without roles.
    pub fn new(name: SideName, team_size: usize) -> Self {
        Self {
            name,
            teams: 1,
            team_size,
            min_team_size: None,
            roles: BTreeMap::new(),
        }
    }
}

/// What a queue asks of one team of a match.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct TeamShape<'a> {
    /// Its side, if the queue has sides.
    pub side: Option<&'a SideName>,
    /// Its players when it is full.
    pub size: usize,
    /// The fewest players that it may start with.
    pub min_size: usize,
    /// Its seats by role. If empty, anyone can take any seat.
    pub roles: &'a BTreeMap<PlayerRole, usize>,
}

impl<'a> TeamShape<'a> {
    /// The role of each seat.
    pub fn seats(self) -> impl Iterator<Item = Option<&'a PlayerRole>> {
        let roles = self.roles.iter();
        let named = roles.flat_map(|(role, &seats)| std::iter::repeat_n(Some(role), seats));
        named.chain(std::iter::repeat(None)).take(self.size)
    }
}

/// A seat of a match that nobody has.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Vacancy {
    /// Its team, counted from 0.
    pub team: usize,
    /// Its role, if the team has roles.
    pub role: Option<PlayerRole>,
}

impl Vacancy {
    /// A seat of `team`.
    pub fn new(team: usize, role: Option<PlayerRole>) -> Self {
        Self { team, role }
    }
}

/// How the ratings of a party's players make the ticket's rating.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum PartyRating {
    /// Their mean.
    #[default]
    Mean,
    /// The highest of them.
    Highest,
    /// The mean, moved by this share of the way to the highest.
    Blend(f64),
}

impl PartyRating {
    /// The rating of a party whose players have these `mu`s.
    pub(crate) fn of(self, mus: impl ExactSizeIterator<Item = f64> + Clone) -> f64 {
        let mean = mus.clone().sum::<f64>() / mus.len() as f64;
        let highest = || mus.fold(f64::MIN, f64::max);
        match self {
            Self::Mean => mean,
            Self::Highest => highest(),
            Self::Blend(share) => mean + share * (highest() - mean),
        }
    }
}
