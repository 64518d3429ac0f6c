//! Where the data lives.

use std::{fmt, str::FromStr};

use super::{
    backend::{Access, Backend},
    error::{Result, StoreError},
    memory::Memory,
};
use crate::clock::Clock;

/// The address of a database. Clones name the same one.
///
/// Parse it from `sqlite://PATH`, a plain file path, or `postgres://USER:PASSWORD@HOST/NAME`.
/// Neither `Display` nor `Debug` shows the password.
#[derive(Clone)]
pub struct Database(Kind);

#[derive(Clone)]
enum Kind {
    Memory(Memory),
    #[cfg(feature = "sqlite")]
    Sqlite(std::sync::Arc<super::sqlite::Connector>),
    #[cfg(feature = "postgres")]
    Postgres(std::sync::Arc<super::postgres::Connector>),
    #[cfg(not(feature = "sqlite"))]
    Unset,
}

impl Database {
    /// A new, empty database that lasts as long as its clones. For tests: Apps that are given
    /// clones share it, and `clock` times their leases.
    pub fn memory(clock: Clock) -> Self {
        Self(Kind::Memory(Memory::new(clock)))
    }

    /// A SQLite file, which a node creates if it is missing.
    #[cfg(feature = "sqlite")]
    pub fn sqlite(path: impl Into<std::path::PathBuf>) -> Self {
        Self(Kind::Sqlite(
            super::sqlite::Connector::new(path.into()).into(),
        ))
    }

    /// Copies one snapshot of a SQLite database into a new file. It blocks, and is safe while a
    /// server runs. Any other kind of database is refused.
    #[cfg(feature = "sqlite")]
    pub fn back_up(&self, to: impl AsRef<std::path::Path>) -> Result<()> {
        match &self.0 {
            Kind::Sqlite(file) => super::backup::back_up(&file.path, to.as_ref()),
            _ => Err(refuse(
                "only SQLite is backed up this way; for PostgreSQL, use pg_dump",
            )),
        }
    }

    pub(super) fn connect(&self, access: Access) -> Result<Box<dyn Backend>> {
        match &self.0 {
            Kind::Memory(memory) => Ok(Box::new(memory.connect(access))),
            #[cfg(feature = "sqlite")]
            Kind::Sqlite(file) => Ok(Box::new(file.connect(access)?)),
            #[cfg(feature = "postgres")]
            Kind::Postgres(server) => Ok(Box::new(server.connect(access)?)),
            #[cfg(not(feature = "sqlite"))]
            Kind::Unset => Err(refuse(
                "without the `sqlite` feature, give `StorePlugin` one",
            )),
        }
    }
}

impl Default for Database {
    /// The SQLite file `wonder.db`. A build without SQLite has no default, and its node halts.
    fn default() -> Self {
        #[cfg(feature = "sqlite")]
        return Self::sqlite("wonder.db");
        #[cfg(not(feature = "sqlite"))]
        Self(Kind::Unset)
    }
}

impl FromStr for Database {
    type Err = StoreError;

    fn from_str(url: &str) -> Result<Self> {
        let url = url.trim();
        let (scheme, rest) = url.split_once(':').unwrap_or_default();
        match scheme.to_ascii_lowercase().as_str() {
            "postgres" | "postgresql" => postgres(url),
            "sqlite" => sqlite(rest.strip_prefix("//").unwrap_or(rest)),
            // Such a text may hold a password, so it must not become the name of a file.
            _ if url.contains("://") || url.contains(['=', '@']) => Err(refuse(
                "the URL must start with `sqlite://` or `postgres://`",
            )),
            _ => sqlite(url),
        }
    }
}

fn sqlite(path: &str) -> Result<Database> {
    if path.is_empty() || path.ends_with(":memory:") || path.contains('?') {
        return Err(refuse("SQLite takes the path of a file, with no options"));
    }
    #[cfg(feature = "sqlite")]
    return Ok(Database::sqlite(path));
    #[cfg(not(feature = "sqlite"))]
    Err(refuse("this build lacks the `sqlite` feature"))
}

#[cfg(feature = "postgres")]
fn postgres(url: &str) -> Result<Database> {
    Ok(Database(Kind::Postgres(std::sync::Arc::new(url.parse()?))))
}

#[cfg(not(feature = "postgres"))]
fn postgres(_: &str) -> Result<Database> {
    Err(refuse("this build lacks the `postgres` feature"))
}

fn refuse(why: &str) -> StoreError {
    StoreError::Address(why.into())
}

impl fmt::Display for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Kind::Memory(_) => f.write_str("memory"),
            #[cfg(feature = "sqlite")]
            Kind::Sqlite(file) => write!(f, "sqlite://{}", file.path.display()),
            #[cfg(feature = "postgres")]
            Kind::Postgres(server) => server.fmt(f),
            #[cfg(not(feature = "sqlite"))]
            Kind::Unset => f.write_str("none"),
        }
    }
}

impl fmt::Debug for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Database({self})")
    }
}
