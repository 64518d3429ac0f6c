//! The database for several servers.

use std::{fmt, str::FromStr, time::Duration};

use futures_lite::StreamExt;
use sqlx::{
    AssertSqlSafe, ConnectOptions, Either, Executor, PgConnection, Row,
    postgres::{PgArguments, PgConnectOptions, PgRow},
    query::Query,
};
use tracing::subscriber::{NoSubscriber, with_default};

use super::{
    backend::{Access, Mode},
    error::{Result, StoreError},
    sql::{
        Sql,
        driver::{Driver, Input, Output, Value, explain, migrator, wait},
    },
};

/// Names the advisory lock of would-be coordinators, with the schema so that two can share a database.
const PRESENCE: &str = "hashtextextended('wonder ' || current_schema(), 0)";

/// PostgreSQL refuses a message of 1 GiB, so a batch goes in statements of about this much text.
const MAX_STATEMENT_BYTES: usize = 8 << 20;

#[derive(Clone)]
pub(super) struct Address(PgConnectOptions);

impl FromStr for Address {
    type Err = StoreError;

    fn from_str(url: &str) -> Result<Self> {
        // sqlx logs each parameter that it does not know, and a misspelt `password` is one.
        let options = with_default(NoSubscriber::new(), || url.parse::<PgConnectOptions>());
        let why = "it is not a PostgreSQL URL such as postgres://USER:PASSWORD@HOST:PORT/NAME; \
            percent-encode any punctuation in the password";
        // An unencoded `/`, `?` or `#` would pass part of a password off as the port or the name.
        let rest = url.split_once("://").map(|(_, rest)| rest);
        let is_clear = rest.is_some_and(|rest| {
            let mut after_host = rest.split(['/', '?', '#']).skip(1);
            !after_host.any(|part| part.contains('@'))
        });
        let options = options.ok().filter(|_| is_clear);
        let options = options.ok_or(StoreError::Address(why.into()))?;
        Ok(Self(options.disable_statement_logging()))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (host, port) = (self.0.get_host(), self.0.get_port());
        let name = self.0.get_database().unwrap_or_default();
        write!(f, "postgres://{host}:{port}/{name}")
    }
}

impl Address {
    pub fn connect(&self, access: Access) -> Result<Sql<Postgres>> {
        // A frozen node keeps its locks until this runs out, so it must be well within a lease. It
        // can freeze between statements, or while the server is sending it rows.
        let idle_limit = match access {
            Access::Node { lease, .. } => lease / 2,
            Access::Write => Duration::from_secs(2),
            Access::Read => Duration::ZERO,
        };
        let mut connection = wait(self.0.connect())?;
        // Every statement looks rows up by key, but tables that fill and drain mislead the planner,
        // and a plan that it kept from when they were empty would read them whole.
        let settings = format!(
            "SET idle_in_transaction_session_timeout = {0}; SET tcp_user_timeout = {0};
             SET client_min_messages = warning; SET plan_cache_mode = force_custom_plan;
             SET enable_seqscan = off; SET enable_bitmapscan = off; SET jit = off;
             SET enable_hashjoin = off; SET enable_mergejoin = off; SET enable_material = off;
             SELECT set_config('synchronous_commit', 'on', false)
             WHERE current_setting('synchronous_commit') = 'off'",
            idle_limit.as_millis(),
        );
        let settings = match access {
            Access::Read => settings + "; SET default_transaction_read_only = on",
            _ => settings,
        };
        wait(sqlx::raw_sql(AssertSqlSafe(settings)).execute(&mut connection))?;
        Sql::open(Postgres(connection), access)
    }
}

pub(super) struct Postgres(PgConnection);

impl Postgres {
    fn fetch(
        &mut self,
        query: Query<'_, sqlx::Postgres, PgArguments>,
        output: &mut Output<PgRow>,
    ) -> Result<()> {
        wait(async {
            let mut steps = self.0.fetch_many(query);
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

    fn set_up(&mut self, migrate: bool) -> Result<()> {
        // In a narrower encoding, one nickname could make a batch fail for ever.
        let narrow = "SELECT 1 WHERE getdatabaseencoding() NOT IN ('UTF8', 'SQL_ASCII')";
        if !self.run(narrow, Vec::new())?.rows.is_empty() {
            return Err(StoreError::Address("its encoding must be UTF8".into()));
        }
        if migrate {
            let migrator = migrator([include_str!("migrations/postgres/1.sql")]);
            wait(async { Ok(migrator.run(&mut self.0).await?) })?;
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
