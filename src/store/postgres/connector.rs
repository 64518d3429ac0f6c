//! Logs in to a PostgreSQL server.

use std::{
    fmt, io,
    str::FromStr,
    sync::Once,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use sqlx::{
    ConnectOptions, PgConnection,
    postgres::{PgConnectOptions, PgSslMode},
};
use tracing::warn;

use super::{Postgres, address::Address, settings, watchdog::Watchdog};
use crate::store::{
    backend::Access,
    error::{Result, StoreError},
    sql::{Sql, driver::explain},
};

/// The pause after a refused login, which doubles with each further refusal up to the longest.
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

/// Makes the connections to one address.
pub(in crate::store) struct Connector {
    address: Address,
    last_refusal: Mutex<Option<Refusal>>,
    warned: Once,
}

/// A login that will fail again until someone changes a password, a certificate or the like.
/// Repeating it quickly would flood the server's log, and can get the account locked.
struct Refusal {
    error: StoreError,
    at: Instant,
    pause: Duration,
}

impl Connector {
    pub fn connect(&self, access: Access) -> Result<Sql<Postgres>> {
        if let Some(refusal) = &*self.last_refusal.lock()
            && refusal.at.elapsed() < refusal.pause
        {
            return Err(refusal.error.clone());
        }
        self.warned.call_once(|| {
            for warning in &self.address.warnings {
                warn!(database = %self, "{warning}");
            }
        });
        let (login, mut watchdog) = (self.address.login_options()?, Watchdog::new());
        let mut connection = self.log_in(&login, &mut watchdog)?;
        watchdog.watch(&mut connection, login)?;
        let from_url = &self.address.settings;
        watchdog.wait(settings::apply(&mut connection, from_url, access))?;
        let postgres = Postgres {
            connection,
            watchdog,
        };
        Sql::open(postgres, access)
    }

    fn log_in(&self, login: &PgConnectOptions, watchdog: &mut Watchdog) -> Result<PgConnection> {
        if matches!(login.get_ssl_mode(), PgSslMode::VerifyCa) {
            // In this mode alone sqlx uses the process's default provider, and rustls panics if two
            // are linked and neither is installed. One that the game has installed stays.
            #[expect(deprecated, reason = "sqlx itself connects with ring")]
            let provider = rustls::crypto::ring::default_provider();
            provider.install_default().ok();
        }
        let outcome = watchdog.wait(async { Ok(login.connect().await) })?;
        let mut last_refusal = self.last_refusal.lock();
        let last_pause = last_refusal.take().map(|refusal| refusal.pause);
        outcome.map_err(|error| {
            let (is_refusal, error) = (is_refusal(&error), explain(error));
            *last_refusal = is_refusal.then(|| Refusal {
                error: error.clone(),
                at: Instant::now(),
                pause: last_pause.map_or(FIRST_PAUSE, |pause| LONGEST_PAUSE.min(pause * 2)),
            });
            error
        })
    }
}

fn is_refusal(error: &sqlx::Error) -> bool {
    // A role that may not log in, a wrong password, no such database, and no right to connect.
    const REFUSED: [&str; 4] = ["28000", "28P01", "3D000", "42501"];
    match error {
        // PgBouncer gives all of its errors one code.
        sqlx::Error::Database(error) => {
            error.code().is_some_and(|code| REFUSED.contains(&&*code))
                || error.message().contains("authentication failed")
        }
        // This is how rustls reports a certificate that it rejects.
        sqlx::Error::Io(error) => error.kind() == io::ErrorKind::InvalidData,
        sqlx::Error::Tls(_) | sqlx::Error::Configuration(_) => true,
        _ => false,
    }
}

impl FromStr for Connector {
    type Err = StoreError;

    fn from_str(url: &str) -> Result<Self> {
        Ok(Self {
            address: url.parse()?,
            last_refusal: Mutex::default(),
            warned: Once::new(),
        })
    }
}

impl fmt::Display for Connector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.address.fmt(f)
    }
}
