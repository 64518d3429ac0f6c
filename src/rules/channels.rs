//! Installs the module that a trade channel names, and runs it within a budget for each tick.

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

const MAX_CACHED_RULINGS: usize = 1 << 16;

#[derive(Default)]
pub(super) struct Installed {
    /// Each channel's rule, from the last valid config.
    configured: BTreeMap<ChannelId, ChannelRule>,
    runners: BTreeMap<ChannelId, Arc<ChannelRunner>>,
}

/// Keeps each channel's module in step with the config, and refills the channels' fuel for this
/// tick.
pub(super) fn install(
    channels: Res<Channels>,
    mut modules: ResMut<ChannelModules>,
    mut library: ResMut<Library>,
    outbox: Res<Outbox>,
    mut installed: Local<Installed>,
) {
    let Installed {
        configured,
        runners,
    } = &mut *installed;
    if channels.is_changed() && channels.validate().is_ok() {
        let all = channels.channels.iter();
        *configured = all
            .filter_map(|it| Some((it.id.clone(), it.rule.clone()?)))
            .collect();
        let paths: Vec<_> = configured
            .values()
            .map(|rule| rule.module.as_str())
            .collect();
        library.want(Purpose::Channel, &paths, &outbox);
        for (id, _) in runners.extract_if(.., |id, _| !configured.contains_key(id)) {
            modules.0.remove(&id);
        }
    }
    for (id, rule) in configured {
        let old = runners.get(id);
        let swapped = library.successor(Purpose::Channel, &rule.module, old.map(|it| &it.loaded));
        let outdated = old.filter(|runner| runner.on_failure != rule.on_failure);
        if let Some(loaded) = swapped.or_else(|| Some(outdated?.loaded.clone())) {
            let runner = Arc::new(ChannelRunner::new(loaded, rule.on_failure));
            modules.0.insert(id.clone(), runner.clone());
            runners.insert(id.clone(), runner);
        }
    }
    for runner in runners.values() {
        let mut state = runner.state.lock();
        (state.fuel, state.is_behind) = (limits::PASS_FUEL, false);
    }
}

/// Runs one channel's module. Once a tick's fuel is used up, offers stay undecided until a later
/// tick.
struct ChannelRunner {
    loaded: Arc<Loaded>,
    on_failure: OnFailure,
    state: Mutex<RunnerState>,
}

#[derive(Default)]
struct RunnerState {
    judge: Option<Judge>,
    /// Trading asks about an offer several times, and the answer depends on the offer alone. So the
    /// answers are cached, by the hash of the encoded offer.
    rulings: HashMap<RuleHash, Ruling>,
    /// A buffer for encoding offers.
    offer: Vec<u8>,
    /// What is left for this tick.
    fuel: u64,
    /// Whether an offer has been left undecided in this tick for lack of fuel.
    is_behind: bool,
}

impl ChannelRunner {
    fn new(loaded: Arc<Loaded>, on_failure: OnFailure) -> Self {
        let state = RunnerState {
            judge: loaded.module.clone().ok().map(Judge::new),
            ..RunnerState::default()
        };
        Self {
            loaded,
            on_failure,
            state: Mutex::new(state),
        }
    }
}

impl ChannelModule for ChannelRunner {
    fn judge(&self, pokemon: &Pokemon, traits: &Traits) -> Ruling {
        let on_failure = match self.on_failure {
            OnFailure::FallBack => Ruling::Accept,
            OnFailure::Hold => Ruling::Undecided,
        };
        let state = &mut *self.state.lock();
        let Some(judge) = &mut state.judge else {
            return on_failure;
        };
        judge::encode(pokemon, traits, 0, &mut state.offer);
        let key = RuleHash::of(&state.offer);
        if let Some(ruling) = state.rulings.get(&key) {
            return ruling.clone();
        }
        if state.fuel == 0 {
            state.is_behind = true;
            return Ruling::Undecided;
        }
        let ruling = match judge.judge(pokemon, traits) {
            Ok(Judgement::Accept) => Ruling::Accept,
            Ok(Judgement::Band(band)) => Ruling::Band(band),
            Ok(Judgement::Refuse(reason)) => Ruling::Refuse(reason),
            Err(error) => {
                self.loaded.reporter.report(&error);
                on_failure
            }
        };
        state.fuel = state.fuel.saturating_sub(judge.last_cost());
        if state.rulings.len() >= MAX_CACHED_RULINGS {
            state.rulings.clear();
        }
        state.rulings.insert(key, ruling.clone());
        ruling
    }

    fn is_behind(&self) -> bool {
        self.state.lock().is_behind
    }
}
