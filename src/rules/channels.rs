//! Gives each trade channel that names a module its judge.

use std::{collections::BTreeMap, sync::Arc};

use bevy_ecs::prelude::*;
use foldhash::HashMap;
use parking_lot::Mutex;

use super::{
    Judgement, RuleHash,
    judge::{self, Judge},
    library::Library,
    limits,
    report::Outbox,
    slot::{Loaded, Purpose},
};
use crate::{
    config::Config,
    pokemon::{Pokemon, Traits},
    rule_policy::OnFailure,
    trade::{ChannelId, ChannelModule, ChannelModules, ChannelRule, Channels, Ruling},
};

/// The most rulings that a channel remembers.
const REMEMBERED: usize = 1 << 16;

#[derive(Default)]
pub(super) struct Installed {
    /// From the last valid config.
    named: BTreeMap<ChannelId, ChannelRule>,
    courts: BTreeMap<ChannelId, Arc<Court>>,
}

pub(super) fn install(
    channels: Res<Channels>,
    mut modules: ResMut<ChannelModules>,
    mut library: ResMut<Library>,
    outbox: Res<Outbox>,
    mut installed: Local<Installed>,
) {
    let Installed { named, courts } = &mut *installed;
    if channels.is_changed() && channels.validate().is_ok() {
        let all = channels.channels.iter();
        *named = all
            .filter_map(|it| Some((it.id.clone(), it.rule.clone()?)))
            .collect();
        let paths: Vec<_> = named.values().map(|rule| rule.module.as_str()).collect();
        library.want(Purpose::Channel, &paths, &outbox);
        for (id, _) in courts.extract_if(.., |id, _| !named.contains_key(id)) {
            modules.0.remove(&id);
        }
    }
    for (id, rule) in named {
        let old = courts.get(id);
        let swapped = library.successor(Purpose::Channel, &rule.module, old.map(|it| &it.loaded));
        let outdated = old.filter(|court| court.on_failure != rule.on_failure);
        if let Some(loaded) = swapped.or_else(|| Some(outdated?.loaded.clone())) {
            let court = Arc::new(Court::new(loaded, rule.on_failure));
            modules.0.insert(id.clone(), court.clone());
            courts.insert(id.clone(), court);
        }
    }
    for court in courts.values() {
        let mut docket = court.docket.lock();
        (docket.fuel, docket.behind) = (limits::PASS_FUEL, false);
    }
}

/// One channel's module, held to a budget for each tick. Offers past it stay undecided till later.
struct Court {
    loaded: Arc<Loaded>,
    on_failure: OnFailure,
    docket: Mutex<Docket>,
}

#[derive(Default)]
struct Docket {
    judge: Option<Judge>,
    /// An offer is asked about several times, and a module's answer depends on nothing else.
    rulings: HashMap<RuleHash, Ruling>,
    offer: Vec<u8>,
    fuel: u64,
    behind: bool,
}

impl Court {
    fn new(loaded: Arc<Loaded>, on_failure: OnFailure) -> Self {
        let docket = Docket {
            judge: loaded.module.clone().ok().map(Judge::new),
            ..Docket::default()
        };
        Self {
            loaded,
            on_failure,
            docket: Mutex::new(docket),
        }
    }
}

impl ChannelModule for Court {
    fn judge(&self, pokemon: &Pokemon, traits: &Traits) -> Ruling {
        let failed = match self.on_failure {
            OnFailure::FallBack => Ruling::Accept,
            OnFailure::Hold => Ruling::Undecided,
        };
        let docket = &mut *self.docket.lock();
        let Some(judge) = &mut docket.judge else {
            return failed;
        };
        judge::encode(pokemon, traits, 0, &mut docket.offer);
        let key = RuleHash::of(&docket.offer);
        if let Some(ruling) = docket.rulings.get(&key) {
            return ruling.clone();
        }
        if docket.fuel == 0 {
            docket.behind = true;
            return Ruling::Undecided;
        }
        let ruling = match judge.judge(pokemon, traits) {
            Ok(Judgement::Accept) => Ruling::Accept,
            Ok(Judgement::Band(band)) => Ruling::Band(band),
            Ok(Judgement::Refuse(reason)) => Ruling::Refuse(reason),
            Err(error) => {
                self.loaded.reporter.report(&error);
                failed
            }
        };
        docket.fuel = docket.fuel.saturating_sub(judge.last_cost());
        if docket.rulings.len() >= REMEMBERED {
            docket.rulings.clear();
        }
        docket.rulings.insert(key, ruling.clone());
        ruling
    }

    fn is_behind(&self) -> bool {
        self.docket.lock().behind
    }
}
