//! Puts drafts before a [`Scorer`], in batches, and checks its answers.

use super::{
    View,
    draft::{Draft, Drafts},
};
use crate::matchmaking::{CandidateTicket, Candidates, Queue, ScoreError, Scorer, Verdict};

/// A scorer for the length of one pass.
pub(super) struct Panel<'a> {
    scorer: &'a mut dyn Scorer,
    threshold: f32,
    /// What a quality of 0 costs a whole match.
    weight: f32,
    begun: bool,
}

impl<'a> Panel<'a> {
    pub fn new(scorer: &'a mut dyn Scorer, queue: &Queue) -> Self {
        let scoring = &queue.rules;
        Self {
            scorer,
            threshold: scoring.threshold as f32,
            weight: scoring.weight as f32 * queue.players() as f32,
            begun: false,
        }
    }

    /// Sets the quality of each draft. A vetoed one has none.
    pub fn score(&mut self, view: View, drafts: &mut Drafts) -> Result<(), ScoreError> {
        let mut verdicts = vec![Verdict::Quality(1.0); drafts.list.len()];
        let batch_size = Candidates::MAX_PLAYERS / view.terms.players;
        let mut batch = Candidates::default();
        for (chunk, verdicts) in drafts
            .list
            .chunks(batch_size)
            .zip(verdicts.chunks_mut(batch_size))
        {
            if !std::mem::replace(&mut self.begun, true) {
                self.scorer.begin_pass()?;
            }
            batch.clear();
            for draft in chunk {
                let region = view.regions.name(draft.lane);
                let tickets = drafts.places(draft).iter().map(|place| CandidateTicket {
                    party: &view.pool[place.slot].party,
                    region,
                    position: view.regions.usual_position(draft.lane),
                    team: place.team,
                    waited_seconds: view.pool[place.slot].waited(view.now),
                });
                batch.push(region, draft.figures, tickets);
            }
            self.scorer.score(&batch, verdicts)?;
        }
        for (draft, verdict) in drafts.list.iter_mut().zip(verdicts) {
            draft.quality = match verdict {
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

    /// The draft's gain less what its quality costs, unless the scorer refused it.
    pub fn merit(&self, draft: &Draft) -> Option<f32> {
        let quality = draft.quality.filter(|&quality| quality >= self.threshold)?;
        Some(draft.gain - self.weight * (1.0 - quality))
    }
}
