//! A match as callers see it.

use std::collections::BTreeMap;

use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{
    PlayerId, RegionId, Timestamp,
    gateway::schema::{Id, Time},
    matchmaking::{
        Match, PlayerRole, QueueId, Rating, RatingChange, SideName, Team, TicketId,
        remote::{MatchState, Stage},
    },
};

/// A match that has begun or was called off.
#[derive(Serialize, ToSchema)]
#[schema(as = Match)]
pub(in crate::gateway) struct MatchView {
    id: Uuid,
    #[schema(value_type = Id)]
    queue: QueueId,
    status: Status,
    #[schema(value_type = Id)]
    region: RegionId,
    /// When the search chose it.
    #[schema(value_type = Time)]
    at: Timestamp,
    /// In the order in which a result ranks them.
    teams: Vec<TeamView>,
    /// For each tag that the queue requires to be shared, the value that everyone has.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    #[schema(required = false)]
    chosen: BTreeMap<String, String>,
    /// Those who have left, and are no longer in `teams`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(value_type = Vec<Id>, required = false)]
    leavers: Vec<PlayerId>,
    /// Until then it takes newcomers into its empty seats.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Time>)]
    open_until: Option<Timestamp>,
    /// The address of its game server, if one was allocated.
    #[serde(skip_serializing_if = "Option::is_none")]
    address: Option<String>,
    /// Once it is finished, the rank of each team.
    #[serde(skip_serializing_if = "Option::is_none")]
    ranks: Option<Vec<u32>>,
    /// Once it is finished, what the result did to each rating.
    #[serde(skip_serializing_if = "Option::is_none")]
    changes: Option<Vec<RatingChangeView>>,
    /// A stable name for why it was called off, such as `no_show`.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'static str>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = MatchStatus)]
enum Status {
    Playing,
    Finished,
    CalledOff,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Team)]
struct TeamView {
    /// If the queue has sides.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Id>)]
    side: Option<SideName>,
    /// Its chance of coming first, by the ratings.
    win_probability: f32,
    players: Vec<SeatView>,
    /// The role of each seat that nobody has, or null where the queue has no roles.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(value_type = Vec<Option<Id>>, required = false)]
    empty_seats: Vec<Option<PlayerRole>>,
}

/// One player of a team. A player token sees the ticket and the rating of its own player only.
#[derive(Serialize, ToSchema)]
#[schema(as = MatchedPlayer)]
struct SeatView {
    #[schema(value_type = Id)]
    id: PlayerId,
    /// If the queue has roles.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Id>)]
    role: Option<PlayerRole>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Id>)]
    ticket: Option<TicketId>,
    /// The rating that they were matched by.
    #[serde(skip_serializing_if = "Option::is_none")]
    mu: Option<f64>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = RatingChange)]
struct RatingChangeView {
    #[schema(value_type = Id)]
    player: PlayerId,
    /// If the queue keeps a rating for each role.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Id>)]
    role: Option<PlayerRole>,
    before: RatingView,
    after: RatingView,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Rating)]
pub(super) struct RatingView {
    /// The estimate of the player's skill.
    mu: f64,
    /// Its uncertainty.
    sigma: f64,
    /// The games behind it.
    games: u32,
}

impl From<Rating> for RatingView {
    fn from(Rating { mu, sigma, games }: Rating) -> Self {
        Self { mu, sigma, games }
    }
}

impl MatchView {
    /// With a `viewer`, it has only what that player may know of the others.
    pub fn new(state: &MatchState, viewer: Option<&PlayerId>) -> Self {
        let game: &Match = state.game();
        let may_see = |player: &PlayerId| viewer.is_none_or(|viewer| viewer == player);
        let (status, result, reason) = match &state.stage {
            Stage::Playing => (Status::Playing, None, None),
            Stage::Finished { ranks, changes } => (Status::Finished, Some((ranks, changes)), None),
            Stage::CalledOff(why) => (Status::CalledOff, None, Some(why.code())),
        };
        let visible = |changes: &[RatingChange]| {
            let changes = changes.iter().filter(|it| may_see(&it.player));
            changes.map(RatingChangeView::from).collect()
        };
        Self {
            id: game.id,
            queue: game.queue.clone(),
            status,
            region: game.region.clone(),
            at: game.at,
            teams: Vec::from_iter(game.teams.iter().map(|it| TeamView::new(it, may_see))),
            chosen: game.chosen.clone(),
            leavers: Vec::from_iter(game.leavers.iter().map(|it| it.member.id.clone())),
            open_until: game.open_until,
            address: state.server().map(|server| server.address_text()),
            ranks: result.map(|it| it.0.clone()),
            changes: result.map(|it| visible(it.1)),
            reason,
        }
    }
}

impl TeamView {
    fn new(team: &Team, may_see: impl Fn(&PlayerId) -> bool) -> Self {
        let tickets = (team.tickets.iter()).flat_map(|it| it.party.players.iter().map(|_| &it.id));
        let seats = team.players_and_roles().zip(tickets);
        let players = seats.map(|((player, role), ticket)| SeatView {
            id: player.id.clone(),
            role: role.cloned(),
            ticket: may_see(&player.id).then(|| ticket.clone()),
            mu: may_see(&player.id).then(|| player.mu_as(role)),
        });
        Self {
            side: team.side.clone(),
            win_probability: team.win_probability,
            players: players.collect(),
            empty_seats: team.empty_seats.clone(),
        }
    }
}

impl From<&RatingChange> for RatingChangeView {
    fn from(change: &RatingChange) -> Self {
        Self {
            player: change.player.clone(),
            role: change.role.clone(),
            before: change.before.into(),
            after: change.after.into(),
        }
    }
}
