//! `GET /v1/events`: what matchmaking and trading have committed, as server-sent events.
//!
//! Each stream reads the database's journal from its own place. Every node sees the same numbers
//! there, so a caller can go on from any node.

mod cursor;
mod page;

use std::{
    convert::Infallible,
    sync::Arc,
    time::{Duration, Instant},
};

use axum::{Extension, body::Body, extract::State, http::HeaderMap, response::IntoResponse};
use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use futures_util::{StreamExt, stream};
use serde::Deserialize;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore, watch},
    time::timeout,
};
use utoipa::IntoParams;
use utoipa_axum::{router::OpenApiRouter, routes};

use self::{cursor::Cursor, page::Page};
use super::{
    caller::Backend,
    extract::{Query, Wait},
    limits::MAX_EVENT_STREAMS,
    problem::Problem,
    state::{Gateway, GatewaySystems},
};
use crate::{matchmaking::remote::Feed, trade::TradeRecorded};

/// A stream reads this often even without news, as in an outage.
const RETRY_INTERVAL: Duration = Duration::from_secs(1);

/// A quiet stream has an empty comment this often, so that no proxy takes it for dead.
const COMMENT_INTERVAL: Duration = Duration::from_secs(15);

/// What the open streams share.
#[derive(Resource, Clone)]
struct Streams {
    /// It changes in each tick that has brought events.
    news: watch::Sender<()>,
    permits: Arc<Semaphore>,
}

/// Adds the system that wakes the streams, and gives the route.
pub(super) fn build(app: &mut App) -> OpenApiRouter<Gateway> {
    let streams = Streams {
        news: watch::Sender::new(()),
        permits: Arc::new(Semaphore::new(MAX_EVENT_STREAMS)),
    };
    app.add_message::<TradeRecorded>()
        .insert_resource(streams.clone())
        .add_systems(FixedUpdate, wake_streams.in_set(GatewaySystems::Wake));
    (OpenApiRouter::new().routes(routes!(stream_events))).layer(Extension(streams))
}

fn wake_streams(
    streams: Res<Streams>,
    feed: Option<Res<Feed>>,
    mut trades: MessageReader<TradeRecorded>,
) {
    if !trades.is_empty() || feed.is_some_and(|feed| !feed.0.is_empty()) {
        streams.news.send_replace(());
    }
    trades.clear();
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Start {
    /// The same as `Last-Event-ID`, which wins over it. `0.0` starts from the oldest event.
    #[param(
        pattern = "^[0-9]{1,18}[.][0-9]{1,18}([.][0-9]{1,4})?$",
        nullable = false
    )]
    after: Option<String>,
}

/// Follow everything that happens
///
/// The events are `ticket`, `match` and `offer`, each with that thing as it then stood. A `match`
/// comes before its tickets. `gap` says that some events were deleted before they were read.
///
/// The stream starts from now. With the last `id` in `Last-Event-ID` it goes on from there, on any
/// node, with nothing missed or repeated. For a client that cannot read a stream, `wait` ends the
/// answer after the first events, or when the time is up.
#[utoipa::path(get, path = "/v1/events", tag = "events",
    params(Start, Wait, (
        "Last-Event-ID" = Option<String>, Header, nullable = false,
        pattern = "^([0-9]{1,18}[.][0-9]{1,18}([.][0-9]{1,4})?)?$",
    )),
    responses((status = 200, description = "The stream.", content_type = "text/event-stream")),
)]
async fn stream_events(
    _: Backend,
    State(gateway): State<Gateway>,
    Extension(streams): Extension<Streams>,
    Query(start): Query<Start>,
    wait: Wait,
    headers: HeaderMap,
) -> Result<impl IntoResponse, Problem> {
    let last_id = headers.get("last-event-id").filter(|it| !it.is_empty());
    let last_id = last_id.map(|it| String::from_utf8_lossy(it.as_bytes()).parse());
    let after = start.after.map(|it| it.parse()).transpose()?;
    let cursor: Option<Cursor> = last_id.transpose()?.or(after);
    gateway.check_ready()?;
    let permit = (streams.permits.try_acquire_owned())
        .map_err(|_| Problem::unavailable("the node has too many event streams"))?;
    let cursor = match cursor {
        Some(cursor) => cursor,
        None => gateway.read(|it| it.snapshot(Cursor::at_end)).await?,
    };
    // A caller who is cut off before the first event needs a place to go on from too.
    let opening = format!("id: {cursor}\n\n").into_bytes();
    let reader = Reader {
        gateway,
        cursor,
        news: streams.news.subscribe(),
        until: wait.as_given().map(|wait| Instant::now() + wait),
        _permit: permit,
    };
    let pages = reader.until.map_or(usize::MAX, |_| 1);
    let pages = stream::unfold(reader, Reader::next_page).take(pages);
    let text = stream::iter([opening]).chain(pages);
    let headers = [
        ("content-type", "text/event-stream"),
        ("cache-control", "no-cache"),
        // Without this, nginx holds events back.
        ("x-accel-buffering", "no"),
    ];
    Ok((headers, Body::from_stream(text.map(Ok::<_, Infallible>))))
}

struct Reader {
    gateway: Gateway,
    cursor: Cursor,
    news: watch::Receiver<()>,
    /// When it gives up, if the caller has said.
    until: Option<Instant>,
    _permit: OwnedSemaphorePermit,
}

impl Reader {
    async fn next_page(mut self) -> Option<(Vec<u8>, Self)> {
        let started = Instant::now();
        loop {
            self.news.mark_unchanged();
            let cursor = self.cursor;
            let read = (self.gateway).read(move |it| it.snapshot(|tx| Page::read(tx, cursor)));
            if let Ok(page) = read.await
                && page.cursor != cursor
            {
                self.cursor = page.cursor;
                if !page.text.is_empty() {
                    return Some((page.text, self));
                }
                continue;
            }
            let left = match self.until {
                Some(until) => until.checked_duration_since(Instant::now())?,
                None if started.elapsed() >= COMMENT_INTERVAL => {
                    return Some((b":\n\n".into(), self));
                }
                None => Duration::MAX,
            };
            let news = self.news.changed();
            timeout(left.min(RETRY_INTERVAL), news).await.ok();
        }
    }
}
