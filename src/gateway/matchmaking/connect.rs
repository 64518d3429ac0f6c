//! Makes the connect tokens that go with a matched ticket. None is ever stored.

use serde::Serialize;
use tracing::error;
use utoipa::ToSchema;

use crate::{
    PlayerId, Printable,
    gateway::{caller::Caller, problem::Problem, schema::Id, state::Gateway},
    handoff::MintError,
    matchmaking::{
        Assigned,
        remote::{self, TicketState},
    },
};

/// One player's way onto the game server.
#[derive(Serialize, ToSchema)]
pub(super) struct Connection {
    #[schema(value_type = Id)]
    player: PlayerId,
    /// Where to connect.
    address: String,
    /// The connect token, for this player's eyes alone. A binary one is in Base64.
    token: String,
    /// The relay on the player's best path, unless that path is direct.
    #[serde(skip_serializing_if = "Option::is_none")]
    relay: Option<String>,
}

/// One for each of the ticket's players whom the caller may act for, while they have a server.
pub(super) async fn connections(
    gateway: &Gateway,
    caller: &Caller,
    state: &TicketState,
) -> Result<Vec<Connection>, Problem> {
    let mut assignments = remote::assignments(state);
    assignments.retain(|it| caller.may_act_for(&it.seat.player));
    let Some(minter) = gateway.minter.clone().filter(|_| !assignments.is_empty()) else {
        return Ok(Vec::new());
    };
    let connect = move |assigned: Assigned| -> Result<Connection, MintError> {
        Ok(Connection {
            token: minter.mint(&assigned.seat, &assigned.server)?.expose_text(),
            address: assigned.server.address_text(),
            #[cfg(feature = "beacon")]
            relay: assigned.relay.map(|relay| relay.to_string()),
            #[cfg(not(feature = "beacon"))]
            relay: None,
            player: assigned.seat.player,
        })
    };
    // A game's own minter may block.
    let minted = tokio::task::spawn_blocking(|| assignments.into_iter().map(connect).collect());
    let minted: Result<_, MintError> = minted.await.unwrap_or_else(|panic| Err(panic.into()));
    minted.map_err(|error| {
        let cause = error.to_string();
        error!("could not mint a connect token: {}", Printable(&cause));
        Problem::unavailable("a connect token could not be made")
    })
}
