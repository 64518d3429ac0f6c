//! Calls a module's `wonder_score` for a queue.

use super::{
    RuleError, RuleModule, batch, limits,
    names::Names,
    sandbox::{Guest, SCORE},
};
use crate::matchmaking::{Candidates, ScoreError, Scorer, Verdict};

/// This keeps a call's input within one page of the module's memory, and in the processor's cache.
const PLAYERS_PER_CALL: usize = 128;

impl RuleModule {
    /// A scorer that runs this module, if it [scores matches](Self::scores_matches).
    pub fn scorer(&self) -> Result<RuleScorer, RuleError> {
        if !self.scores_matches() {
            return Err(SCORE.missing());
        }
        Ok(RuleScorer {
            module: self.clone(),
            guest: None,
            names: Names::default(),
            usage: Usage::default(),
            failure: None,
        })
    }
}

/// A [`Scorer`] that runs a [`RuleModule`] in the sandbox. The module is reset for each pass.
pub struct RuleScorer {
    module: RuleModule,
    guest: Option<Guest<(u32, u32), ()>>,
    names: Names,
    usage: Usage,
    failure: Option<RuleError>,
}

/// What a [`RuleScorer`] has done since it was made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// The candidates that it has answered.
    pub candidates: u64,
    /// The candidates that it has vetoed.
    pub vetoes: u64,
    /// The fuel that all its answers took.
    pub fuel: u64,
}

impl RuleScorer {
    /// What it has done so far.
    pub fn usage(&self) -> Usage {
        self.usage
    }

    /// Why the latest pass failed, if it did.
    pub fn failure(&self) -> Option<&RuleError> {
        self.failure.as_ref()
    }

    fn run(&mut self, batch: &Candidates, mut unanswered: &mut [Verdict]) -> Result<(), RuleError> {
        let Guest {
            sandbox,
            alloc,
            entry,
        } = match &mut self.guest {
            Some(guest) => guest,
            empty => Guest::prepare(empty, self.module.code(), &SCORE)?,
        };
        let (mut rest, mut candidates) = (batch.iter().peekable(), Vec::new());
        while rest.peek().is_some() {
            // The candidates of one queue can differ in size, and a call has at least one.
            let mut players = 0;
            candidates.clear();
            while let Some(size) = rest.peek().map(batch::players_in)
                && (players == 0 || players + size <= PLAYERS_PER_CALL)
            {
                players += size;
                candidates.extend(rest.next());
            }
            let count = candidates.len();
            let Some(verdicts) = unanswered.split_off_mut(..count) else {
                break;
            };
            sandbox.fuel += players as u64 * limits::PLAYER_FUEL;
            let fuel = sandbox.fuel;
            let address = sandbox.write_input(alloc, |base, bytes| {
                batch::encode(
                    &self.module,
                    (&candidates, players),
                    &mut self.names,
                    base,
                    bytes,
                );
            })?;
            sandbox.call(entry, (address, count as u32))?;
            let length = (count * batch::record_bytes(&self.module).0) as u32;
            batch::decode(sandbox.read(address, length, "the batch")?, verdicts)?;
            let vetoes = verdicts.iter().filter(|verdict| **verdict == Verdict::Veto);
            self.usage.candidates += count as u64;
            self.usage.vetoes += vetoes.count() as u64;
            self.usage.fuel += fuel - sandbox.fuel;
        }
        Ok(())
    }

    fn record_outcome(&mut self, result: Result<(), RuleError>) -> Result<(), ScoreError> {
        self.failure = result.err();
        self.failure
            .as_ref()
            .map(ScoreError::new)
            .map_or(Ok(()), Err)
    }
}

impl Scorer for RuleScorer {
    fn begin_pass(&mut self) -> Result<(), ScoreError> {
        let result = Guest::prepare(&mut self.guest, self.module.code(), &SCORE).map(drop);
        self.record_outcome(result)
    }

    fn score(&mut self, batch: &Candidates, verdicts: &mut [Verdict]) -> Result<(), ScoreError> {
        let result = self.run(batch, verdicts);
        self.record_outcome(result)
    }
}

impl std::fmt::Debug for RuleScorer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "RuleScorer({})", self.module.hash())
    }
}
