//! A match: who plays in it, where, and who has left.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{Member, Party, PlayerRole, QueueId, Rating, Roles, SideName, TicketId};
use crate::{PlayerId, RegionId, Timestamp};

/// Teams, and the region where they play. Its figures are those of its start.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Match {
    /// Unique in the database.
    pub id: Uuid,
    /// The queue that made it.
    pub queue: QueueId,
    /// When the search chose it.
    pub at: Timestamp,
    /// Where it is played. A hand-off moves it if the search's choice has no server.
    pub region: RegionId,
    /// All of the queue's teams, even one that is empty, in the order that a result ranks them.
    pub teams: Vec<Team>,
    /// The mean cost of a player by the queue's weights, without the waiting.
    pub cost: f32,
    /// The highest ticket rating less the lowest.
    pub spread: f32,
    /// The highest mean rating of a team less the lowest.
    pub team_gap: f32,
    /// The [`Scorer`](super::Scorer)'s answer, if one was asked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quality: Option<f32>,
    /// That scorer's label. For a WebAssembly module it is the module's hash.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scored_by: Option<Arc<str>>,
    /// For each tag that the queue requires to be `Shared`, the value that everyone has.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub chosen: BTreeMap<String, String>,
    /// Those who have left since it began, earliest first. They are no longer in `teams`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub leavers: Vec<Leaver>,
    /// Until then it takes newcomers into its empty seats.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub open_until: Option<Timestamp>,
}

impl Match {
    /// Every ticket, team by team.
    pub fn tickets(&self) -> impl Iterator<Item = &MatchedTicket> {
        self.teams.iter().flat_map(|team| &team.tickets)
    }

    /// Every player, team by team.
    pub fn players(&self) -> impl Iterator<Item = &Member> {
        self.teams.iter().flat_map(Team::players)
    }

    /// The role that a player has been given, if the queue has roles.
    pub fn role_of(&self, player: &PlayerId) -> Option<&PlayerRole> {
        let mut seated = self.teams.iter().flat_map(Team::players_and_roles);
        seated.find(|it| it.0.id == *player)?.1
    }

    pub(super) fn has_player(&self, player: &PlayerId) -> bool {
        self.players().any(|it| it.id == *player)
    }

    pub(super) fn has_leaver(&self, player: &PlayerId) -> bool {
        self.leavers.iter().any(|it| it.member.id == *player)
    }

    pub(super) fn has_empty_seats(&self) -> bool {
        self.teams.iter().any(|team| !team.empty_seats.is_empty())
    }

    pub(super) fn is_open(&self, now: Timestamp) -> bool {
        self.open_until.is_some_and(|until| now < until)
    }

    /// Everyone whom a result rates: the players, team by team, and then the leavers.
    pub(super) fn participants(&self) -> impl Iterator<Item = Participant<'_>> {
        let players = self.teams.iter().enumerate().flat_map(|(team, own)| {
            own.players_and_roles()
                .map(move |(player, role)| Participant {
                    player,
                    team,
                    role,
                    leaver: None,
                })
        });
        players.chain(self.leavers.iter().map(|leaver| Participant {
            player: &leaver.member,
            team: leaver.team,
            role: leaver.role.as_ref(),
            leaver: Some(leaver),
        }))
    }

    /// Takes a player out of their seat, which is empty from then on.
    pub(super) fn remove_leaver(&mut self, id: &PlayerId, at: Timestamp) {
        for (index, team) in self.teams.iter_mut().enumerate() {
            let seat = team.tickets.iter_mut().find_map(|it| it.remove_player(id));
            if let Some((member, role)) = seat {
                team.tickets.retain(|it| !it.party.players.is_empty());
                team.empty_seats.push(role.clone());
                return self.leavers.push(Leaver {
                    member,
                    team: index,
                    role,
                    at,
                    replaced: false,
                });
            }
        }
    }

    /// Puts a ticket's players into empty seats of a team, if it has one for each of their roles.
    pub(super) fn add_newcomers(
        &mut self,
        team: usize,
        ticket: &MatchedTicket,
        at: Timestamp,
    ) -> Option<()> {
        let own = self.teams.get_mut(team)?;
        for (_, role) in ticket.players_and_roles() {
            let seat = own.empty_seats.iter().position(|it| it.as_ref() == role)?;
            own.empty_seats.remove(seat);
            let mut unreplaced = self.leavers.iter_mut().filter(|it| !it.replaced);
            if let Some(leaver) = unreplaced.find(|it| (it.team, it.role.as_ref()) == (team, role))
            {
                leaver.replaced = true;
            }
        }
        own.tickets.push(MatchedTicket {
            joined_at: Some(at),
            ..ticket.clone()
        });
        Some(())
    }
}

/// One team of a [`Match`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Team {
    /// The parties that make it up.
    pub tickets: Vec<MatchedTicket>,
    /// Its chance of coming first, by the ratings.
    pub win_probability: f32,
    /// The name of its side, if the queue has `sides`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub side: Option<SideName>,
    /// The role of each seat that nobody has, so that the game can add bots. Where the queue has no
    /// roles, each is `None`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub empty_seats: Vec<Option<PlayerRole>>,
}

impl Team {
    /// Its players.
    pub fn players(&self) -> impl Iterator<Item = &Member> {
        self.tickets.iter().flat_map(|ticket| &ticket.party.players)
    }

    /// Its players, each with their role if the queue has roles.
    pub fn players_and_roles(&self) -> impl Iterator<Item = (&Member, Option<&PlayerRole>)> {
        (self.tickets.iter()).flat_map(MatchedTicket::players_and_roles)
    }

    pub(super) fn empty() -> Self {
        Self {
            tickets: Vec::with_capacity(1),
            win_probability: 0.0,
            side: None,
            empty_seats: Vec::new(),
        }
    }

    pub(super) fn seats(&self) -> usize {
        self.players().count() + self.empty_seats.len()
    }
}

/// One party of a [`Team`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MatchedTicket {
    /// The ticket.
    pub id: TicketId,
    /// When its wait began.
    pub since: Timestamp,
    /// Its players, with the ratings that they were matched by.
    pub party: Arc<Party>,
    /// The role of each of those players, if the queue has roles.
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    pub roles: Roles,
    /// When the search chose it, if it came as a newcomer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub joined_at: Option<Timestamp>,
}

impl MatchedTicket {
    /// How long it waited for its seats in its match.
    pub(super) fn wait_for(&self, game: &Match) -> Duration {
        self.joined_at.unwrap_or(game.at) - self.since
    }

    /// The milliseconds to its match's region, of each player who has a round trip to it.
    pub(super) fn round_trips_to(&self, game: &Match) -> impl Iterator<Item = f32> {
        let players = self.party.players.iter();
        players.filter_map(|player| Some(player.rtts.get(&game.region)?.millis))
    }

    fn players_and_roles(&self) -> impl Iterator<Item = (&Member, Option<&PlayerRole>)> {
        let players = self.party.players.iter().enumerate();
        players.map(|(position, player)| (player, self.roles.get(position)))
    }

    fn remove_player(&mut self, id: &PlayerId) -> Option<(Member, Option<PlayerRole>)> {
        let position = self.party.players.iter().position(|it| it.id == *id)?;
        let mut players = self.party.players.to_vec();
        let player = players.remove(position);
        Arc::make_mut(&mut self.party).players = players.into();
        let mut roles = self.roles.to_vec();
        let role = (position < roles.len()).then(|| roles.remove(position));
        self.roles = roles.into_iter().collect();
        Some((player, role))
    }
}

/// A player who has left a [`Match`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Leaver {
    /// The player, as their ticket had them.
    pub member: Member,
    /// The team that they were on, counted from 0.
    pub team: usize,
    /// The role that they had, if the queue has roles.
    pub role: Option<PlayerRole>,
    /// When the coordinator was told.
    pub at: Timestamp,
    /// Whether a newcomer has taken their seat.
    pub replaced: bool,
}

/// Someone who plays in a match, or has left it.
pub(super) struct Participant<'a> {
    pub player: &'a Member,
    pub team: usize,
    pub role: Option<&'a PlayerRole>,
    pub leaver: Option<&'a Leaver>,
}

impl Participant<'_> {
    /// The rating that they were matched by.
    pub fn rating(&self) -> Rating {
        Rating {
            mu: self.player.mu_as(self.role),
            ..Rating::from(self.player)
        }
    }
}

/// What has happened to a match that is being played.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum MatchChange {
    /// These players have left.
    Left(Vec<PlayerId>),
    /// These newcomers have been given seats.
    Joined(Vec<PlayerId>),
    /// It has stopped taking newcomers early: the game said so, or its server took no new roster.
    Closed,
}

/// Why a match will not be played. Those who had no part in that wait again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CallOff {
    /// A player declined the ready check, or did not answer.
    Declined,
    /// One of its tickets was cancelled.
    Cancelled,
    /// No game server took it.
    NoServer,
    /// A player never joined the game server.
    NoShow,
    /// Its ready check ran out after a change of coordinator, its queue was removed, or its region
    /// was drained.
    Interrupted,
}

impl CallOff {
    /// A short, stable name, such as `no_server`, for metrics and translations.
    pub fn code(self) -> &'static str {
        match self {
            Self::Declined => "declined",
            Self::Cancelled => "cancelled",
            Self::NoServer => "no_server",
            Self::NoShow => "no_show",
            Self::Interrupted => "interrupted",
        }
    }
}
