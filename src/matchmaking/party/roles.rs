//! The roles that a player lists, and whether a party's lists fit a team.

use std::{ops::Deref, sync::Arc};

use serde::{Deserialize, Serialize, Serializer};

use super::interner::Interner;
use crate::matchmaking::queue::{PlayerRole, Queue, TeamShape};

/// A list of roles, which is cheap to clone. Collect it from [`PlayerRole`]s.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(from = "Vec<PlayerRole>")]
pub struct Roles(Option<Arc<Vec<PlayerRole>>>);

impl Deref for Roles {
    type Target = [PlayerRole];

    fn deref(&self) -> &[PlayerRole] {
        self.0.as_deref().map_or(&[], Vec::as_slice)
    }
}

impl From<Vec<PlayerRole>> for Roles {
    fn from(roles: Vec<PlayerRole>) -> Self {
        static LISTS: Interner<Vec<PlayerRole>> = Interner::new();
        Self((!roles.is_empty()).then(|| LISTS.share_list(roles, Queue::MAX_ROLES)))
    }
}

impl FromIterator<PlayerRole> for Roles {
    fn from_iter<I: IntoIterator<Item = PlayerRole>>(roles: I) -> Self {
        Vec::from_iter(roles).into()
    }
}

impl Serialize for Roles {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

/// Gives each player a role from their list, if the seats of `team` allow it. The team must have
/// roles.
pub fn assign_roles<'a>(lists: &[&'a Roles], team: TeamShape) -> Option<Vec<&'a PlayerRole>> {
    let mut given = vec![None; lists.len()];
    (0..lists.len())
        .all(|player| seat(player, lists, team, &mut given, &mut Vec::new()))
        .then(|| given.into_iter().flatten().collect())
}

/// Seats `player`, and moves others to their other roles to make room. `tried` holds the roles that
/// this chain of moves has tried to make room in.
fn seat<'a>(
    player: usize,
    lists: &[&'a Roles],
    team: TeamShape,
    given: &mut [Option<&'a PlayerRole>],
    tried: &mut Vec<&'a PlayerRole>,
) -> bool {
    for role in lists[player].iter() {
        let Some(&seats) = team.roles.get(role).filter(|_| !tried.contains(&role)) else {
            continue;
        };
        tried.push(role);
        let has_room = given.iter().filter(|it| **it == Some(role)).count() < seats;
        if has_room
            || (0..given.len())
                .any(|other| given[other] == Some(role) && seat(other, lists, team, given, tried))
        {
            given[player] = Some(role);
            return true;
        }
    }
    false
}
