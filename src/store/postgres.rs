//! The database for several servers.

mod address;
mod bulk;
mod connector;
mod migration;
mod password_file;
mod settings;
mod tls_files;
mod watchdog;

use futures_lite::StreamExt;
use sqlx::{AssertSqlSafe, Either, Execute, Executor, PgConnection, Row, postgres::PgRow};

pub(super) use self::connector::Connector;
use self::{bulk::Message, watchdog::Watchdog};
use super::{
    backend::Mode,
    error::{Result, StoreError},
    sql::driver::{Driver, FORMAT, Output, Statement, Value, explain},
};

/// Names the advisory lock of would-be coordinators, with the schema so that two can share a database.
const PRESENCE: &str = "hashtextextended('wonder ' || current_schema(), 0)";

/// With more values than this, a write is worth two round trips that change how it is planned.
const LARGE_WRITE: usize = 10_000;

pub(super) struct Postgres {
    connection: PgConnection,
    watchdog: Watchdog,
}

impl Postgres {
    fn fetch<'q>(&mut self, query: impl Execute<'q, sqlx::Postgres> + 'q) -> Result<Output<PgRow>> {
        let mut output = Output::default();
        self.watchdog.wait(async {
            let mut steps = self.connection.fetch_many(query);
            while let Some(step) = steps.try_next().await? {
                match step {
                    Either::Left(done) => output.changed += done.rows_affected() as usize,
                    Either::Right(row) => output.rows.push(row),
                }
            }
            Ok(output)
        })
    }
}

impl Driver for Postgres {
    type Row = PgRow;

    /// It fails. `ON CONFLICT` would search the index twice for every row.
    const ON_TAKEN_KEY: &str = "";
    const NEWEST_FIRST: &str = "version DESC, key DESC";
    const LOCK: &str = "FOR UPDATE";
    const NOW: &str = "(extract(epoch FROM clock_timestamp()) * 1000)::BIGINT";
    const COUNT_MIGRATION_TABLES: &str = "SELECT count(to_regclass('wonder_migrations'))";

    fn begin(mode: Mode) -> &'static str {
        match mode {
            Mode::Read => "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
            Mode::Send => "BEGIN ISOLATION LEVEL REPEATABLE READ",
            Mode::Write => "BEGIN ISOLATION LEVEL READ COMMITTED",
        }
    }

    /// With `IN`, the server would first look for repeated rows in the input.
    fn delete(table: &str, columns: &str) -> String {
        let wanted = columns.replace(", ", ", wanted_");
        format!(
            "DELETE FROM {table} USING input AS i (wanted_{wanted}) WHERE ({columns}) = (wanted_{wanted})"
        )
    }

    fn set_up(&mut self, format: u64) -> Result<()> {
        // In a narrower encoding, one nickname could make a batch fail for ever.
        let narrow = "SELECT 1 WHERE getdatabaseencoding() NOT IN ('UTF8', 'SQL_ASCII')";
        if !self.run(narrow, Vec::new())?.rows.is_empty() {
            return Err(StoreError::Address("its encoding must be UTF8".into()));
        }
        if format < FORMAT {
            let migration = migration::migrate(&mut self.connection, format);
            self.watchdog.wait(migration)?;
        }
        Ok(())
    }

    fn declare_presence(&mut self) -> Result<bool> {
        let probe = format!("SELECT 1 WHERE pg_try_advisory_xact_lock({PRESENCE})");
        let alone = !self.run(&probe, Vec::new())?.rows.is_empty();
        self.run(
            &format!("SELECT pg_advisory_lock_shared({PRESENCE})"),
            Vec::new(),
        )?;
        Ok(alone)
    }

    fn run(&mut self, sql: &str, parameters: Vec<Value>) -> Result<Output<PgRow>> {
        let mut query = sqlx::query(AssertSqlSafe(sql));
        for value in parameters {
            query = match value {
                Value::Integer(number) => query.bind(number),
                Value::Text(text) => query.bind(text),
                Value::Bytes(bytes) => query.bind(bytes),
            };
        }
        self.fetch(query)
    }

    fn run_script(&mut self, sql: &str) -> Result<Vec<PgRow>> {
        Ok(self.fetch(sqlx::raw_sql(AssertSqlSafe(sql)))?.rows)
    }

    fn read(&mut self, query: Statement) -> Result<Vec<PgRow>> {
        let mut rows = Vec::new();
        for message in Message::pack(vec![query]) {
            rows.append(&mut self.fetch(message.into_read())?.rows);
        }
        Ok(rows)
    }

    fn write(&mut self, statements: Vec<Statement>) -> Result<Vec<usize>> {
        let is_large = statements.iter().map(|it| it.values.len()).sum::<usize>() > LARGE_WRITE;
        if is_large {
            self.run_script(settings::PLAN_WITHOUT_VALUES)?;
        }
        let mut changed = vec![0; statements.len()];
        for message in Message::pack(statements) {
            let positions = message.positions();
            for counts in self.fetch(message.into_write())?.rows {
                for (column, &position) in positions.iter().enumerate() {
                    changed[position] += Self::integer(&counts, column)? as usize;
                }
            }
        }
        if is_large {
            self.run_script(settings::PLAN_WITH_VALUES)?;
        }
        Ok(changed)
    }

    fn integer(row: &PgRow, column: usize) -> Result<u64> {
        let number: i64 = row.try_get(column).map_err(explain)?;
        u64::try_from(number).map_err(|_| StoreError::Corrupt(format!("{number} is negative")))
    }

    fn bytes(row: &PgRow, column: usize) -> Result<Vec<u8>> {
        row.try_get(column).map_err(explain)
    }

    fn text(row: &PgRow, column: usize) -> Result<String> {
        row.try_get(column).map_err(explain)
    }
}
