//! Which entries may meet.

use bevy_reflect::Reflect;

use super::channel::Banding;
use crate::pokemon::Traits;

/// An entry is only ever paired within its band.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Reflect)]
#[non_exhaustive]
pub enum Band {
    /// Nothing special, or any Pokemon in a channel without banding.
    Standard,
    /// Shiny, and neither legendary nor mythical.
    Shiny,
    /// Legendary, and not mythical.
    Legendary,
    /// Mythical.
    Mythical,
    /// Assigned by the channel's rule module.
    Custom(u32),
}

impl Banding {
    pub(super) fn band(self, traits: &Traits) -> Band {
        match self {
            Self::Rarity if traits.is_mythical() => Band::Mythical,
            Self::Rarity if traits.is_legendary() => Band::Legendary,
            Self::Rarity if traits.is_shiny() => Band::Shiny,
            Self::Rarity | Self::None => Band::Standard,
        }
    }
}
