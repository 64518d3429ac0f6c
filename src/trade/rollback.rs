//! Saves that went backwards, and what accepting one costs.
//!
//! A node cannot tell a rolled-back save from an old copy of a save that has since moved on. So an
//! admin's acceptance destroys nothing. It only lets a node write that save again, which the game
//! refuses if it has a newer one. The tickets that the save lacks are voided once it is written.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{
    event::{Outcome, TradeEvent},
    records::{ACCEPTED, HISTORY, LIVE, Live, REVISIONS, ROLLBACKS},
    ticket::{ClaimTicketId, Tickets},
};
use crate::{
    party::records::saved_revision,
    player::PlayerId,
    pokemon::PokemonId,
    store::{StoreError, Transaction},
};

/// How far an accepted save's revision jumps: further than any other save of the player's can get.
const REVISION_JUMP: u64 = 1_000_000_000;

/// Identifies a player's save as far as trading is concerned.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SaveMark {
    /// Whose save it is.
    pub player: PlayerId,
    /// The revision of its tickets.
    pub revision: u64,
    /// The tickets in it.
    pub tickets: Vec<ClaimTicketId>,
}

impl SaveMark {
    pub(crate) fn new(player: PlayerId, tickets: &Tickets) -> Self {
        Self {
            player,
            revision: tickets.revision(),
            tickets: tickets.iter().map(|ticket| ticket.id).collect(),
        }
    }
}

/// A rolled-back save that an admin has accepted, and that the game has not written again yet.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AcceptedRollback {
    /// The save.
    pub save: SaveMark,
    /// The highest revision that a save of the player's had proved.
    pub(crate) highest: u64,
}

impl AcceptedRollback {
    /// Whether a save of `revision` is the accepted one, before or after it is written again. Until
    /// then, the acceptance lapses when another save trades.
    pub(crate) fn covers(&self, revision: u64, highest: u64) -> bool {
        (revision, highest) == (self.save.revision, self.highest) || revision >= self.new_revision()
    }

    /// The revision that the accepted save is written with, by which it is known after a crash.
    pub(crate) fn new_revision(&self) -> u64 {
        self.highest + REVISION_JUMP
    }
}

/// Copies and losses that happened outside the guarantee, and that an admin has put on record.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WriteOff {
    /// Whose save it concerns.
    pub player: PlayerId,
    /// The revision of the accepted save. There is none when the player was removed.
    pub accepted: Option<u64>,
    /// Tickets that no save can redeem any more, and that end here.
    pub voided: Vec<ClaimTicketId>,
    /// The Pokemon in those tickets. One that is not among the `lost` was offered after the
    /// accepted save was made, and survives only if that save holds it.
    #[serde(default)]
    pub voided_pokemon: Vec<PokemonId>,
    /// Pokemon that now exist twice.
    pub copied: Vec<PokemonId>,
    /// Pokemon that no longer exist.
    pub lost: Vec<PokemonId>,
    /// The highest revision that a save of the player's had proved.
    pub(crate) highest: u64,
}

impl WriteOff {
    /// The revision that an accepted save was written with.
    pub(super) fn new_revision(&self) -> u64 {
        self.highest + REVISION_JUMP
    }

    /// The Pokemon of voided tickets that the accepted save is assumed to hold.
    pub fn assumed_in_save(&self) -> impl Iterator<Item = &PokemonId> {
        let voided = self.voided_pokemon.iter();
        voided.filter(|pokemon| !self.lost.contains(pokemon))
    }
}

/// All that is on record about one player.
pub(crate) struct Dossier {
    pub player: PlayerId,
    live: BTreeMap<ClaimTicketId, Live>,
    history: Vec<Outcome>,
    highest: u64,
    rollback: Option<SaveMark>,
    accepted: Option<AcceptedRollback>,
    /// Whether the bundled game layer has a save of theirs. A game's own saves cannot be seen.
    pub has_bundled_save: bool,
}

impl Dossier {
    pub fn read(tx: &mut Transaction, player: &PlayerId) -> Result<Self, StoreError> {
        let live = tx.owned_by(&LIVE, [player])?.into_iter();
        let rollback = tx.get(&ROLLBACKS, [player])?.pop().map(|row| row.value);
        let accepted = tx.get(&ACCEPTED, [player])?.pop().map(|row| row.value);
        // A history can be long, and only a rollback needs it.
        let needs_history = rollback.is_some() || accepted.is_some();
        let history = tx.owned_by(&HISTORY, needs_history.then_some(player))?;
        Ok(Self {
            player: player.clone(),
            live: live.map(|row| (row.value.ticket(), row.value)).collect(),
            history: history.into_iter().map(|row| row.value).collect(),
            highest: tx
                .get(&REVISIONS, [player])?
                .pop()
                .map_or(0, |row| row.version),
            rollback,
            accepted,
            has_bundled_save: saved_revision(tx, player)?.is_some(),
        })
    }

    /// Of each player who was last seen with a rolled-back save, or of `only` that one.
    pub fn read_rolled_back(
        tx: &mut Transaction,
        only: Option<&PlayerId>,
    ) -> Result<Vec<Self>, StoreError> {
        let saves = tx.all(&ROLLBACKS)?.into_iter();
        let saves = saves.filter(|save| only.is_none_or(|player| *player == save.player));
        saves.map(|save| Self::read(tx, &save.player)).collect()
    }

    /// Catches up with an event that was decided after the dossier was read.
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

    /// Undoes, on paper, all that the player did after the accepted save.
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
