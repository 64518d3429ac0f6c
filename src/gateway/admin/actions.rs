//! Carries out an operator's action, or its dry run.

use std::time::Duration;

use axum::{Extension, extract::State};
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};
use uuid::Uuid;

use super::{action_body::ActionBody, operators::Operators};
use crate::{
    PlayerId, PokemonId,
    gateway::{
        caller::Admin,
        extract::{Json, Path},
        problem::Problem,
        schema::Id,
        state::Gateway,
    },
    inspect::{Action, ActionReport, ActionRequest, Operator, SendError},
    trade::{AdminAction, WriteOff},
};

/// It outlasts a lease of the usual length, for which a reload can wait on a node that was killed.
const REPORT_TIMEOUT: Duration = Duration::from_secs(8);

pub(super) fn routes() -> OpenApiRouter<Gateway> {
    OpenApiRouter::new().routes(routes!(put_action, get_action))
}

#[derive(Serialize, ToSchema)]
struct ActionOutcome {
    id: Uuid,
    by: String,
    /// `done`, `dry_run` or `refused`.
    outcome: &'static str,
    /// What was done or would be, or why nothing was. The wording may change.
    message: String,
    /// What a dry run of `remove_player` or `accept_rollback` has found.
    write_offs: Vec<PlayerWriteOff>,
}

/// The Pokemon of one player that would go on record as copied or lost.
#[derive(Serialize, ToSchema)]
struct PlayerWriteOff {
    #[schema(value_type = Id)]
    player: PlayerId,
    #[schema(value_type = Vec<Id>)]
    copied: Vec<PokemonId>,
    #[schema(value_type = Vec<Id>)]
    lost: Vec<PokemonId>,
    /// These are lost unless the old save holds them.
    #[schema(value_type = Vec<Id>)]
    voided: Vec<PokemonId>,
}

impl From<ActionReport> for ActionOutcome {
    fn from(report: ActionReport) -> Self {
        let outcome = report.outcome();
        let (Ok(message) | Err(message)) = report.result;
        Self {
            id: report.request.id,
            by: report.request.by,
            outcome,
            message,
            write_offs: Vec::new(),
        }
    }
}

impl ActionOutcome {
    fn of_write_offs(request: ActionRequest, write_offs: Vec<WriteOff>) -> Self {
        let write_offs = Vec::from_iter(write_offs.into_iter().map(|it| PlayerWriteOff {
            voided: it.assumed_in_save().cloned().collect(),
            player: it.player,
            copied: it.copied,
            lost: it.lost,
        }));
        let count = |of: fn(&PlayerWriteOff) -> usize| write_offs.iter().map(of).sum::<usize>();
        let message = format!(
            "{} Pokemon would be copied, {} lost and {} voided",
            count(|it| it.copied.len()),
            count(|it| it.lost.len()),
            count(|it| it.voided.len()),
        );
        Self {
            id: request.id,
            by: request.by,
            outcome: "dry_run",
            message,
            write_offs,
        }
    }
}

/// Carry out an action
///
/// It is acted on once, however often it is sent under its id.
#[utoipa::path(put, path = "/v1/admin/actions/{id}", tag = "admin",
    params(("id" = Uuid, Path, description = "A new UUID for each action.")),
    request_body = ActionBody,
    responses(
        (status = 200, description = "It is done, or this is its dry run.", body = ActionOutcome),
        (status = 409, description = "\
            `action_refused`: the detail says why it was not done. `no_coordinator`: nobody would \
            act on it, so this try was not sent. `no_dry_run`: it has none. `id_taken`: another action \
            has this id."),
    ),
)]
async fn put_action(
    _: Admin,
    State(gateway): State<Gateway>,
    Extension(operators): Extension<Operators>,
    Path(id): Path<Uuid>,
    Json(body): Json<ActionBody>,
) -> Result<Json<ActionOutcome>, Problem> {
    use AdminAction::{AcceptRollback, ClearPool, PreviewClearPool, RemovePlayer};
    gateway.check_ready()?;
    let by = body.by.map_or("operator".into(), |name| name.to_string());
    let (action, is_dry_run) = (Action::from(body.action), body.dry_run.unwrap_or_default());
    let mut request = ActionRequest { id, by, action };
    match request.action.clone() {
        _ if !is_dry_run => {}
        // Only the coordinator has the species list, so this dry run is sent to it.
        Action::Trade(ClearPool(pool, filter)) => {
            request.action = PreviewClearPool(pool, filter).into()
        }
        Action::Trade(action @ (RemovePlayer(_) | AcceptRollback(_))) => {
            let write_offs = gateway.read(move |it| it.dry_run(&action)).await?;
            return Ok(Json(ActionOutcome::of_write_offs(request, write_offs)));
        }
        _ => {
            let detail = "only clear_pool, remove_player and accept_rollback have a dry run";
            return Err(Problem::conflict("no_dry_run", detail));
        }
    }
    let report = operators.run(&gateway, move |operator| carry_out(operator, &request));
    Ok(Json(report.await?.into()))
}

fn carry_out(operator: &mut Operator, request: &ActionRequest) -> Result<ActionReport, Problem> {
    if operator.inspector().action_report(request.id)?.is_none() {
        operator.send(request).map_err(|error| match error {
            SendError::NoCoordinator(why) => {
                let detail = format!("{why}. An earlier try that got 503 may still be acted on");
                Problem::conflict("no_coordinator", detail)
            }
            SendError::Store(error) => error.into(),
        })?;
    }
    let late = || Problem::unavailable("the action is sent, but not answered yet; send it again");
    let report = operator.wait_for_report(request.id, REPORT_TIMEOUT)?;
    let report = report.ok_or_else(late)?;
    match &report.result {
        _ if report.request.action != request.action => {
            Err(Problem::conflict("id_taken", "another action has this id"))
        }
        Err(why) => Err(Problem::conflict("action_refused", why)),
        Ok(_) => Ok(report),
    }
}

/// Read what came of an action
#[utoipa::path(get, path = "/v1/admin/actions/{id}", tag = "admin",
    params(("id" = Uuid, Path)),
    responses(
        (status = 200, description = "Its report.", body = ActionOutcome),
        (status = 404, description = "No action with this id has been answered."),
    ),
)]
async fn get_action(
    _: Admin,
    State(gateway): State<Gateway>,
    Path(id): Path<Uuid>,
) -> Result<Json<ActionOutcome>, Problem> {
    let report = gateway.read(move |it| it.action_report(id)).await?;
    let unknown =
        || Problem::not_found("unknown_action", "no action with this id has been answered");
    Ok(Json(report.ok_or_else(unknown)?.into()))
}
