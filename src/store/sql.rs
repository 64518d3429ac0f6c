//! The store contract in SQL that both SQLite and PostgreSQL run.

pub(super) mod driver;

use std::time::Duration;

use tracing::info;

use self::driver::{Driver, FORMAT, Input, Output, Value};
use super::{
    NodeId,
    backend::{Access, Backend, EventRow, Filter, GuardedRow, Lease, Mode, Row, Write},
    error::{Result, StoreError},
};
use crate::clock::Timestamp;

macro_rules! row {
    ($($value:expr),*) => { [$(Value::from($value)),*] };
}

macro_rules! values {
    ($($value:expr),*) => { Vec::from(row![$($value),*]) };
}

const REPLACE_RECORD: &str = "ON CONFLICT (kind, key) DO UPDATE
    SET owner = excluded.owner, version = excluded.version, body = excluded.body";
const SELECT_RECORDS: &str = "SELECT r.key, r.version, r.body";
/// The last condition lets the database use its partial index of owners.
const OF_OWNER: &str = "FROM wonder_records AS r WHERE kind = $1 AND owner = $2 AND owner <> ''";

pub(super) struct Sql<D> {
    driver: D,
    access: Access,
}

impl<D: Driver> Sql<D> {
    /// Checks the storage format. A node also creates or upgrades the tables.
    pub fn open(driver: D, access: Access) -> Result<Self> {
        let mut sql = Self { driver, access };
        match (access, sql.stored_format()?) {
            (Access::Node { first: true, .. }, format) => {
                if (1..FORMAT).contains(&format) {
                    info!("upgrading the database from format {format} to {FORMAT}");
                }
                sql.driver.set_up(format)?;
            }
            (_, FORMAT) => {}
            (Access::Node { .. }, 0) => {
                return Err(StoreError::Unavailable("its tables are gone".into()));
            }
            (Access::Node { .. }, format) => {
                let why = format!("it is back at format {format}: restart to upgrade it");
                return Err(StoreError::Unavailable(why));
            }
            (Access::Read | Access::Write, 0) => return Err(StoreError::never_used()),
            (Access::Read | Access::Write, format) => {
                return Err(StoreError::Address(format!(
                    "it has format {format}, and a server must upgrade it to format {FORMAT} \
                     first: back it up, stop the older servers, and start a server of this \
                     version on it once"
                )));
            }
        }
        Ok(sql)
    }

    /// Checks that the database has this format or an older one, and leaves it so.
    #[cfg(feature = "sqlite")]
    pub fn check_any_format(driver: D) -> Result<()> {
        let access = Access::Read;
        match (Self { driver, access }).stored_format()? {
            0 => Err(StoreError::never_used()),
            _ => Ok(()),
        }
    }

    /// The storage format, which is 0 without tables.
    fn stored_format(&mut self) -> Result<u64> {
        match self.integer(D::COUNT_MIGRATION_TABLES)? {
            0 => Ok(0),
            _ => self.known_format(),
        }
    }

    fn known_format(&mut self) -> Result<u64> {
        let known = FORMAT;
        match self.integer("SELECT coalesce(max(version), 0) FROM wonder_migrations")? {
            found if found > known => Err(StoreError::NewerFormat { found, known }),
            found => Ok(found),
        }
    }

    fn integer(&mut self, sql: &str) -> Result<u64> {
        match self.driver.run(sql, values![])?.rows.first() {
            Some(row) => D::integer(row, 0),
            None => Err(StoreError::Corrupt(format!("no row answers `{sql}`"))),
        }
    }

    fn execute(&mut self, sql: &str, parameters: Vec<Value>) -> Result<()> {
        self.driver.run(sql, parameters).map(drop)
    }

    fn upsert(
        &mut self,
        table: &str,
        rows: Vec<GuardedRow>,
        on_conflict: &str,
    ) -> Result<Output<D::Row>> {
        const COLUMNS: &str = "kind, key, owner, version, body";
        let insert = format!(
            "INSERT INTO wonder_records ({COLUMNS})
             SELECT * FROM input WHERE true {on_conflict}"
        );
        let row = |GuardedRow { row, .. }| row![row.key, row.owner, row.version, row.body];
        self.with_input(COLUMNS, table, rows.into_iter().map(row), &insert)
    }

    fn with_input<const WIDTH: usize>(
        &mut self,
        columns: &str,
        scope: &str,
        rows: impl Iterator<Item = [Value; WIDTH]>,
        sql: &str,
    ) -> Result<Output<D::Row>> {
        let input = Input {
            columns,
            scope,
            width: WIDTH,
            values: rows.flatten().collect(),
        };
        self.driver.run_with_input(input, sql)
    }
}

impl<D: Driver> Backend for Sql<D> {
    fn enrol(&mut self) -> Result<NodeId> {
        let alone = self.access.coordinates() && self.driver.declare_presence()?;
        self.begin(Mode::Write)?;
        let count = "UPDATE wonder_nodes SET last_number = last_number + 1 RETURNING last_number";
        let node = NodeId(self.integer(count)?);
        if alone {
            self.execute("UPDATE wonder_leases SET expires_at = 0", values![])?;
        }
        self.commit().map(|()| node)
    }

    fn begin(&mut self, mode: Mode) -> Result<()> {
        self.execute(D::begin(mode), values![])?;
        self.known_format().map(drop)
    }

    fn commit(&mut self) -> Result<()> {
        self.execute("COMMIT", values![])?;
        self.driver.confirm_commit()
    }

    fn rollback(&mut self) -> Result<()> {
        self.execute("ROLLBACK", values![])
    }

    fn lease(&mut self, stream: &str, lock: bool) -> Result<Lease> {
        let select = format!(
            "SELECT holder, epoch, expires_at, head, notice, {} FROM wonder_leases
             WHERE stream = $1 {}",
            D::NOW,
            if lock { D::LOCK } else { "" },
        );
        let mut rows = self.driver.run(&select, values![stream])?.rows;
        if rows.is_empty() && lock {
            let create = "INSERT INTO wonder_leases (stream) VALUES ($1) ON CONFLICT DO NOTHING";
            self.execute(create, values![stream])?;
            rows = self.driver.run(&select, values![stream])?.rows;
        }
        let Some(row) = rows.first() else {
            return Ok(Lease::default());
        };
        let (expires, now) = (D::integer(row, 2)?, D::integer(row, 5)?);
        Ok(Lease {
            holder: NodeId(D::integer(row, 0)?),
            epoch: D::integer(row, 1)?,
            remaining: Duration::from_millis(expires.saturating_sub(now)),
            head: D::integer(row, 3)?,
            notice: D::text(row, 4)?,
        })
    }

    fn set_lease(&mut self, stream: &str, lease: &Lease) -> Result<()> {
        let update = format!(
            "UPDATE wonder_leases
             SET holder = $2, epoch = $3, expires_at = {} + $4, head = $5, notice = $6
             WHERE stream = $1",
            D::NOW,
        );
        let (millis, notice) = (lease.remaining.as_millis() as u64, lease.notice.as_str());
        let parameters = values![
            stream,
            lease.holder.0,
            lease.epoch,
            millis,
            lease.head,
            notice
        ];
        self.execute(&update, parameters)
    }

    fn streams(&mut self) -> Result<Vec<String>> {
        let select = "SELECT stream FROM wonder_leases WHERE epoch > 0 ORDER BY stream";
        let rows = self.driver.run(select, values![])?.rows;
        rows.iter().map(|row| D::text(row, 0)).collect()
    }

    fn append_events(&mut self, stream: &str, events: Vec<EventRow>) -> Result<()> {
        let row = |event: EventRow| row![event.number, event.at.as_millis(), event.body];
        let insert = "INSERT INTO wonder_events (stream, number, at, body) SELECT * FROM input";
        let rows = events.into_iter().map(row);
        self.with_input("stream, number, at, body", stream, rows, insert)
            .map(drop)
    }

    fn events(&mut self, stream: &str, after: u64, limit: usize) -> Result<Vec<EventRow>> {
        let select = "SELECT number, at, body FROM wonder_events
            WHERE stream = $1 AND number > $2 ORDER BY number LIMIT $3";
        let rows = self
            .driver
            .run(select, values![stream, after, limit as u64])?
            .rows;
        let event = |row: &D::Row| {
            Ok(EventRow {
                number: D::integer(row, 0)?,
                at: Timestamp::from_millis(D::integer(row, 1)?),
                body: D::text(row, 2)?,
            })
        };
        rows.iter().map(event).collect()
    }

    fn prune_events(&mut self, stream: &str, through: u64) -> Result<()> {
        let delete = "DELETE FROM wonder_events WHERE stream = $1 AND number <= $2";
        self.execute(delete, values![stream, through])
    }

    fn push_requests(&mut self, stream: &str, bodies: Vec<String>) -> Result<()> {
        let insert = "INSERT INTO wonder_requests (stream, body) SELECT * FROM input";
        let rows = bodies.into_iter().map(|body| row![body]);
        self.with_input("stream, body", stream, rows, insert)
            .map(drop)
    }

    fn requests(&mut self, stream: &str, limit: usize) -> Result<Vec<(u64, String)>> {
        let select = "SELECT id, body FROM wonder_requests WHERE stream = $1 ORDER BY id LIMIT $2";
        let rows = self.driver.run(select, values![stream, limit as u64])?.rows;
        let request = |row: &D::Row| Ok((D::integer(row, 0)?, D::text(row, 1)?));
        rows.iter().map(request).collect()
    }

    fn delete_requests(&mut self, stream: &str, ids: &[u64]) -> Result<()> {
        let delete = "DELETE FROM wonder_requests
            WHERE (stream, id) IN (SELECT stream, id FROM input)";
        let rows = ids.iter().map(|&id| row![id]);
        self.with_input("stream, id", stream, rows, delete)
            .map(drop)
    }

    fn records(&mut self, table: &str, filter: Filter<'_>) -> Result<Vec<Row>> {
        let mut matching = |wanted: &[String], condition: &str| {
            let select = format!(
                "{SELECT_RECORDS} FROM input CROSS JOIN wonder_records AS r
                 WHERE r.kind = input.kind AND {condition}"
            );
            let rows = wanted.iter().map(|wanted| row![wanted.as_str()]);
            self.with_input("kind, wanted", table, rows, &select)
        };
        let output = match filter {
            Filter::Keys(keys) => matching(keys, "r.key = wanted"),
            Filter::Owners(owners) => matching(owners, "r.owner = wanted AND r.owner <> ''"),
            Filter::Newest { owner, skip, limit } => {
                let order = D::RECORD_ORDER;
                let select =
                    format!("{SELECT_RECORDS} {OF_OWNER} ORDER BY {order} DESC LIMIT $3 OFFSET $4");
                self.driver
                    .run(&select, values![table, owner, limit as u64, skip as u64])
            }
            Filter::Page { from, limit } => {
                let select = format!(
                    "{SELECT_RECORDS} FROM wonder_records AS r
                     WHERE kind = $1 AND key >= $2 ORDER BY key LIMIT $3"
                );
                self.driver.run(&select, values![table, from, limit as u64])
            }
        };
        let record = |row: &D::Row| {
            Ok(Row {
                key: D::text(row, 0)?,
                owner: String::new(),
                version: D::integer(row, 1)?,
                body: D::text(row, 2)?,
            })
        };
        output?.rows.iter().map(record).collect()
    }

    fn count_owned(&mut self, table: &str, owner: &str) -> Result<usize> {
        let count = format!("SELECT count(*) {OF_OWNER}");
        let rows = self.driver.run(&count, values![table, owner])?.rows;
        Ok(rows.first().map_or(Ok(0), |row| D::integer(row, 0))? as usize)
    }

    fn write(&mut self, table: &str, how: Write, rows: Vec<GuardedRow>) -> Result<usize> {
        let output = match how {
            Write::Insert => self.upsert(table, rows, D::ON_TAKEN_KEY),
            Write::Put => self.upsert(table, rows, REPLACE_RECORD),
            Write::Raise => {
                let raise =
                    format!("{REPLACE_RECORD} WHERE wonder_records.version < excluded.version");
                self.upsert(table, rows, &raise)
            }
            Write::Update => {
                let update = "UPDATE wonder_records AS r
                    SET owner = input.owner, version = input.version, body = input.body FROM input
                    WHERE r.kind = input.kind AND r.key = input.key AND r.version = input.expected";
                let rows = rows.into_iter().map(|GuardedRow { row, expected }| {
                    row![row.key, row.owner, row.version, row.body, expected]
                });
                self.with_input(
                    "kind, key, owner, version, body, expected",
                    table,
                    rows,
                    update,
                )
            }
            Write::Delete => {
                let delete = "DELETE FROM wonder_records
                    WHERE (kind, key, version) IN (SELECT kind, key, expected FROM input)";
                let rows = rows
                    .into_iter()
                    .map(|guarded| row![guarded.row.key, guarded.expected]);
                self.with_input("kind, key, expected", table, rows, delete)
            }
            Write::Clear => {
                let delete =
                    "DELETE FROM wonder_records WHERE (kind, key) IN (SELECT kind, key FROM input)";
                let rows = rows.into_iter().map(|guarded| row![guarded.row.key]);
                self.with_input("kind, key", table, rows, delete)
            }
        };
        Ok(output?.changed)
    }
}
