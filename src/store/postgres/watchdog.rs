//! Gives up on a silent connection, and lets a long statement finish.
//!
//! Both look the same from the client's end. So when a connection has been quiet for half of
//! [`SILENCE_LIMIT`], a second connection asks the server whether it is still at work on the first.

use std::{
    pin::pin,
    sync::mpsc::{self, Receiver},
    task::Poll,
    thread,
    time::Instant,
};

use async_io::Timer;
use futures_lite::{FutureExt, future};
use sqlx::{AssertSqlSafe, ConnectOptions, Connection, PgConnection, postgres::PgConnectOptions};

use crate::store::{
    error::{Result, SILENCE_LIMIT, StoreError},
    sql::driver::explain,
};

/// Names a row of `pg_stat_activity`. The process id alone may come again after a failover.
const PROCESS_NAME: &str = "concat(pid, ' ', extract(epoch FROM backend_start))";

const TOO_MANY_CONNECTIONS: &str = "53300";

/// Waits for the operations of one connection.
pub(super) struct Watchdog {
    /// It runs on from one statement to the next, so that a quick one sets no timer.
    timer: Timer,
    /// Unknown during the login.
    process: Option<ServerProcess>,
}

impl Watchdog {
    pub fn new() -> Self {
        Self {
            timer: Timer::after(SILENCE_LIMIT / 2),
            process: None,
        }
    }

    /// Learns which server process is behind `connection`, and how to log in to ask about it.
    pub fn watch(&mut self, connection: &mut PgConnection, login: PgConnectOptions) -> Result<()> {
        let select = format!("SELECT {PROCESS_NAME} FROM pg_stat_get_activity(pg_backend_pid())");
        let name = self.wait(sqlx::query_scalar(AssertSqlSafe(select)).fetch_one(connection))?;
        self.process = Some(ServerProcess { name, login });
        Ok(())
    }

    /// Blocks on `operation` for as long as bytes move or the server is at work on it.
    pub fn wait<T>(&mut self, operation: impl Future<Output = sqlx::Result<T>>) -> Result<T> {
        let half_limit = SILENCE_LIMIT / 2;
        let mut operation = pin!(operation);
        let mut last_progress = Instant::now();
        let mut is_working: Option<Receiver<bool>> = None;
        async_io::block_on(future::poll_fn(|context| {
            if let Poll::Ready(result) = operation.as_mut().poll(context) {
                return Poll::Ready(result.map_err(explain));
            }
            if self.timer.poll(context).is_pending() {
                // The timer did not wake this thread, so the socket did.
                (last_progress, is_working) = (Instant::now(), None);
                return Poll::Pending;
            }
            loop {
                if last_progress.elapsed() < half_limit {
                    self.timer.set_at(last_progress + half_limit);
                } else if let Some(answer) = &is_working
                    && answer.try_recv() != Ok(true)
                {
                    return Poll::Ready(Err(StoreError::silent()));
                } else {
                    is_working = Some(self.ask_whether_server_is_working());
                    self.timer.set_after(half_limit);
                }
                if self.timer.poll(context).is_pending() {
                    return Poll::Pending;
                }
            }
        }))
    }

    /// Asks on another thread, so that the statement can finish meanwhile. No answer means no.
    fn ask_whether_server_is_working(&self) -> Receiver<bool> {
        let (reply, answer) = mpsc::channel();
        if let Some(process) = self.process.clone() {
            let ask = move || reply.send(Self::new().wait(process.is_working()) == Ok(true));
            let thread = thread::Builder::new().name("wonder watchdog".into());
            thread.spawn(ask).ok();
        }
        answer
    }
}

#[derive(Clone)]
struct ServerProcess {
    name: String,
    login: PgConnectOptions,
}

impl ServerProcess {
    /// Whether it exists, and is not itself waiting for its client.
    async fn is_working(&self) -> sqlx::Result<bool> {
        let mut connection = match self.login.connect().await {
            // The server is alive, and giving up would not win a new connection either.
            Err(sqlx::Error::Database(error))
                if error.code().as_deref() == Some(TOO_MANY_CONNECTIONS) =>
            {
                return Ok(true);
            }
            connection => connection?,
        };
        let select = format!(
            "SELECT count(*) > 0 FROM pg_stat_activity
             WHERE {PROCESS_NAME} = $1 AND wait_event_type IS DISTINCT FROM 'Client'"
        );
        let query = sqlx::query_scalar(AssertSqlSafe(select)).bind(&self.name);
        let is_working = query.fetch_one(&mut connection).await?;
        connection.close().await.ok();
        Ok(is_working)
    }
}
