//! Gives each queue that names a module its scorer.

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
    /// From the last valid config.
    named: BTreeMap<QueueId, String>,
    modules: BTreeMap<QueueId, Arc<Loaded>>,
}

pub(super) fn install(
    queues: Res<Queues>,
    mut scorers: ResMut<Scorers>,
    mut library: ResMut<Library>,
    outbox: Res<Outbox>,
    mut installed: Local<Installed>,
) {
    let Installed { named, modules } = &mut *installed;
    if queues.is_changed() && queues.validate().is_ok() {
        *named = queues
            .iter()
            .filter_map(|it| Some((it.id.clone(), it.rules.module.clone()?)))
            .collect();
        let paths: Vec<_> = named.values().map(String::as_str).collect();
        library.want(Purpose::Queue, &paths, &outbox);
        for (id, _) in modules.extract_if(.., |id, _| !named.contains_key(id)) {
            scorers.remove(&id);
        }
    }
    for (id, path) in named {
        if let Some(loaded) = library.successor(Purpose::Queue, path, modules.get(id)) {
            let hash = loaded
                .module
                .as_ref()
                .map(|module| module.hash().to_string());
            let scorer = Reported {
                scorer: loaded.module.clone().and_then(|module| module.scorer()),
                loaded: loaded.clone(),
            };
            scorers.set(id.clone(), hash.unwrap_or_default(), scorer);
            modules.insert(id.clone(), loaded);
        }
    }
}

/// Reports each failure. Without a good module it always fails, so the queue's policy applies.
struct Reported {
    scorer: Result<RuleScorer, RuleError>,
    loaded: Arc<Loaded>,
}

impl Reported {
    fn attempt(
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

impl Scorer for Reported {
    fn begin_pass(&mut self) -> Result<(), ScoreError> {
        self.attempt(RuleScorer::begin_pass)
    }

    fn score(&mut self, batch: &Candidates, verdicts: &mut [Verdict]) -> Result<(), ScoreError> {
        self.attempt(|scorer| scorer.score(batch, verdicts))
    }
}
