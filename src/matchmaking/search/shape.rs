//! A queue's teams in the form that the inner loops use.

use super::seats::{ANY_ROLE, RoleNumber, Seats};
use crate::matchmaking::{PlayerRole, Queue};

#[derive(Clone, Debug)]
pub(super) struct Shape {
    /// The teams of a full match. A short match has the first of them.
    pub teams: Vec<TeamPlan>,
    pub min_teams: usize,
    pub min_players: usize,
    pub short_after: f32,
    pub max_size_gap: usize,
    /// Whether the teams are alike, have no roles and must be full.
    pub is_plain: bool,
    /// In order, so that a role's number is one more than its index.
    roles: Vec<PlayerRole>,
}

/// What the queue asks of one team.
#[derive(Clone, Copy, Debug)]
pub(super) struct TeamPlan {
    /// Teams with the same number are alike.
    pub side: u8,
    pub size: u8,
    pub min_size: u8,
    pub seats: Seats,
}

impl From<&Queue> for Shape {
    fn from(queue: &Queue) -> Self {
        let mut shape = Self {
            teams: Vec::new(),
            min_teams: queue.fewest_teams(),
            min_players: (queue
                .team_shapes()
                .take(queue.fewest_teams())
                .map(|team| team.min_size))
            .sum(),
            short_after: queue.short_after_seconds as f32,
            max_size_gap: queue.max_size_gap.unwrap_or(usize::MAX),
            is_plain: false,
            roles: queue.role_names().into_iter().cloned().collect(),
        };
        for team in queue.team_shapes() {
            let side = queue
                .sides
                .iter()
                .position(|side| Some(&side.name) == team.side);
            shape.teams.push(TeamPlan {
                side: side.unwrap_or(0) as u8,
                size: team.size as u8,
                min_size: team.min_size as u8,
                seats: (shape.seats_of(team.seats())).expect("the roles are the queue's own"),
            });
        }
        shape.is_plain = !shape.has_roles()
            && shape.min_players == queue.players()
            && shape
                .teams
                .iter()
                .all(|team| team.size == shape.teams[0].size);
        shape
    }
}

impl Shape {
    pub fn has_roles(&self) -> bool {
        !self.roles.is_empty()
    }

    pub fn role_number(&self, role: &PlayerRole) -> Option<RoleNumber> {
        Some(self.roles.binary_search(role).ok()? as RoleNumber + 1)
    }

    /// A seat for each of `roles`, unless the queue lacks one of them.
    pub fn seats_of<'a>(
        &self,
        mut roles: impl Iterator<Item = Option<&'a PlayerRole>>,
    ) -> Option<Seats> {
        roles.try_fold(Seats::NONE, |seats, role| {
            let number = role.map_or(Some(ANY_ROLE), |role| self.role_number(role))?;
            Some(seats.plus(Seats::of(number, 1)))
        })
    }

    /// The sizes of party that could be in a team with other parties of the `sizes` at
    /// hand. Trios cannot be in teams of four without solos, for example.
    pub fn usable_sizes(&self, sizes: impl Iterator<Item = u8>) -> UsableSizes {
        // Bit `n` tells whether some of the parties add up to `n` players.
        let sums = sizes.fold(1_u64, |sums, size| sums | sums.unbounded_shl(size.into()));
        let team_sizes = self.teams.iter().fold(0_u64, |bits, team| match team.size {
            64.. => u64::MAX,
            size => bits | u64::MAX << team.min_size & u64::MAX >> (63 - size),
        });
        UsableSizes { sums, team_sizes }
    }
}

/// Bit `n` of each number stands for `n` players.
pub(super) struct UsableSizes {
    sums: u64,
    team_sizes: u64,
}

impl UsableSizes {
    pub fn contains(&self, size: u8) -> bool {
        self.team_sizes == u64::MAX || self.sums.unbounded_shl(size.into()) & self.team_sizes != 0
    }
}
