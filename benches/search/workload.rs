//! The tickets that the benchmark feeds to the search.

use std::sync::Arc;

use bevy_wonder::{
    RegionId,
    matchmaking::{Member, Party, PlayerRole, Queue, Requirement, Tags, Widening},
};
use rand::{
    RngExt, SeedableRng,
    rngs::SmallRng,
    seq::{IndexedRandom, SliceRandom},
};
use rand_distr::StandardNormal;

pub const REGIONS: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Workload {
    /// Normal ratings, and one of six regions a ticket.
    OneRegion,
    SixteenRegions,
    OneRating,
    /// Every two ratings are further apart than the skill window.
    NoneCanMatch,
    /// No teams of five can be made of them.
    OnlyDuos,
    /// Like `OneRegion`, with three roles, one of two versions and a list of maps.
    Roles,
    /// Like `Roles`, with one of 100,000 versions.
    RolesManyValues,
    /// Like `Roles`, but nobody plays the tank, so none can match.
    RolesNoTank,
    /// Like `Roles`, with the ratings of `NoneCanMatch`.
    RolesFarApart,
}

const ROLES: [(&str, usize); 3] = [("tank", 1), ("damage", 2), ("support", 2)];
const MAPS: [&str; 6] = ["docks", "dunes", "forge", "glacier", "market", "temple"];

impl Workload {
    pub fn queue(self, team_size: usize) -> Queue {
        let mut queue = Queue::new("bench".parse().unwrap(), 2, team_size);
        if matches!(self, Self::NoneCanMatch | Self::RolesFarApart) {
            queue.skill_window = Widening::fixed(0.5);
        }
        if self.has_roles() {
            queue.roles = ROLES
                .map(|(role, seats)| (role.parse().unwrap(), seats))
                .into();
            queue.require = vec![Requirement::same("version"), Requirement::shared("maps")];
        }
        queue
    }

    pub fn parties(self, count: usize, team_size: usize) -> Vec<Arc<Party>> {
        let mut generator = Generator::new();
        let party = |_| self.party(team_size, &mut generator);
        (0..count).map(party).collect()
    }

    pub fn party(self, team_size: usize, generator: &mut Generator) -> Arc<Party> {
        let rng = &mut generator.rng;
        let mu = match self {
            Self::OneRating => 1500.0,
            // A stride with no factor in common with a million visits every rating once.
            Self::NoneCanMatch | Self::RolesFarApart => {
                (generator.parties * 618_033 % 1_000_000) as f64
            }
            _ => normal_rating(rng),
        };
        let size = match (self, team_size, rng.random_range(0..100)) {
            (Self::OnlyDuos, ..) => 2,
            (_, 1, _) | (.., ..60) => 1,
            (.., ..85) => 2,
            _ => 3,
        };
        let lists_all = self == Self::SixteenRegions;
        let home = rng.random_range(0..if lists_all { REGIONS } else { 6 });
        let mut party = generator.party(size, mu, home, lists_all);
        if self.has_roles() {
            self.give_roles_and_tags(Arc::make_mut(&mut party), &mut generator.rng);
        }
        party
    }

    pub fn has_roles(self) -> bool {
        matches!(
            self,
            Self::Roles | Self::RolesManyValues | Self::RolesNoTank | Self::RolesFarApart
        )
    }

    /// Each player's first role is that of a random seat of a team, and one in three has a second.
    fn give_roles_and_tags(self, party: &mut Party, rng: &mut SmallRng) {
        let version = match self {
            Self::RolesManyValues => rng.random_range(0..100_000),
            _ => u32::from(rng.random_bool(0.1)),
        };
        let maps = MAPS
            .into_iter()
            .enumerate()
            .filter(|map| map.0 == 0 || rng.random_bool(0.8));
        let tags = Tags::default()
            .with("maps", maps.map(|map| map.1))
            .with("version", [version.to_string()]);
        let roles = &ROLES[usize::from(self == Self::RolesNoTank)..];
        let seats = roles
            .iter()
            .flat_map(|&(role, seats)| vec![role.parse().unwrap(); seats]);
        let mut seats: Vec<PlayerRole> = seats.collect();
        seats.shuffle(rng);
        for (player, first) in party.players.iter_mut().zip(&seats) {
            let second = seats
                .choose(rng)
                .filter(|&it| it != first && rng.random_bool(0.5));
            player.roles = [first].into_iter().chain(second).cloned().collect();
            player.tags = tags.clone();
        }
    }
}

/// Makes parties of new players. It makes the same ones on every run.
pub struct Generator {
    pub rng: SmallRng,
    regions: Vec<RegionId>,
    parties: u64,
}

impl Generator {
    pub fn new() -> Self {
        let region = |index| format!("region-{index}").parse().unwrap();
        Self {
            rng: SmallRng::seed_from_u64(1),
            regions: (0..REGIONS).map(region).collect(),
            parties: 0,
        }
    }

    /// A party with round trips to its `home` region, or to every region if it `lists_all`.
    pub fn party(&mut self, size: u64, mu: f64, home: usize, lists_all: bool) -> Arc<Party> {
        let player = |seat: u64| {
            let mut player = Member::new((self.parties * 8 + seat).into(), mu, 60.0);
            let last_mile = self.rng.random_range(8.0..35.0_f32);
            // The regions lie on a ring, 30 ms apart.
            let round_trip = |(index, region): (usize, &RegionId)| {
                let hops = home.abs_diff(index).min(REGIONS - home.abs_diff(index));
                (hops == 0 || lists_all).then(|| (region.clone(), last_mile + 30.0 * hops as f32))
            };
            let regions = self.regions.iter().enumerate();
            player.rtts = regions.filter_map(round_trip).collect();
            player
        };
        let party = Party::new((0..size).map(player));
        self.parties += 1;
        Arc::new(party)
    }
}

fn normal_rating(rng: &mut SmallRng) -> f64 {
    1500.0 + 300.0 * rng.sample::<f64, _>(StandardNormal)
}
