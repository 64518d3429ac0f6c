//! A period's real tickets, as a ticket file.

use std::time::Duration;

use axum::{Extension, extract::State, http::header, response::IntoResponse};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::operators::Operators;
use crate::{
    Timestamp,
    gateway::{
        caller::Admin,
        extract::{Path, Query},
        problem::Problem,
        schema::Name,
        state::Gateway,
    },
    matchmaking::QueueId,
};

/// The file is held in memory, so that a slow caller keeps no connection to the database.
const MAX_FILE_BYTES: usize = 64 << 20;

pub(super) fn routes() -> OpenApiRouter<Gateway> {
    OpenApiRouter::new().routes(routes!(export_tickets))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Period {
    /// The start, in Unix milliseconds. An hour before the end unless set.
    #[param(nullable = false)]
    since: Option<i64>,
    /// The end, in Unix milliseconds. Now unless set.
    #[param(nullable = false)]
    until: Option<i64>,
}

/// Export a queue's tickets, for `wonder match`
#[utoipa::path(get, path = "/v1/admin/queues/{id}/tickets", tag = "admin",
    params(("id" = Name, Path), Period),
    responses(
        (status = 200, description = "One ticket, cancel or list of leavers a line.",
            body = String, content_type = "application/x-ndjson"),
        (status = 404, description = "The database has never had such a queue."),
        (status = 409, description = "The file would be over 64 MiB."),
    ),
)]
async fn export_tickets(
    _: Admin,
    State(gateway): State<Gateway>,
    Extension(operators): Extension<Operators>,
    Path(queue): Path<QueueId>,
    Query(Period { since, until }): Query<Period>,
) -> Result<impl IntoResponse, Problem> {
    let time = |millis: i64| Timestamp::from_millis(millis.max(0).cast_unsigned());
    let (since, until) = (since.map(time), until.map(time));
    let until = until.unwrap_or_else(|| gateway.clock.now() + Duration::from_millis(1));
    let since = since.unwrap_or(until.before(Duration::from_hours(1)));
    let file = operators.run(&gateway, move |operator| {
        let inspector = operator.inspector();
        if !inspector.status()?.queues.contains_key(queue.as_str()) {
            return Err(Problem::not_found(
                "unknown_queue",
                "there is no such queue",
            ));
        }
        let mut file = String::new();
        for line in inspector.export_tickets(&queue, since..until)? {
            file += &(line? + "\n");
            if file.len() > MAX_FILE_BYTES {
                let detail = "the file is too large: shorten the period, or use `wonder export`";
                return Err(Problem::conflict("period_too_long", detail));
            }
        }
        Ok(file)
    });
    Ok((
        [(header::CONTENT_TYPE, "application/x-ndjson")],
        file.await?,
    ))
}
