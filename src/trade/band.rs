//! Which entries may meet.

use bevy_reflect::Reflect;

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
    /// The label at this index of [`Banding::Labels`](crate::trade::Banding::Labels).
    Label(u8),
}
