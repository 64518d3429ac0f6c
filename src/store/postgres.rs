//! The database for several servers.

mod address;
mod connector;
mod migration;
mod password_file;
mod settings;
mod tls_files;
mod watchdog;

use futures_lite::StreamExt;
use sqlx::{
    AssertSqlSafe, Either, Executor, PgConnection, Row,
    postgres::{PgArguments, PgRow},
    query::Query,
};

pub(super) use self::connector::Connector;
use self::watchdog::Watchdog;
use super::{
    backend::Mode,
    error::{Result, StoreError},
    sql::driver::{Driver, FORMAT, Input, Output, Value, explain},
};

/// Names the advisory lock of would-be coordinators, with the schema so that two can share a database.
const PRESENCE: &str = "hashtextextended('wonder ' || current_schema(), 0)";

/// PostgreSQL refuses a message of 1 GiB, so a batch goes in statements of about this much text.
const MAX_STATEMENT_BYTES: usize = 8 << 20;

pub(super) struct Postgres {
    connection: PgConnection,
    watchdog: Watchdog,
}

impl Postgres {
    fn fetch(
        &mut self,
        query: Query<'_, sqlx::Postgres, PgArguments>,
        output: &mut Output<PgRow>,
    ) -> Result<()> {
        self.watchdog.wait(async {
            let mut steps = self.connection.fetch_many(query);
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

impl Driver for Postgres {
    type Row = PgRow;

    /// It fails. `ON CONFLICT` would search the index twice for every row.
    const ON_TAKEN_KEY: &str = "";
    const RECORD_ORDER: &str = "key";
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
            };
        }
        let mut output = Output::default();
        self.fetch(query, &mut output).map(|()| output)
    }

    /// Each column travels as one array, so one prepared statement serves any number of rows.
    ///
    /// Even the scope does: as a constant, it would invite the planner to read all of its rows.
    fn run_with_input(&mut self, input: Input, sql: &str) -> Result<Output<PgRow>> {
        let Input {
            columns,
            scope,
            width,
            values,
        } = input;
        let parameters = Vec::from_iter((1..=width + 1).map(|n| format!("${n}"))).join(", ");
        let sql = format!("WITH input ({columns}) AS (SELECT * FROM unnest({parameters})) {sql}");
        let mut output = Output::default();
        let mut values = values.into_iter();
        while values.len() > 0 {
            let mut arrays = vec![(Vec::new(), Vec::new()); width];
            let (mut rows, mut bytes) = (0, 0);
            while bytes < MAX_STATEMENT_BYTES && values.len() > 0 {
                rows += 1;
                for ((numbers, texts), value) in arrays.iter_mut().zip(&mut values) {
                    match value {
                        Value::Integer(number) => numbers.push(number),
                        Value::Text(text) => {
                            bytes += text.len();
                            texts.push(text);
                        }
                    }
                }
            }
            let mut query = sqlx::query(AssertSqlSafe(sql.as_str())).bind(vec![scope; rows]);
            for (numbers, texts) in arrays {
                query = if texts.is_empty() {
                    query.bind(numbers)
                } else {
                    query.bind(texts)
                };
            }
            self.fetch(query, &mut output)?;
        }
        Ok(output)
    }

    fn integer(row: &PgRow, column: usize) -> Result<u64> {
        let number: i64 = row.try_get(column).map_err(explain)?;
        u64::try_from(number).map_err(|_| StoreError::Corrupt(format!("{number} is negative")))
    }

    fn text(row: &PgRow, column: usize) -> Result<String> {
        row.try_get(column).map_err(explain)
    }
}
