//! What roles, tags and past matches add to a ticket. A queue that uses none keeps no profiles.

use std::sync::Arc;

use foldhash::HashMap;
use smol_str::SmolStr;

use super::{
    divisions::{DivisionKey, DivisionNumber},
    hash::hash,
    participant::Participant,
    recent_matches::{Appearance, RecentMatches},
    seatings::{SeatingCache, Seatings},
    seats::{ANY_ROLE, Seats},
    settings::Settings,
};
use crate::matchmaking::{Party, Queue, Requirement, Roles, Tags};

#[derive(Debug)]
pub(super) struct Profile {
    /// It is set when the ticket is stored.
    pub division: DivisionNumber,
    pub marks: Marks,
    /// Tickets with the same number can play the same roles, and count toward the same minimums.
    pub kind: u32,
    /// There are none in a queue without roles.
    pub seatings: Option<Arc<Seatings>>,
    /// The ticket's rating in each of its seatings, if its players have ratings by role.
    pub ratings: Option<Box<[f32]>>,
    /// The recent matches of its players, each with the player's index.
    pub appearances: Option<Box<[(u8, Appearance)]>>,
}

/// A ticket's tags in a form that rules out most unfit partners at once.
#[derive(Clone, Copy, Debug)]
pub(super) struct Marks {
    /// A hash of its division's key.
    pub division: u32,
    /// A bit for each value of the marked requirement that all its players have.
    pub values: u64,
}

impl Marks {
    /// The bit of all the values that came after the other bits were given out.
    pub const OTHER_VALUES: u64 = 1 << 63;

    pub fn excludes(self, other: Self) -> bool {
        self.division != other.division || self.values & other.values == 0
    }
}

/// One seating of a ticket, as the inner loops need it.
#[derive(Clone, Copy, Debug)]
pub(super) struct SeatedTicket {
    pub seats: Seats,
    pub rating: f32,
    /// The players who do not get their first role.
    pub off_role: u8,
}

impl Profile {
    pub const NONE: Self = Self {
        division: 0,
        marks: Marks {
            division: 0,
            values: u64::MAX,
        },
        kind: 0,
        seatings: None,
        ratings: None,
        appearances: None,
    };

    /// How many seatings the ticket has.
    pub fn seating_count(&self) -> u8 {
        self.seatings.as_ref().map_or(1, |it| it.list.len() as u8)
    }

    pub fn seated(&self, ticket: &Participant, seating: u8) -> SeatedTicket {
        let index = usize::from(seating);
        let seating = self.seatings.as_ref().map(|it| &it.list[index]);
        SeatedTicket {
            seats: seating.map_or(Seats::of(ANY_ROLE, ticket.size), |it| it.seats),
            rating: self.ratings.as_ref().map_or(ticket.rating, |it| it[index]),
            off_role: seating.map_or(0, |it| it.off_role),
        }
    }

    /// The role of each player in one seating.
    pub fn roles(&self, seating: u8) -> Option<&Roles> {
        Some(&self.seatings.as_ref()?.list[usize::from(seating)].roles)
    }
}

/// Makes profiles, and remembers what they share.
#[derive(Debug, Default)]
pub(super) struct Profiler {
    pub recent_matches: RecentMatches,
    seatings: SeatingCache,
    value_bits: HashMap<SmolStr, u64>,
    /// For each of those bits, the tag that says that its value was chosen.
    chosen: Vec<Tags>,
}

impl Profiler {
    /// Forgets what came from the queue's earlier settings.
    pub fn forget_settings(&mut self) {
        (self.seatings, self.value_bits, self.chosen) = Default::default();
    }

    /// One of the marked `values`, picked by a `random` number, unless the bits cannot tell any.
    pub fn choose_value(&self, values: u64, random: u64) -> Option<&Tags> {
        let mut known = values & !Marks::OTHER_VALUES;
        for _ in 0..random.checked_rem(known.count_ones().into())? {
            known &= known - 1;
        }
        self.chosen.get(known.trailing_zeros() as usize)
    }

    /// The party's profile, and the key of its division. A party that plays has its `seatings`
    /// already.
    pub fn profile(
        &mut self,
        party: &Party,
        seatings: Option<Arc<Seatings>>,
        queue: &Queue,
        settings: &Settings,
    ) -> (Profile, DivisionKey) {
        if !settings.keeps_profiles {
            return (Profile::NONE, DivisionKey::new());
        }
        let (players, tests) = (&party.players, &settings.requirements);
        let key = tests
            .dividing
            .iter()
            .flat_map(|&index| queue.require[index].values_of(&players[0]));
        let key: DivisionKey = key.cloned().collect();
        let seatings = (settings.shape.has_roles())
            .then(|| seatings.unwrap_or_else(|| self.seatings.of(party, queue, &settings.shape)));
        let rating = |roles: &Roles| {
            let mus = players
                .iter()
                .enumerate()
                .map(|(index, it)| it.mu_as(roles.get(index)));
            queue.party_rating.of(mus) as f32
        };
        let has_role_ratings = players.iter().any(|player| !player.role_mus.is_empty());
        let profile = Profile {
            division: 0,
            marks: Marks {
                division: hash(&key) as u32,
                values: tests
                    .marked
                    .map_or(u64::MAX, |index| self.mark(party, &queue.require[index])),
            },
            kind: u32::from(seatings.as_ref().map_or(0, |it| it.most.role_bits()))
                | minimums_met(party, queue) << 16,
            ratings: (seatings.as_ref().filter(|_| has_role_ratings)).map(|it| {
                it.list
                    .iter()
                    .map(|seating| rating(&seating.roles))
                    .collect()
            }),
            seatings,
            appearances: (settings.rematch_weight > 0.0).then(|| self.recent_matches.of(party)),
        };
        (profile, key)
    }

    fn mark(&mut self, party: &Party, requirement: &Requirement) -> u64 {
        let mut bit =
            |value: &SmolStr| match (self.value_bits.get(value), 1 << self.value_bits.len()) {
                (Some(&known), _) => known,
                (None, Marks::OTHER_VALUES) => Marks::OTHER_VALUES,
                (None, next) => {
                    self.chosen.push(
                        requirement
                            .tag()
                            .map(|tag| (tag.0, [value]))
                            .into_iter()
                            .collect(),
                    );
                    *self.value_bits.entry(value.clone()).or_insert(next)
                }
            };
        party.players.iter().fold(u64::MAX, |shared, player| {
            shared & (requirement.values_of(player).iter()).fold(0, |bits, value| bits | bit(value))
        })
    }
}

/// A bit for each `Count` with a `min` that a player of the party counts toward.
fn minimums_met(party: &Party, queue: &Queue) -> u32 {
    let met = Requirement::with_parts(&queue.require).filter_map(|requirement| match requirement {
        Requirement::Count {
            value, min: 1.., ..
        } => Some(
            party
                .players
                .iter()
                .any(|it| requirement.values_of(it).contains(value)),
        ),
        _ => None,
    });
    met.fold(0_u16, |bits, is_met| {
        bits.rotate_left(1) | u16::from(is_met)
    })
    .into()
}
