//! Saves that went backwards, and what accepting one costs.
//!
//! A node cannot tell a rolled-back save from an old copy of a save that has since moved on. So an
//! admin's acceptance destroys nothing. It only lets a node write that save again, which the game
//! refuses if it has a newer one. The tickets that the save lacks are voided once it is written.

use serde::{Deserialize, Serialize};

use super::ticket::{ClaimTicketId, Tickets};
use crate::{player::PlayerId, pokemon::PokemonId};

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
