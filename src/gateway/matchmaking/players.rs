//! Matchmaking's routes under `/v1/players`.

use axum::extract::State;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{
    ticket_body::TagValues,
    ticket_view::TicketView,
    tickets::{self, TicketResult},
};
use crate::{
    PlayerId, Timestamp,
    gateway::{
        caller::{Backend, Caller},
        extract::{Json, Path, Wait},
        player_token::PlayerClaims,
        problem::Problem,
        schema::{Id, Time},
        state::Gateway,
    },
    matchmaking::{Attributes, Member, Party, Tags, remote::Subject},
};

const DEFAULT_TOKEN_SECONDS: u64 = 3600;
/// A token cannot be withdrawn, so none lasts long.
const MAX_TOKEN_SECONDS: u64 = 86_400;
/// A longer one might not get through a proxy.
const MAX_TOKEN_BYTES: usize = 8000;

pub(super) fn routes() -> OpenApiRouter<Gateway> {
    OpenApiRouter::new()
        .routes(routes!(get_latest_ticket))
        .routes(routes!(make_player_token))
}

/// Find a player's latest ticket
///
/// For a client that has started again and lost its ticket's id. It is a `GET` of that ticket.
#[utoipa::path(get, path = "/v1/players/{id}/ticket", tag = "matchmaking",
    params(("id" = Id, Path), Wait),
    responses(
        (status = 200, description = "The ticket, live or closed.", body = TicketView),
        (status = 404, description = "They have had none within the queue's history."),
    ),
)]
async fn get_latest_ticket(
    caller: Caller,
    State(gateway): State<Gateway>,
    Path(player): Path<PlayerId>,
    wait: Wait,
) -> TicketResult {
    if !caller.may_act_for(&player) {
        return Err(Problem::forbidden(
            "a player token reads only its own player's ticket",
        ));
    }
    tickets::read(&gateway, &caller, Subject::LatestTicket(player), wait).await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct TokenRequest {
    /// How long it lasts, an hour unless set.
    #[schema(minimum = 1, maximum = 86400)]
    seconds: Option<u64>,
    /// The attributes of each ticket that the token submits. The client cannot state any.
    #[schema(value_type = Option<BTreeMap<Id, f64>>)]
    attributes: Option<Attributes>,
    /// Tags for each such ticket, which win over the client's own.
    #[schema(value_type = Option<BTreeMap<Id, TagValues>>)]
    tags: Option<Tags>,
}

#[derive(Serialize, ToSchema)]
struct PlayerToken {
    /// The bearer for this player's client.
    token: String,
    #[schema(value_type = Time)]
    expires_at: Timestamp,
}

/// Make a player token
///
/// The back end can also sign one itself: a JWT with `sub` and `exp`, by HS256 and the API key.
#[utoipa::path(post, path = "/v1/players/{id}/token", tag = "matchmaking",
    params(("id" = Id, Path)),
    request_body = TokenRequest,
    responses(
        (status = 200, description = "The token.", body = PlayerToken),
        (status = 409, description = "`token_too_long`: a header could not carry it."),
    ),
)]
async fn make_player_token(
    _: Backend,
    State(gateway): State<Gateway>,
    Path(player): Path<PlayerId>,
    Json(request): Json<TokenRequest>,
) -> Result<Json<PlayerToken>, Problem> {
    let seconds = request.seconds.unwrap_or(DEFAULT_TOKEN_SECONDS);
    if !(1..=MAX_TOKEN_SECONDS).contains(&seconds) {
        return Err(Problem::invalid(format!(
            "`seconds` must be from 1 to {MAX_TOKEN_SECONDS}"
        )));
    }
    let member = Member {
        attributes: request.attributes.clone().unwrap_or_default(),
        tags: request.tags.clone().unwrap_or_default(),
        ..Member::with_stored_rating(player.clone())
    };
    Party::new([member])
        .check_form()
        .map_err(Problem::invalid)?;
    // A token is checked by the system's clock, whatever clock the App has.
    let expires_at = jsonwebtoken::get_current_timestamp() + seconds;
    let token = gateway.player_tokens.sign(&PlayerClaims {
        player,
        expires_at: expires_at.into(),
        attributes: request.attributes,
        tags: request.tags,
    })?;
    if token.len() > MAX_TOKEN_BYTES {
        let detail = format!("the token would have over {MAX_TOKEN_BYTES} bytes");
        return Err(Problem::conflict("token_too_long", detail));
    }
    let expires_at = Timestamp::from_millis(expires_at * 1000);
    Ok(Json(PlayerToken { token, expires_at }))
}
