//! Empty databases that are removed after use.

use bevy_wonder::Database;
use tempfile::TempDir;

pub enum Site {
    Sqlite(TempDir),
    /// A schema.
    #[cfg(feature = "postgres")]
    Postgres(String),
}

pub type NewSite = fn() -> Site;
/// A name, the kinds of database that it is for, and what measures it.
pub type Part = (&'static str, &'static str, fn(NewSite));
type Kind = (&'static str, NewSite);

impl Site {
    /// Runs each part of a benchmark on the kinds of database that it names, if they can be reached.
    /// Words on the command line narrow that down.
    pub fn run_parts(parts: &[Part]) {
        let words = Vec::from_iter(std::env::args().skip(1).filter(|it| !it.starts_with('-')));
        for (database, new_site) in Self::kinds() {
            for (part, _, measure) in parts.iter().filter(|part| part.1.contains(database)) {
                let title = format!("{part} on {database}");
                if words.iter().all(|word| title.contains(word)) {
                    println!("{title}");
                    measure(new_site);
                }
            }
        }
    }

    /// The size of a SQLite file, without its write-ahead log, whose size is fixed.
    pub fn bytes(&self) -> u64 {
        let path = self.url().replace("sqlite://", "");
        std::fs::metadata(path).expect("it is a file").len()
    }

    /// The kinds that this run can reach, each with a way to make one.
    fn kinds() -> impl Iterator<Item = Kind> {
        let sqlite: Kind = ("sqlite", || Self::Sqlite(TempDir::new().unwrap()));
        #[cfg(feature = "postgres")]
        let postgres = postgres::server().map(|_| -> Kind { ("postgres", postgres::create) });
        #[cfg(not(feature = "postgres"))]
        let postgres = None;
        [sqlite].into_iter().chain(postgres)
    }

    pub fn url(&self) -> String {
        match self {
            Self::Sqlite(folder) => format!("sqlite://{}/bench.db", folder.path().display()),
            #[cfg(feature = "postgres")]
            Self::Postgres(schema) => postgres::url(schema),
        }
    }

    pub fn database(&self) -> Database {
        self.url().parse().unwrap()
    }
}

#[cfg(feature = "postgres")]
mod postgres {
    use async_io::block_on;
    use sqlx::{AssertSqlSafe, Connection, PgConnection};

    use super::Site;

    pub fn server() -> Option<String> {
        std::env::var("WONDER_TEST_POSTGRES").ok()
    }

    pub fn url(schema: &str) -> String {
        let server = server().unwrap();
        let joint = if server.contains('?') { '&' } else { '?' };
        format!("{server}{joint}options[search_path]={schema}")
    }

    pub fn create() -> Site {
        let schema = format!("bench_{}", rand::random::<u64>());
        execute(format!("CREATE SCHEMA {schema}"));
        Site::Postgres(schema)
    }

    impl Drop for Site {
        fn drop(&mut self) {
            if let Self::Postgres(schema) = self {
                execute(format!("DROP SCHEMA {schema} CASCADE"));
            }
        }
    }

    fn execute(sql: String) {
        let mut connection = block_on(PgConnection::connect(&server().unwrap())).unwrap();
        block_on(sqlx::raw_sql(AssertSqlSafe(sql)).execute(&mut connection)).unwrap();
    }
}
