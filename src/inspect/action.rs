//! An operator's action of any kind, and what came of it.

use uuid::Uuid;

use super::{Inspector, nodes::reload_result};
#[cfg(feature = "matchmaking")]
use crate::matchmaking::{admin::QueueAction, operator::admin_report};
use crate::{
    config::notice::RELOADS,
    store::{StoreError, Transaction},
    trade::{AdminAction, STREAM, records::ADMIN_REPORTS},
};

/// What an [`Operator`](super::Operator) can do.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Action {
    /// An action for trading's coordinator.
    Trade(AdminAction),
    /// An action for the coordinator of a matchmaking queue.
    #[cfg(feature = "matchmaking")]
    Queue(QueueAction),
    /// Has every running node read its config files and rule modules again. It needs no
    /// coordinator, and fails if any node refuses one.
    Reload,
}

impl From<AdminAction> for Action {
    fn from(action: AdminAction) -> Self {
        match action {
            AdminAction::Reload => Self::Reload,
            action => Self::Trade(action),
        }
    }
}

#[cfg(feature = "matchmaking")]
impl From<QueueAction> for Action {
    fn from(action: QueueAction) -> Self {
        Self::Queue(action)
    }
}

/// An action, and who asks for it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ActionRequest {
    /// An id is acted on once, however often it is sent.
    pub id: Uuid,
    /// Who asks, for the record.
    pub by: String,
    /// What for.
    pub action: Action,
}

impl ActionRequest {
    /// A request with a new random id.
    pub fn new(by: impl Into<String>, action: impl Into<Action>) -> Self {
        Self {
            id: random_id(),
            by: by.into(),
            action: action.into(),
        }
    }
}

pub(super) fn random_id() -> Uuid {
    uuid::Builder::from_random_bytes(rand::random()).into_uuid()
}

/// What came of an [`ActionRequest`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ActionReport {
    /// What was asked, and by whom.
    pub request: ActionRequest,
    /// What was done, or why nothing was, in words.
    pub result: Result<String, String>,
}

impl ActionReport {
    /// `done`, `dry_run` or `refused`.
    pub fn outcome(&self) -> &'static str {
        match (&self.result, &self.request.action) {
            (Err(_), _) => "refused",
            (Ok(_), Action::Trade(AdminAction::PreviewClearPool(..))) => "dry_run",
            (Ok(_), _) => "done",
        }
    }
}

impl Inspector {
    /// The report of the request with this id, once it has been acted on. That of a reload speaks
    /// of the nodes that are running now.
    pub fn action_report(&mut self, id: Uuid) -> Result<Option<ActionReport>, StoreError> {
        self.session.read(|tx| action_report(tx, id))
    }
}

fn action_report(tx: &mut Transaction, id: Uuid) -> Result<Option<ActionReport>, StoreError> {
    let report = |by, action, result| ActionReport {
        request: ActionRequest { id, by, action },
        result,
    };
    let of_trading = tx.get(&ADMIN_REPORTS, [id])?.pop().map(|it| it.value.0);
    if let Some(reload) = tx.get(&RELOADS, [id])?.pop().map(|it| it.value) {
        let is_unrecorded = reload.is_sent_to_trading
            && of_trading.is_none()
            && tx.stream(STREAM)?.lease(STREAM).running_holder().is_some();
        if let Some(result) = reload_result(tx, &reload)?.filter(|_| !is_unrecorded) {
            return Ok(Some(report(reload.by, Action::Reload, result)));
        }
        return Ok(None);
    }
    #[cfg(feature = "matchmaking")]
    if let Some(it) = admin_report(tx, id)? {
        return Ok(Some(report(
            it.request.by,
            it.request.action.into(),
            it.result,
        )));
    }
    Ok(of_trading.map(|it| report(it.request.by, it.request.action.into(), it.result)))
}
