//! The gate between a player's save and the plugin's database, and the receipts that open it.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt, mem,
    sync::Arc,
    time::Duration,
};

use bevy_ecs::prelude::*;
use parking_lot::Mutex;
use tracing::warn;

use super::{Desk, RETRY, standing::Standing};
use crate::{
    clock::{Alarm, Clock, Timestamp},
    player::PlayerId,
    trade::{ClaimTicketId, Request, Storage, Tickets, TradeLink, stream::Report},
};

/// A save that takes longer than this is warned of, and shown in the player's status.
const OVERDUE: Duration = Duration::from_secs(5);

/// Asks the game to save each player whose tickets have changed, one save at a time.
pub(in crate::trade) fn ask_for_saves(world: &mut World) {
    let Some(save) = world
        .get_resource::<Storage>()
        .map(|storage| storage.save.clone())
    else {
        return;
    };
    let now = world.resource::<Clock>().now();
    let mut unsaved = mem::take(&mut world.resource_mut::<Desk>().unsaved);
    unsaved.retain(|&player| {
        let (Some(standing), Some(tickets)) = (world.get::<Standing>(player), world.get(player))
        else {
            return false;
        };
        let gate = standing.gate.clone();
        let mut gate = gate.lock();
        if gate.is_durable(tickets) {
            gate.wanted_since = None;
            return false;
        }
        // The clock may have been set back since.
        gate.wanted_since = Some(gate.wanted_since.map_or(now, |since| since.min(now)));
        if gate.is_overdue(now) && !mem::replace(&mut gate.warned, true) {
            warn!(
                "the game has not confirmed a save of {} in {OVERDUE:?}; their trades wait for it",
                gate.player
            );
        }
        let (idle, retry_at) = (gate.receipts_out == 0, gate.retry_at);
        drop(gate);
        // A retry time far ahead is one that the clock was set back from.
        if now < retry_at && retry_at <= now + RETRY {
            world.resource_mut::<Alarm>().set(retry_at);
        } else if idle && let Some(receipt) = Receipt::new(world.entity(player)) {
            match &save {
                Some(save) => save(world, player, receipt),
                None => receipt.confirm(),
            }
        }
        true
    });
    world.resource_mut::<Desk>().unsaved.append(&mut unsaved);
}

pub(in crate::trade) fn collect_receipts(world: &mut World) {
    let now = world.resource::<Clock>().now();
    let returned = mem::take(&mut *world.resource::<Desk>().returned.lock());
    for (gate, saved) in returned {
        gate.lock().receipts_out -= 1;
        match saved {
            Some(tickets) => release(&gate, &tickets, &mut world.resource_mut()),
            None => gate.lock().retry_at = now + RETRY,
        }
    }
}

/// Reports what a durable save calls for. It works after the player has left, too.
pub(super) fn release(gate: &SharedGate, saved: &Tickets, link: &mut TradeLink) {
    let gate = &mut *gate.lock();
    let revision = saved.revision();
    if gate.durable > Some(revision) {
        return;
    }
    (gate.durable, gate.wanted_since, gate.warned) = (Some(revision), None, false);
    gate.retry_at = Timestamp::default();
    if gate
        .accepted
        .take_if(|wanted| *wanted <= revision)
        .is_some()
    {
        link.send(Request::AcceptedSaveWritten(gate.player.clone(), revision));
    }
    let listed = |ticket: &ClaimTicketId| saved.get(*ticket).is_some();
    let submit = gate.submit.extract_if(.., listed);
    let settle = gate
        .settle
        .extract_if(.., |ticket, opened| *opened < revision && !listed(ticket));
    let report = Report {
        player: gate.player.clone(),
        revision,
        submit: submit
            .filter_map(|ticket| saved.get(ticket).cloned())
            .collect(),
        cancel: gate.cancel.extract_if(.., listed).collect(),
        settle: settle.map(|(ticket, _)| ticket).collect(),
    };
    if !report.submit.is_empty() || !report.settle.is_empty() {
        link.send(Request::Report(report));
    }
}

/// Proof that one snapshot of a player's [`Tickets`] was saved.
///
/// Take it together with the snapshot of their Pokemon, and [`confirm`](Self::confirm) it once both
/// are durable. Dropping it says that the save failed, and the plugin asks for another.
#[must_use = "a dropped receipt counts as a failed save"]
pub struct Receipt {
    gate: SharedGate,
    tickets: Tickets,
    confirmed: bool,
}

impl Receipt {
    /// A receipt for a save that the game makes of its own accord, as when a player leaves.
    ///
    /// Without one, an offer that only this save holds is submitted at the player's next login.
    /// There is none for an entity that lacks a `Player` or `Tickets`.
    pub fn new(player: EntityRef) -> Option<Self> {
        let (standing, tickets) = (player.get::<Standing>()?, player.get::<Tickets>()?);
        standing.gate.lock().receipts_out += 1;
        Some(Self {
            gate: standing.gate.clone(),
            tickets: tickets.clone(),
            confirmed: false,
        })
    }

    /// The tickets to save.
    pub fn tickets(&self) -> &Tickets {
        &self.tickets
    }

    /// Says that the save is durable: on disk or committed, not just queued. Any thread can.
    pub fn confirm(mut self) {
        self.confirmed = true;
    }
}

impl Drop for Receipt {
    fn drop(&mut self) {
        let saved = self.confirmed.then(|| mem::take(&mut self.tickets));
        let returned = self.gate.lock().returned.upgrade();
        if let Some(returned) = returned {
            returned.lock().push((self.gate.clone(), saved));
        }
    }
}

impl fmt::Debug for Receipt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Receipt")
            .field("tickets", &self.tickets)
            .finish_non_exhaustive()
    }
}

/// Receipts that have come back, each with its tickets if they were saved.
pub(super) type Returned = Arc<Mutex<Receipts>>;
type Receipts = Vec<(SharedGate, Option<Tickets>)>;

/// Shared with the receipts, which can outlive the player's entity.
pub(super) type SharedGate = Arc<Mutex<Gate>>;

/// What may not reach the database until a save allows it.
pub(super) struct Gate {
    player: PlayerId,
    /// These wait for a save that lists them.
    pub submit: BTreeSet<ClaimTicketId>,
    /// These travel with their submits.
    pub cancel: BTreeSet<ClaimTicketId>,
    /// These wait for a save that is past their revision and does not list them.
    pub settle: BTreeMap<ClaimTicketId, u64>,
    /// An accepted rollback is written off once a save has reached this revision.
    pub accepted: Option<u64>,
    durable: Option<u64>,
    receipts_out: usize,
    wanted_since: Option<Timestamp>,
    warned: bool,
    retry_at: Timestamp,
    returned: std::sync::Weak<Mutex<Receipts>>,
}

impl Gate {
    pub fn new(player: PlayerId, durable: Option<u64>, returned: Returned) -> SharedGate {
        Arc::new(Mutex::new(Self {
            player,
            submit: BTreeSet::new(),
            cancel: BTreeSet::new(),
            settle: BTreeMap::new(),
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
