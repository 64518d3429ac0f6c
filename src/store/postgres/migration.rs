//! Creates or upgrades the tables on PostgreSQL.

use sqlx::{AssertSqlSafe, Connection, Executor, PgConnection};

use super::settings;
use crate::store::sql::driver::{LOCK_TIMEOUT, migrator};

/// Goes from `format` to the newest in one transaction.
pub(super) async fn migrate(connection: &mut PgConnection, format: u64) -> sqlx::Result<()> {
    // Nodes that start together take turns, and wait for as long as the first one needs.
    let mut prepare = format!(
        "{} SET LOCAL lock_timeout = 0;
         SELECT pg_advisory_xact_lock(hashtextextended('wonder migration ' || current_schema(), 0));
         SET LOCAL lock_timeout = {};",
        settings::for_migration(),
        LOCK_TIMEOUT.as_millis(),
    );
    if format > 0 {
        // Every transaction starts by reading this table, so a node of an older release that is
        // still running cannot change rows while they are converted.
        prepare += "LOCK TABLE wonder_migrations;";
    }
    let mut migrator = migrator([
        include_str!("../migrations/postgres/1.sql"),
        include_str!("../migrations/postgres/2.sql"),
    ]);
    // sqlx's own lock covers every schema, and the game's migrations too.
    migrator.set_locking(false);

    let begin = "BEGIN ISOLATION LEVEL READ COMMITTED";
    let mut transaction = connection.begin_with(begin).await?;
    transaction.execute(AssertSqlSafe(prepare)).await?;
    migrator.run(&mut *transaction).await?;
    transaction.commit().await
}
