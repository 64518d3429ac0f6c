//! A match as it is stored.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{
    party::StoredParty,
    row::{Invalid, Json, RegionLists},
};
use crate::{
    RegionId, Timestamp,
    matchmaking::{
        CallOff, Match, MatchedTicket, QueueId, Team, TicketId,
        matches::{GameServer, MatchRecord, Phase, Placement},
    },
};

#[derive(Serialize, Deserialize)]
pub(super) struct StoredMatch {
    id: Uuid,
    queue: QueueId,
    at: Timestamp,
    region: RegionId,
    teams: Vec<StoredTeam>,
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
    tickets: Vec<(TicketId, Timestamp, StoredParty)>,
    win_probability: f32,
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
}

impl StoredMatch {
    pub fn new(record: &MatchRecord, lists: &mut RegionLists) -> Self {
        let (game, placement) = (&*record.game, &record.placement);
        let team = |team: &Team| {
            let ticket =
                |it: &MatchedTicket| (it.id.clone(), it.since, StoredParty::new(&it.party, lists));
            StoredTeam {
                tickets: team.tickets.iter().map(ticket).collect(),
                win_probability: team.win_probability,
            }
        };
        let details = [
            game.quality.map(MatchDetail::Quality),
            game.scored_by.clone().map(MatchDetail::ScoredBy),
            (*placement != Placement::default()).then(|| MatchDetail::Placement {
                other_regions: placement.other_regions.clone(),
                attempts: placement.attempts,
                failed: placement.failed.iter().cloned().map(Json).collect(),
                server: placement.server.clone().map(Json),
            }),
        ];
        Self {
            id: game.id,
            queue: game.queue.clone(),
            at: game.at,
            region: game.region.clone(),
            teams: game.teams.iter().map(team).collect(),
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
            details: details.into_iter().flatten().collect(),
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
        };
        let mut placement = Placement::default();
        for detail in self.details {
            match detail {
                MatchDetail::Quality(quality) => game.quality = Some(quality),
                MatchDetail::ScoredBy(label) => game.scored_by = Some(label),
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
            game: Arc::new(game),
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
    fn load(self, lists: &RegionLists) -> Result<Team, Invalid> {
        let ticket = |(id, since, party): (_, _, StoredParty)| {
            let party = Arc::new(party.load(lists)?);
            Ok(MatchedTicket { id, since, party })
        };
        let tickets = self.tickets.into_iter().map(ticket);
        Ok(Team {
            tickets: tickets.collect::<Result<_, Invalid>>()?,
            win_probability: self.win_probability,
        })
    }
}
