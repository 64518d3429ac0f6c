//! The statements that write.

use super::driver::{Driver, Statement, Value, values};
use crate::store::backend::{GuardedRow, Write, Writes};

/// The table that holds small records, or the one that holds all others.
pub(super) fn records_table(small: bool) -> &'static str {
    match small {
        true => "wonder_small_records",
        false => "wonder_records",
    }
}

/// Each statement comes with the number of rows that it must change, if it is guarded.
pub(super) fn statements<D: Driver>(writes: Writes) -> Vec<(Statement, Option<usize>)> {
    let records = writes.records.into_iter().map(|((small, how), rows)| {
        let required = how.is_guarded().then_some(rows.len());
        (
            write_records::<D>(records_table(small), how, rows),
            required,
        )
    });
    let journal = Statement::new(
        "INSERT INTO wonder_journal SELECT * FROM input",
        "stream, last_event, events, lease, at, body",
        writes.journal.into_iter().map(|row| {
            let at = row.at.as_millis();
            values![
                row.stream,
                row.last_event,
                row.events,
                row.lease,
                at,
                row.body
            ]
        }),
    );
    let heads = Statement::new(
        "UPDATE wonder_streams AS s SET head = input.head FROM input WHERE s.name = input.name",
        "name, head",
        (writes.heads.into_iter()).map(|(stream, head)| values![stream, head]),
    );
    let leases = Statement::new(
        format!(
            "INSERT INTO wonder_leases (stream, name, holder, epoch, expires_at, events, notice)
             SELECT stream, name, holder, epoch, {} + remaining, events, notice FROM input WHERE true
             ON CONFLICT (name) DO UPDATE SET holder = excluded.holder, epoch = excluded.epoch,
                 expires_at = excluded.expires_at, events = excluded.events, notice = excluded.notice",
            D::NOW,
        ),
        "stream, name, holder, epoch, remaining, events, notice",
        writes.leases.into_iter().map(|(stream, it)| {
            let millis = it.remaining.as_millis() as u64;
            values![stream, &*it.name, it.holder.0, it.epoch, millis, it.events, it.notice]
        }),
    );
    let requests = Statement::new(
        "INSERT INTO wonder_requests (stream, lease, sent_at, body) SELECT * FROM input",
        "stream, lease, sent_at, body",
        (writes.requests.into_iter())
            .map(|row| values![row.stream, row.lease, row.sent_at.as_millis(), row.body]),
    );
    let answered = deletion::<D, _>(
        "wonder_requests",
        "stream, lease, id",
        (writes.answered_requests.into_iter())
            .map(|(stream, lease, id)| values![stream, &*lease, id]),
    );
    let index = Statement::new(
        "INSERT INTO wonder_index SELECT * FROM input WHERE true ON CONFLICT (hash)
         DO UPDATE SET event = excluded.event WHERE wonder_index.event < excluded.event",
        "hash, event",
        (writes.index.into_iter()).map(|(hash, event)| values![hash, event]),
    );
    let others = [journal, heads, leases, requests, answered, index].into_iter();
    let others = others.filter(|statement| !statement.values.is_empty());
    records.chain(others.map(|it| (it, None))).collect()
}

fn write_records<D: Driver>(table: &str, how: Write, rows: Vec<GuardedRow>) -> Statement {
    const REPLACE: &str = "ON CONFLICT (kind, key) DO UPDATE
        SET owner = excluded.owner, version = excluded.version, body = excluded.body";
    let rows = rows.into_iter();
    let on_conflict = match how {
        Write::Insert => D::ON_TAKEN_KEY.into(),
        Write::Put => REPLACE.into(),
        Write::Raise => format!("{REPLACE} WHERE {table}.version < excluded.version"),
        Write::Update => {
            return Statement::new(
                format!(
                    "UPDATE {table} AS r
                     SET owner = input.owner, version = input.version, body = input.body FROM input
                     WHERE r.kind = input.kind AND r.key = input.key AND r.version = input.expected"
                ),
                "kind, key, owner, version, body, expected",
                rows.map(
                    |GuardedRow {
                         kind,
                         row,
                         expected,
                     }| {
                        values![kind, row.key, row.owner, row.version, row.body, expected]
                    },
                ),
            );
        }
        Write::Delete => {
            let rows = rows.map(|it| values![it.kind, it.row.key, it.expected]);
            return deletion::<D, _>(table, "kind, key, version", rows);
        }
        Write::Clear => {
            let rows = rows.map(|it| values![it.kind, it.row.key]);
            return deletion::<D, _>(table, "kind, key", rows);
        }
    };
    Statement::new(
        format!("INSERT INTO {table} SELECT * FROM input WHERE true {on_conflict}"),
        "kind, key, owner, version, body",
        rows.map(|GuardedRow { kind, row, .. }| {
            values![kind, row.key, row.owner, row.version, row.body]
        }),
    )
}

fn deletion<D: Driver, const WIDTH: usize>(
    table: &str,
    columns: &'static str,
    rows: impl Iterator<Item = [Value; WIDTH]>,
) -> Statement {
    Statement::new(D::delete(table, columns), columns, rows)
}
