//! A match as it is stored.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use uuid::Uuid;

use super::{
    party::StoredParty,
    row::{Invalid, Json, RegionLists},
};
use crate::{
    RegionId, Timestamp,
    matchmaking::{
        CallOff, Leaver, Match, MatchedTicket, Party, PlayerRole, QueueId, Roles, SideName, Team,
        TicketId,
        match_record::{GameServer, MatchRecord, Phase, Placement},
    },
};

#[derive(Serialize, Deserialize)]
pub(super) struct StoredMatch {
    id: Uuid,
    queue: QueueId,
    at: Timestamp,
    millis_to_start: u64,
    region: RegionId,
    teams: SmallVec<[StoredTeam; 2]>,
    cost: f32,
    spread: f32,
    team_gap: f32,
    revision: u32,
    phase: StoredPhase,
    details: Vec<MatchDetail>,
}

#[derive(Serialize, Deserialize)]
struct StoredTeam {
    /// Each with the time at which its wait began.
    tickets: SmallVec<[(TicketId, Timestamp, StoredParty); 1]>,
    win_probability: f32,
    details: Vec<TeamDetail>,
}

/// Something that only some teams have.
#[derive(Serialize, Deserialize)]
enum TeamDetail {
    Side(SideName),
    /// Those of each ticket's players.
    Roles(Vec<Roles>),
    EmptySeats(Vec<Option<PlayerRole>>),
    /// The position of a ticket that came as a newcomer, and when it did.
    Joined(usize, Timestamp),
}

#[derive(Serialize, Deserialize)]
enum StoredPhase {
    ReadyCheck,
    Allocating,
    Started,
    Finished,
    CalledOff(Json<CallOff>),
}

/// Something that only some matches have.
#[derive(Serialize, Deserialize)]
enum MatchDetail {
    Quality(f32),
    ScoredBy(Arc<str>),
    Placement {
        other_regions: Vec<RegionId>,
        attempts: u32,
        failed: Vec<Json<GameServer>>,
        server: Option<Json<Box<GameServer>>>,
    },
    Chosen(BTreeMap<String, String>),
    OpenUntil(Timestamp),
    LongestWait(Duration),
    Backfill(u64),
    Leaver {
        /// A party of one.
        player: Box<StoredParty>,
        team: usize,
        role: Option<PlayerRole>,
        at: Timestamp,
        replaced: bool,
    },
}

impl StoredMatch {
    pub fn new(record: &MatchRecord, lists: &mut RegionLists) -> Self {
        let (game, placement) = (&*record.game, &record.placement);
        let mut details = Vec::new();
        details.extend(game.quality.map(MatchDetail::Quality));
        details.extend(game.scored_by.clone().map(MatchDetail::ScoredBy));
        details.extend(game.open_until.map(MatchDetail::OpenUntil));
        details.extend(record.longest_wait.map(MatchDetail::LongestWait));
        details.extend(record.backfill.map(MatchDetail::Backfill));
        if !game.chosen.is_empty() {
            details.push(MatchDetail::Chosen(game.chosen.clone()));
        }
        if *placement != Placement::default() {
            details.push(MatchDetail::Placement {
                other_regions: placement.other_regions.clone(),
                attempts: placement.attempts,
                failed: placement.failed.iter().cloned().map(Json).collect(),
                server: placement.server.clone().map(Json),
            });
        }
        details.extend(game.leavers.iter().map(|leaver| MatchDetail::Leaver {
            player: StoredParty::new(&Party::new([leaver.member.clone()]), lists).into(),
            team: leaver.team,
            role: leaver.role.clone(),
            at: leaver.at,
            replaced: leaver.replaced,
        }));
        Self {
            id: game.id,
            queue: game.queue.clone(),
            at: game.at,
            millis_to_start: (record.started_at - game.at).as_millis() as u64,
            region: game.region.clone(),
            teams: game
                .teams
                .iter()
                .map(|team| StoredTeam::new(team, lists))
                .collect(),
            cost: game.cost,
            spread: game.spread,
            team_gap: game.team_gap,
            revision: record.revision,
            phase: match record.phase {
                Phase::ReadyCheck => StoredPhase::ReadyCheck,
                Phase::Allocating => StoredPhase::Allocating,
                Phase::Started => StoredPhase::Started,
                Phase::Finished => StoredPhase::Finished,
                Phase::CalledOff(why) => StoredPhase::CalledOff(Json(why)),
            },
            details,
        }
    }

    pub fn load(self, lists: &RegionLists) -> Result<Box<MatchRecord>, Invalid> {
        let teams = self.teams.into_iter().map(|team| team.load(lists));
        let mut game = Match {
            id: self.id,
            queue: self.queue,
            at: self.at,
            region: self.region,
            teams: teams.collect::<Result<_, _>>()?,
            cost: self.cost,
            spread: self.spread,
            team_gap: self.team_gap,
            quality: None,
            scored_by: None,
            chosen: BTreeMap::new(),
            leavers: Vec::new(),
            open_until: None,
        };
        let (mut placement, mut backfill, mut longest_wait) = (Placement::default(), None, None);
        for detail in self.details {
            match detail {
                MatchDetail::Quality(quality) => game.quality = Some(quality),
                MatchDetail::ScoredBy(label) => game.scored_by = Some(label),
                MatchDetail::Chosen(chosen) => game.chosen = chosen,
                MatchDetail::OpenUntil(until) => game.open_until = Some(until),
                MatchDetail::LongestWait(wait) => longest_wait = Some(wait),
                MatchDetail::Backfill(revision) => backfill = Some(revision),
                MatchDetail::Leaver {
                    player,
                    team,
                    role,
                    at,
                    replaced,
                } => {
                    let player = player.load(lists)?.players.into_vec().pop();
                    let player = player.filter(|_| team < game.teams.len());
                    game.leavers.push(Leaver {
                        member: player.ok_or("a leaver does not fit their match")?,
                        team,
                        role,
                        at,
                        replaced,
                    });
                }
                MatchDetail::Placement {
                    other_regions,
                    attempts,
                    failed,
                    server,
                } => {
                    placement = Placement {
                        other_regions,
                        attempts,
                        failed: failed.into_iter().map(|server| server.0).collect(),
                        server: server.map(|server| server.0),
                    };
                }
            }
        }
        Ok(Box::new(MatchRecord {
            started_at: game.at + Duration::from_millis(self.millis_to_start),
            game: Arc::new(game),
            backfill,
            longest_wait,
            revision: self.revision,
            phase: match self.phase {
                StoredPhase::ReadyCheck => Phase::ReadyCheck,
                StoredPhase::Allocating => Phase::Allocating,
                StoredPhase::Started => Phase::Started,
                StoredPhase::Finished => Phase::Finished,
                StoredPhase::CalledOff(Json(why)) => Phase::CalledOff(why),
            },
            placement,
        }))
    }
}

impl StoredTeam {
    fn new(team: &Team, lists: &mut RegionLists) -> Self {
        let mut details = Vec::from_iter(team.side.clone().map(TeamDetail::Side));
        if team.tickets.iter().any(|ticket| !ticket.roles.is_empty()) {
            let roles = team.tickets.iter().map(|ticket| ticket.roles.clone());
            details.push(TeamDetail::Roles(roles.collect()));
        }
        if !team.empty_seats.is_empty() {
            details.push(TeamDetail::EmptySeats(team.empty_seats.clone()));
        }
        let joined = team.tickets.iter().enumerate();
        details.extend(joined.filter_map(|it| Some(TeamDetail::Joined(it.0, it.1.joined_at?))));
        let ticket =
            |it: &MatchedTicket| (it.id.clone(), it.since, StoredParty::new(&it.party, lists));
        Self {
            tickets: team.tickets.iter().map(ticket).collect(),
            win_probability: team.win_probability,
            details,
        }
    }

    fn load(self, lists: &RegionLists) -> Result<Team, Invalid> {
        let mut team = Team {
            win_probability: self.win_probability,
            ..Team::empty()
        };
        for (id, since, party) in self.tickets {
            team.tickets.push(MatchedTicket {
                id,
                since,
                party: Arc::new(party.load(lists)?),
                roles: Roles::default(),
                joined_at: None,
            });
        }
        for detail in self.details {
            match detail {
                TeamDetail::Side(name) => team.side = Some(name),
                TeamDetail::EmptySeats(roles) => team.empty_seats = roles,
                TeamDetail::Joined(position, at) => {
                    let ticket = team.tickets.get_mut(position);
                    ticket.ok_or("a newcomer's ticket is missing")?.joined_at = Some(at);
                }
                TeamDetail::Roles(roles) => {
                    for (ticket, roles) in team.tickets.iter_mut().zip(roles) {
                        ticket.roles = roles;
                    }
                }
            }
        }
        Ok(team)
    }
}
