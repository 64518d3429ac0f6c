//! The settings of a PostgreSQL session.

use std::time::Duration;

use sqlx::{AssertSqlSafe, Executor, PgConnection};

use crate::store::{backend::Access, sql::driver::LOCK_TIMEOUT};

/// Every statement looks rows up by key, but tables that fill and drain mislead the planner, and a
/// plan that it kept from when they were empty would read them whole. So these plans are off.
const BULK_PLANS: [&str; 5] = ["seqscan", "bitmapscan", "hashjoin", "mergejoin", "material"];

/// The planner copies a statement's values several times, which is a tenth of a large write. A write
/// needs no values for its plan, since it finds every row by its primary key.
pub(super) const PLAN_WITHOUT_VALUES: &str = "SET LOCAL plan_cache_mode = force_generic_plan";
pub(super) const PLAN_WITH_VALUES: &str = "SET LOCAL plan_cache_mode = force_custom_plan";

/// Applies the URL's settings, and then those that the store depends on.
pub(super) async fn apply(
    connection: &mut PgConnection,
    from_url: &[(String, String)],
    access: Access,
) -> sqlx::Result<()> {
    for (name, value) in from_url {
        let set = sqlx::query("SELECT set_config($1, $2, false)");
        connection.execute(set.bind(name).bind(value)).await?;
    }
    // A frozen node keeps its locks until this runs out, so it must be well within a lease. It
    // can freeze between statements, or while the server is sending it rows.
    let idle_limit = match access {
        Access::Node { lease, .. } => lease / 2,
        Access::Write => Duration::from_secs(2),
        Access::Read => Duration::ZERO,
    };
    let (idle_limit, lock_limit) = (idle_limit.as_millis(), LOCK_TIMEOUT.as_millis());
    // A server process that waits for a lock does not notice that its client has gone, so the wait
    // needs a limit. A commit must be on disk here and on any synchronous standby, which only `on`
    // and `remote_apply` promise.
    let mut script = format!(
        "SET idle_in_transaction_session_timeout = {idle_limit};
         SET tcp_user_timeout = {idle_limit};
         SET lock_timeout = {lock_limit};
         SELECT set_config('synchronous_commit', CASE current_setting('synchronous_commit')
             WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END, false);
         SET client_min_messages = warning;
         SET plan_cache_mode = force_custom_plan;
         SET jit = off;"
    );
    script.extend(BULK_PLANS.map(|plan| format!("SET enable_{plan} = off;")));
    if access == Access::Read {
        script += "SET default_transaction_read_only = on;";
    }
    connection.execute(AssertSqlSafe(script)).await.map(drop)
}

/// The statements that let one transaction work through whole tables, however long that takes.
pub(super) fn for_migration() -> String {
    let mut script = String::from("SET LOCAL statement_timeout = 0;");
    script.extend(BULK_PLANS.map(|plan| format!("SET LOCAL enable_{plan} = on;")));
    script
}
