//! What the game says of a match that has begun.

use uuid::Uuid;

use super::decisions::Coordinator;
use crate::{
    NodeId, PlayerId, Timestamp,
    matchmaking::{
        CallOff, Ending, ReportRefusal, Ticket,
        event::Event,
        ladder::Ladder,
        match_ratings,
        match_record::{MatchRecord, Phase},
        matches::Participant,
        protocol::Report,
    },
};

impl Coordinator<'_, '_> {
    pub(super) fn report(&mut self, by: NodeId, match_id: Uuid, report: Report) {
        let is_final = report.is_final();
        if let Err(reason) = self.take_report(by, match_id, report) {
            self.decide(Event::ReportRefused {
                by,
                match_id,
                reason,
                is_final,
            });
        }
    }

    fn take_report(&mut self, by: NodeId, id: Uuid, report: Report) -> Result<(), ReportRefusal> {
        let record = self.started_match(id)?;
        let server = (record.placement.server.clone()).filter(|_| report.is_final());
        match report {
            Report::Ranks(ranks) => self.rate(record, by, ranks)?,
            Report::NoShow(players, at) => self.abandon(record, &players, at)?,
            Report::Leavers(players) => self.remove_leavers(record, &players)?,
            Report::StopBackfill => self.close_to_newcomers(record),
        }
        if let Some(server) = server {
            self.release(&self.queue().id.clone(), id, *server);
        }
        Ok(())
    }

    fn started_match(&self, id: Uuid) -> Result<MatchRecord, ReportRefusal> {
        if self.state.settings.removed {
            return Err(ReportRefusal::UnknownQueue);
        }
        let pending = self.pending_match(id).filter(|it| it.backfill.is_none());
        let record = (pending.or(self.open_match(id))).or_else(|| self.records.closed_match(id));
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
        self.call_off_backfill(&record);
        let queue = self.queue();
        // A stored rating may have moved since the match was made, by another match's result.
        let current = |it: &Participant| match it.player.stored_rating {
            true => {
                let stored = self
                    .records
                    .rating(&Ladder::of(queue, it.role), &it.player.id);
                queue.rating.current(stored)
            }
            false => it.rating(),
        };
        self.decide(Event::Rated {
            changes: match_ratings::rate(&record.game, &ranks, &queue.rating, current),
            record: Box::new(record.in_phase(Phase::Finished)),
            by,
            ranks,
            ladder: queue.ladder_id().clone(),
            season: queue.rating.season,
        });
        Ok(())
    }

    fn abandon(
        &mut self,
        record: MatchRecord,
        missing: &[PlayerId],
        reported_at: Timestamp,
    ) -> Result<(), ReportRefusal> {
        let game = record.game.clone();
        if missing.is_empty() || !missing.iter().all(|id| game.has_player(id)) {
            return Err(ReportRefusal::Players);
        }
        // Calling off a match that is well under way would queue those who still play.
        let has_newcomers = game.tickets().any(|ticket| ticket.joined_at.is_some());
        let age = (reported_at - record.started_at).as_secs_f64();
        if age > self.queue().no_show_seconds || has_newcomers || !game.leavers.is_empty() {
            return Err(ReportRefusal::TooLate);
        }
        self.call_off_backfill(&record);
        let record = record.in_phase(Phase::CalledOff(CallOff::NoShow));
        self.change_match(record, Vec::new());
        (missing.iter()).for_each(|player| self.start_cooldown(player, &game.queue));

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
