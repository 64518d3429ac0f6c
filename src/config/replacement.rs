//! Reloads an asset whose file was replaced in a way that Bevy's watcher misses.
//!
//! Bevy reloads a path that is created or written to, and ignores renames. But many editors save by
//! renaming a new file over the old one, and Kubernetes updates a mounted ConfigMap by renaming a
//! link to its folder, which raises no event for the file at all. So the contents are compared
//! instead.

use std::time::{Duration, Instant};

use bevy_asset::{AssetPath, AssetServer, AssetServerMode};
use bevy_tasks::{IoTaskPool, Task, futures::check_ready};

use crate::bounded::SizeLimit;

/// This is longer than the 300 ms for which Bevy's watcher holds an event back.
const INTERVAL: Duration = Duration::from_millis(500);

/// Tells one version of a file from another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fingerprint {
    Contents(blake3::Hash),
    /// The file is there, but reading it fails, as it does when the file is too large.
    Unreadable,
}

impl Fingerprint {
    pub fn of(read: &std::io::Result<Vec<u8>>) -> Self {
        read.as_ref().map_or(Self::Unreadable, |bytes| {
            Self::Contents(blake3::hash(bytes))
        })
    }
}

/// Reads one asset's file twice a second, if the App watches for changes.
pub(crate) struct ReplacementCheck {
    limit: SizeLimit,
    due: Instant,
    reading: Option<Task<Option<Fingerprint>>>,
    /// What the latest read found, which is `None` for a missing file.
    latest: Option<Fingerprint>,
    /// How many reads in a row have found that.
    times_seen: u32,
}

impl ReplacementCheck {
    pub fn new(limit: SizeLimit) -> Self {
        Self {
            limit,
            due: Instant::now() + INTERVAL,
            reading: None,
            latest: None,
            times_seen: 0,
        }
    }

    /// Call this in each update. It reloads `path` if its file is no longer the one that was
    /// `loaded`.
    pub fn update(&mut self, assets: &AssetServer, path: &AssetPath, loaded: Option<Fingerprint>) {
        if let Some(found) = self.reading.as_mut().and_then(check_ready) {
            (self.reading, self.due) = (None, Instant::now() + INTERVAL);
            if found != self.latest {
                (self.latest, self.times_seen) = (found, 0);
            }
            self.times_seen = self.times_seen.saturating_add(1);
            // Waiting for the second read skips a half-written file, and lets Bevy's watcher act
            // first.
            if self.times_seen == 2 && found.is_some() && found != loaded {
                assets.reload(path);
            }
        }
        if self.reading.is_none() && assets.watching_for_changes() && Instant::now() >= self.due {
            let read = fingerprint(assets.clone(), path.clone_owned(), self.limit);
            self.reading = Some(IoTaskPool::get().spawn(read));
        }
    }
}

/// Gives `None` for a missing file.
pub(super) async fn fingerprint(
    assets: AssetServer,
    path: AssetPath<'static>,
    limit: SizeLimit,
) -> Option<Fingerprint> {
    let source = assets.get_source(path.source()).ok()?;
    let files = match assets.mode() {
        AssetServerMode::Unprocessed => source.reader(),
        AssetServerMode::Processed => source.processed_reader().ok()?,
    };
    let mut file = files.read(path.path()).await.ok()?;
    Some(Fingerprint::of(&limit.read_asset(&mut *file).await))
}
