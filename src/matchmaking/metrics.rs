//! Matchmaking's figures, through the `metrics` facade. Each is labelled with its queue.

use std::time::Duration;

use ::metrics::{counter, gauge, histogram};
use foldhash::{HashMap, HashSet};

use super::{
    Match, MatchChange, QueueId, Team, Ticket, TicketRefusal, TicketStatus, admin::Restrictions,
    event::Event, match_record::Phase, replica::Depth,
};
use crate::RegionId;

/// The most chosen values, and the most regions, that get a label of their own in one queue, since
/// players can name them.
const MAX_LABELS: usize = 64;

/// Counts events. Only the node that committed them does, so a cluster's figures add up.
#[derive(Default)]
pub(super) struct EventMetrics {
    chosen_labels: BoundedLabels,
    region_labels: BoundedLabels,
}

/// The values of one label that each queue has had.
#[derive(Default)]
struct BoundedLabels(HashMap<QueueId, HashSet<String>>);

impl BoundedLabels {
    /// The value itself, or the empty label once the queue has had too many others.
    fn label(&mut self, queue: &QueueId, value: &str) -> String {
        let known = self.0.entry(queue.clone()).or_default();
        if known.len() < MAX_LABELS {
            known.insert(value.to_owned());
        }
        known.get(value).cloned().unwrap_or_default()
    }
}

/// The common events of one queue in one round. Looking a metric up costs more than adding to it.
#[derive(Default)]
struct Totals {
    tickets: u64,
    matches: u64,
    results: u64,
    waits: Vec<Duration>,
    /// The spread and the team gap of each match.
    qualities: Vec<(f32, f32)>,
    regions: HashMap<RegionId, RegionTotals>,
}

#[derive(Default)]
struct RegionTotals {
    matches: u64,
    /// Of each player who was seated, in milliseconds.
    round_trips: Vec<f32>,
}

impl EventMetrics {
    pub fn count<'a>(&mut self, events: impl Iterator<Item = &'a Event>) {
        let mut totals = HashMap::<&QueueId, Totals>::default();
        for event in events {
            if let Event::Opened(ticket) = event {
                (ticket.queues()).for_each(|it| totals.entry(it).or_default().tickets += 1);
            } else if let Some(queue) = event.queue() {
                self.count_one(event, totals.entry(queue).or_default());
            }
        }
        for (queue, totals) in totals {
            let labels = [("queue", queue.to_string())];
            counter!("wonder_match_tickets_total", &labels).increment(totals.tickets);
            counter!("wonder_match_matches_total", &labels).increment(totals.matches);
            counter!("wonder_match_results_total", &labels).increment(totals.results);
            let waits = histogram!("wonder_match_wait_seconds", &labels);
            totals.waits.into_iter().for_each(|wait| waits.record(wait));
            let spreads = histogram!("wonder_match_spread", &labels);
            let team_gaps = histogram!("wonder_match_team_gap", &labels);
            for (spread, team_gap) in totals.qualities {
                spreads.record(spread);
                team_gaps.record(team_gap);
            }
            for (region, totals) in totals.regions {
                let region = self.region_labels.label(queue, region.as_str());
                let labels = [("queue", queue.to_string()), ("region", region)];
                counter!("wonder_match_region_matches_total", &labels).increment(totals.matches);
                let round_trips = histogram!("wonder_match_round_trip_seconds", &labels);
                for millis in totals.round_trips {
                    round_trips.record(f64::from(millis) / 1000.0);
                }
            }
        }
    }

    fn count_one(&mut self, event: &Event, totals: &mut Totals) {
        event.tickets().iter().for_each(closed);
        seated(event, totals);
        let Some(record) = event.match_record().filter(|it| it.backfill.is_none()) else {
            return;
        };
        let game = &*record.game;
        let queue = || game.queue.to_string();
        match (event, record.phase) {
            (Event::Match { .. }, Phase::Started) => {
                totals.matches += 1;
                totals
                    .regions
                    .entry(game.region.clone())
                    .or_default()
                    .matches += 1;
                totals.qualities.push((game.spread, game.team_gap));
                self.count_shape(game);
            }
            (Event::Match { .. }, Phase::CalledOff(why)) => {
                counter!("wonder_match_called_off_total", "queue" => queue(), "reason" => why.code())
                    .increment(1);
            }
            (
                Event::Revised {
                    change: MatchChange::Left(players),
                    ..
                },
                _,
            ) => {
                counter!("wonder_match_leavers_total", "queue" => queue())
                    .increment(players.len() as u64);
            }
            (
                Event::Revised {
                    change: MatchChange::Joined(players),
                    ..
                },
                _,
            ) => {
                counter!("wonder_match_newcomers_total", "queue" => queue())
                    .increment(players.len() as u64);
            }
            (Event::Rated { .. }, _) => totals.results += 1,
            _ => {}
        }
    }

    /// Counts the empty seats and the chosen tags of a match that has just begun.
    fn count_shape(&mut self, game: &Match) {
        for team in &game.teams {
            for role in &team.empty_seats {
                let labels = seat_labels(game, team, role.as_ref().map_or("", |it| it.as_str()));
                counter!("wonder_match_empty_seats_total", &labels).increment(1);
            }
        }
        for (key, value) in &game.chosen {
            let value = self.chosen_labels.label(&game.queue, value);
            let labels = [
                ("queue", game.queue.to_string()),
                ("key", key.clone()),
                ("value", value),
            ];
            counter!("wonder_match_chosen_total", &labels).increment(1);
        }
    }
}

/// Counts the waits, round trips and roles of the tickets that have just got their seats.
fn seated(event: &Event, totals: &mut Totals) {
    let Some((game, tickets)) = event.seated() else {
        return;
    };
    let region = totals.regions.entry(game.region.clone()).or_default();
    for (team, ticket) in tickets {
        region.round_trips.extend(ticket.round_trips_to(game));
        totals.waits.push(ticket.wait_for(game));
        for (player, role) in ticket.party.players.iter().zip(ticket.roles.iter()) {
            let labels = seat_labels(game, team, role.as_str());
            let is_off_role = player.roles.first() != Some(role);
            counter!("wonder_match_roles_total", &labels).increment(1);
            counter!("wonder_match_off_role_total", &labels).increment(is_off_role.into());
        }
    }
}

fn seat_labels(game: &Match, team: &Team, role: &str) -> [(&'static str, String); 3] {
    let side = team.side.as_ref().map_or("", |side| side.as_str());
    [
        ("queue", game.queue.as_str()),
        ("side", side),
        ("role", role),
    ]
    .map(|it| (it.0, it.1.into()))
}

fn closed(ticket: &Ticket) {
    match ticket.status() {
        TicketStatus::Ended(why) => {
            let queue = ticket.first_queue().to_string();
            counter!("wonder_match_endings_total", "queue" => queue, "reason" => why.code())
                .increment(1);
        }
        TicketStatus::Refused(why) => refused(Some(ticket.queue()), why),
        _ => {}
    }
}

/// `queue` must be one of the settings', or a player could make up labels without end.
pub(super) fn refused(queue: Option<&QueueId>, why: &TicketRefusal) {
    let queue = queue.filter(|_| *why != TicketRefusal::UnknownQueue);
    let queue = queue.map(QueueId::to_string).unwrap_or_default();
    counter!("wonder_match_refusals_total", "queue" => queue, "reason" => why.code()).increment(1);
}

pub(super) fn passed(queue: &QueueId, took: Duration) {
    histogram!("wonder_match_pass_seconds", "queue" => queue.to_string()).record(took);
}

pub(super) fn scorer_failed(queue: &QueueId) {
    counter!("wonder_match_scorer_failures_total", "queue" => queue.to_string()).increment(1);
}

#[cfg(feature = "handoff")]
pub(super) fn allocation_failed(queue: &QueueId) {
    counter!("wonder_match_allocation_failures_total", "queue" => queue.to_string()).increment(1);
}

pub(super) fn levels(
    queue: &QueueId,
    depth: Depth,
    (coordinating, paused): (bool, bool),
    backlog: usize,
) {
    let labels = [("queue", queue.to_string())];
    gauge!("wonder_match_waiting_tickets", &labels).set(depth.tickets as f64);
    gauge!("wonder_match_waiting_players", &labels).set(depth.players as f64);
    gauge!("wonder_match_coordinating", &labels).set(u8::from(coordinating));
    gauge!("wonder_match_paused", &labels).set(u8::from(paused));
    gauge!("wonder_match_backlog", &labels).set(backlog as f64);
}

pub(super) fn drains(old: &Restrictions, new: &Restrictions) {
    for region in old.drained.keys().chain(new.drained.keys()) {
        gauge!("wonder_match_region_drained", "region" => region.to_string())
            .set(u8::from(new.is_drained(region)));
    }
}
