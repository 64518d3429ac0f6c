//! Notices when the files of an open database are deleted or replaced.
//!
//! SQLite goes on writing to a deleted file without an error. Nothing here opens a file, because
//! closing it again would release every lock that SQLite holds on it in this process.

use std::{
    path::{Path, PathBuf},
    time::SystemTime,
};

use crate::store::error::{Result, StoreError};

/// Tells a file from another that later takes its name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct FileId {
    #[cfg(unix)]
    inode: u64,
    /// The number of a deleted inode is given out again.
    created: Option<SystemTime>,
}

impl FileId {
    pub fn of(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok()?;
        Some(Self {
            #[cfg(unix)]
            inode: std::os::unix::fs::MetadataExt::ino(&metadata),
            created: metadata.created().ok(),
        })
    }

    /// Fails unless `path` still names this file.
    pub fn check(self, path: &Path) -> Result<()> {
        let what = match Self::of(path) {
            Some(found) if found == self => return Ok(()),
            Some(_) => "was replaced while in use: put the old one back, or restart the server",
            None => "was deleted or moved while in use",
        };
        let why = format!("{} {what}", path.display());
        Err(StoreError::Unavailable(why))
    }
}

/// The files behind one connection.
pub(super) struct Files {
    /// The database, its write-ahead log and the log's index, each with the file first seen there.
    seen: [(PathBuf, Option<FileId>); 3],
    /// How the files stood at first, if the connection takes no locks to keep writers out.
    unlocked: Option<[Option<(u64, SystemTime)>; 3]>,
}

impl Files {
    pub fn of(database: &Path) -> Self {
        let paths = [
            database.into(),
            beside(database, "-wal"),
            beside(database, "-shm"),
        ];
        let mut seen = paths.map(|path: PathBuf| (path, None));
        // Until a connection has read in WAL mode, another may rightly delete the other two.
        seen[0].1 = FileId::of(database);
        Self {
            seen,
            unlocked: None,
        }
    }

    /// Files that also must not change.
    pub fn unlocked(database: &Path) -> Self {
        let mut files = Self::of(database);
        files.unlocked = Some(files.sizes_and_times());
        files
    }

    pub fn has_log(&self) -> bool {
        self.seen[1].0.exists()
    }

    pub fn check(&mut self) -> Result<()> {
        for (path, seen) in &mut self.seen {
            match seen {
                Some(file) => file.check(path)?,
                None => *seen = FileId::of(path),
            }
        }
        match self.unlocked {
            Some(at_first) if at_first != self.sizes_and_times() => Err(StoreError::Unavailable(
                "it changed while it was read from a read-only folder".into(),
            )),
            _ => Ok(()),
        }
    }

    fn sizes_and_times(&self) -> [Option<(u64, SystemTime)>; 3] {
        self.seen.each_ref().map(|(path, _)| {
            let metadata = path.metadata().ok()?;
            Some((metadata.len(), metadata.modified().ok()?))
        })
    }
}

/// SQLite follows symbolic links, and keeps its other files beside the real one.
fn beside(database: &Path, suffix: &str) -> PathBuf {
    let real = database.canonicalize().unwrap_or_else(|_| database.into());
    let mut name = real.into_os_string();
    name.push(suffix);
    name.into()
}
