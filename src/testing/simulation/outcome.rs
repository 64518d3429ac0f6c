//! What a simulation reports.

use std::fmt;

use crate::{audit::Place, player::PlayerId, pokemon::PokemonId, store::StoreError};

/// What a run went through.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// Deposits that ended in a trade.
    pub trades: usize,
    /// Those of them that had a wish.
    pub wishes_met: usize,
    /// Those of them that were made as over HTTP.
    pub remote_trades: usize,
    /// Pokemon that a pool generated.
    pub generated: usize,
    /// Pool items that were destroyed, by an admin or by their pool's limits.
    pub destroyed: usize,
    /// Committed events.
    pub events: u64,
    /// Failed writes, lost replies, kills, pauses and clock jumps.
    pub faults: usize,
    /// A hash of the event stream.
    pub fingerprint: String,
}

/// A broken guarantee. Its seed replays it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("seed {seed}, step {step}: {problem}{context}")]
#[non_exhaustive]
pub struct Violation {
    /// The run's seed.
    pub seed: u64,
    /// The step after which it was found.
    pub step: usize,
    /// What is wrong.
    pub problem: Problem,
    pub(super) context: Box<Context>,
}

impl Violation {
    /// Each place that holds a copied Pokemon, or the one where a lost Pokemon was last seen.
    pub fn places(&self) -> &[Place] {
        &self.context.places
    }

    /// The last requests, writes and faults, oldest first, each with its step, node and player.
    pub fn recent_steps(&self) -> &[String] {
        &self.context.recent_steps
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Context {
    pub places: Vec<Place>,
    pub recent_steps: Vec<String>,
}

impl fmt::Display for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (self.places.iter()).try_for_each(|place| write!(f, "\n  last seen in {place}"))?;
        (self.recent_steps.iter()).try_for_each(|step| write!(f, "\n  {step}"))
    }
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
