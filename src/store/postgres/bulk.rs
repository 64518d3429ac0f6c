//! Sends statements with any number of rows in few round trips.
//!
//! Each column of an input travels as one array, so one prepared statement serves any number of
//! rows. Statements that write are joined into one, as the parts of a `WITH`.

use std::mem;

use sqlx::{AssertSqlSafe, Postgres, postgres::PgArguments, query::Query};

use crate::store::sql::driver::{Statement, Value};

/// PostgreSQL refuses a message of 1 GiB, so one holds about this many bytes of values.
const MAX_MESSAGE_BYTES: usize = 8 << 20;

type PgQuery = Query<'static, Postgres, PgArguments>;

/// What goes to the server in one round trip.
#[derive(Default)]
pub(super) struct Message {
    /// The SQL of each statement, with the statement's position among those that were packed.
    statements: Vec<(usize, String)>,
    arrays: Vec<Array>,
}

/// One column. Its values all have one type, so only one of these is filled.
#[derive(Clone, Default)]
struct Array {
    integers: Vec<i64>,
    texts: Vec<String>,
    bytes: Vec<Vec<u8>>,
}

impl Message {
    /// Fills as few messages as will do. A statement with many rows is spread over several.
    pub fn pack(statements: Vec<Statement>) -> Vec<Self> {
        let (mut messages, mut message, mut size) = (Vec::new(), Self::default(), 0);
        for (position, statement) in statements.into_iter().enumerate() {
            let Statement {
                sql,
                columns,
                width,
                values,
            } = statement;
            let mut values = values.into_iter();
            while values.len() > 0 {
                let mut arrays = vec![Array::default(); width];
                while size < MAX_MESSAGE_BYTES && values.len() > 0 {
                    let row = arrays.iter_mut().zip(&mut values);
                    size += row.map(|(array, value)| array.push(value)).sum::<usize>();
                }
                let numbers = (message.arrays.len() + 1..).take(width);
                // In a `FROM`, each array would be copied into a table of its own first.
                let arrays_in_step = Vec::from_iter(numbers.map(|it| format!("unnest(${it})")));
                let input = format!(
                    "WITH input ({columns}) AS (SELECT {})",
                    arrays_in_step.join(", ")
                );
                message
                    .statements
                    .push((position, format!("{input} {sql}")));
                message.arrays.append(&mut arrays);
                if size >= MAX_MESSAGE_BYTES {
                    messages.push(mem::take(&mut message));
                    size = 0;
                }
            }
        }
        messages.extend((!message.statements.is_empty()).then_some(message));
        messages
    }

    /// The positions of its statements among those that were packed.
    pub fn positions(&self) -> Vec<usize> {
        self.statements.iter().map(|it| it.0).collect()
    }

    /// The query of a message that holds one statement.
    pub fn into_read(self) -> PgQuery {
        let sql = self.statements.iter().map(|it| it.1.as_str()).collect();
        self.bind(sql)
    }

    /// A query that gives one row, with the number of rows that each statement has changed.
    pub fn into_write(self) -> PgQuery {
        let numbered = || self.statements.iter().map(|it| &it.1).enumerate();
        let parts = numbered().map(|(n, sql)| format!("write_{n} AS ({sql} RETURNING 1)"));
        let counts = numbered().map(|(n, _)| format!("(SELECT count(*) FROM write_{n})"));
        let (parts, counts) = (Vec::from_iter(parts), Vec::from_iter(counts));
        self.bind(format!(
            "WITH {} SELECT {}",
            parts.join(", "),
            counts.join(", ")
        ))
    }

    fn bind(self, sql: String) -> PgQuery {
        let bind = |query: PgQuery, array: Array| match array {
            Array { texts, .. } if !texts.is_empty() => query.bind(texts),
            Array { bytes, .. } if !bytes.is_empty() => query.bind(bytes),
            Array { integers, .. } => query.bind(integers),
        };
        (self.arrays.into_iter()).fold(sqlx::query(AssertSqlSafe(sql)), bind)
    }
}

impl Array {
    /// Tells how many bytes the value has.
    fn push(&mut self, value: Value) -> usize {
        match value {
            Value::Integer(number) => size_of_val(self.integers.push_mut(number)),
            Value::Text(text) => self.texts.push_mut(text).len(),
            Value::Bytes(bytes) => self.bytes.push_mut(bytes).len(),
        }
    }
}
