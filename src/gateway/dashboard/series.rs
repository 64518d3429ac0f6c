//! `GET /v1/admin/series`: the history as the plots and tables need it.

use std::{collections::BTreeMap, ops::AddAssign};

use axum::extract::State;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{
    figures::{ChannelFigures, QueueFigures, RegionFigures, StoreFigures, mean_depth},
    history::{History, Span, Step, Steps},
};
use crate::{
    Timestamp,
    gateway::{
        caller::Admin,
        extract::{Json, Query},
        problem::Problem,
        schema::{Name, Time},
        state::Gateway,
    },
    matchmaking::QueueId,
    trade::ChannelId,
};

/// The most values in a row's small plot.
const TREND_LENGTH: usize = 30;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct SeriesQuery {
    /// How far back to go. The points are 2 seconds, 20 seconds or 10 minutes apart.
    #[serde(default)]
    #[param(inline, required = false)]
    span: Span,
    /// Only this queue in `points` and `regions`. Otherwise all are added up.
    #[param(value_type = Option<Name>, nullable = false)]
    queue: Option<QueueId>,
    /// Only this channel in `points`. Otherwise all are added up.
    #[param(value_type = Option<Name>, nullable = false)]
    channel: Option<ChannelId>,
    /// Leaves out the points before this time, in Unix milliseconds.
    #[param(nullable = false)]
    since: Option<i64>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Series {
    #[schema(value_type = Time)]
    now: u64,
    span_millis: u64,
    step_millis: u64,
    /// Oldest first. The last can still change.
    points: Vec<SeriesPoint>,
    /// Each queue, over the whole span.
    queues: Vec<QueueSummary>,
    /// Each channel, over the whole span.
    channels: Vec<ChannelSummary>,
    /// Up to 32 regions that had matches in the span.
    regions: Vec<RegionFigures>,
}

#[derive(Serialize, ToSchema)]
struct SeriesPoint {
    /// The start of its step.
    #[schema(value_type = Time)]
    at: u64,
    matchmaking: QueueFigures,
    trading: ChannelFigures,
    store: StoreFigures,
}

#[derive(Serialize, ToSchema)]
struct QueueSummary {
    id: String,
    figures: QueueFigures,
    /// Its waiting players at up to 30 even times, oldest first.
    trend: Vec<f32>,
}

#[derive(Serialize, ToSchema)]
struct ChannelSummary {
    id: String,
    figures: ChannelFigures,
    /// Its waiting offers at up to 30 even times, oldest first.
    trend: Vec<f32>,
}

/// Depths, waits and match quality over time
///
/// The figures are of the whole service, since the node that answers was started. This route serves
/// the dashboard, and can change in any release.
#[utoipa::path(get, path = "/v1/admin/series", tag = "admin", params(SeriesQuery),
    responses((status = 200, description = "The series.", body = Series)))]
pub(super) async fn series(
    _: Admin,
    State(gateway): State<Gateway>,
    Query(query): Query<SeriesQuery>,
) -> Result<Json<Series>, Problem> {
    let span = query.span;
    let steps = gateway.on_tick(move |world| world.resource::<History>().steps(span).clone());
    let steps = steps.await?;
    Ok(Json(Series::new(&query, gateway.clock.now(), &steps)))
}

impl Series {
    fn new(query: &SeriesQuery, now: Timestamp, steps: &Steps) -> Self {
        let mut whole = Step::default();
        steps.iter().for_each(|(_, step)| whole += step.as_ref());
        let wanted =
            (steps.iter()).filter(|(at, _)| Some(at.as_millis().cast_signed()) >= query.since);
        let points = wanted.map(|(at, step)| SeriesPoint {
            at: at.as_millis(),
            matchmaking: QueueFigures::new(&select(&step.queues, &query.queue), step),
            trading: ChannelFigures::new(&select(&step.channels, &query.channel), step),
            store: StoreFigures::new(step),
        });
        let queues = whole.queues.iter().map(|(id, totals)| QueueSummary {
            id: id.to_string(),
            figures: QueueFigures::new(totals, &whole),
            trend: trend(steps, |step| Some(step.queues.get(id)?.waiting_players)),
        });
        let channels = whole.channels.iter().map(|(id, totals)| ChannelSummary {
            id: id.to_string(),
            figures: ChannelFigures::new(totals, &whole),
            trend: trend(steps, |step| Some(step.channels.get(id)?.waiting)),
        });
        Self {
            now: now.as_millis(),
            span_millis: query.span.length().as_millis() as u64,
            step_millis: query.span.step().as_millis() as u64,
            points: points.collect(),
            queues: queues.collect(),
            channels: channels.collect(),
            regions: RegionFigures::all(&select(&whole.queues, &query.queue)),
        }
    }
}

/// The totals under one id, or the sum of all.
fn select<Key: Ord, Totals>(all: &BTreeMap<Key, Totals>, only: &Option<Key>) -> Totals
where
    Totals: Default + for<'a> AddAssign<&'a Totals>,
{
    let mut sum = Totals::default();
    for (id, totals) in all {
        if only.as_ref().is_none_or(|only| only == id) {
            sum += totals;
        }
    }
    sum
}

fn trend(steps: &Steps, depth: impl Fn(&Step) -> Option<usize>) -> Vec<f32> {
    let stride = steps.len().div_ceil(TREND_LENGTH).max(1);
    let chosen = steps.iter().rev().step_by(stride).rev();
    Vec::from_iter(chosen.map(|(_, step)| mean_depth(depth(step).unwrap_or(0), step)))
}
