//! Offers of a remote game: one that is at the other end of a wire, and has no [`Tickets`].
//!
//! Its save holds an id of its own choice in place of a claim ticket. The coordinator gives the offer
//! a ticket, which is then queued, decided and settled like any other. Two things differ:
//!
//! - No save revision tells a late request from a new one. So each id has a record that is never
//!   deleted, and the ticket has revision 0, which proves and outdates no save.
//! - The game asks for each step by name, where a node would work it out from a receipt.
//!
//! [`Tickets`]: super::Tickets

pub(crate) mod id;
pub(super) mod intake;
pub(crate) mod request;
pub(crate) mod state;

use bevy_ecs::prelude::*;

/// Present on a node that serves a remote game. Such a node needs no storage plugin.
#[derive(Resource, Default)]
#[cfg_attr(not(feature = "serve"), allow(dead_code))]
pub(crate) struct ServesRemoteGame;
