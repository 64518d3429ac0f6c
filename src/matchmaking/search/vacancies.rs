//! The free seats of a match whose teams are being filled.

use smallvec::SmallVec;

use super::{
    seats::{ROLE_NUMBERS, Seats},
    shape::TeamPlan,
};

#[derive(Debug, Default)]
pub(super) struct Vacancies {
    pub teams: Vec<TeamVacancy>,
    pub free_by_role: [i16; ROLE_NUMBERS],
    /// The free seats of all teams.
    pub free: usize,
    /// The players that the teams need to reach their least sizes.
    pub lacking: usize,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct TeamVacancy {
    pub seats: Seats,
    /// The number of those seats.
    pub free: u8,
    pub players: u8,
    side: u8,
    min_size: u8,
    /// Whether the team must reach its least size even if nobody has joined it yet.
    is_required: bool,
}

/// Which of the teams with room for a ticket is tried next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum TeamOrder {
    /// It packs parties most tightly. Of teams with the same free seats, only one is tried.
    FullestFirst,
    /// It makes the most even teams. Of teams with the same free seats, only one is tried.
    EmptiestFirst,
    /// The emptiest first, and then every other, since it matters who is in a team already.
    Every,
}

impl TeamVacancy {
    pub fn lacking(&self) -> usize {
        match self.is_required || self.players > 0 {
            true => self.min_size.saturating_sub(self.players).into(),
            false => 0,
        }
    }
}

impl Vacancies {
    /// Starts again with empty `teams`, of which the first `required` must play.
    pub fn reset(&mut self, teams: impl IntoIterator<Item = TeamPlan>, required: usize) {
        self.teams.clear();
        (self.free_by_role, self.free, self.lacking) = Default::default();
        for (index, plan) in teams.into_iter().enumerate() {
            let team = TeamVacancy {
                seats: plan.seats,
                free: plan.size,
                players: 0,
                side: plan.side,
                min_size: plan.min_size,
                is_required: index < required,
            };
            for (role, count) in plan.seats.by_role() {
                self.free_by_role[usize::from(role)] += i16::from(count);
            }
            self.free += usize::from(team.free);
            self.lacking += team.lacking();
            self.teams.push(team);
        }
    }

    /// Gives a ticket of so many `players` its `seats`, which must be free in the team.
    #[inline]
    pub fn take(&mut self, team: usize, seats: Seats, players: u8) {
        let team = &mut self.teams[team];
        self.lacking -= team.lacking();
        (team.seats, team.free, team.players) = (
            team.seats.minus(seats),
            team.free - players,
            team.players + players,
        );
        self.lacking += team.lacking();
        self.free -= usize::from(players);
        (seats.by_role())
            .for_each(|(role, count)| self.free_by_role[usize::from(role)] -= i16::from(count));
    }

    /// Undoes [`Self::take`].
    #[inline]
    pub fn release(&mut self, team: usize, seats: Seats, players: u8) {
        let team = &mut self.teams[team];
        self.lacking -= team.lacking();
        (team.seats, team.free, team.players) = (
            team.seats.plus(seats),
            team.free + players,
            team.players - players,
        );
        self.lacking += team.lacking();
        self.free += usize::from(players);
        (seats.by_role())
            .for_each(|(role, count)| self.free_by_role[usize::from(role)] += i16::from(count));
    }

    /// The next team with `seats` free that is unlike all those that have been `tried`.
    #[inline]
    pub fn next_team(&self, seats: Seats, tried: &[u8], order: TeamOrder) -> Option<usize> {
        let was_tried = |index: usize, team: &TeamVacancy| {
            tried.iter().any(|&earlier| {
                let other = &self.teams[usize::from(earlier)];
                usize::from(earlier) == index
                    || (other.side, other.seats, other.lacking())
                        == (team.side, team.seats, team.lacking())
                        && (order != TeamOrder::Every || team.players == 0)
            })
        };
        let open = self.teams.iter().enumerate();
        let open =
            open.filter(|&(index, team)| team.seats.contains(seats) && !was_tried(index, team));
        let rank = |team: &TeamVacancy| match order {
            TeamOrder::FullestFirst => team.free,
            TeamOrder::EmptiestFirst | TeamOrder::Every => team.players,
        };
        open.min_by_key(|(_, team)| rank(team))
            .map(|(index, _)| index)
    }

    /// The free seats of a few teams, such that a ticket which fits any team fits one of these.
    pub fn roomiest(&self) -> SmallVec<[Seats; 4]> {
        let mut roomiest = SmallVec::<[Seats; 4]>::new();
        for team in &self.teams {
            if !roomiest.iter().any(|seats| seats.contains(team.seats)) {
                roomiest.push(team.seats);
            }
        }
        roomiest
    }

    /// By how many players the teams of one side differ at most, of those that play.
    pub fn size_gap(&self) -> usize {
        let sides = self.teams.chunk_by(|a, b| a.side == b.side);
        let gaps = sides.filter_map(|side| {
            let playing = side
                .iter()
                .filter(|team| team.is_required || team.players > 0);
            let sizes = playing.map(|team| team.players);
            Some(sizes.clone().max()? - sizes.min()?)
        });
        gaps.max().unwrap_or(0).into()
    }
}
