//! One module that a config names: where it comes from, and what of it is in force.

use std::{
    sync::Arc,
    thread::{self, JoinHandle},
};

use bevy_asset::prelude::*;

use super::{
    RuleError, RuleLoaded, RuleModule, RuleName,
    file::{RuleFile, Watch},
    report::{Outbox, Reporter},
    sandbox::{JUDGE, SCORE},
    versions::Current,
};

/// What a module is named for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Purpose {
    #[cfg_attr(not(feature = "matchmaking"), expect(dead_code))]
    Queue,
    Channel,
}

/// The last good module, or for want of one the reason why.
pub(super) struct Loaded {
    pub module: Result<RuleModule, RuleError>,
    pub reporter: Reporter,
    /// Whether it ends the use of a good module even if it has none to offer.
    pub evicts: bool,
}

pub(super) struct Slot {
    purpose: Purpose,
    path: String,
    origin: Origin,
    /// What was last sent to the compiler. Reading it again changes nothing.
    latest: Option<Code>,
    compiling: Option<(Option<u32>, Compiling)>,
    /// The module in force was rolled back, so it must go whether or not the file is good.
    withdrawn: bool,
    /// `None` until the first load has ended.
    pub loaded: Option<Arc<Loaded>>,
    outbox: Outbox,
}

type Compiling = JoinHandle<Result<RuleModule, RuleError>>;

enum Origin {
    /// The store is asked first, so that a file never runs in place of a published version.
    Unknown,
    Published(Current),
    File(Watch),
    Nowhere,
}

#[derive(PartialEq)]
struct Code {
    version: Option<u32>,
    bytes: Arc<[u8]>,
}

impl Slot {
    pub fn new(purpose: Purpose, path: &str, outbox: &Outbox) -> Self {
        Self {
            purpose,
            path: path.to_owned(),
            origin: Origin::Unknown,
            latest: None,
            compiling: None,
            withdrawn: false,
            loaded: None,
            outbox: outbox.clone(),
        }
    }

    /// `None` for a path whose file name cannot be an id, which nothing can be published as.
    pub fn name(&self) -> Option<RuleName> {
        RuleName::new(&self.path).ok()
    }

    pub fn published(&self) -> Option<Current> {
        match self.origin {
            Origin::Published(current) => Some(current),
            _ => None,
        }
    }

    /// Follows the store, which has made another version current.
    pub fn use_version(&mut self, current: Current, bytes: Option<Vec<u8>>) {
        self.origin = Origin::Published(current);
        let damaged = || format!("version {} is damaged in the database", current.number);
        let bytes = bytes.ok_or_else(|| RuleError::Unreadable(damaged()));
        self.take(Some(current.number), bytes.map(Arc::from));
    }

    /// Follows the store, which has no current version.
    pub fn use_file(&mut self, assets: &AssetServer) {
        if matches!(self.origin, Origin::File(_) | Origin::Nowhere) {
            return;
        }
        self.withdrawn = matches!(self.origin, Origin::Published(_));
        // A version that is still on its way has been rolled back too.
        (self.latest, self.compiling) = (None, None);
        let path = self.path.to_lowercase();
        let watch = if path.ends_with(".wasm") || path.ends_with(".wat") {
            Watch::new(&self.path, assets)
        } else {
            let why = "no version of it is published, and it names no .wasm or .wat file";
            Err(RuleError::Unreadable(why.into()))
        };
        self.origin = watch.map(Origin::File).unwrap_or_else(|error| {
            self.take(None, Err(error));
            Origin::Nowhere
        });
    }

    pub fn is_loading(&self) -> bool {
        let reading = matches!(&self.origin, Origin::File(watch) if watch.awaited);
        reading || self.compiling.is_some()
    }

    pub fn reload(&mut self, assets: &AssetServer) {
        if let Origin::File(watch) = &mut self.origin {
            watch.reload(assets);
        }
    }

    /// Takes in what has been read or compiled. With `wait` it blocks on a compile.
    pub fn advance(&mut self, assets: &AssetServer, files: &Assets<RuleFile>, wait: bool) {
        if let Origin::File(watch) = &mut self.origin
            && let Some(bytes) = watch.news(assets, files)
        {
            self.take(None, bytes);
        }
        let ended = self
            .compiling
            .take_if(|(_, thread)| wait || thread.is_finished());
        if let Some((version, thread)) = ended {
            let module = thread.join();
            let module = module.unwrap_or_else(|_| Err(RuleError::invalid("the compiler gave up")));
            match module.and_then(|module| self.purpose.check(module)) {
                Ok(module) => self.adopt(version, module),
                Err(error) => self.refuse(error),
            }
        }
    }

    /// Starts on new code. What was being compiled is out of date, and is not waited for.
    fn take(&mut self, version: Option<u32>, bytes: Result<Arc<[u8]>, RuleError>) {
        let code = bytes.clone().ok().map(|bytes| Code { version, bytes });
        if code.is_some() && code == self.latest {
            return;
        }
        (self.latest, self.compiling) = (code, None);
        // Not a task: without Bevy's `multi_threaded` feature, tasks run on the tick's thread.
        let started = bytes.and_then(|bytes| {
            let thread = thread::Builder::new().name("wonder rules".into());
            let thread = thread.spawn(move || RuleModule::compile(&bytes));
            thread.map_err(|error| RuleError::Unreadable(error.to_string()))
        });
        match started {
            Ok(thread) => self.compiling = Some((version, thread)),
            Err(error) => self.refuse(error),
        }
    }

    fn adopt(&mut self, version: Option<u32>, module: RuleModule) {
        let hash = module.hash();
        self.withdrawn = false;
        self.loaded = Some(Arc::new(Loaded {
            module: Ok(module),
            reporter: Reporter::new(&self.path, Some(hash), &self.outbox),
            evicts: true,
        }));
        self.outbox.loaded(RuleLoaded {
            module: self.path.clone(),
            hash,
            version,
        });
    }

    fn refuse(&mut self, error: RuleError) {
        let reporter = Reporter::new(&self.path, None, &self.outbox);
        reporter.report(&error);
        if self.withdrawn || self.loaded.as_ref().is_none_or(|last| last.module.is_err()) {
            self.loaded = Some(Arc::new(Loaded {
                module: Err(error),
                reporter,
                evicts: self.withdrawn,
            }));
        }
    }
}

impl Purpose {
    fn check(self, module: RuleModule) -> Result<RuleModule, RuleError> {
        match self {
            Self::Queue if !module.scores_matches() => Err(SCORE.missing()),
            Self::Channel if !module.judges_offers() => Err(JUDGE.missing()),
            _ => Ok(module),
        }
    }
}
