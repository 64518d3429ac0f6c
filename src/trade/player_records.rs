//! Works out from a player's records what a rollback or a removal writes off.

use std::collections::BTreeMap;

use super::{
    event::{Outcome, TradeEvent},
    records::{ACCEPTED, HISTORY, LIVE, Live, REVISIONS, ROLLBACKS},
    rollback::{AcceptedRollback, SaveMark, WriteOff},
    ticket::ClaimTicketId,
};
use crate::{
    party::records::saved_revision,
    player::PlayerId,
    pokemon::PokemonId,
    store::{StoreError, Transaction},
};

/// All that is on record about one player.
pub(crate) struct PlayerRecords {
    pub player: PlayerId,
    live: BTreeMap<ClaimTicketId, Live>,
    history: Vec<Outcome>,
    highest: u64,
    rollback: Option<SaveMark>,
    accepted: Option<AcceptedRollback>,
    /// Whether the bundled game layer has a save of theirs. A game's own saves cannot be seen.
    pub has_bundled_save: bool,
}

impl PlayerRecords {
    pub fn read(tx: &mut Transaction, player: &PlayerId) -> Result<Self, StoreError> {
        let live = tx.owned_by(&LIVE, [player])?.into_iter();
        let rollback = tx.get(&ROLLBACKS, [player])?.pop().map(|row| row.value.0);
        let accepted = tx.get(&ACCEPTED, [player])?.pop().map(|row| row.value.0);
        // A history can be long, and only a rollback needs it.
        let needs_history = rollback.is_some() || accepted.is_some();
        let history = tx.owned_by(&HISTORY, needs_history.then_some(player))?;
        Ok(Self {
            player: player.clone(),
            live: live.map(|row| (row.value.ticket(), row.value)).collect(),
            history: history.into_iter().map(|row| row.value.0).collect(),
            highest: tx
                .get(&REVISIONS, [player])?
                .pop()
                .map_or(0, |row| row.version),
            rollback,
            accepted,
            has_bundled_save: saved_revision(tx, player)?.is_some(),
        })
    }

    /// Reads the records of each player who was last seen with a rolled-back save, or of `only` that one.
    pub fn read_rolled_back(
        tx: &mut Transaction,
        only: Option<&PlayerId>,
    ) -> Result<Vec<Self>, StoreError> {
        let saves = tx.all(&ROLLBACKS)?.into_iter();
        let saves = saves.filter(|save| only.is_none_or(|player| *player == save.player));
        saves.map(|save| Self::read(tx, &save.player)).collect()
    }

    /// Catches up with an event that was decided after the records were read.
    pub fn apply(&mut self, event: &TradeEvent) {
        if event.player() != Some(&self.player) {
            return;
        }
        self.highest = self.highest.max(event.proved_revision());
        match event {
            TradeEvent::Queued(offer) => {
                self.live.insert(offer.ticket, Live::Queued(offer.clone()));
            }
            TradeEvent::Ready(outcome) => {
                self.live
                    .insert(outcome.ticket, Live::Ready(outcome.clone()));
                self.history.push(Outcome::clone(outcome));
            }
            TradeEvent::Claimed { ticket, .. } => drop(self.live.remove(ticket)),
            TradeEvent::RolledBack(save) => self.rollback = Some(save.clone()),
            TradeEvent::SaveRestored(_) => self.rollback = None,
            TradeEvent::RollbackAccepted(accepted) => {
                (self.rollback, self.accepted) = (None, Some(accepted.clone()));
            }
            TradeEvent::WrittenOff(write_off) => {
                self.live
                    .retain(|ticket, _| !write_off.voided.contains(ticket));
                (self.rollback, self.accepted) = (None, None);
            }
            _ => {}
        }
    }

    /// The player's save is gone, and with it the claim to every live ticket.
    pub fn removal(&self) -> WriteOff {
        let lost = Vec::from_iter(self.live.values().map(|live| live.value().id.clone()));
        WriteOff {
            player: self.player.clone(),
            accepted: None,
            voided: self.live.keys().copied().collect(),
            voided_pokemon: lost.clone(),
            copied: Vec::new(),
            lost,
            highest: self.highest,
        }
    }

    /// The acceptance of the player's rolled-back save, if they have one, and what it will cost.
    pub fn accept_rollback(&self) -> Option<(AcceptedRollback, WriteOff)> {
        let save = self.rollback.clone()?;
        let highest = self.highest;
        let accepted = AcceptedRollback { save, highest };
        let write_off = self.undo_after(&accepted);
        Some((accepted, write_off))
    }

    /// What is written off, if a durable save of `revision` is one that an admin has accepted.
    pub fn accepted_write_off(&self, revision: u64) -> Option<WriteOff> {
        let accepted = self.accepted.as_ref()?;
        accepted
            .covers(revision, self.highest)
            .then(|| self.undo_after(accepted))
    }

    /// Works out what it costs to undo all that the player did after the accepted save.
    ///
    /// A later deposit's offer is back in the save, and its result is nowhere. A ticket in the save
    /// that was redeemed since is worth nothing. Where one deposit's result was the next one's
    /// offer, the two cancel out.
    fn undo_after(&self, AcceptedRollback { save, highest }: &AcceptedRollback) -> WriteOff {
        let later = |revision: u64| revision > save.revision;
        let mut balance = BTreeMap::<&PokemonId, i32>::new();
        for outcome in &self.history {
            let ended = !self.live.contains_key(&outcome.ticket);
            if later(outcome.revision) {
                *balance.entry(&outcome.sent.id).or_default() += 1;
            }
            if later(outcome.revision) || (ended && save.tickets.contains(&outcome.ticket)) {
                *balance.entry(&outcome.received.id).or_default() -= 1;
            }
        }
        let signed = |sign| {
            let ids = balance.iter().filter(|(_, count)| count.signum() == sign);
            ids.map(|(id, _)| (*id).clone()).collect()
        };
        let voided = self.live.values().filter(|live| later(live.revision()));
        WriteOff {
            player: self.player.clone(),
            accepted: Some(save.revision),
            voided: voided.clone().map(Live::ticket).collect(),
            voided_pokemon: voided.map(|live| live.value().id.clone()).collect(),
            copied: signed(1),
            lost: signed(-1),
            highest: *highest,
        }
    }
}
