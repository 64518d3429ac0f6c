//! What an audit can find.

use std::fmt;

use serde::Serialize;

use crate::{
    player::PlayerId,
    pokemon::PokemonId,
    trade::{ClaimTicketId, PoolId},
};

/// One thing that is wrong.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "finding", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Finding {
    /// A Pokemon is held more often than it should be.
    #[non_exhaustive]
    Copied {
        /// Which.
        pokemon: PokemonId,
        /// Everywhere that it is.
        places: Vec<Place>,
    },
    /// A Pokemon is not held at all.
    #[non_exhaustive]
    Lost {
        /// Which.
        pokemon: PokemonId,
        /// Where the record last puts it.
        last_seen: Place,
    },
    /// A live ticket is not in its owner's save, so nobody can collect it.
    #[non_exhaustive]
    Stranded {
        /// What it is worth.
        pokemon: PokemonId,
        /// The ticket.
        place: Place,
    },
    /// The events contradict each other, or a live table is not what they imply.
    #[non_exhaustive]
    Mismatch {
        /// How, in words.
        detail: String,
    },
}

impl Finding {
    pub(super) fn mismatch(detail: impl fmt::Display) -> Self {
        let detail = detail.to_string();
        Self::Mismatch { detail }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Copied { pokemon, places } => {
                let places = Vec::from_iter(places.iter().map(Place::to_string));
                write!(f, "copied: {pokemon} is in {}", places.join(" and in "))
            }
            Self::Lost { pokemon, last_seen } => {
                write!(f, "lost: {pokemon} was last in {last_seen}")
            }
            Self::Stranded { pokemon, place } => {
                write!(
                    f,
                    "stranded: {pokemon} is in {place}, which their save lacks"
                )
            }
            Self::Mismatch { detail } => write!(f, "mismatch: {detail}"),
        }
    }
}

/// Where a Pokemon can be.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Place {
    /// A player's party or PC.
    Save(PlayerId),
    /// A player's ticket, as its offer or its result.
    Ticket(PlayerId, ClaimTicketId),
    /// A pool.
    Pool(PoolId),
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Save(player) => write!(f, "the save of {player}"),
            Self::Ticket(player, ticket) => write!(f, "ticket {ticket} of {player}"),
            Self::Pool(pool) => write!(f, "pool {pool}"),
        }
    }
}
