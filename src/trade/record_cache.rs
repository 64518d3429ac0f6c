//! Spares the coordinator most reads of the records that it checks requests against.

use foldhash::{HashMap, HashSet};

use super::{
    event::TradeEvent,
    records::{HISTORY, LIVE_STUBS, LiveStub, REVISIONS, Stub},
    ticket::ClaimTicketId,
};
use crate::{
    player::PlayerId,
    store::{StoreError, Transaction},
};

/// A map that grows past this is emptied, so that memory stays bounded.
const MAX_ENTRIES: usize = 200_000;

/// Copies of records, for one term as coordinator. Nobody else writes them during that term.
#[derive(Default)]
pub(super) struct RecordCache {
    revisions: HashMap<PlayerId, u64>,
    ready: HashMap<ClaimTicketId, Stub>,
    /// No ticket in the history has a later id.
    latest_decided: Option<ClaimTicketId>,
}

impl RecordCache {
    /// Makes the change that a new event makes to the records.
    pub fn follow(&mut self, event: &TradeEvent) {
        if let Some(highest) = event.player().and_then(|it| self.revisions.get_mut(it)) {
            *highest = event.proved_revision().max(*highest);
        }
        match event {
            TradeEvent::Ready(outcome) => {
                self.latest_decided = self.latest_decided.map(|it| it.max(outcome.ticket));
                if self.ready.len() > MAX_ENTRIES {
                    self.ready.clear();
                }
                let (ticket, player, revision) =
                    (outcome.ticket, outcome.player.clone(), outcome.revision);
                self.ready.insert(
                    ticket,
                    Stub {
                        ticket,
                        player,
                        revision,
                    },
                );
            }
            TradeEvent::Claimed { ticket, .. } => drop(self.ready.remove(ticket)),
            TradeEvent::WrittenOff(_) => *self = Self::default(),
            _ => {}
        }
    }

    /// Reads what [`Self::highest_revision`] needs for these players.
    pub fn load_revisions<'a>(
        &mut self,
        tx: &mut Transaction,
        players: impl Iterator<Item = &'a PlayerId>,
    ) -> Result<(), StoreError> {
        if self.revisions.len() > MAX_ENTRIES {
            self.revisions.clear();
        }
        let unknown = Vec::from_iter(players.filter(|it| !self.revisions.contains_key(it)));
        let rows = tx.get(&REVISIONS, &unknown)?;
        for player in unknown {
            let found = rows.binary_search_by_key(&player.as_str(), |row| &row.key);
            let highest = found.map_or(0, |index| rows[index].version);
            self.revisions.insert(player.clone(), highest);
        }
        Ok(())
    }

    /// The highest revision that a save of a loaded player has proved.
    pub fn highest_revision(&self, player: &PlayerId) -> u64 {
        self.revisions[player]
    }

    /// Those of the tickets that are in the history. Ids rise with time, so a new ticket is mostly
    /// past them all, and needs no lookup.
    pub fn decided(
        &mut self,
        tx: &mut Transaction,
        tickets: impl Iterator<Item = ClaimTicketId> + Clone,
    ) -> Result<HashSet<ClaimTicketId>, StoreError> {
        if self.latest_decided.is_none()
            && let Some(mut latest) = tickets.clone().max()
        {
            let from = latest.to_string();
            let next_page =
                tx.scan_page(&HISTORY, &from, |row| latest = latest.max(row.value.ticket))?;
            self.latest_decided = next_page.is_none().then_some(latest);
        }
        let maybe_decided = tickets.filter(|id| self.latest_decided.is_none_or(|it| *id <= it));
        let rows = tx.get(&HISTORY, maybe_decided)?;
        Ok(rows.iter().map(|row| row.value.ticket).collect())
    }

    /// Those of the tickets that are queued or ready.
    pub fn live<'a>(
        &self,
        tx: &mut Transaction,
        tickets: impl Iterator<Item = &'a ClaimTicketId>,
    ) -> Result<Vec<LiveStub>, StoreError> {
        let (mut live, mut unknown) = (Vec::new(), Vec::new());
        for ticket in tickets {
            match self.ready.get(ticket) {
                Some(stub) => live.push(LiveStub::Ready(stub.clone())),
                None => unknown.push(ticket),
            }
        }
        live.extend(
            tx.get(&LIVE_STUBS, unknown)?
                .into_iter()
                .map(|row| row.value),
        );
        Ok(live)
    }
}
