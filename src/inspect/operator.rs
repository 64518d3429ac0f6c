//! Sends an operator's action to whoever carries it out, and waits for the report.

use std::{
    thread,
    time::{Duration, Instant},
};

use uuid::Uuid;

use super::{Action, ActionReport, ActionRequest, Inspector, admin::send_to_trading};
#[cfg(feature = "matchmaking")]
use crate::matchmaking::{self, operator::has_coordinator};
use crate::{
    config::notice::Reload,
    store::{Access, Database, Session, StoreError},
    trade::{AdminAction, AdminRequest},
};

const POLL_INTERVAL: Duration = Duration::from_millis(25);

/// Acts on a running cluster through its database, as `wonder admin` and the admin routes do.
///
/// Each call blocks. It checks no permission: whoever can write to the database may act.
pub struct Operator {
    /// Its session can write.
    pub(super) inspector: Inspector,
}

/// Why an action was not sent.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SendError {
    /// Nobody is there to carry it out, and this says who is missing. Nothing was sent.
    #[error("{0}")]
    NoCoordinator(String),
    /// The database failed. If it is [unavailable](StoreError::Unavailable), the request may have
    /// arrived all the same, and can be sent again.
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl Operator {
    /// An operator of an existing database. It connects at the first call.
    pub fn new(database: Database) -> Self {
        let session = Session::new(database, Access::Write);
        let inspector = Inspector { session };
        Self { inspector }
    }

    /// Reads the same database, on the same connection.
    pub fn inspector(&mut self) -> &mut Inspector {
        &mut self.inspector
    }

    /// Sends a request, unless nobody is there to carry it out. Without that check, an action that
    /// seemed to fail could take effect hours later.
    pub fn send(&mut self, request: &ActionRequest) -> Result<(), SendError> {
        let inspector = &mut self.inspector;
        let (is_there, missing) = match request.action {
            Action::Trade(_) => (inspector.coordinator()?.is_some(), "for trading"),
            #[cfg(feature = "matchmaking")]
            Action::Queue(_) => (inspector.session.read(has_coordinator)?, "for matchmaking"),
            Action::Reload => (!inspector.nodes()?.is_empty(), "nor any other node"),
        };
        if is_there {
            return self.send_for_later(request);
        }
        let mut why =
            format!("there is no coordinator on this database {missing}, so nothing was sent");
        let nodes = inspector.nodes()?;
        if let Some((node, error)) = nodes
            .iter()
            .find_map(|it| Some((it.id, it.config_errors.first()?)))
        {
            why += &format!(". Node {node} has refused {error}");
        }
        Err(SendError::NoCoordinator(why))
    }

    /// Leaves a request in the database, where it waits until there is someone to carry it out.
    pub fn send_for_later(&mut self, request: &ActionRequest) -> Result<(), SendError> {
        let ActionRequest { id, by, action } = request.clone();
        let is_trading = action == Action::Reload && self.inspector.coordinator()?.is_some();
        let session = &mut self.inspector.session;
        let action = match action {
            Action::Trade(action) => action,
            // Trading keeps a reload among its events, like any other action of an admin.
            Action::Reload if is_trading => AdminAction::Reload,
            Action::Reload => return Ok(Reload::request(session, (id, &by), None)?),
            #[cfg(feature = "matchmaking")]
            Action::Queue(action) => {
                let request = matchmaking::admin::AdminRequest { id, by, action };
                let is_sent = matchmaking::operator::send_admin_request(session, request)?;
                let why = "this database has never had a matchmaking queue, so nothing was sent";
                return is_sent
                    .then_some(())
                    .ok_or(SendError::NoCoordinator(why.into()));
            }
        };
        Ok(send_to_trading(session, &AdminRequest { id, by, action })?)
    }

    /// Waits for the report of a request that was sent, also through an outage. If there is none
    /// in time, the request stays in the database and will be acted on.
    pub fn wait_for_report(
        &mut self,
        id: Uuid,
        timeout: Duration,
    ) -> Result<Option<ActionReport>, StoreError> {
        poll_until(timeout, || self.inspector.action_report(id))
    }
}

/// Calls `poll` until it gives something or the time is up, and at least once.
pub(super) fn poll_until<T>(
    timeout: Duration,
    mut poll: impl FnMut() -> Result<Option<T>, StoreError>,
) -> Result<Option<T>, StoreError> {
    let start = Instant::now();
    loop {
        match poll() {
            Ok(None) | Err(StoreError::Unavailable(_)) if start.elapsed() < timeout => {
                thread::sleep(POLL_INTERVAL);
            }
            Err(StoreError::Unavailable(_)) => return Ok(None),
            outcome => return outcome,
        }
    }
}
