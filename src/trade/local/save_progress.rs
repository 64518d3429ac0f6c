//! Holds back a player's requests to the coordinator until a durable save allows them.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Duration,
};

use parking_lot::Mutex;
use tracing::debug;

use crate::{
    clock::Timestamp,
    player::PlayerId,
    trade::{
        ClaimTicketId, Request, Tickets, TradeLink,
        protocol::{ChangedResult, Report},
    },
};

/// A save that takes longer than this is warned of, and shown in the player's status.
pub(super) const OVERDUE: Duration = Duration::from_secs(5);

/// Receipts that have come back, each with its tickets if they were saved.
pub(super) type Returned = Arc<Mutex<Receipts>>;
pub(super) type Receipts = Vec<(SharedProgress, Option<Tickets>)>;

/// Shared with the receipts, which can outlive the player's entity.
pub(super) type SharedProgress = Arc<Mutex<SaveProgress>>;

/// What may not reach the database until a save allows it.
pub(super) struct SaveProgress {
    pub player: PlayerId,
    /// Submits wait for a save that lists their tickets.
    pub submit: BTreeSet<ClaimTicketId>,
    /// Cancels of such tickets are sent with their submits.
    pub cancel: BTreeSet<ClaimTicketId>,
    /// Settles wait for a save that is past their tickets' revisions and does not list them.
    pub settle: BTreeMap<ClaimTicketId, u64>,
    /// The results among those that the game changed on delivery.
    pub changed: Vec<ChangedResult>,
    /// An accepted rollback is written off once a save has reached this revision.
    pub accepted: Option<u64>,
    durable: Option<u64>,
    pub receipts_out: usize,
    pub wanted_since: Option<Timestamp>,
    pub warned: bool,
    pub retry_at: Timestamp,
    pub returned: std::sync::Weak<Mutex<Receipts>>,
}

impl SaveProgress {
    pub fn new(player: PlayerId, durable: Option<u64>, returned: Returned) -> SharedProgress {
        Arc::new(Mutex::new(Self {
            player,
            submit: BTreeSet::new(),
            cancel: BTreeSet::new(),
            settle: BTreeMap::new(),
            changed: Vec::new(),
            accepted: None,
            durable,
            receipts_out: 0,
            wanted_since: None,
            warned: false,
            retry_at: Timestamp::default(),
            returned: Arc::downgrade(&returned),
        }))
    }

    pub fn is_durable(&self, tickets: &Tickets) -> bool {
        self.durable == Some(tickets.revision())
    }

    pub fn is_overdue(&self, now: Timestamp) -> bool {
        self.wanted_since
            .is_some_and(|since| now - since >= OVERDUE)
    }
}

/// Reports what a durable save calls for. It works after the player has left, too.
pub(super) fn report_saved(progress: &SharedProgress, saved: &Tickets, link: &mut TradeLink) {
    let progress = &mut *progress.lock();
    let revision = saved.revision();
    if progress.durable > Some(revision) {
        return;
    }
    (progress.durable, progress.wanted_since, progress.warned) = (Some(revision), None, false);
    progress.retry_at = Timestamp::default();
    if progress
        .accepted
        .take_if(|wanted| *wanted <= revision)
        .is_some()
    {
        link.send(Request::AcceptedSaveWritten(
            progress.player.clone(),
            revision,
        ));
    }
    let listed = |ticket: &ClaimTicketId| saved.get(*ticket).is_some();
    let submit = progress.submit.extract_if(.., listed);
    let settle = progress
        .settle
        .extract_if(.., |ticket, opened| *opened < revision && !listed(ticket));
    let settle = Vec::from_iter(settle.map(|(ticket, _)| ticket));
    let is_settled = |it: &mut ChangedResult| settle.binary_search(&it.ticket).is_ok();
    let changed = progress.changed.extract_if(.., is_settled).collect();
    let report = Report {
        player: progress.player.clone(),
        revision,
        submit: submit
            .filter_map(|ticket| saved.get(ticket).cloned())
            .collect(),
        cancel: progress.cancel.extract_if(.., listed).collect(),
        settle,
        changed,
    };
    for ticket in &report.submit {
        debug!(ticket = %ticket.id, revision, "offer saved");
    }
    for ticket in &report.settle {
        debug!(%ticket, revision, "result saved");
    }
    if !report.submit.is_empty() || !report.settle.is_empty() {
        link.send(Request::Report(report));
    }
}
