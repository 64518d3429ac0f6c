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
type Kind = (&'static str, NewSite);

impl Site {
    /// The kinds that this run can reach, each with a way to make one.
    pub fn kinds() -> impl Iterator<Item = Kind> {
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
