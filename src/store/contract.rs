//! The one suite that every kind of database passes, and what is particular to each.

#[cfg(any(all(unix, feature = "sqlite"), feature = "postgres"))]
mod alone;
#[cfg(any(feature = "sqlite", feature = "postgres"))]
mod formats;
mod journal;
#[cfg(feature = "postgres")]
mod postgres;
mod records;
#[cfg(feature = "sqlite")]
mod sqlite;

use std::{
    thread,
    time::{Duration, Instant},
};

use super::{Access, Changes, Database, Session, Table, error::Result};
use crate::clock::Clock;

/// Makes a test of each named `fn(&Site)` for each kind of database, or for the SQL ones.
macro_rules! contract {
    (sql: $($test:ident),* $(,)?) => {
        #[cfg(feature = "sqlite")]
        mod on_sqlite {
            $(#[test] fn $test() { super::$test(&super::Site::sqlite()) })*
        }
        #[cfg(feature = "postgres")]
        mod on_postgres {
            $(#[test] #[ignore = "needs WONDER_TEST_POSTGRES"]
            fn $test() { super::$test(&super::Site::postgres()) })*
        }
    };
    ($($test:ident),* $(,)?) => {
        mod in_memory {
            $(#[test] fn $test() { super::$test(&super::Site::memory()) })*
        }
        contract!(sql: $($test),*);
    };
}
pub(crate) use contract;

/// Long enough that no test sees it run out.
pub(crate) const LONG: Duration = Duration::from_secs(600);

const NODE: Access = Access::Node {
    coordinates: true,
    lease: LONG,
    first: true,
};

/// A note's owner is its first word.
const NOTES: Table<String> = Table::owned("test.notes", |note| {
    note.split_once(' ').unwrap_or_default().0
});

/// A new database of a test's own.
pub(crate) struct Site {
    pub database: Database,
    /// Runs SQL as another program would, and counts the rows that it gives.
    sql: Box<dyn Fn(&str) -> usize + Sync>,
}

impl Site {
    pub fn memory() -> Self {
        Self {
            database: Database::memory(Clock::default()),
            sql: Box::new(|_| unreachable!("memory has no SQL")),
        }
    }

    pub fn node(&self) -> Session {
        Session::new(self.database.clone(), NODE)
    }

    fn tool(&self, access: Access) -> Session {
        Session::new(self.database.clone(), access)
    }
}

fn change(session: &mut Session, make: impl FnOnce(&mut Changes)) -> Result<()> {
    let mut changes = Changes::default();
    make(&mut changes);
    session.write(|tx| tx.apply(changes))
}

fn add_note(session: &mut Session, key: &str) -> Result<()> {
    change(session, |c| c.insert(&NOTES, key, 1, &"note".into()))
}

/// Every note, as `KEY:VERSION:TEXT`.
fn notes(session: &mut Session) -> Vec<String> {
    let mut notes = Vec::new();
    let list = |note: super::Record<_>| {
        notes.push(format!("{}:{}:{}", note.key, note.version, note.value));
    };
    session.read(|tx| tx.scan(&NOTES, list)).unwrap();
    notes
}

#[track_caller]
pub(crate) fn eventually(mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(60), "it never held");
        thread::sleep(Duration::from_millis(5));
    }
}
