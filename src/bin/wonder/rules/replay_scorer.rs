//! A module that scores a replay, for `wonder match`.

use std::{path::Path, sync::Arc};

use anyhow::Context;
use bevy_app::App;
use bevy_wonder::{
    matchmaking::{Candidates, QueueId, ScoreError, Scorer, Scorers, Verdict},
    rules::{RuleHash, RuleScorer},
};
use parking_lot::Mutex;

use super::load;
use crate::output::complain;

/// Clones share the scorer, so that its figures can be read after a clone was given to the App.
#[derive(Clone)]
pub struct ReplayScorer {
    hash: RuleHash,
    scorer: Arc<Mutex<RuleScorer>>,
    /// The error of each pass that failed.
    failures: Arc<Mutex<Vec<ScoreError>>>,
}

impl ReplayScorer {
    pub fn load(path: &Path) -> anyhow::Result<Self> {
        let loaded = load(path)?.and_then(|module| Ok((module.hash(), module.scorer()?)));
        let (hash, scorer) = loaded.with_context(|| path.display().to_string())?;
        Ok(Self {
            hash,
            scorer: Arc::new(Mutex::new(scorer)),
            failures: Arc::default(),
        })
    }

    pub fn install(&self, app: &mut App, queue: &QueueId) {
        let mut scorers = app.world_mut().resource_mut::<Scorers>();
        scorers.set(queue.clone(), self.hash.to_string(), self.clone());
    }

    /// Prints the module's figures on standard error. Returns true if it never failed.
    pub fn report(&self) -> bool {
        let (hash, usage) = (self.hash, self.scorer.lock().usage());
        let (candidates, vetoes) = (usage.candidates, usage.vetoes);
        complain(format_args!(
            "rule {hash}: {candidates} candidates, {vetoes} vetoed"
        ));
        let failures = self.failures.lock();
        if let Some(first) = failures.first() {
            let passes = failures.len();
            complain(format_args!(
                "the rule failed in {passes} passes; in the first, {first}"
            ));
        }
        failures.is_empty()
    }

    fn record_failure(&self, result: Result<(), ScoreError>) -> Result<(), ScoreError> {
        result.inspect_err(|error| self.failures.lock().push(error.clone()))
    }
}

impl Scorer for ReplayScorer {
    fn begin_pass(&mut self) -> Result<(), ScoreError> {
        self.record_failure(self.scorer.lock().begin_pass())
    }

    fn score(&mut self, batch: &Candidates, verdicts: &mut [Verdict]) -> Result<(), ScoreError> {
        self.record_failure(self.scorer.lock().score(batch, verdicts))
    }
}
