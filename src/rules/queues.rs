//! Installs the module that a queue names as that queue's scorer.

use std::{collections::BTreeMap, sync::Arc};

use bevy_ecs::prelude::*;

use super::{
    RuleError, RuleScorer,
    library::Library,
    report::Outbox,
    slot::{Loaded, Purpose},
};
use crate::{
    config::Config,
    matchmaking::{Candidates, QueueId, Queues, ScoreError, Scorer, Scorers, Verdict},
};

#[derive(Default)]
pub(super) struct Installed {
    /// The path of each queue's module, from the last valid config.
    configured: BTreeMap<QueueId, String>,
    modules: BTreeMap<QueueId, Arc<Loaded>>,
}

/// Keeps each queue's scorer in step with the config.
pub(super) fn install(
    queues: Res<Queues>,
    mut scorers: ResMut<Scorers>,
    mut library: ResMut<Library>,
    outbox: Res<Outbox>,
    mut installed: Local<Installed>,
) {
    let Installed {
        configured,
        modules,
    } = &mut *installed;
    if queues.is_changed() && queues.validate().is_ok() {
        *configured = queues
            .iter()
            .filter_map(|it| Some((it.id.clone(), it.rules.module.clone()?)))
            .collect();
        let paths: Vec<_> = configured.values().map(String::as_str).collect();
        library.want(Purpose::Queue, &paths, &outbox);
        for (id, _) in modules.extract_if(.., |id, _| !configured.contains_key(id)) {
            scorers.remove(&id);
        }
    }
    for (id, path) in configured {
        if let Some(loaded) = library.successor(Purpose::Queue, path, modules.get(id)) {
            let hash = loaded
                .module
                .as_ref()
                .map(|module| module.hash().to_string());
            let scorer = ReportingScorer {
                scorer: loaded.module.clone().and_then(|module| module.scorer()),
                loaded: loaded.clone(),
            };
            scorers.set(id.clone(), hash.unwrap_or_default(), scorer);
            modules.insert(id.clone(), loaded);
        }
    }
}

/// A scorer that reports each failure. Without a good module it always fails, so that the queue's
/// `on_failure` applies.
struct ReportingScorer {
    scorer: Result<RuleScorer, RuleError>,
    loaded: Arc<Loaded>,
}

impl ReportingScorer {
    fn run_and_report(
        &mut self,
        step: impl FnOnce(&mut RuleScorer) -> Result<(), ScoreError>,
    ) -> Result<(), ScoreError> {
        let (result, failure) = match &mut self.scorer {
            Ok(scorer) => (step(scorer), scorer.failure()),
            Err(error) => (Err(ScoreError::new(&error)), Some(&*error)),
        };
        if let Some(error) = failure {
            self.loaded.reporter.report(error);
        }
        result
    }
}

impl Scorer for ReportingScorer {
    fn begin_pass(&mut self) -> Result<(), ScoreError> {
        self.run_and_report(RuleScorer::begin_pass)
    }

    fn score(&mut self, batch: &Candidates, verdicts: &mut [Verdict]) -> Result<(), ScoreError> {
        self.run_and_report(|scorer| scorer.score(batch, verdicts))
    }
}
