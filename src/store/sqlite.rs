//! The embedded database.

mod connector;
mod files;

use std::{
    fs::File,
    path::{Path, PathBuf},
};

use futures_lite::{StreamExt, future::block_on};
use sqlx::{AssertSqlSafe, Connection, Either, Executor, Row, SqliteConnection, sqlite::SqliteRow};

pub(super) use self::connector::{Connector, open};
use self::files::Files;
use super::{
    backend::Mode,
    error::{Result, StoreError},
    sql::driver::{Driver, FORMAT, Output, Statement, Value, explain, migrator},
};

/// Rows go to SQLite in powers of two up to this, so that few statements need preparing.
const MAX_ROWS: usize = 256;

/// Blocks on one operation. It has no time limit, since a new connection would meet the same disk.
fn wait<T>(operation: impl Future<Output = sqlx::Result<T>>) -> Result<T> {
    block_on(operation).map_err(explain)
}

pub(super) struct Sqlite {
    /// Only closing takes it.
    connection: Option<SqliteConnection>,
    files: Files,
    presence_path: PathBuf,
    presence: Option<File>,
}

impl Sqlite {
    pub fn connection(&mut self) -> &mut SqliteConnection {
        self.connection.as_mut().expect("the connection is open")
    }

    /// Writes one snapshot into an empty file, however long that takes.
    pub fn copy_into(&mut self, path: &Path) -> Result<()> {
        let name = path.as_os_str().as_encoded_bytes();
        let copy = sqlx::query("VACUUM INTO CAST(? AS TEXT)").bind(name);
        wait(copy.execute(self.connection()))?;
        self.files.check()
    }

    fn run_in_parts(&mut self, statement: Statement) -> Result<Output<SqliteRow>> {
        let Statement {
            sql,
            columns,
            width,
            values,
        } = statement;
        let tuple = format!("({})", vec!["?"; width].join(","));
        let mut output = Output::default();
        let mut values = values.into_iter();
        while let Some(power) = (values.len() / width).checked_ilog2() {
            let count = MAX_ROWS.min(1 << power);
            let tuples = vec![tuple.as_str(); count].join(",");
            let sql = format!("WITH input ({columns}) AS (VALUES {tuples}) {sql}");
            self.run_into(&sql, values.by_ref().take(count * width), &mut output)?;
        }
        Ok(output)
    }

    fn run_into(
        &mut self,
        sql: &str,
        parameters: impl IntoIterator<Item = Value>,
        output: &mut Output<SqliteRow>,
    ) -> Result<()> {
        let mut query = sqlx::query(AssertSqlSafe(sql));
        for value in parameters {
            query = match value {
                Value::Integer(number) => query.bind(number),
                Value::Text(text) => query.bind(text),
                Value::Bytes(bytes) => query.bind(bytes),
            };
        }
        wait(async {
            let mut steps = self.connection().fetch_many(query);
            while let Some(step) = steps.try_next().await? {
                match step {
                    Either::Left(done) => output.changed += done.rows_affected() as usize,
                    Either::Right(row) => output.rows.push(row),
                }
            }
            Ok(())
        })
    }
}

impl Driver for Sqlite {
    type Row = SqliteRow;

    const ON_TAKEN_KEY: &str = "ON CONFLICT (kind, key) DO NOTHING";
    const NEWEST_FIRST: &str = "rowid DESC";
    /// A writer locks the whole database, so no row needs a lock of its own.
    const LOCK: &str = "";
    const NOW: &str = "CAST(unixepoch('subsec') * 1000 AS INTEGER)";
    const COUNT_MIGRATION_TABLES: &str =
        "SELECT count(*) FROM sqlite_schema WHERE name = 'wonder_migrations'";

    fn begin(mode: Mode) -> &'static str {
        match mode {
            Mode::Read => "BEGIN",
            Mode::Send | Mode::Write => "BEGIN IMMEDIATE",
        }
    }

    fn delete(table: &str, columns: &str) -> String {
        format!("DELETE FROM {table} WHERE ({columns}) IN (SELECT {columns} FROM input)")
    }

    fn set_up(&mut self, format: u64) -> Result<()> {
        // The file remembers this mode, but a backup of it does not.
        self.run("PRAGMA journal_mode = WAL", Vec::new())?;
        if format < FORMAT {
            let migrator = migrator([
                include_str!("migrations/sqlite/1.sql"),
                include_str!("migrations/sqlite/2.sql"),
            ]);
            wait(async {
                // sqlx takes no lock here, and two servers may start at once.
                let mut locked = self.connection().begin_with("BEGIN IMMEDIATE").await?;
                migrator.run(&mut *locked).await?;
                locked.commit().await
            })?;
        }
        Ok(())
    }

    fn confirm_commit(&mut self) -> Result<()> {
        self.files.check().inspect_err(|_| {
            // Emptying the log into the open file saves the commits of a log that was deleted, and
            // keeps a log that was left behind from being applied to a file that is not its own.
            wait(self.connection().execute("PRAGMA wal_checkpoint(TRUNCATE)")).ok();
        })
    }

    fn declare_presence(&mut self) -> Result<bool> {
        let explain = |error| StoreError::Unavailable(format!("its lock file: {error}"));
        let file = File::create(&self.presence_path).map_err(explain)?;
        let alone = file.try_lock().is_ok();
        file.unlock().ok();
        // Without the mark a successor may take over early, which the epoch makes safe.
        file.try_lock_shared().ok();
        self.presence = Some(file);
        Ok(alone)
    }

    fn run(&mut self, sql: &str, parameters: Vec<Value>) -> Result<Output<SqliteRow>> {
        let mut output = Output::default();
        self.run_into(sql, parameters, &mut output).map(|()| output)
    }

    fn run_script(&mut self, sql: &str) -> Result<Vec<SqliteRow>> {
        Ok(self.run(sql, Vec::new())?.rows)
    }

    fn read(&mut self, query: Statement) -> Result<Vec<SqliteRow>> {
        Ok(self.run_in_parts(query)?.rows)
    }

    fn write(&mut self, statements: Vec<Statement>) -> Result<Vec<usize>> {
        let run = |statement| Ok(self.run_in_parts(statement)?.changed);
        statements.into_iter().map(run).collect()
    }

    fn integer(row: &SqliteRow, column: usize) -> Result<u64> {
        row.try_get(column).map_err(explain)
    }

    fn bytes(row: &SqliteRow, column: usize) -> Result<Vec<u8>> {
        row.try_get(column).map_err(explain)
    }

    fn text(row: &SqliteRow, column: usize) -> Result<String> {
        row.try_get(column).map_err(explain)
    }
}

impl Drop for Sqlite {
    /// Left to itself the connection would close later, and hold its locks until then.
    fn drop(&mut self) {
        if let Some(connection) = self.connection.take() {
            wait(connection.close()).ok();
        }
    }
}
