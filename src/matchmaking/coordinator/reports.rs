//! What the game says of a match that has begun: its result, or that a player never came.

use uuid::Uuid;

use super::Coordinator;
use crate::{
    NodeId, PlayerId,
    matchmaking::{
        CallOff, Ending, Member, Rating, RatingChange, ReportRefusal, Team, TicketStatus,
        matches::{MatchRecord, Phase},
        rating::StoredRating,
        stream::{Event, Intake, Report},
    },
};

impl Coordinator {
    pub(super) fn report(&mut self, by: NodeId, id: Uuid, report: Report, intake: &mut Intake) {
        let closed = self.started(id, intake).and_then(|record| match report {
            Report::Ranks(ranks) => self.rate(record, by, ranks, intake),
            Report::NoShow(players) => self.abandon(record, &players, intake),
        });
        match closed {
            Ok(record) => {
                if let Some(server) = &record.placement.server {
                    self.release(id, (**server).clone());
                }
                intake.matches.insert(id, record);
            }
            Err(reason) => self.events.push(Event::ReportRefused {
                by,
                match_id: id,
                reason,
            }),
        }
    }

    fn started(&self, id: Uuid, intake: &Intake) -> Result<MatchRecord, ReportRefusal> {
        if self.context.removed {
            return Err(ReportRefusal::UnknownQueue);
        }
        let ours = |record: &&MatchRecord| record.game.queue == self.context.queue.id;
        let record = intake.matches.get(&id).filter(ours);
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
        intake: &mut Intake,
    ) -> Result<MatchRecord, ReportRefusal> {
        if ranks.len() != record.game.teams.len() {
            return Err(ReportRefusal::Ranks);
        }
        let scale = &self.context.queue.rating;
        // A stored rating may have moved since the match was made, by another match's result.
        let rating = |player: &Member| match player.stored_rating {
            true => scale.current(intake.ratings.get(&player.id)),
            false => Rating::from(player),
        };
        let team = |team: &Team| team.players().map(rating).collect();
        let before: Vec<Vec<_>> = record.game.teams.iter().map(team).collect();
        let after = scale.rate(&before, &ranks);

        let (mut changes, season) = (Vec::new(), scale.season);
        let ratings = before.iter().flatten().zip(after.iter().flatten());
        for (player, (&before, &after)) in record.game.players().zip(ratings) {
            let (player, rating) = (player.id.clone(), after);
            let stored = StoredRating { rating, season };
            intake.ratings.insert(player.clone(), stored);
            changes.push(RatingChange {
                player,
                before,
                after,
            });
        }
        let record = record.in_phase(Phase::Finished);
        self.events.push(Event::Rated {
            record: Box::new(record.clone()),
            by,
            ranks,
            changes,
            season,
        });
        Ok(record)
    }

    fn abandon(
        &mut self,
        record: MatchRecord,
        missing: &[PlayerId],
        intake: &mut Intake,
    ) -> Result<MatchRecord, ReportRefusal> {
        let seated = |id: &PlayerId| record.game.players().any(|player| player.id == *id);
        if missing.is_empty() || !missing.iter().all(seated) {
            return Err(ReportRefusal::Players);
        }
        let record = record.in_phase(Phase::CalledOff(CallOff::NoShow));
        self.record(record.clone(), Vec::new());
        missing.iter().for_each(|player| self.penalise(player));

        // The time spent on the match does not count towards the time-out.
        let lost = self.context.now - record.game.at;
        for matched in record.game.tickets() {
            let Some(ticket) = intake.tickets.get(&matched.id).cloned() else {
                continue;
            };
            let ending = if ticket.players().any(|player| missing.contains(player)) {
                Some(Ending::NoShow)
            } else {
                // A player who has queued again has given this ticket up.
                let moved_on = |id: &PlayerId| intake.latest.get(id.as_str()) != Some(ticket.id());
                let taken =
                    ticket.players().any(moved_on) || self.check_free(&ticket, intake).is_err();
                taken.then_some(Ending::Cancelled)
            };
            if let Some(ending) = ending {
                let ticket = ticket.with_status(TicketStatus::Ended(ending));
                self.events.push(Event::Noted(ticket));
            } else {
                let ticket = ticket.revised(|data| {
                    data.since = data.since + lost;
                    self.context.requeue(data);
                });
                self.open(ticket, Vec::new(), intake);
            }
        }
        Ok(record)
    }
}
