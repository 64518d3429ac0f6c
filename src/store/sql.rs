//! The store contract in SQL that both SQLite and PostgreSQL run.

pub(super) mod driver;
mod writes;

use std::{ops::RangeInclusive, time::Duration};

use tracing::info;

use self::{
    driver::{Driver, FORMAT, Statement, Value, values},
    writes::records_table,
};
use super::{
    NodeId,
    backend::{
        Access, Backend, Filter, JournalFilter, JournalRow, Mode, RequestRow, Row, TableName,
        Writes,
    },
    error::{Result, StoreError},
    lease::StreamState,
};
use crate::clock::Timestamp;

/// The rows of a script say in their first column which of these they are.
const FORMAT_ROW: u64 = 0;
const HEAD_ROW: u64 = 1;
const LEASE_ROW: u64 = 2;
const REQUESTS_ROW: u64 = 3;

/// The last condition lets the database use its partial index of owners.
const OF_OWNER: &str = "WHERE kind = $1 AND owner = $2 AND owner <> ''";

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
            _ => check_format(
                self.integer("SELECT coalesce(max(version), 0) FROM wonder_migrations")?,
            ),
        }
    }

    fn integer(&mut self, sql: &str) -> Result<u64> {
        match self.driver.run(sql, Vec::new())?.rows.first() {
            Some(row) => D::integer(row, 0),
            None => Err(StoreError::Corrupt(format!("no row answers `{sql}`"))),
        }
    }

    /// Tells how many rows the statement has changed.
    fn execute<const N: usize>(&mut self, sql: &str, parameters: [Value; N]) -> Result<usize> {
        Ok(self.driver.run(sql, parameters.into())?.changed)
    }

    /// Runs a script of the statements below. It also tells whether it found the stream's own row.
    fn run_script(&mut self, script: &str) -> Result<(StreamState, bool)> {
        let (mut state, mut has_head) = (StreamState::default(), false);
        for row in &self.driver.run_script(script)? {
            match D::integer(row, 0)? {
                FORMAT_ROW => drop(check_format(D::integer(row, 1)?)?),
                HEAD_ROW => (state.head, has_head) = (D::integer(row, 1)?, true),
                LEASE_ROW => {
                    let lease = state.lease(&D::text(row, 1)?);
                    lease.holder = NodeId(D::integer(row, 2)?);
                    lease.epoch = D::integer(row, 3)?;
                    let (expires, now) = (D::integer(row, 4)?, D::integer(row, 5)?);
                    lease.remaining = Duration::from_millis(expires.saturating_sub(now));
                    lease.events = D::integer(row, 6)?;
                    lease.notice = D::text(row, 7)?;
                }
                _ => state.lease(&D::text(row, 1)?).request_rows = D::integer(row, 2)? as usize,
            }
        }
        Ok((state, has_head))
    }

    fn begin_script(mode: Mode) -> String {
        let begin = D::begin(mode);
        format!(
            "{begin};
             SELECT CAST({FORMAT_ROW} AS BIGINT), coalesce(max(version), 0) FROM wonder_migrations;"
        )
    }

    /// A script takes no parameters. That is safe, since a stream's name is a constant of this crate.
    fn stream_script(stream: &'static str, lock: bool) -> String {
        let (now, lock) = (D::NOW, if lock { D::LOCK } else { "" });
        format!(
            "SELECT CAST({HEAD_ROW} AS BIGINT), head
             FROM wonder_streams WHERE name = '{stream}' {lock};
             SELECT CAST({LEASE_ROW} AS BIGINT), name, holder, epoch, expires_at, {now}, events, notice
             FROM wonder_leases WHERE stream = '{stream}';
             SELECT CAST({REQUESTS_ROW} AS BIGINT), lease, count(*)
             FROM wonder_requests WHERE stream = '{stream}' GROUP BY lease;"
        )
    }
}

fn check_format(found: u64) -> Result<u64> {
    match found <= FORMAT {
        true => Ok(found),
        false => Err(StoreError::NewerFormat {
            found,
            known: FORMAT,
        }),
    }
}

impl<D: Driver> Backend for Sql<D> {
    fn enrol(&mut self) -> Result<NodeId> {
        let alone = self.access.coordinates() && self.driver.declare_presence()?;
        self.begin(Mode::Write)?;
        let count = "UPDATE wonder_nodes SET last_number = last_number + 1 RETURNING last_number";
        let node = NodeId(self.integer(count)?);
        if alone {
            self.execute("UPDATE wonder_leases SET expires_at = 0", [])?;
        }
        self.commit().map(|()| node)
    }

    fn begin(&mut self, mode: Mode) -> Result<()> {
        self.run_script(&Self::begin_script(mode)).map(drop)
    }

    fn begin_on(&mut self, mode: Mode, stream: &'static str) -> Result<StreamState> {
        let read = Self::stream_script(stream, mode == Mode::Write);
        match self.run_script(&(Self::begin_script(mode) + &read))? {
            // There is no row to lock before the stream's first write.
            (_, false) if mode == Mode::Write => {
                let create = "INSERT INTO wonder_streams VALUES ($1, 0) ON CONFLICT DO NOTHING";
                self.execute(create, values![stream])?;
                Ok(self.run_script(&read)?.0)
            }
            (state, _) => Ok(state),
        }
    }

    fn commit(&mut self) -> Result<()> {
        self.execute("COMMIT", [])?;
        self.driver.confirm_commit()
    }

    fn rollback(&mut self) -> Result<()> {
        self.execute("ROLLBACK", []).map(drop)
    }

    fn stream(&mut self, stream: &'static str) -> Result<StreamState> {
        Ok(self.run_script(&Self::stream_script(stream, false))?.0)
    }

    fn journal(&mut self, stream: &'static str, filter: JournalFilter) -> Result<Vec<JournalRow>> {
        const SELECT: &str = "SELECT j.last_event, j.events, j.lease, j.at, j.body";
        let rows = match filter {
            JournalFilter::After { after, rows } => {
                let select = format!(
                    "{SELECT} FROM wonder_journal AS j
                     WHERE stream = $1 AND last_event > $2 ORDER BY last_event LIMIT $3"
                );
                let parameters = values![stream, after, rows as u64];
                self.driver.run(&select, parameters.into())?.rows
            }
            JournalFilter::Ending(ranges) => self.driver.read(Statement::new(
                format!(
                    "{SELECT} FROM input CROSS JOIN wonder_journal AS j
                     WHERE j.stream = input.stream AND j.last_event BETWEEN low AND high"
                ),
                "stream, low, high",
                ranges
                    .iter()
                    .map(|it| values![stream, *it.start(), *it.end()]),
            ))?,
        };
        let journal_row = |row: &D::Row| {
            Ok(JournalRow {
                stream,
                last_event: D::integer(row, 0)?,
                events: D::integer(row, 1)?,
                lease: D::text(row, 2)?,
                at: Timestamp::from_millis(D::integer(row, 3)?),
                body: D::bytes(row, 4)?,
            })
        };
        rows.iter().map(journal_row).collect()
    }

    fn requests(
        &mut self,
        stream: &'static str,
        lease: &str,
        limit: usize,
    ) -> Result<Vec<(u64, RequestRow)>> {
        let select = "SELECT id, sent_at, body FROM wonder_requests
            WHERE stream = $1 AND lease = $2 ORDER BY id LIMIT $3";
        let request_row = |row: &D::Row| {
            let requests = RequestRow {
                stream,
                lease: lease.into(),
                sent_at: Timestamp::from_millis(D::integer(row, 1)?),
                body: D::bytes(row, 2)?,
            };
            Ok((D::integer(row, 0)?, requests))
        };
        let parameters = values![stream, lease, limit as u64];
        let rows = self.driver.run(select, parameters.into())?.rows;
        rows.iter().map(request_row).collect()
    }

    fn records(&mut self, table: TableName, filter: Filter<'_>) -> Result<Vec<Row>> {
        const SELECT: &str = "SELECT r.key, r.version, r.body";
        let (kind, table) = (table.kind, records_table(table.small));
        // Even the kind is a column of the input. As a constant, it would invite PostgreSQL's
        // planner to read all of that kind's rows.
        let mut matching = |wanted: &[String], condition: &str| {
            self.driver.read(Statement::new(
                format!(
                    "{SELECT} FROM input CROSS JOIN {table} AS r
                     WHERE r.kind = input.kind AND {condition}"
                ),
                "kind, wanted",
                wanted.iter().map(|wanted| values![kind, wanted.as_str()]),
            ))
        };
        let rows = match filter {
            Filter::Keys(keys) => matching(keys, "r.key = wanted")?,
            Filter::Owners(owners) => matching(owners, "r.owner = wanted AND r.owner <> ''")?,
            Filter::Newest { owner, skip, limit } => {
                let order = D::NEWEST_FIRST;
                let select = format!(
                    "{SELECT} FROM {table} AS r {OF_OWNER} ORDER BY {order} LIMIT $3 OFFSET $4"
                );
                let parameters = values![kind, owner, limit as u64, skip as u64];
                self.driver.run(&select, parameters.into())?.rows
            }
            Filter::Page { from, limit } => {
                let select = format!(
                    "{SELECT} FROM {table} AS r WHERE kind = $1 AND key >= $2 ORDER BY key LIMIT $3"
                );
                let parameters = values![kind, from, limit as u64];
                self.driver.run(&select, parameters.into())?.rows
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
        rows.iter().map(record).collect()
    }

    fn count_owned(&mut self, table: TableName, owner: &str) -> Result<usize> {
        let count = format!(
            "SELECT count(*) FROM {} {OF_OWNER}",
            records_table(table.small)
        );
        let rows = self
            .driver
            .run(&count, values![table.kind, owner].into())?
            .rows;
        Ok(rows.first().map_or(Ok(0), |row| D::integer(row, 0))? as usize)
    }

    fn index(&mut self, hashes: &[u64]) -> Result<Vec<(u64, u64)>> {
        let rows = self.driver.read(Statement::new(
            "SELECT hash, event FROM input CROSS JOIN wonder_index WHERE hash = wanted",
            "wanted",
            hashes.iter().map(|&hash| values![hash]),
        ))?;
        let entry = |row: &D::Row| Ok((D::integer(row, 0)?, D::integer(row, 1)?));
        rows.iter().map(entry).collect()
    }

    fn write(&mut self, writes: Writes) -> Result<()> {
        let (statements, required): (_, Vec<_>) =
            writes::statements::<D>(writes).into_iter().unzip();
        let mut counts = self.driver.write(statements)?.into_iter().zip(required);
        match counts.all(|(changed, required)| required.is_none_or(|it| it == changed)) {
            true => Ok(()),
            false => Err(StoreError::Conflict("a record")),
        }
    }

    fn prune_journal(&mut self, stream: &'static str, through: u64) -> Result<()> {
        let delete = "DELETE FROM wonder_journal WHERE stream = $1 AND last_event <= $2";
        self.execute(delete, values![stream, through]).map(drop)
    }

    fn expire_journal(
        &mut self,
        stream: &'static str,
        lease: &str,
        cutoff: Timestamp,
        through: u64,
        limit: usize,
    ) -> Result<usize> {
        // The `+ 0` and the order keep both planners on the index by age.
        let delete = "DELETE FROM wonder_journal WHERE (stream, last_event) IN (
            SELECT stream, last_event FROM wonder_journal
            WHERE stream = $1 AND lease = $2 AND at < $3 AND last_event + 0 <= $4
            ORDER BY at LIMIT $5)";
        let cutoff = cutoff.as_millis();
        self.execute(
            delete,
            values![stream, lease, cutoff, through, limit as u64],
        )
    }

    fn sweep_index(&mut self, hashes: RangeInclusive<u64>, oldest: u64) -> Result<()> {
        let delete = "DELETE FROM wonder_index WHERE hash BETWEEN $1 AND $2 AND event < $3";
        let (first, last) = hashes.into_inner();
        self.execute(delete, values![first, last, oldest]).map(drop)
    }
}
