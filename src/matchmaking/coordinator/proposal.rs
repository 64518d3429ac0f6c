//! Translates between the search's terms and a match's: a grouping into a match, and a match that
//! is being played into open seats.

use std::{collections::BTreeMap, sync::Arc};

use uuid::Uuid;

use crate::{
    RegionId,
    matchmaking::{
        Grouping, Match, MatchedTicket, OpenMatch, Playing, Queue, Tags, Team, Ticket,
        match_ratings, match_record::MatchRecord,
    },
};

/// A match, or newcomers for one, as the search has found them.
pub(super) struct Proposal {
    pub grouping: Grouping,
    /// The settings that it was found under, which a reload may have replaced since.
    pub queue: Arc<Queue>,
    pub other_regions: Vec<RegionId>,
    pub scored_by: Option<Arc<str>>,
}

impl Proposal {
    /// The record of a new match. `tickets` are those of the grouping, in its order.
    pub fn into_match(self, id: Uuid, tickets: &[Ticket]) -> MatchRecord {
        let mut game = self.seat(id, tickets);
        for (team, shape) in game.teams.iter_mut().zip(self.queue.team_shapes()) {
            team.side = shape.side.cloned();
        }
        if game.players().count() < self.queue.players() {
            for seat in self.grouping.empty_seats(&self.queue) {
                game.teams[seat.team].empty_seats.push(seat.role);
            }
        }
        match_ratings::predict(&mut game, &self.queue.rating);
        let mut record = self.record_of(game);
        record.placement.other_regions = self.other_regions;
        record
    }

    /// The record of a backfill of the match with this id.
    pub fn into_backfill(self, id: Uuid, tickets: &[Ticket], roster_revision: u64) -> MatchRecord {
        MatchRecord {
            backfill: Some(roster_revision),
            ..self.record_of(self.seat(id, tickets))
        }
    }

    fn seat(&self, id: Uuid, tickets: &[Ticket]) -> Match {
        let grouping = &self.grouping;
        let mut teams = Vec::from_iter(self.queue.team_shapes().map(|_| Team::empty()));
        for (placed, ticket) in grouping.tickets().iter().zip(tickets) {
            teams[placed.team].tickets.push(MatchedTicket {
                id: ticket.id().clone(),
                since: placed.since,
                party: placed.party.clone(),
                roles: placed.roles.clone(),
                joined_at: None,
            });
        }
        let chosen = grouping.chosen.iter();
        let chosen =
            chosen.filter_map(|(key, values)| Some((key.into(), values.first()?.to_string())));
        Match {
            id,
            queue: self.queue.id.clone(),
            at: grouping.at,
            region: grouping.region.clone(),
            teams,
            cost: grouping.cost,
            spread: grouping.spread,
            team_gap: grouping.team_gap,
            quality: grouping.quality,
            scored_by: self.scored_by.clone(),
            chosen: BTreeMap::from_iter(chosen),
            leavers: Vec::new(),
            open_until: None,
        }
    }

    fn record_of(&self, game: Match) -> MatchRecord {
        let longest_wait = |_| game.tickets().map(|it| game.at - it.since).max();
        MatchRecord {
            longest_wait: self.queue.backfill_seconds.and_then(longest_wait),
            ..MatchRecord::new(game)
        }
    }
}

/// A match that is being played, as the search needs to know it in order to find newcomers.
pub(super) fn open_match(record: &MatchRecord) -> OpenMatch {
    let game = &record.game;
    let teams = game.participants().map(|it| it.team + 1).max().unwrap_or(0);
    let until = game.open_until.unwrap_or_default();
    let mut open = OpenMatch::new(game.region.clone(), teams, until);
    open.longest_wait = record.longest_wait.unwrap_or_default();
    open.chosen = Tags::from_iter(game.chosen.iter().map(|(key, value)| (key, [value])));
    open.barred = Vec::from_iter(game.leavers.iter().map(|it| it.member.id.clone()));
    for (index, team) in game.teams.iter().enumerate() {
        let playing = |it: &MatchedTicket| Playing::new(it.party.clone(), index, it.roles.clone());
        open.playing.extend(team.tickets.iter().map(playing));
    }
    open
}
