//! Loads and compiles one module that a config names, from its file or its published version.

use std::{
    sync::Arc,
    thread::{self, JoinHandle},
};

use bevy_asset::prelude::*;

use super::{
    RuleError, RuleLoaded, RuleModule, RuleName,
    file::{RuleFile, WatchedFile},
    report::{Outbox, Reporter},
    sandbox::{JUDGE, SCORE},
    versions::Current,
};
use crate::config::notice::RuleStatus;

/// Whether a queue or a channel names the module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Purpose {
    #[cfg_attr(not(feature = "matchmaking"), expect(dead_code))]
    Queue,
    Channel,
}

/// The last good module or, if there has been none, the reason why it was refused.
pub(super) struct Loaded {
    pub module: Result<RuleModule, RuleError>,
    pub reporter: Reporter,
    /// Whether this replaces a good module that is installed. An error does so only after a
    /// rollback.
    pub evicts: bool,
}

/// The loading state of one module that a config names.
pub(super) struct Slot {
    purpose: Purpose,
    path: String,
    origin: Origin,
    /// The code that was last sent to the compiler. If the same is read again, it is not compiled.
    latest: Option<Code>,
    compiling: Option<(Option<u32>, Compiling)>,
    /// The module in force was rolled back, so it is removed even if the file fails to load.
    rolled_back: bool,
    /// `None` until the first load has ended.
    pub loaded: Option<Arc<Loaded>>,
    /// The module that was last put in force, for the operator.
    pub status: RuleStatus,
    /// Why the last load was refused, if it was.
    pub error: Option<String>,
    outbox: Outbox,
}

type Compiling = JoinHandle<Result<RuleModule, RuleError>>;

enum Origin {
    /// The store is asked first, so that a file never runs in place of a published version.
    Unknown,
    Published(Current),
    File(WatchedFile),
    /// Nothing is published, and the path names no file that can be loaded.
    Unreadable,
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
            rolled_back: false,
            loaded: None,
            status: RuleStatus {
                module: Some(path.to_owned()),
                ..RuleStatus::default()
            },
            error: None,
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

    /// Switches to the version that the store now has as current.
    pub fn use_version(&mut self, current: Current, bytes: Option<Vec<u8>>) {
        self.origin = Origin::Published(current);
        let damaged = || format!("version {} is damaged in the database", current.number);
        let bytes = bytes.ok_or_else(|| RuleError::Unreadable(damaged()));
        self.start_compiling(Some(current.number), bytes.map(Arc::from));
    }

    /// Switches to the file, since the store has no current version.
    pub fn use_file(&mut self, assets: &AssetServer) {
        if matches!(self.origin, Origin::File(_) | Origin::Unreadable) {
            return;
        }
        self.rolled_back = matches!(self.origin, Origin::Published(_));
        // A version that is still being compiled has been rolled back too.
        (self.latest, self.compiling) = (None, None);
        let path = self.path.to_lowercase();
        let file = if path.ends_with(".wasm") || path.ends_with(".wat") {
            WatchedFile::new(&self.path, assets)
        } else {
            let why = "no version of it is published, and it names no .wasm or .wat file";
            Err(RuleError::Unreadable(why.into()))
        };
        self.origin = file.map(Origin::File).unwrap_or_else(|error| {
            self.start_compiling(None, Err(error));
            Origin::Unreadable
        });
    }

    pub fn is_loading(&self) -> bool {
        let reading = matches!(&self.origin, Origin::File(file) if file.is_loading);
        reading || self.compiling.is_some() || matches!(self.origin, Origin::Unknown)
    }

    pub fn reload(&mut self, assets: &AssetServer) {
        if let Origin::File(file) = &mut self.origin {
            file.reload(assets);
        }
    }

    /// Handles a read or a compilation that has ended. With `wait`, it blocks until a compilation
    /// ends.
    pub fn advance(&mut self, assets: &AssetServer, files: &Assets<RuleFile>, wait: bool) {
        if let Origin::File(file) = &mut self.origin
            && let Some(bytes) = file.take_finished_load(assets, files)
        {
            self.start_compiling(None, bytes);
        }
        let ended = self
            .compiling
            .take_if(|(_, thread)| wait || thread.is_finished());
        if let Some((version, thread)) = ended {
            let module = thread.join();
            let module = module.unwrap_or_else(|_| Err(RuleError::invalid("the compiler gave up")));
            match module.and_then(|module| self.purpose.check(module)) {
                Ok(module) => self.activate(version, module),
                Err(error) => self.refuse(error),
            }
        }
    }

    /// Starts to compile new code. A compilation that is still running is out of date, and is
    /// abandoned.
    fn start_compiling(&mut self, version: Option<u32>, bytes: Result<Arc<[u8]>, RuleError>) {
        let code = bytes.clone().ok().map(|bytes| Code { version, bytes });
        if code.is_some() && code == self.latest {
            return;
        }
        (self.latest, self.compiling) = (code, None);
        // This needs a thread: without Bevy's `multi_threaded` feature, tasks run on the tick's
        // thread.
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

    fn activate(&mut self, version: Option<u32>, module: RuleModule) {
        let hash = module.hash();
        (self.rolled_back, self.error) = (false, None);
        (self.status.hash, self.status.version) = (Some(hash.to_string()), version);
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
        self.error = Some(match self.published() {
            Some(Current { number, .. }) => format!("version {number} of {}: {error}", self.path),
            None => format!("{}: {error}", self.path),
        });
        if self.rolled_back || self.loaded.as_ref().is_none_or(|last| last.module.is_err()) {
            (self.status.hash, self.status.version) = (None, None);
            self.loaded = Some(Arc::new(Loaded {
                module: Err(error),
                reporter,
                evicts: self.rolled_back,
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
