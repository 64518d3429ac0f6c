//! Previews and sends an admin's action in trading from outside a running App, and reads its report.

use uuid::Uuid;

use super::{Inspector, nodes::reload_result};
use crate::{
    clock::Clock,
    config::notice::{RELOADS, Reload},
    store::{Access, Changes, Database, Session, StoreError, Transaction},
    trade::{
        AdminAction, AdminReport, AdminRequest, PlayerRecords, Request, STREAM, WriteOff,
        records::ADMIN_REPORTS,
    },
};

/// Leaves a request for the coordinator in an existing database, where it waits until there is one.
///
/// It blocks. [`Inspector::report`] tells what came of it.
pub fn send_admin_request(database: &Database, request: &AdminRequest) -> Result<(), StoreError> {
    send_to_trading(&mut Session::new(database.clone(), Access::Write), request)
}

pub(super) fn send_to_trading(
    session: &mut Session,
    request: &AdminRequest,
) -> Result<(), StoreError> {
    let (mut changes, sent) = (Changes::default(), Request::Admin(request.clone()));
    changes.send(STREAM, STREAM, Clock::default().now(), [sent].iter());
    match request.action {
        AdminAction::Reload => Reload::request(session, (request.id, &request.by), Some(changes)),
        _ => session.write(|tx| tx.apply(changes)),
    }
}

impl Inspector {
    /// The Pokemon that an action would write off (record as lost or copied) if it were done now.
    /// Only removing a player and accepting a rollback write anything off.
    pub fn dry_run(&mut self, action: &AdminAction) -> Result<Vec<WriteOff>, StoreError> {
        self.session.read(|tx| dry_run(tx, action))
    }

    /// The report of the request with this id, once a coordinator has acted on it. Without a
    /// coordinator, a reload has one too once a node has refused its file again.
    pub fn report(&mut self, request: Uuid) -> Result<Option<AdminReport>, StoreError> {
        self.session
            .read(|tx| match tx.get(&ADMIN_REPORTS, [request])?.pop() {
                Some(row) => Ok(Some(row.value.0)),
                None => failed_reload(tx, request),
            })
    }
}

/// The report of a reload that no coordinator can answer, since a node has refused its file again.
fn failed_reload(tx: &mut Transaction, id: Uuid) -> Result<Option<AdminReport>, StoreError> {
    let has_coordinator = tx.stream(STREAM)?.lease(STREAM).running_holder().is_some();
    let Some(reload) = tx.get(&RELOADS, [id])?.pop().filter(|_| !has_coordinator) else {
        return Ok(None);
    };
    let failure = reload_result(tx, &reload.value)?.filter(Result::is_err);
    let (by, action) = (reload.value.by, AdminAction::Reload);
    let request = AdminRequest { id, by, action };
    Ok(failure.map(|result| AdminReport { request, result }))
}

pub(crate) fn dry_run(
    tx: &mut Transaction,
    action: &AdminAction,
) -> Result<Vec<WriteOff>, StoreError> {
    Ok(match action {
        AdminAction::RemovePlayer(player) => vec![PlayerRecords::read(tx, player)?.removal()],
        AdminAction::AcceptRollback(player) => {
            let players = PlayerRecords::read_rolled_back(tx, player.as_ref())?;
            let accepted = players.iter().filter_map(PlayerRecords::accept_rollback);
            accepted.map(|(_, write_off)| write_off).collect()
        }
        _ => Vec::new(),
    })
}
