//! The players whom one step of the search has seated, and their line of output.

use std::{collections::BTreeMap, sync::Arc};

use bevy_wonder::{
    PlayerId, RegionId, Timestamp,
    matchmaking::{Match, MatchedTicket, PlayerRole, SideName, TicketId, Vacancy},
};
use serde::Serialize;

/// A new match, or a backfill.
pub struct Placement {
    pub game: Arc<Match>,
    /// The players of a backfill.
    pub newcomers: Option<Vec<PlayerId>>,
}

#[derive(Serialize)]
pub struct MatchLine<'a> {
    at: f64,
    region: &'a RegionId,
    #[serde(skip_serializing_if = "Option::is_none")]
    joins: Option<usize>,
    teams: Vec<Vec<&'a TicketId>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    sides: Vec<&'a SideName>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    roles: BTreeMap<&'a PlayerId, &'a PlayerRole>,
    #[serde(skip_serializing_if = "Option::is_none")]
    chosen: Option<&'a BTreeMap<String, String>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    empty: Vec<Vacancy>,
}

impl Placement {
    /// When the search chose it.
    pub fn at(&self) -> Timestamp {
        let joined_at = self.tickets().next().and_then(|pair| pair.1.joined_at);
        joined_at.unwrap_or(self.game.at)
    }

    /// The tickets that it seats, each with its team.
    pub fn tickets(&self) -> impl Iterator<Item = (usize, &MatchedTicket)> {
        let teams = self.game.teams.iter().enumerate();
        let tickets =
            teams.flat_map(|(index, team)| team.tickets.iter().map(move |it| (index, it)));
        tickets.filter(|(_, ticket)| {
            (self.newcomers.as_ref())
                .is_none_or(|ids| ticket.party.players.iter().any(|it| ids.contains(&it.id)))
        })
    }

    /// `at` is its time in the file's seconds, and `joins` the line of the match that it backfills.
    pub fn line(&self, at: f64, joins: Option<usize>) -> MatchLine<'_> {
        let game = &*self.game;
        // A short match lacks its last teams, which are not listed.
        let absent = game
            .teams
            .iter()
            .enumerate()
            .rev()
            .take_while(|(index, team)| {
                team.tickets.is_empty() && game.leavers.iter().all(|leaver| leaver.team != *index)
            });
        let playing = &game.teams[..game.teams.len() - absent.count()];
        let (mut teams, mut roles) = (vec![Vec::new(); playing.len()], BTreeMap::new());
        for (team, ticket) in self.tickets() {
            teams[team].push(&ticket.id);
            roles.extend(
                ticket
                    .party
                    .players
                    .iter()
                    .map(|it| &it.id)
                    .zip(ticket.roles.iter()),
            );
        }
        let empty = game.teams.iter().enumerate().flat_map(|(index, team)| {
            team.empty_seats
                .iter()
                .map(move |role| Vacancy::new(index, role.clone()))
        });
        let is_new = self.newcomers.is_none();
        MatchLine {
            at,
            region: &game.region,
            joins,
            teams,
            sides: playing
                .iter()
                .filter_map(|team| team.side.as_ref().filter(|_| is_new))
                .collect(),
            roles,
            chosen: Some(&game.chosen).filter(|chosen| is_new && !chosen.is_empty()),
            empty: empty.filter(|_| is_new).collect(),
        }
    }
}
