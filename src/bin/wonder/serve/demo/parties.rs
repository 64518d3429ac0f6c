//! Makes up the parties that play in the built-in queues.

use bevy_ecs::prelude::*;
use bevy_wonder::{matchmaking::RoundTrip, prelude::*};
use rand::{random_bool, random_range};

use super::names;

/// Each queue, how many play in it, and their largest party. The tournament never has enough, so
/// there is always a wait to ask about.
const CROWDS: [(&str, usize, usize); 10] = [
    ("duel", 150, 1),
    ("fighter", 60, 1),
    ("ranked-5v5", 160, 3),
    ("hero-shooter", 130, 1),
    ("4v1", 70, 1),
    ("co-op", 40, 2),
    ("battle-royale", 260, 1),
    ("squad-royale", 110, 4),
    ("community-4v4", 16, 1),
    ("tournament", 3, 1),
];

const REGIONS: [&str; 4] = ["eu-west", "us-east", "us-west", "ap-northeast"];
/// The milliseconds between each two of those.
const DISTANCES: [[f32; 4]; 4] = [
    [0.0, 70.0, 130.0, 210.0],
    [70.0, 0.0, 60.0, 150.0],
    [130.0, 60.0, 0.0, 100.0],
    [210.0, 150.0, 100.0, 0.0],
];
/// The regions that parties live near, as often as they do.
const HOMES: [usize; 10] = [0, 0, 0, 0, 1, 1, 1, 2, 2, 3];

#[derive(Component)]
pub struct SimulatedParty {
    pub queue: QueueId,
    /// Each has their true skill as `mu`, until their first result.
    pub party: Party,
    /// How well they really play, which their ratings come to show.
    pub skill: f64,
}

/// How many players there are, in all queues.
pub fn player_count() -> usize {
    CROWDS.iter().map(|crowd| crowd.1).sum()
}

pub fn all() -> Vec<SimulatedParty> {
    let (mut parties, mut players) = (Vec::new(), 0);
    for (queue, count, largest) in CROWDS {
        let end = players + count;
        while players < end {
            let size = if random_bool(0.7) {
                1
            } else {
                random_range(1..=largest)
            };
            let numbers = players..end.min(players + size);
            players = numbers.end;
            parties.push(party(queue, numbers.map(names::player)));
        }
    }
    parties
}

fn party(queue: &str, players: impl Iterator<Item = PlayerId>) -> SimulatedParty {
    // A sum of a few even draws is close enough to a bell curve.
    let skill = 1500.0 + (0..3).map(|_| random_range(-220.0..220.0)).sum::<f64>();
    let home = HOMES[random_range(..HOMES.len())];
    let members = players.map(|id| {
        let mut member = Member::new(id, skill + random_range(-80.0..80.0), 120.0);
        member.rtts = round_trips(queue, home);
        member.roles = roles(queue).iter().map(|role| id_of(role)).collect();
        let tags = [
            ("version", "1.4"),
            ("maps", "harbour"),
            ("missions", "caves"),
        ];
        member.tags = tags
            .map(|(name, value)| (name, [value]))
            .into_iter()
            .collect();
        member
    });
    SimulatedParty {
        queue: id_of(queue),
        party: Party::new(members),
        skill,
    }
}

fn round_trips(queue: &str, home: usize) -> RoundTrips {
    let to_home = random_range(8.0..34.0);
    let trip = |(region, distance): (&str, f32)| {
        (
            id_of::<RegionId>(region),
            RoundTrip::new(to_home + distance),
        )
    };
    match queue {
        "community-4v4" => [("main", DISTANCES[home][1])]
            .into_iter()
            .map(trip)
            .collect(),
        _ => REGIONS.into_iter().zip(DISTANCES[home]).map(trip).collect(),
    }
}

fn roles(queue: &str) -> &'static [&'static str] {
    match (queue, random_range(0..5)) {
        ("hero-shooter", 0) => &["tank", "damage"],
        ("hero-shooter", 1 | 2) => &["damage", "support"],
        ("hero-shooter", _) => &["support", "tank"],
        ("4v1", 0) => &["killer", "survivor"],
        ("4v1", _) => &["survivor"],
        _ => &[],
    }
}

fn id_of<Id: std::str::FromStr<Err = bevy_wonder::InvalidId>>(text: &str) -> Id {
    text.parse().expect("this file's ids are short and plain")
}
