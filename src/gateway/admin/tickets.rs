//! A player's matchmaking tickets, and why they wait, as an operator is shown them.

use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{
    PlayerId, RegionId, Timestamp,
    gateway::schema::{Id, Time},
    inspect::{self, TicketRecord, WaitReason},
    matchmaking::{Match, QueueId, Team, TicketId, TicketStatus},
};

#[derive(Serialize, ToSchema)]
pub(super) struct PlayerTicket {
    #[schema(value_type = Id)]
    id: TicketId,
    #[schema(value_type = Vec<Id>)]
    queues: Vec<QueueId>,
    #[schema(value_type = Vec<Id>)]
    players: Vec<PlayerId>,
    /// When its wait began.
    #[schema(value_type = Time)]
    since: Timestamp,
    #[schema(value_type = Option<Time>)]
    closed_at: Option<Timestamp>,
    live: bool,
    /// `waiting`, `paused`, `ready_check`, `allocating`, `matched`, `ended` or `refused`.
    status: &'static str,
    /// Why it ended or was refused, such as `timed_out`.
    reason: Option<&'static str>,
    /// What came of it, in a few words.
    explanation: String,
    /// The match that it is in, or has been offered.
    #[serde(rename = "match")]
    game: Option<PlayerMatch>,
}

#[derive(Serialize, ToSchema)]
struct PlayerMatch {
    id: Uuid,
    #[schema(value_type = Id)]
    queue: QueueId,
    #[schema(value_type = Time)]
    at: Timestamp,
    #[schema(value_type = Id)]
    region: RegionId,
    /// The highest ticket rating less the lowest.
    spread: f32,
    /// The highest mean rating of a team less the lowest.
    team_gap: f32,
    /// The players of each team.
    #[schema(value_type = Vec<Vec<Id>>)]
    teams: Vec<Vec<PlayerId>>,
    /// This player's, to its region.
    round_trip_millis: Option<f32>,
    /// The rank of each team, once it has a result.
    ranks: Option<Vec<u32>>,
    /// This player's `mu` before that result.
    rating_before: Option<f64>,
    rating_after: Option<f64>,
}

impl PlayerTicket {
    pub fn new(record: &TicketRecord, player: &PlayerId) -> Self {
        let ticket = &record.ticket;
        let member = ticket.party().players.iter().find(|it| it.id == *player);
        let ids = |team: &Team| team.players().map(|it| it.id.clone()).collect();
        let game = |game: &Match| PlayerMatch {
            id: game.id,
            queue: game.queue.clone(),
            at: game.at,
            region: game.region.clone(),
            spread: game.spread,
            team_gap: game.team_gap,
            teams: game.teams.iter().map(ids).collect(),
            round_trip_millis: member.and_then(|it| Some(it.rtts.get(&game.region)?.millis)),
            ranks: record.ranks.clone(),
            rating_before: record.rating.as_ref().map(|it| it.before.mu),
            rating_after: record.rating.as_ref().map(|it| it.after.mu),
        };
        Self {
            id: ticket.id().clone(),
            queues: ticket.queues().cloned().collect(),
            players: ticket.players().cloned().collect(),
            since: ticket.since(),
            closed_at: record.closed_at,
            live: ticket.status().is_live(),
            status: ticket.status().code(),
            reason: match ticket.status() {
                TicketStatus::Ended(why) => Some(why.code()),
                TicketStatus::Refused(why) => Some(why.code()),
                _ => None,
            },
            explanation: record.to_string(),
            game: record.game.as_deref().map(game),
        }
    }
}

#[derive(Serialize, ToSchema)]
pub(super) struct PlayerWait {
    #[schema(value_type = Id)]
    player: PlayerId,
    /// All of this in plain words.
    explanation: String,
    /// Their live ticket.
    #[schema(value_type = Option<Id>)]
    ticket: Option<TicketId>,
    /// When its wait began.
    #[schema(value_type = Option<Time>)]
    since: Option<Timestamp>,
    #[schema(value_type = Option<Time>)]
    cooldown_until: Option<Timestamp>,
    /// One for each queue of that ticket.
    queues: Vec<QueueWait>,
}

/// The figures come from the queue's coordinator, and are null if it has not answered.
#[derive(Serialize, ToSchema)]
struct QueueWait {
    #[schema(value_type = Id)]
    queue: QueueId,
    /// `no_coordinator`, `rule_loading`, `node_silent`, `player_away`, `ready_check`, `allocating`,
    /// or the `limit` of an outlook, such as `skill_window`, `queue_paused` or `regions_drained`.
    #[schema(value_type = String)]
    reason: WaitReason,
    explanation: String,
    /// The wait still to come, where similar tickets tell.
    estimate_seconds: Option<f64>,
    #[schema(value_type = Option<Time>)]
    times_out_at: Option<Timestamp>,
    /// How many players are in the queue, with the ticket's own.
    players_waiting: Option<usize>,
    /// How far the queue's `skill_window` has widened for the ticket.
    skill_window: Option<f64>,
    /// How far its `max_rtt` has.
    max_rtt_millis: Option<f64>,
    /// The drained regions that the ticket could otherwise be matched in.
    #[schema(value_type = Vec<Id>)]
    drained_regions: Vec<RegionId>,
}

impl From<inspect::PlayerWait> for PlayerWait {
    fn from(wait: inspect::PlayerWait) -> Self {
        let queue = |it: inspect::QueueWait| QueueWait {
            explanation: it.to_string(),
            queue: it.queue,
            reason: it.reason,
            estimate_seconds: it.estimate_seconds,
            times_out_at: it.times_out_at,
            players_waiting: it.players_waiting,
            skill_window: it.skill_window,
            max_rtt_millis: it.max_rtt_millis,
            drained_regions: it.drained_regions,
        };
        Self {
            explanation: wait.to_string(),
            ticket: wait.live_ticket().map(|it| it.id().clone()),
            since: wait.live_ticket().map(|it| it.since()),
            player: wait.player,
            cooldown_until: wait.cooldown_until,
            queues: wait.queues.into_iter().map(queue).collect(),
        }
    }
}
