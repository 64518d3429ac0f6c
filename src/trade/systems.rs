//! The order of trading's systems.

use bevy_ecs::prelude::*;

/// The steps of a tick, in `FixedUpdate` and in this order.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TradeSystems {
    /// Committed events become notifications. Players' requests are checked, and tickets opened.
    Intake,
    /// Cooldowns and daily counts that have run out are despawned.
    CooldownExpiry,
    /// The coordinator accepts or refuses offers, and acts on cancels, admins and reloads.
    Validation,
    /// Entries are paired within their bands, oldest first.
    Pairing,
    /// Entries that found no partner trade with the pool, or go back once they have waited too long.
    /// Pools that generate their Pokemon are kept up.
    PoolFallback,
    /// The game is asked to save, and this tick's decisions go to the store.
    Persistence,
    /// Results are put into their owners' storage.
    Delivery,
}
