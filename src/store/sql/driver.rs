//! What differs between the SQL databases, and the plumbing that they share.

use std::time::Duration;

use sqlx::{
    SqlStr,
    migrate::{MigrateError, Migration, MigrationType, Migrator},
};

use crate::store::{
    backend::Mode,
    error::{Result, StoreError},
};

/// The newest storage format: the number of the last migration.
pub(in crate::store) const FORMAT: u64 = 2;

/// How long a statement waits for a lock that another connection holds.
pub(in crate::store) const LOCK_TIMEOUT: Duration = Duration::from_secs(2);

/// A connection that runs statements. Values only ever travel as bound parameters.
pub(in crate::store) trait Driver: Send {
    type Row;

    /// How an insert of records ends, so that a taken key is a conflict at the least cost.
    const ON_TAKEN_KEY: &str;
    /// What sorts one owner's records from new to old at the least cost.
    const NEWEST_FIRST: &str;
    /// What locks a selected row.
    const LOCK: &str;
    /// The database's clock, in milliseconds since the Unix epoch.
    const NOW: &str;
    /// Counts the tables that are named `wonder_migrations`.
    const COUNT_MIGRATION_TABLES: &str;

    /// The statement that opens such a transaction.
    fn begin(mode: Mode) -> &'static str;

    /// The statement that deletes the rows whose `columns` equal those of a row of `input`.
    fn delete(table: &str, columns: &str) -> String;

    /// Readies a database for a node, and upgrades it from `format`, which is 0 without tables.
    fn set_up(&mut self, format: u64) -> Result<()>;

    /// Fails if the transaction that just committed did not reach the database at this address.
    fn confirm_commit(&mut self) -> Result<()> {
        Ok(())
    }

    /// Marks this connection as a would-be coordinator's for as long as it lives, and tells whether
    /// it is the only one.
    fn declare_presence(&mut self) -> Result<bool>;

    /// Runs one statement with the parameters `$1`, `$2` and so on.
    fn run(&mut self, sql: &str, parameters: Vec<Value>) -> Result<Output<Self::Row>>;

    /// Runs statements that have no parameters in one round trip, and gives all their rows.
    fn run_script(&mut self, sql: &str) -> Result<Vec<Self::Row>>;

    /// Runs a query, perhaps in several parts.
    fn read(&mut self, query: Statement) -> Result<Vec<Self::Row>>;

    /// Runs statements that touch different rows, in as few round trips as it can, and tells how
    /// many rows each has changed.
    fn write(&mut self, statements: Vec<Statement>) -> Result<Vec<usize>>;

    fn integer(row: &Self::Row, column: usize) -> Result<u64>;
    fn text(row: &Self::Row, column: usize) -> Result<String>;
    fn bytes(row: &Self::Row, column: usize) -> Result<Vec<u8>>;
}

/// A statement that reads a table named `input`, whose rows travel as parameters.
pub(in crate::store) struct Statement {
    pub sql: String,
    pub columns: &'static str,
    /// How many columns there are.
    pub width: usize,
    /// Their values, row after row.
    pub values: Vec<Value>,
}

impl Statement {
    pub fn new<const WIDTH: usize>(
        sql: impl Into<String>,
        columns: &'static str,
        rows: impl IntoIterator<Item = [Value; WIDTH]>,
    ) -> Self {
        Self {
            sql: sql.into(),
            columns,
            width: WIDTH,
            values: Vec::from_iter(rows).into_flattened(),
        }
    }
}

/// The values of one row, or the parameters of one statement.
macro_rules! values {
    ($($value:expr),*) => { [$($crate::store::sql::driver::Value::from($value)),*] };
}
pub(super) use values;

pub(in crate::store) struct Output<Row> {
    pub rows: Vec<Row>,
    pub changed: usize,
}

impl<Row> Default for Output<Row> {
    fn default() -> Self {
        Self {
            rows: Vec::new(),
            changed: 0,
        }
    }
}

pub(in crate::store) enum Value {
    Integer(i64),
    Text(String),
    Bytes(Vec<u8>),
}

impl From<Vec<u8>> for Value {
    fn from(bytes: Vec<u8>) -> Self {
        Self::Bytes(bytes)
    }
}

impl From<u64> for Value {
    fn from(number: u64) -> Self {
        Self::Integer(number.try_into().unwrap_or(i64::MAX))
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

/// The migrations of one database, oldest first, under a table of their own.
pub(in crate::store) fn migrator(scripts: [&'static str; FORMAT as usize]) -> Migrator {
    let migration = |(version, script)| {
        let (name, sql) = (format!("format {version}"), SqlStr::from_static(script));
        Migration::new(version, name.into(), MigrationType::Simple, sql, false)
    };
    let mut migrator = Migrator::with_migrations((1..).zip(scripts).map(migration).collect());
    migrator.dangerous_set_table_name("wonder_migrations");
    migrator
}

pub(in crate::store) fn explain(error: sqlx::Error) -> StoreError {
    // SQLite's CORRUPT (and its index variant) and NOTADB; PostgreSQL's damaged data and index.
    const DAMAGED: [&str; 5] = ["11", "779", "26", "XX001", "XX002"];
    // PostgreSQL's deadlock and taken key.
    const OUTRUN: [&str; 2] = ["40P01", "23505"];
    match error {
        sqlx::Error::Database(error) => match error.code() {
            Some(code) if DAMAGED.contains(&&*code) => StoreError::Corrupt(error.message().into()),
            Some(code) if OUTRUN.contains(&&*code) => StoreError::Conflict("a record"),
            _ => StoreError::Unavailable(error.message().into()),
        },
        sqlx::Error::Migrate(error) => match *error {
            MigrateError::Execute(error) | MigrateError::ExecuteMigration(error, _) => {
                explain(error)
            }
            error => StoreError::Corrupt(error.to_string()),
        },
        error @ sqlx::Error::ColumnDecode { .. } => StoreError::Corrupt(error.to_string()),
        error => StoreError::Unavailable(error.to_string()),
    }
}
