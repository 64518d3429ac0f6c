//! The figures of some time as they go over the wire: means, rates and percentiles.

use serde::Serialize;
use utoipa::ToSchema;

use super::history::{ChannelTotals, QueueTotals, Step};

/// Matchmaking during some time. A figure is null if nothing was matched.
#[derive(Serialize, ToSchema)]
pub(super) struct QueueFigures {
    /// The mean depth.
    waiting_tickets: f32,
    waiting_players: f32,
    /// Accepted tickets.
    tickets_per_minute: f32,
    /// Tickets that got their seats.
    matched_per_minute: f32,
    timed_out_per_minute: f32,
    /// Tickets that ended without a match for any other reason, such as a cancel.
    abandoned_per_minute: f32,
    matches_per_minute: f32,
    /// Of the matched tickets. It is off by under 5%.
    median_wait_seconds: Option<f32>,
    p95_wait_seconds: Option<f32>,
    /// A match's highest ticket rating less its lowest.
    mean_spread: Option<f32>,
    highest_spread: Option<f32>,
    /// A match's highest mean rating of a team less its lowest.
    mean_team_gap: Option<f32>,
    /// Of each matched player to their match's region.
    mean_round_trip_millis: Option<f32>,
    highest_round_trip_millis: Option<f32>,
}

impl QueueFigures {
    pub fn new(totals: &QueueTotals, step: &Step) -> Self {
        let activity = &totals.activity;
        Self {
            waiting_tickets: mean_depth(totals.waiting_tickets, step),
            waiting_players: mean_depth(totals.waiting_players, step),
            tickets_per_minute: per_minute(activity.opened, step),
            matched_per_minute: per_minute(activity.waits.count(), step),
            timed_out_per_minute: per_minute(activity.timed_out, step),
            abandoned_per_minute: per_minute(activity.abandoned, step),
            matches_per_minute: per_minute(activity.spreads.count(), step),
            median_wait_seconds: activity.waits.percentile(50).map(rounded),
            p95_wait_seconds: activity.waits.percentile(95).map(rounded),
            mean_spread: activity.spreads.mean().map(rounded),
            highest_spread: activity.spreads.highest().map(rounded),
            mean_team_gap: activity.team_gaps.mean().map(rounded),
            mean_round_trip_millis: activity.round_trips.mean().map(rounded),
            highest_round_trip_millis: activity.round_trips.highest().map(rounded),
        }
    }
}

/// The matches of one region during some time.
#[derive(Serialize, ToSchema)]
pub(super) struct RegionFigures {
    id: String,
    /// The matched players who have a round trip to it.
    players: u64,
    mean_round_trip_millis: Option<f32>,
    highest_round_trip_millis: Option<f32>,
}

impl RegionFigures {
    pub fn all(totals: &QueueTotals) -> Vec<Self> {
        let regions = totals.activity.regions.iter();
        Vec::from_iter(regions.map(|(id, round_trips)| Self {
            id: id.to_string(),
            players: round_trips.count(),
            mean_round_trip_millis: round_trips.mean().map(rounded),
            highest_round_trip_millis: round_trips.highest().map(rounded),
        }))
    }
}

/// Trading during some time. The rates count offers, so a trade between players counts twice.
#[derive(Serialize, ToSchema)]
pub(super) struct ChannelFigures {
    /// The mean depth.
    waiting_offers: f32,
    /// Accepted offers.
    offers_per_minute: f32,
    traded_with_player_per_minute: f32,
    traded_with_pool_per_minute: f32,
    /// Refused, cancelled or sent back.
    returned_per_minute: f32,
    /// Of the traded offers, or null if there were none. It is off by under 5%.
    median_wait_seconds: Option<f32>,
    p95_wait_seconds: Option<f32>,
}

impl ChannelFigures {
    pub fn new(totals: &ChannelTotals, step: &Step) -> Self {
        Self {
            waiting_offers: mean_depth(totals.waiting, step),
            offers_per_minute: per_minute(totals.offers, step),
            traded_with_player_per_minute: per_minute(totals.with_player, step),
            traded_with_pool_per_minute: per_minute(totals.with_pool, step),
            returned_per_minute: per_minute(totals.returned, step),
            median_wait_seconds: totals.waits.percentile(50).map(rounded),
            p95_wait_seconds: totals.waits.percentile(95).map(rounded),
        }
    }
}

/// The writing transactions of the node that answers, during some time.
#[derive(Serialize, ToSchema)]
pub(super) struct StoreFigures {
    commits_per_minute: f32,
    /// Null if there were none.
    mean_commit_millis: Option<f32>,
}

impl StoreFigures {
    pub fn new(step: &Step) -> Self {
        let (commits, millis) = (
            step.store.commits,
            step.store.commit_time.as_secs_f64() * 1e3,
        );
        Self {
            commits_per_minute: per_minute(commits, step),
            mean_commit_millis: (commits > 0).then(|| rounded(millis / commits as f64)),
        }
    }
}

pub(super) fn mean_depth(sum: usize, step: &Step) -> f32 {
    rounded(sum as f64 / f64::from(step.samples.max(1)))
}

fn per_minute(count: u64, step: &Step) -> f32 {
    match count {
        0 => 0.0,
        _ => rounded(count as f64 * 60.0 / step.length.as_secs_f64()),
    }
}

/// More digits would only make the answer longer.
fn rounded(value: f64) -> f32 {
    ((value * 1000.0).round() / 1000.0) as f32
}
