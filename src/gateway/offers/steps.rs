//! The routes that take one offer from its game's save to its result.

use std::sync::Arc;

use axum::{
    extract::State,
    http::StatusCode,
    response::{IntoResponse, Response},
};

use super::{
    answers::{Offer, WithdrawnOffer, WithdrawnStatus},
    bodies::NewOffer,
    follow::{Known, follow, write},
};
use crate::{
    gateway::{
        caller::Backend,
        extract::{Json, Path, Wait},
        problem::Problem,
        schema::Id,
        state::Gateway,
    },
    trade::{
        OfferId,
        remote::{
            request::{RemoteAction, RemoteOffer},
            state::{
                OfferState::{Recorded, Withdrawn},
                Stage,
            },
        },
    },
};

/// Offer a Pokemon
///
/// First swap the Pokemon for this id and body in one durable save. Then send this until it is
/// answered. An offer that fails a check is recorded too: it is `ready`, with the player's own Pokemon.
#[utoipa::path(put, path = "/v1/offers/{id}", tag = "trading",
    params(("id" = Id, Path, description = "The game's own id for the offer, such as a UUID.")),
    request_body = NewOffer,
    responses(
        (status = 200, description = "It is on record, by this request or an earlier one.", body = Offer),
        (status = 409, description = "\
            `offer_changed`: this Pokemon is on offer under this id, with another body, so go on \
            with that offer. `id_taken`: the id is another offer's, for ever."),
    ),
)]
pub(super) async fn put_offer(
    _: Backend,
    State(gateway): State<Gateway>,
    Path(id): Path<OfferId>,
    Json(offer): Json<NewOffer>,
) -> Result<Json<Offer>, Problem> {
    let offer = Arc::new(RemoteOffer::from(offer));
    let is_due = |known: &Known| !matches!(known, Some(Recorded(..)));
    let (record, stage) =
        match write(&gateway, &id, RemoteAction::Submit(offer.clone()), is_due).await? {
            Some(Recorded(record, stage)) if record.digest != offer.digest() => (record, stage),
            known => return show(id, known),
        };
    // A game answers `id_taken` by offering under a new id, which would copy a Pokemon that is held.
    let is_held = !matches!(stage, Stage::Settled(_));
    if is_held && record.player == offer.player && record.pokemon == offer.pokemon.id {
        let detail = format!("`{id}` already offers this Pokemon, with another body");
        return Err(Problem::conflict("offer_changed", detail));
    }
    let detail = format!(
        "`{id}` is the id of another offer, which {} made",
        record.player
    );
    Err(Problem::conflict("id_taken", detail))
}

/// Read an offer
///
/// With `wait`, the answer is held while the offer is queued.
#[utoipa::path(get, path = "/v1/offers/{id}", tag = "trading", params(("id" = Id, Path), Wait), responses(
    (status = 200, description = "The offer.", body = Offer),
    (status = 404, description = "`unknown_offer`: none has come yet. One may still be on its way."),
))]
pub(super) async fn get_offer(
    _: Backend,
    State(gateway): State<Gateway>,
    Path(id): Path<OfferId>,
    wait: Wait,
) -> Result<Json<Offer>, Problem> {
    let wait = wait.duration().unwrap_or_default();
    let known = follow(&gateway, &id, None, is_queued, wait).await?;
    show(id, known)
}

/// Take an offer back
///
/// A cancel and a trade have one winner, which `cause` names. This also works before the offer has
/// come, and is then the one way to get a Pokemon back whose offer cannot be sent.
#[utoipa::path(post, path = "/v1/offers/{id}/cancel", tag = "trading", params(("id" = Id, Path)), responses(
    (status = 200, description = "The offer, which is no longer queued.", body = Offer),
    (status = 202, body = WithdrawnOffer, description = "No offer with this id has come, and none can be traded any more."),
    (status = 409, description = "`cancel_disabled`: it stays queued."),
))]
pub(super) async fn cancel_offer(
    _: Backend,
    State(gateway): State<Gateway>,
    Path(id): Path<OfferId>,
) -> Result<Response, Problem> {
    let is_due = |known: &Known| known.is_none() || is_queued(known);
    match write(&gateway, &id, RemoteAction::Cancel, is_due).await? {
        Some(Withdrawn) => {
            let status = WithdrawnStatus::Withdrawn;
            Ok((StatusCode::ACCEPTED, Json(WithdrawnOffer { id, status })).into_response())
        }
        known => Ok(show(id, known)?.into_response()),
    }
}

/// Claim a hidden result
///
/// In a channel with `delivery: OnClaim`, a trade's result is `hidden` until this is sent.
#[utoipa::path(post, path = "/v1/offers/{id}/claim", tag = "trading", params(("id" = Id, Path)), responses(
    (status = 200, description = "The offer, with `received`.", body = Offer),
    (status = 404, description = "`unknown_offer`."),
    (status = 409, description = "`not_ready`: it is still queued."),
))]
pub(super) async fn claim_offer(
    _: Backend,
    State(gateway): State<Gateway>,
    Path(id): Path<OfferId>,
) -> Result<Json<Offer>, Problem> {
    let is_due = |known: &Known| matches!(known, Some(Recorded(_, Stage::Hidden(_))));
    match write(&gateway, &id, RemoteAction::Reveal, is_due).await? {
        Some(Recorded(_, Stage::Queued(_))) => Err(not_ready()),
        known => show(id, known),
    }
}

/// End an offer
///
/// First swap the id for `received` in one durable save. After this, the service no longer holds it.
#[utoipa::path(post, path = "/v1/offers/{id}/settle", tag = "trading", params(("id" = Id, Path)), responses(
    (status = 200, description = "The offer, which is settled.", body = Offer),
    (status = 404, description = "`unknown_offer`."),
    (status = 409, description = "`not_ready` or `not_claimed`: the game cannot have saved the result."),
))]
pub(super) async fn settle_offer(
    _: Backend,
    State(gateway): State<Gateway>,
    Path(id): Path<OfferId>,
) -> Result<Json<Offer>, Problem> {
    let is_due = |known: &Known| matches!(known, Some(Recorded(_, Stage::Ready(_))));
    match write(&gateway, &id, RemoteAction::Settle, is_due).await? {
        Some(Recorded(_, Stage::Queued(_))) => Err(not_ready()),
        Some(Recorded(_, Stage::Hidden(_))) => Err(Problem::conflict(
            "not_claimed",
            "its result is hidden: claim it, and save it first",
        )),
        known => show(id, known),
    }
}

fn is_queued(known: &Known) -> bool {
    matches!(known, Some(Recorded(_, Stage::Queued(_))))
}

fn not_ready() -> Problem {
    Problem::conflict("not_ready", "the offer is still queued, and has no result")
}

fn show(id: OfferId, known: Known) -> Result<Json<Offer>, Problem> {
    let detail = match known {
        Some(Recorded(record, stage)) => return Ok(Json(Offer::new(id, record.player, &stage))),
        Some(Withdrawn) => format!("`{id}` was cancelled, and no offer with that id has come"),
        None => format!("no offer with the id `{id}` has come"),
    };
    Err(Problem::not_found("unknown_offer", detail))
}
