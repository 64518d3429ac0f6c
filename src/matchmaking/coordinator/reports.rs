//! What the game says of a match that has begun: its result, or that a player never came.

use uuid::Uuid;

use super::decisions::Coordinator;
use crate::{
    NodeId, PlayerId,
    matchmaking::{
        CallOff, Ending, Member, Rating, RatingChange, ReportRefusal, Team, Ticket,
        event::Event,
        matches::{MatchRecord, Phase},
        protocol::Report,
    },
};

impl Coordinator<'_, '_> {
    pub(super) fn report(&mut self, by: NodeId, match_id: Uuid, report: Report) {
        let closed = self.started_match(match_id).and_then(|record| {
            let server = record.placement.server.clone();
            match report {
                Report::Ranks(ranks) => self.rate(record, by, ranks),
                Report::NoShow(players) => self.abandon(record, &players),
            }
            .map(|()| server)
        });
        match closed {
            Ok(Some(server)) => self.release(match_id, *server),
            Ok(None) => {}
            Err(reason) => self.decide(Event::ReportRefused {
                by,
                match_id,
                reason,
            }),
        }
    }

    fn started_match(&self, id: Uuid) -> Result<MatchRecord, ReportRefusal> {
        if self.state.settings.removed {
            return Err(ReportRefusal::UnknownQueue);
        }
        let record = self.pending_match(id).or(self.records.closed_match(id));
        let record = record.filter(|record| record.game.queue == self.queue().id);
        let record = record.ok_or(ReportRefusal::UnknownMatch)?;
        match record.phase {
            Phase::Started => Ok(record.clone()),
            Phase::Finished => Err(ReportRefusal::AlreadyReported),
            _ => Err(ReportRefusal::NotStarted),
        }
    }

    fn rate(
        &mut self,
        record: MatchRecord,
        by: NodeId,
        ranks: Vec<u32>,
    ) -> Result<(), ReportRefusal> {
        if ranks.len() != record.game.teams.len() {
            return Err(ReportRefusal::Ranks);
        }
        let (queue, scale) = (&self.queue().id, self.queue().rating);
        // A stored rating may have moved since the match was made, by another match's result.
        let rating = |player: &Member| match player.stored_rating {
            true => scale.current(self.records.rating(queue, &player.id)),
            false => Rating::from(player),
        };
        let team = |team: &Team| team.players().map(rating).collect();
        let before: Vec<Vec<_>> = record.game.teams.iter().map(team).collect();
        let after = scale.rate(&before, &ranks);

        let ratings = before.iter().flatten().zip(after.iter().flatten());
        let change = |(player, (&before, &after)): (&Member, _)| RatingChange {
            player: player.id.clone(),
            before,
            after,
        };
        self.decide(Event::Rated {
            changes: record.game.players().zip(ratings).map(change).collect(),
            record: Box::new(record.in_phase(Phase::Finished)),
            by,
            ranks,
            season: scale.season,
        });
        Ok(())
    }

    fn abandon(&mut self, record: MatchRecord, missing: &[PlayerId]) -> Result<(), ReportRefusal> {
        let game = record.game.clone();
        let seated = |id: &PlayerId| game.players().any(|player| player.id == *id);
        if missing.is_empty() || !missing.iter().all(seated) {
            return Err(ReportRefusal::Players);
        }
        let record = record.in_phase(Phase::CalledOff(CallOff::NoShow));
        self.change_match(record, Vec::new());
        (missing.iter()).for_each(|player| self.start_cooldown(player));

        // The time spent on the match does not count towards the time-out.
        let lost = self.now() - game.at;
        for matched in game.tickets() {
            let ticket = self.records.ticket(&matched.id);
            let of_match = |it: &&Ticket| it.status().match_id() == Some(game.id);
            let Some(ticket) = ticket.filter(of_match).cloned() else {
                continue;
            };
            // A player who has queued again has given this ticket up.
            let moved_on = |id: &PlayerId| self.records.latest_ticket_id(id) != Some(ticket.id());
            if ticket.players().any(|player| missing.contains(player)) {
                self.end(ticket, Ending::NoShow);
            } else if ticket.players().any(moved_on)
                || self.check_players_are_free(&ticket).is_err()
            {
                self.end(ticket, Ending::Cancelled);
            } else {
                self.decide(Event::Opened(ticket.revised(|data| {
                    data.since = (data.since + lost).min(self.now());
                    self.wait_again(data);
                })));
            }
        }
        Ok(())
    }
}
