//! Drops repeated and outdated requests, by what only the store remembers.

use std::{collections::VecDeque, sync::Arc};

use foldhash::HashMap;

use super::{
    admin::{AdminAction, AdminRequest},
    player_records::PlayerRecords,
    protocol::{Report, Request},
    record_cache::RecordCache,
    records::{ADMIN_REPORTS, LiveStub, REVISIONS},
    remote::intake::{RemoteStep, read_steps},
    rollback::SaveMark,
    ticket::ClaimTicket,
};
use crate::{
    party::records::saved_revision,
    player::PlayerId,
    store::{StoreError, Transaction},
};

/// The requests that the coordinator has still to decide. It takes them in the order of the fields.
#[derive(Default)]
pub(crate) struct Intake {
    /// The saves that nodes have seen, in order: a rolled-back one, or `None` for a current one.
    pub saves: Vec<(PlayerId, Option<SaveMark>)>,
    /// Tickets that no coordinator has seen, oldest first.
    pub submits: VecDeque<(PlayerId, Arc<ClaimTicket>)>,
    /// Cancels, and settles that are due.
    pub reports: VecDeque<Report>,
    /// What a remote game's requests call for.
    pub remote: VecDeque<RemoteStep>,
    /// The records of players whose accepted saves were written, each with its save's revision.
    pub accepted_saves: Vec<(PlayerRecords, u64)>,
    /// Admins' requests, each with the records of the players whom it would write off.
    pub admin: Vec<(AdminRequest, Vec<PlayerRecords>)>,
    /// Whether the coordinator has begun to read its config again for one of those.
    pub has_begun_reload: bool,
}

impl Intake {
    /// How many submits, reports and steps of a remote game there are.
    pub fn of_players(&self) -> usize {
        self.submits.len() + self.reports.len() + self.remote.len()
    }

    pub fn has_cancels(&self) -> bool {
        self.reports.iter().any(|report| !report.cancel.is_empty())
    }

    pub fn is_empty(&self) -> bool {
        self.of_players() == 0
            && self.saves.is_empty()
            && self.accepted_saves.is_empty()
            && self.admin.is_empty()
    }

    pub(super) fn read(
        tx: &mut Transaction,
        cache: &mut RecordCache,
        requests: Vec<Request>,
    ) -> Result<Self, StoreError> {
        let (mut intake, mut reports, mut remote) = (Self::default(), Vec::new(), Vec::new());
        for request in requests {
            match request {
                Request::Report(report) => reports.push(report),
                Request::Remote(request) => remote.push(request),
                Request::RolledBack(save) if has_current_save(tx, &save.player)? => {}
                Request::RolledBack(save) => intake.saves.push((save.player.clone(), Some(save))),
                Request::SaveRestored(player) => intake.saves.push((player, None)),
                Request::AcceptedSaveWritten(player, revision) => {
                    let records = PlayerRecords::read(tx, &player)?;
                    intake.accepted_saves.push((records, revision));
                }
                Request::Admin(request) => {
                    let repeated = intake.admin.iter().any(|(other, _)| other.id == request.id);
                    if !repeated && tx.get(&ADMIN_REPORTS, [request.id])?.is_empty() {
                        let players = players_written_off(tx, &request.action)?;
                        intake.admin.push((request, players));
                    }
                }
            }
        }
        intake.remote = read_steps(tx, remote)?;
        drop_outdated(tx, cache, &mut reports)?;
        for mut report in reports {
            if !report.submit.is_empty() || !report.settle.is_empty() {
                intake.saves.push((report.player.clone(), None));
            }
            let submits = report.submit.drain(..);
            intake
                .submits
                .extend(submits.map(|it| (report.player.clone(), it)));
            if !report.cancel.is_empty() || !report.settle.is_empty() {
                intake.reports.push_back(report);
            }
        }
        // Offers join in the order in which they were made, not that in which their saves finished.
        intake.submits.make_contiguous().sort_by_key(|it| it.1.id);
        Ok(intake)
    }
}

/// Whether the bundled game layer's save is current, so that an older one can only be a copy.
fn has_current_save(tx: &mut Transaction, player: &PlayerId) -> Result<bool, StoreError> {
    let highest = tx.get(&REVISIONS, [player])?.pop();
    let highest = highest.map_or(0, |row| row.version);
    Ok(saved_revision(tx, player)?.is_some_and(|revision| revision >= highest))
}

fn drop_outdated(
    tx: &mut Transaction,
    cache: &mut RecordCache,
    reports: &mut [Report],
) -> Result<(), StoreError> {
    cache.load_revisions(tx, reports.iter().map(|report| &report.player))?;
    let submits = reports.iter().flat_map(|report| &report.submit);
    let mut known = cache.decided(tx, submits.map(|ticket| ticket.id))?;
    let highest = |player: &PlayerId| cache.highest_revision(player);
    // Queueing a ticket raises the player's revision to the ticket's, so a later one is not queued.
    let maybe_live = reports.iter().flat_map(|report| {
        let highest = highest(&report.player);
        let submits = report
            .submit
            .iter()
            .filter(move |it| it.revision <= highest);
        submits.map(|ticket| &ticket.id).chain(&report.settle)
    });
    let mut ready = HashMap::default();
    for live in cache.live(tx, maybe_live)? {
        let (LiveStub::Queued(stub) | LiveStub::Ready(stub)) = &live;
        known.insert(stub.ticket);
        if let LiveStub::Ready(stub) = live {
            ready.insert(stub.ticket, stub);
        }
    }

    for report in reports {
        let current = report.revision >= highest(&report.player);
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

fn players_written_off(
    tx: &mut Transaction,
    action: &AdminAction,
) -> Result<Vec<PlayerRecords>, StoreError> {
    match action {
        AdminAction::RemovePlayer(player) => Ok(vec![PlayerRecords::read(tx, player)?]),
        AdminAction::AcceptRollback(player) => PlayerRecords::read_rolled_back(tx, player.as_ref()),
        _ => Ok(Vec::new()),
    }
}
