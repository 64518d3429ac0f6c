//! Shows lineups to a [`Scorer`] in batches, and checks its answers.

use super::{
    context::PassContext,
    plan::{Lineup, Lineups},
};
use crate::matchmaking::{CandidateTicket, Candidates, Queue, ScoreError, Scorer, Verdict};

/// A scorer for the length of one pass.
pub(super) struct ScorerBatch<'a> {
    scorer: &'a mut dyn Scorer,
    threshold: f32,
    /// What a quality of 0 costs a whole match.
    weight: f32,
    has_begun: bool,
}

impl<'a> ScorerBatch<'a> {
    pub fn new(scorer: &'a mut dyn Scorer, queue: &Queue) -> Self {
        let scoring = &queue.rules;
        Self {
            scorer,
            threshold: scoring.threshold as f32,
            weight: scoring.weight as f32 * queue.players() as f32,
            has_begun: false,
        }
    }

    /// Sets the quality of each lineup. A vetoed lineup has none.
    pub fn score(&mut self, context: PassContext, lineups: &mut Lineups) -> Result<(), ScoreError> {
        let mut verdicts = vec![Verdict::Quality(1.0); lineups.list.len()];
        let batch_size = Candidates::MAX_PLAYERS / context.settings.players;
        let mut batch = Candidates::default();
        for (chunk, verdicts) in lineups
            .list
            .chunks(batch_size)
            .zip(verdicts.chunks_mut(batch_size))
        {
            if !std::mem::replace(&mut self.has_begun, true) {
                self.scorer.begin_pass()?;
            }
            batch.clear();
            for lineup in chunk {
                let region = context.regions.name(lineup.region);
                let (waiting, members) = (context.waiting, lineups.tickets_of(lineup));
                let open = lineups.open_match_of(lineup, context);
                let tickets = members.iter().map(|member| {
                    let ticket = &waiting[member.slot];
                    CandidateTicket {
                        party: &ticket.party,
                        region,
                        position: context.regions.usual_position(lineup.region),
                        team: member.team,
                        roles: waiting
                            .profile(member.slot)
                            .roles(member.seating)
                            .map_or(&[], |it| it),
                        is_playing: ticket.is_playing(),
                        waited_seconds: match open.filter(|_| ticket.is_playing()) {
                            Some(open) => open.game.longest_wait.as_secs_f32(),
                            None => ticket.waited(context.now),
                        },
                    }
                });
                let chosen = lineups.chosen_values(lineup, context);
                batch.push(context.queue, region, lineup.measures, chosen, tickets);
            }
            self.scorer.score(&batch, verdicts)?;
        }
        for (lineup, verdict) in lineups.list.iter_mut().zip(verdicts) {
            lineup.quality = match verdict {
                Verdict::Veto => None,
                Verdict::Quality(quality) if (0.0..=1.0).contains(&quality) => Some(quality),
                Verdict::Quality(quality) => {
                    return Err(ScoreError::new(format!(
                        "the quality {quality} is not from 0 to 1"
                    )));
                }
            };
        }
        Ok(())
    }

    /// The lineup's gain less what its quality costs, unless the scorer refused it.
    pub fn scored_gain(&self, lineup: &Lineup) -> Option<f32> {
        let quality = lineup
            .quality
            .filter(|&quality| quality >= self.threshold)?;
        Some(lineup.gain - self.weight * (1.0 - quality))
    }
}
