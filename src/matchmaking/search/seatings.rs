//! The ways in which a party's players can take the roles of a team.

use std::{collections::BTreeMap, sync::Arc};

use foldhash::HashMap;
use smallvec::SmallVec;

use super::{
    seats::{ANY_ROLE, RoleNumber, Seats},
    shape::Shape,
};
use crate::matchmaking::{Party, PlayerRole, Queue, Roles, TeamShape, party::assign_roles};

/// The most seatings that are kept of a party for one side. Only a large party of players who each
/// list many roles has more.
const MAX_FOR_A_SIDE: usize = 48;
const MAX_SEATINGS: usize = 255;
const MAX_CACHED: usize = 1 << 14;

/// All the seatings of a party. Parties that list the same roles share one copy.
#[derive(Debug)]
pub(super) struct Seatings {
    /// One for each choice of seats, starting with the fewest players off their first role.
    pub list: Vec<Seating>,
    /// The most seats of each role that any of them takes.
    pub most: Seats,
    /// A seat for each player's first role.
    pub first: Seats,
    /// Each role that each player could take, and whether it would be off their first.
    pub offers: Vec<(RoleNumber, bool)>,
}

#[derive(Clone, Debug)]
pub(super) struct Seating {
    pub seats: Seats,
    /// The players who do not get their first role.
    pub off_role: u8,
    /// The role of each player. It is empty in a team without roles.
    pub roles: Roles,
}

#[derive(Debug, Default)]
pub(super) struct SeatingCache(HashMap<SmallVec<[Roles; 5]>, Arc<Seatings>>);

impl SeatingCache {
    pub fn of(&mut self, party: &Party, queue: &Queue, shape: &Shape) -> Arc<Seatings> {
        if self.0.len() == MAX_CACHED {
            self.0.clear();
        }
        let lists = party.players.iter().map(|player| player.roles.clone());
        let work_out = || {
            let mut list = Vec::new();
            let mut teams: Vec<_> = queue.team_shapes().zip(&shape.teams).collect();
            teams.retain(|team| team.0.size >= party.players.len());
            teams.dedup_by_key(|team| team.1.seats);
            for (team, plan) in teams {
                let choices = choices(party, team, plan.seats, shape).into_iter();
                list.extend(choices.filter_map(|roles| Seating::new(party, roles, shape)));
            }
            list.sort_by_key(|seating| (seating.off_role, seating.seats));
            list.dedup_by_key(|seating| seating.seats);
            list.truncate(MAX_SEATINGS);
            Arc::new(Seatings::new(party, list, shape))
        };
        self.0
            .entry(lists.collect())
            .or_insert_with(work_out)
            .clone()
    }
}

impl Seatings {
    pub fn new(party: &Party, list: Vec<Seating>, shape: &Shape) -> Self {
        let number = |role: Option<&PlayerRole>| role.and_then(|role| shape.role_number(role));
        let (mut first, mut offers) = (Seats::NONE, Vec::new());
        for (index, player) in party.players.iter().enumerate() {
            let wish = number(player.roles.first());
            first = first.plus(wish.map_or(Seats::NONE, |role| Seats::of(role, 1)));
            // A seating stands for all those with the same seats, so each listed role is an offer.
            let listed = player.roles.iter().map(|role| number(Some(role)));
            let given = list.iter().map(|seating| number(seating.roles.get(index)));
            let mut roles: Vec<_> = listed.chain(given).collect();
            roles.sort_unstable();
            roles.dedup();
            offers.extend(
                roles
                    .into_iter()
                    .map(|role| (role.unwrap_or(ANY_ROLE), role != wish)),
            );
        }
        Self {
            most: (list.iter()).fold(Seats::NONE, |most, seating| most.max_by_role(seating.seats)),
            list,
            first,
            offers,
        }
    }
}

impl Seating {
    /// There is none if the queue lacks one of the `roles`.
    pub fn new(party: &Party, roles: Roles, shape: &Shape) -> Option<Self> {
        let given = (0..party.players.len()).map(|index| roles.get(index));
        let players = party.players.iter().zip(given.clone());
        Some(Self {
            seats: shape.seats_of(given)?,
            off_role: players
                .filter(|(player, role)| player.roles.first() != *role)
                .count() as u8,
            roles,
        })
    }
}

/// For each choice of the team's `seats` that the party can take, the roles that put the fewest
/// players off their first.
fn choices(party: &Party, team: TeamShape, seats: Seats, shape: &Shape) -> Vec<Roles> {
    if team.roles.is_empty() {
        return vec![Roles::default()];
    }
    let lists: Vec<_> = party.players.iter().map(|player| &player.roles).collect();
    let Some(known_to_fit) = assign_roles(&lists, team) else {
        return Vec::new();
    };
    // The players are seated one by one. Each state holds its count of players off their first role.
    let mut states = vec![(Seats::NONE, (0, Vec::new()))];
    for (index, list) in lists.iter().enumerate() {
        let mut next = BTreeMap::<Seats, (usize, Vec<&PlayerRole>)>::new();
        for (taken, (off_role, given)) in &states {
            for role in list.iter() {
                let seat = shape.role_number(role).map(|number| Seats::of(number, 1));
                let taken = seat
                    .map(|seat| taken.plus(seat))
                    .filter(|&it| seats.contains(it));
                let off_role = off_role + usize::from(*role != list[0]);
                if let Some(taken) =
                    taken.filter(|it| next.get(it).is_none_or(|it| off_role < it.0))
                {
                    next.insert(taken, (off_role, [given.as_slice(), &[role]].concat()));
                }
            }
        }
        states = next.into_iter().collect();
        // The best states may all be dead ends, so one that is known to lead on is always kept.
        let leads_on = shape.seats_of(known_to_fit[..=index].iter().copied().map(Some));
        states.sort_by_key(|(taken, (off_role, _))| (Some(*taken) != leads_on, *off_role));
        states.truncate(MAX_FOR_A_SIDE);
    }
    let given = states.into_iter().map(|(_, (_, given))| given);
    given
        .map(|roles| roles.into_iter().cloned().collect())
        .collect()
}
