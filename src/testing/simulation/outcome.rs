//! What a simulation reports.

use crate::{player::PlayerId, pokemon::PokemonId, store::StoreError};

/// What a run went through.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// Deposits that ended in a trade.
    pub trades: usize,
    /// Committed events.
    pub events: u64,
    /// Failed writes, lost replies, kills, pauses and clock jumps.
    pub faults: usize,
    /// A hash of the event stream.
    pub fingerprint: String,
}

/// A broken guarantee. Its seed replays it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("seed {seed}, step {step}: {problem}")]
#[non_exhaustive]
pub struct Violation {
    /// The run's seed.
    pub seed: u64,
    /// The step after which it was found.
    pub step: usize,
    /// What is wrong.
    pub problem: Problem,
}

/// The kinds of [`Violation`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Problem {
    /// Durable state holds this Pokemon twice, or should not hold it.
    #[error("Pokemon `{0}` was copied")]
    Copied(PokemonId),
    /// No durable state holds this Pokemon.
    #[error("Pokemon `{0}` was lost")]
    Lost(PokemonId),
    /// A ticket of this player's did not finish once the faults had stopped.
    #[error("a ticket of {0} is stuck")]
    Stuck(PlayerId),
    /// The store contradicts itself, or cannot be read.
    #[error("the records are wrong: {0}")]
    Records(String),
}

impl From<StoreError> for Problem {
    fn from(error: StoreError) -> Self {
        Self::Records(error.to_string())
    }
}
