//! What a game's own rules are shown.

use super::{channel::ChannelId, wish::Wish};
use crate::{player::PlayerId, pokemon::Pokemon};

/// An offer as a rule sees it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Offered<'a> {
    /// Who offers.
    pub player: &'a PlayerId,
    /// Where.
    pub channel: &'a ChannelId,
    /// What.
    pub pokemon: &'a Pokemon,
    /// What they want in return.
    pub wish: Option<&'a Wish>,
    /// False once it has been accepted. A rule for a fee or a quota should pass such an offer, or
    /// it sends the waiting entry back at the next reload.
    pub is_new: bool,
}

/// A pool item that an entry might draw, as a rule sees it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Drawable<'a> {
    /// The Pokemon.
    pub pokemon: &'a Pokemon,
    /// Who traded it in. Nobody did if the pool made it or an admin added it.
    pub depositor: Option<&'a PlayerId>,
}
