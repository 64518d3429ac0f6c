//! Proves from a database that no Pokemon was lost or copied, and prunes old events.
//!
//! Everything here blocks, so run it in a tool or on a thread of its own. It is safe while servers
//! run.
//!
//! ```no_run
//! use bevy_wonder::{Database, audit};
//!
//! let database: Database = "sqlite://wonder.db".parse()?;
//! for finding in audit::check(&database)?.findings {
//!     println!("{finding}");
//! }
//! # Ok::<(), bevy_wonder::StoreError>(())
//! ```

mod books;
mod census;
mod finding;
mod prune;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

use self::{books::Books, census::Census};
pub use self::{
    finding::{Finding, Place},
    prune::prune,
};
use crate::{
    player::PlayerId,
    pokemon::PokemonId,
    store::{Access, Database, Session, StoreError},
    trade::{STREAM, Tickets},
};

/// Replays the event stream of one snapshot, and compares it with the live tables and with the
/// bundled game layer's saves, if there are any.
///
/// Its memory grows with the number of Pokemon, not with the number of events.
pub fn check(database: &Database) -> Result<Report, StoreError> {
    run(database, None)
}

/// Like [`check`], for a game with its own saves. `saves` must cover every player, and be as new
/// as the database: read them while nobody trades.
pub fn check_with(
    database: &Database,
    saves: impl IntoIterator<Item = SavedHoldings>,
) -> Result<Report, StoreError> {
    run(database, Some(&mut saves.into_iter()))
}

fn run(
    database: &Database,
    saves: Option<&mut dyn Iterator<Item = SavedHoldings>>,
) -> Result<Report, StoreError> {
    Session::new(database.clone(), Access::Read).read(|tx| {
        let mut books = Books::from_checkpoint(tx)?;
        let pruned_events = books.mark.through;
        tx.replay(STREAM, pruned_events, |logged| books.enter(&logged))?;
        let head = tx.stream(STREAM)?.head;
        books.close(head);

        let mut census = Census::of_live_tables(tx, books)?;
        census.count_bundled_saves(tx)?;
        if let Some(saves) = saves {
            census.count_saves(saves);
        }
        let report = Report {
            events: head.saturating_sub(pruned_events),
            pruned_events,
            ..census.finish(tx)?
        };
        Ok(report)
    })
}

/// What one player's durable save holds. As JSON, it is one line of a holdings file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct SavedHoldings {
    /// Whose save it is.
    pub player: PlayerId,
    /// Every Pokemon in it: in the party, the PC or anywhere else.
    pub pokemon: Vec<PokemonId>,
    /// The tickets that were saved with them.
    #[serde(default)]
    pub tickets: Tickets,
    /// Pokemon that the game has destroyed on purpose, and that are not to be missed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub released: Vec<PokemonId>,
}

impl SavedHoldings {
    /// The holdings of a player who has released nothing.
    pub fn new(
        player: PlayerId,
        pokemon: impl IntoIterator<Item = PokemonId>,
        tickets: Tickets,
    ) -> Self {
        Self {
            player,
            pokemon: pokemon.into_iter().collect(),
            tickets,
            released: Vec::new(),
        }
    }
}

/// What an audit saw.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// All that is wrong. A sound database has none.
    pub findings: Vec<Finding>,
    /// How many events were replayed.
    pub events: u64,
    /// How many earlier events the checkpoint stands for.
    pub pruned_events: u64,
    /// How many distinct Pokemon were found.
    pub pokemon: u64,
    /// How many tickets are queued or ready.
    pub live_tickets: u64,
    /// How many saves were counted. With none, only the plugin's side was checked.
    pub saves: u64,
}
