//! Every module that the configs name, kept in step with the files and the store.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use bevy_asset::prelude::*;
use bevy_ecs::prelude::*;
use tracing::warn;

use super::{
    RuleName,
    file::RuleFile,
    report::Outbox,
    slot::{Loaded, Purpose, Slot},
    versions::{self, Current},
};
use crate::{
    clock::{Clock, Timestamp},
    config::{ConfigStatus, ReloadConfig},
    store::{Store, StoreError, Transaction},
    stream::StoreJob,
    text::Printable,
};

/// How often the store is asked for the current versions.
const POLL: Duration = Duration::from_millis(500);

type Key = (Purpose, String);

#[derive(Resource, Default)]
pub(super) struct Library {
    slots: BTreeMap<Key, Slot>,
    asking: StoreJob<(), Vec<Answer>>,
    asked_at: Option<Timestamp>,
}

struct Question {
    key: Key,
    name: Option<RuleName>,
    known: Option<Current>,
}

enum Answer {
    Unpublished(Key),
    Moved(Key, Current, Option<Vec<u8>>),
}

impl Library {
    /// Keeps exactly these modules for `purpose`.
    pub fn want(&mut self, purpose: Purpose, paths: &[&str], outbox: &Outbox) {
        (self.slots).retain(|key, _| key.0 != purpose || paths.contains(&key.1.as_str()));
        for &path in paths {
            let key = (purpose, path.to_owned());
            if self.slots.contains_key(&key) {
                continue;
            }
            let slot = Slot::new(purpose, path, outbox);
            let mut others = self.slots.iter().filter(|(key, _)| key.1 != path);
            if let Some(((_, other), _)) = others.find(|(_, other)| other.name() == slot.name()) {
                let (path, other) = (Printable(path), Printable(other));
                warn!("`{path}` and `{other}` share a name: a published version replaces both");
            }
            self.slots.insert(key, slot);
            self.asked_at = None;
        }
    }

    /// What a queue or channel that names `path` should install in place of `installed`, if
    /// anything.
    ///
    /// A module that works is not replaced by one that failed to load, even if the config's path
    /// has changed. The exception is a rollback.
    pub fn successor(
        &self,
        purpose: Purpose,
        path: &str,
        installed: Option<&Arc<Loaded>>,
    ) -> Option<Arc<Loaded>> {
        let mut slots = self.slots.iter();
        let (_, slot) = slots.find(|(key, _)| key.0 == purpose && key.1 == path)?;
        let loaded = slot.loaded.as_ref()?;
        let stays =
            |old: &Arc<Loaded>| Arc::ptr_eq(old, loaded) || (old.module.is_ok() && !loaded.evicts);
        (!installed.is_some_and(stays)).then(|| loaded.clone())
    }

    fn ask(&mut self, store: &Store, now: Timestamp) {
        // The difference is taken in both directions, since the clock can be set back.
        let due = self
            .asked_at
            .is_none_or(|at| (now - at).max(at - now) >= POLL);
        if !due || self.asking.is_running() || self.slots.is_empty() {
            return;
        }
        let question = |(key, slot): (&Key, &Slot)| Question {
            key: key.clone(),
            name: slot.name(),
            known: slot.published(),
        };
        let questions: Vec<_> = self.slots.iter().map(question).collect();
        self.asked_at = Some(now);
        self.asking.start(store, (), |(), session| {
            session.read(|tx| answer(tx, questions))
        });
    }
}

pub(super) fn refresh(
    mut library: ResMut<Library>,
    mut status: ResMut<ConfigStatus>,
    store: Res<Store>,
    clock: Res<Clock>,
    assets: Res<AssetServer>,
    files: Res<Assets<RuleFile>>,
) {
    // An error is ignored: the store reports its own outages, and the modules stay as they are.
    let answers = library.asking.poll().and_then(|run| run.1.ok());
    for answer in answers.unwrap_or_default() {
        let (Answer::Unpublished(key) | Answer::Moved(key, ..)) = &answer;
        match (library.slots.get_mut(key), answer) {
            (Some(slot), Answer::Unpublished(_)) => slot.use_file(&assets),
            (Some(slot), Answer::Moved(_, current, bytes)) => slot.use_version(current, bytes),
            (None, _) => {}
        }
    }
    library.ask(&store, clock.now());
    for slot in library.slots.values_mut() {
        slot.advance(&assets, &files, store.is_lockstep());
    }
    let slots = || library.slots.values();
    status.modules_loading = slots().any(Slot::is_loading);
    status.is_polling_versions = library.asking.is_running();
    let (rules, errors) = (
        slots().map(|it| &it.status),
        slots().flat_map(|it| &it.error),
    );
    if !rules.clone().eq(&status.rules) || !errors.clone().eq(&status.module_errors) {
        (status.rules, status.module_errors) =
            (rules.cloned().collect(), errors.cloned().collect());
    }
}

pub(super) fn reload(_: On<ReloadConfig>, mut library: ResMut<Library>, assets: Res<AssetServer>) {
    library
        .slots
        .values_mut()
        .for_each(|slot| slot.reload(&assets));
}

fn answer(tx: &mut Transaction, questions: Vec<Question>) -> Result<Vec<Answer>, StoreError> {
    let mut answers = Vec::new();
    for Question { key, name, known } in questions {
        match name.map_or(Ok(None), |name| versions::current(tx, &name))? {
            None => answers.push(Answer::Unpublished(key)),
            Some(current) if Some(current) == known => {}
            Some(current) => {
                answers.push(Answer::Moved(
                    key,
                    current,
                    versions::code(tx, current.hash)?,
                ));
            }
        }
    }
    Ok(answers)
}
