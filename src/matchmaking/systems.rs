//! The stages of matchmaking's tick.

use bevy_ecs::prelude::*;

/// The stages of matchmaking, in their order in `FixedUpdate`.
///
/// Requests that are written before [`Submit`](Self::Submit) are sent in the same tick. The queues'
/// coordinators work off the tick, in the round that [`Persist`](Self::Persist) starts. So the
/// three stages from [`Admit`](Self::Admit) hold no systems, and only mark places in the order.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MatchmakingSystems {
    /// What has been committed reaches the ticket entities, and the game is told.
    Deliver,
    /// The game's requests are checked and sent.
    Submit,
    /// The requests of this tick are ready for their coordinators.
    Admit,
    /// A scorer that is set before this is used by the next pass.
    Search,
    /// The next round acts on the waits, grace periods and ready checks that have run out by now.
    Expire,
    /// Tokens are minted, with the `handoff` feature.
    Handoff,
    /// The next round starts, in which requests are decided and committed.
    Persist,
}
