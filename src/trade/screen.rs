//! Drops repeated and outdated requests, by what only the store remembers.

use foldhash::{HashMap, HashSet};

use super::{
    admin::{AdminAction, AdminRequest},
    records::{ADMIN_REPORTS, HISTORY, LIVE_STUBS, LiveStub, REVISIONS},
    rollback::{Dossier, SaveMark},
    stream::{Report, Request},
};
use crate::{
    party::records::saved_revision,
    player::PlayerId,
    store::{StoreError, Transaction},
};

/// Requests that are each new, as the coordinator gets them.
#[derive(Default)]
pub(crate) struct Intake {
    /// Their submits are unknown ids, and their settles are due.
    pub reports: Vec<Report>,
    /// The saves that desks have seen, in order: a rolled-back one, or `None` for a current one.
    pub sightings: Vec<(PlayerId, Option<SaveMark>)>,
    /// The records of players whose accepted saves were written, each with its save's revision.
    pub accepted_saves: Vec<(Dossier, u64)>,
    /// Each with the records of the players whom it would write off.
    pub admin: Vec<(AdminRequest, Vec<Dossier>)>,
}

pub(super) fn screen(tx: &mut Transaction, requests: Vec<Request>) -> Result<Intake, StoreError> {
    let mut intake = Intake::default();
    for request in requests {
        match request {
            Request::Report(report) => intake.reports.push(report),
            Request::RolledBack(save) if has_current_save(tx, &save.player)? => {}
            Request::RolledBack(save) => intake.sightings.push((save.player.clone(), Some(save))),
            Request::SaveRestored(player) => intake.sightings.push((player, None)),
            Request::AcceptedSaveWritten(player, revision) => {
                let dossier = Dossier::read(tx, &player)?;
                intake.accepted_saves.push((dossier, revision));
            }
            Request::Admin(request) => {
                let repeated = intake.admin.iter().any(|(other, _)| other.id == request.id);
                if !repeated && tx.get(&ADMIN_REPORTS, [request.id])?.is_empty() {
                    let dossiers = dossiers(tx, &request.action)?;
                    intake.admin.push((request, dossiers));
                }
            }
        }
    }
    screen_reports(tx, &mut intake.reports)?;
    Ok(intake)
}

/// Whether the bundled game layer's save is current, so that an older one can only be a copy.
fn has_current_save(tx: &mut Transaction, player: &PlayerId) -> Result<bool, StoreError> {
    let highest = tx.get(&REVISIONS, [player])?.pop();
    let highest = highest.map_or(0, |row| row.version);
    Ok(saved_revision(tx, player)?.is_some_and(|revision| revision >= highest))
}

fn screen_reports(tx: &mut Transaction, reports: &mut [Report]) -> Result<(), StoreError> {
    let submits = || {
        reports
            .iter()
            .flat_map(|report| &report.submit)
            .map(|ticket| &ticket.id)
    };
    let settles = reports.iter().flat_map(|report| &report.settle);
    let highest = tx.get(&REVISIONS, reports.iter().map(|report| &report.player))?;
    let highest: HashMap<_, _> = highest
        .into_iter()
        .map(|row| (row.key, row.version))
        .collect();
    let decided = tx.get(&HISTORY, submits())?.into_iter();
    let mut known: HashSet<_> = decided.map(|row| row.value.ticket).collect();
    let mut ready = HashMap::default();
    for row in tx.get(&LIVE_STUBS, submits().chain(settles))? {
        let (LiveStub::Queued(stub) | LiveStub::Ready(stub)) = &row.value;
        known.insert(stub.ticket);
        if let LiveStub::Ready(stub) = row.value {
            ready.insert(stub.ticket, stub);
        }
    }

    for report in reports {
        let current = highest
            .get(report.player.as_str())
            .is_none_or(|&highest| report.revision >= highest);
        report
            .submit
            .retain(|ticket| current && known.insert(ticket.id));
        report.settle.retain(|ticket| {
            let due = ready.get(ticket).is_some_and(|stub| {
                stub.player == report.player && stub.revision < report.revision
            });
            current && due && ready.remove(ticket).is_some()
        });
    }
    Ok(())
}

fn dossiers(tx: &mut Transaction, action: &AdminAction) -> Result<Vec<Dossier>, StoreError> {
    match action {
        AdminAction::RemovePlayer(player) => Ok(vec![Dossier::read(tx, player)?]),
        AdminAction::AcceptRollback(player) => Dossier::read_rolled_back(tx, player.as_ref()),
        _ => Ok(Vec::new()),
    }
}
