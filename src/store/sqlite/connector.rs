//! Opens a SQLite file.

use std::path::{self, Path, PathBuf};

use futures_lite::future::block_on;
use parking_lot::Mutex;
use sqlx::{
    ConnectOptions, SqliteConnection,
    sqlite::{SqliteConnectOptions, SqliteLockingMode, SqliteSynchronous},
};

use super::{
    Sqlite,
    files::{FileId, Files},
    wait,
};
use crate::store::{
    backend::Access,
    error::{Result, StoreError},
    sql::{
        Sql,
        driver::{LOCK_TIMEOUT, explain},
    },
};

/// Makes the connections to one path.
pub(in crate::store) struct Connector {
    pub path: PathBuf,
    /// The file that a node started on. It connects again to no other: that one may be half copied,
    /// or lack what the node has confirmed.
    node_file: Mutex<Option<FileId>>,
}

impl Connector {
    pub fn new(path: PathBuf) -> Self {
        let node_file = Mutex::default();
        Self { path, node_file }
    }

    pub fn connect(&self, access: Access) -> Result<Sql<Sqlite>> {
        if let Access::Node { first: false, .. } = access
            && let Some(file) = *self.node_file.lock()
        {
            file.check(&absolute(&self.path)?)?;
        }
        let sqlite = open(&self.path, access)?;
        if let Access::Node { first: true, .. } = access {
            *self.node_file.lock() = FileId::of(&self.path);
        }
        Sql::open(sqlite, access)
    }
}

pub(in crate::store) fn open(path: &Path, access: Access) -> Result<Sqlite> {
    let path = &absolute(path)?;
    let create = matches!(access, Access::Node { first: true, .. });
    if !access.is_node() && !path.exists() {
        let why = format!("{} does not exist", path.display());
        return Err(StoreError::Address(why));
    }
    // Setting the cache size reads the file, so a failure to read shows as a failure to connect.
    let options = SqliteConnectOptions::new()
        .filename(path)
        .create_if_missing(create)
        .read_only(access == Access::Read)
        .synchronous(SqliteSynchronous::Full)
        .busy_timeout(LOCK_TIMEOUT)
        .pragma("cache_size", "-65536")
        .pragma("temp_store", "memory")
        .pragma("wal_autocheckpoint", "8000")
        .statement_cache_capacity(256)
        .row_buffer_size(4096)
        .disable_statement_logging();
    let (connection, files) = match block_on(options.connect()) {
        Err(error) if access == Access::Read && cannot_create_log(&error) => {
            open_without_locks(path, options)?
        }
        connection => (connection.map_err(explain)?, Files::of(path)),
    };
    Ok(Sqlite {
        connection: Some(connection),
        files,
        presence_path: path.with_added_extension("lock"),
        presence: None,
    })
}

/// To SQLite some relative names, such as `:memory:`, mean a database that is never saved.
fn absolute(path: &Path) -> Result<PathBuf> {
    path::absolute(path).map_err(|error| StoreError::Address(error.to_string()))
}

/// Even a reader needs the write-ahead log and its index, and creates them if they are missing.
fn cannot_create_log(error: &sqlx::Error) -> bool {
    // SQLite's CANTOPEN and READONLY_DIRECTORY.
    let code = error.as_database_error().and_then(|error| error.code());
    matches!(code.as_deref(), Some("14" | "1544"))
}

/// Opens a copy in a read-only folder. The locks live in the log's index, which cannot be created.
fn open_without_locks(
    path: &Path,
    options: SqliteConnectOptions,
) -> Result<(SqliteConnection, Files)> {
    let files = Files::unlocked(path);
    let options = if files.has_log() {
        // `immutable` would skip the commits in the log. This mode indexes them in memory.
        let no_locks = if cfg!(windows) {
            "win32-none"
        } else {
            "unix-none"
        };
        options
            .vfs(no_locks)
            .locking_mode(SqliteLockingMode::Exclusive)
    } else {
        options.immutable(true)
    };
    Ok((wait(options.connect())?, files))
}
