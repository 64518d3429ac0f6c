//! A party as it is stored.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use smol_str::SmolStr;

use super::row::{Invalid, RegionLists};
use crate::{
    PlayerId,
    matchmaking::{
        Attributes, InputDevice, Member, Party, Platform, Roles, RoundTrips, Tags,
        party::PackedRoundTrip,
    },
};

#[derive(Serialize, Deserialize)]
pub(super) struct StoredParty {
    players: SmallVec<[StoredMember; 1]>,
    details: Vec<PartyDetail>,
}

/// Something that only some parties have.
#[derive(Serialize, Deserialize)]
enum PartyDetail {
    Avoid(Box<[PlayerId]>),
    SameInputOnly,
    SamePlatformOnly,
    AvoidSoftly(Box<[PlayerId]>),
    AvoidAsTeammates(Box<[PlayerId]>),
    MaxPartySize(u8),
}

#[derive(Serialize, Deserialize)]
struct StoredMember {
    id: PlayerId,
    mu: f64,
    sigma: f64,
    games: u32,
    stored_rating: bool,
    /// A position among the row's lists of regions.
    regions: usize,
    /// To each of those regions, in tenths of a millisecond.
    round_trips: SmallVec<[u16; 16]>,
    details: Vec<MemberDetail>,
}

/// Something that only some players have.
#[derive(Serialize, Deserialize)]
enum MemberDetail {
    /// For each region: tenths of a millisecond, and hundredths of a percent.
    JitterAndLoss(Vec<(u16, u16)>),
    Platform(Platform),
    Input(InputDevice),
    Attributes(Vec<(SmolStr, f64)>),
    Roles(Roles),
    RoleMus(Vec<(SmolStr, f64)>),
    Tags(Vec<(SmolStr, Vec<SmolStr>)>),
}

impl StoredParty {
    pub fn new(party: &Party, lists: &mut RegionLists) -> Self {
        let listed = |players: &[PlayerId]| (!players.is_empty()).then(|| players.into());
        let details = [
            listed(&party.avoid).map(PartyDetail::Avoid),
            party.same_input_only.then_some(PartyDetail::SameInputOnly),
            (party.same_platform_only).then_some(PartyDetail::SamePlatformOnly),
            listed(&party.avoid_softly).map(PartyDetail::AvoidSoftly),
            listed(&party.avoid_as_teammates).map(PartyDetail::AvoidAsTeammates),
            party.max_party_size.map(PartyDetail::MaxPartySize),
        ];
        let players = party.players.iter();
        Self {
            players: players.map(|it| StoredMember::new(it, lists)).collect(),
            details: details.into_iter().flatten().collect(),
        }
    }

    pub fn load(self, lists: &RegionLists) -> Result<Party, Invalid> {
        let players = self.players.into_iter().map(|it| it.load(lists));
        let mut party = Party::new(players.collect::<Result<SmallVec<[_; 1]>, _>>()?);
        for detail in self.details {
            match detail {
                PartyDetail::Avoid(players) => party.avoid = players,
                PartyDetail::SameInputOnly => party.same_input_only = true,
                PartyDetail::SamePlatformOnly => party.same_platform_only = true,
                PartyDetail::AvoidSoftly(players) => party.avoid_softly = players,
                PartyDetail::AvoidAsTeammates(players) => party.avoid_as_teammates = players,
                PartyDetail::MaxPartySize(size) => party.max_party_size = Some(size),
            }
        }
        Ok(party)
    }
}

impl StoredMember {
    fn new(member: &Member, lists: &mut RegionLists) -> Self {
        let (regions, packed) = member.rtts.as_packed();
        let unsteadiness = packed.clone().map(|it| (it.jitter, it.loss));
        let is_unsteady = unsteadiness.clone().any(|pair| pair != (0, 0));
        let numbers = |named: &Attributes| {
            (!named.is_empty()).then(|| named.iter().map(|it| (it.0.into(), it.1)).collect())
        };
        let tags = member.tags.iter().map(|it| (it.0.into(), it.1.to_vec()));
        let details = [
            is_unsteady.then(|| MemberDetail::JitterAndLoss(unsteadiness.collect())),
            member.platform.clone().map(MemberDetail::Platform),
            member.input.clone().map(MemberDetail::Input),
            numbers(&member.attributes).map(MemberDetail::Attributes),
            (!member.roles.is_empty()).then(|| MemberDetail::Roles(member.roles.clone())),
            numbers(&member.role_mus).map(MemberDetail::RoleMus),
            (tags.len() > 0).then(|| MemberDetail::Tags(tags.collect())),
        ];
        Self {
            id: member.id.clone(),
            mu: member.mu,
            sigma: member.sigma,
            games: member.games,
            stored_rating: member.stored_rating,
            regions: lists.position_of(regions),
            round_trips: packed.map(|it| it.millis).collect(),
            details: details.into_iter().flatten().collect(),
        }
    }

    fn load(self, lists: &RegionLists) -> Result<Member, Invalid> {
        let steady = |millis| PackedRoundTrip {
            millis,
            jitter: 0,
            loss: 0,
        };
        let mut packed: SmallVec<[_; 16]> = self.round_trips.into_iter().map(steady).collect();
        let (mut platform, mut input, mut attributes) = Default::default();
        let (mut roles, mut role_mus, mut tags) = Default::default();
        for detail in self.details {
            match detail {
                MemberDetail::JitterAndLoss(pairs) => {
                    for (round_trip, pair) in packed.iter_mut().zip(pairs) {
                        (round_trip.jitter, round_trip.loss) = pair;
                    }
                }
                MemberDetail::Platform(name) => platform = Some(name),
                MemberDetail::Input(name) => input = Some(name),
                MemberDetail::Attributes(pairs) => attributes = pairs.into_iter().collect(),
                MemberDetail::Roles(list) => roles = list,
                MemberDetail::RoleMus(pairs) => role_mus = pairs.into_iter().collect(),
                MemberDetail::Tags(pairs) => tags = Tags::from_iter(pairs),
            }
        }
        let rtts = RoundTrips::from_packed(lists.get(self.regions)?.clone(), &packed);
        Ok(Member {
            id: self.id,
            mu: self.mu,
            sigma: self.sigma,
            games: self.games,
            stored_rating: self.stored_rating,
            platform,
            input,
            rtts: rtts.ok_or("a player's round trips do not fit their regions")?,
            attributes,
            roles,
            role_mus,
            tags,
        })
    }
}
