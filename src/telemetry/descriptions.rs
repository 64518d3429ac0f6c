//! The name and help text of every metric.

use metrics::{describe_counter, describe_gauge, describe_histogram};

const COUNTERS: &[(&str, &str)] = &[
    ("wonder_trade_offers_total", "Offers that were accepted"),
    (
        "wonder_trade_matches_total",
        "Trades with a player or a pool. A trade between players counts once",
    ),
    (
        "wonder_trade_returns_total",
        "Pokemon that were sent back to their owner",
    ),
    (
        "wonder_trade_refusals_total",
        "Refused trade requests of this node's players",
    ),
    ("wonder_match_tickets_total", "Tickets that were accepted"),
    ("wonder_match_refusals_total", "Tickets that were refused"),
    (
        "wonder_match_endings_total",
        "Tickets that ended without a match",
    ),
    ("wonder_match_matches_total", "Matches that began"),
    (
        "wonder_match_region_matches_total",
        "Matches that began in a region",
    ),
    (
        "wonder_match_called_off_total",
        "Matches that were called off",
    ),
    ("wonder_match_roles_total", "Players who were given a role"),
    (
        "wonder_match_off_role_total",
        "Players who were given a role other than their first",
    ),
    (
        "wonder_match_empty_seats_total",
        "Seats that were empty when a match began",
    ),
    (
        "wonder_match_chosen_total",
        "Matches that began with this value of a shared tag",
    ),
    ("wonder_match_leavers_total", "Players who left a match"),
    (
        "wonder_match_newcomers_total",
        "Players who joined a match that had begun",
    ),
    ("wonder_match_results_total", "Results that were rated"),
    (
        "wonder_match_scorer_failures_total",
        "Search passes whose scorer failed",
    ),
    (
        "wonder_match_allocation_failures_total",
        "Failed calls to get or release a game server",
    ),
    (
        "wonder_rule_failures_total",
        "Failures of a WebAssembly rule module",
    ),
    (
        "wonder_discord_announcements_total",
        "Announcements for Discord, by what became of them",
    ),
];

const GAUGES: &[(&str, &str)] = &[
    (
        "wonder_trade_queue_depth",
        "Offers that wait in a channel, in the whole cluster",
    ),
    ("wonder_trade_pool_size", "Pokemon in a pool"),
    (
        "wonder_trade_lease_holder",
        "The node number of trading's coordinator, or 0 for none",
    ),
    (
        "wonder_trade_coordinating",
        "1 if this node is trading's coordinator",
    ),
    (
        "wonder_trade_backlog",
        "Trading's requests and events on this node that wait for the store or the tick",
    ),
    (
        "wonder_match_waiting_tickets",
        "Tickets that wait in a queue, in the whole cluster",
    ),
    (
        "wonder_match_waiting_players",
        "Players who wait in a queue, in the whole cluster",
    ),
    (
        "wonder_match_coordinating",
        "1 if this node is the queue's coordinator",
    ),
    (
        "wonder_match_backlog",
        "The queue's requests on this node that wait for the store",
    ),
    (
        "wonder_match_paused",
        "1 while an operator has paused the queue",
    ),
    (
        "wonder_match_region_drained",
        "1 while an operator has drained the region",
    ),
    (
        "wonder_config_errors",
        "Config files and rule modules that this node has refused",
    ),
    ("wonder_store_up", "1 while this node can use its database"),
];

const HISTOGRAMS: &[(&str, &str)] = &[
    (
        "wonder_trade_wait_seconds",
        "The time from an offer's acceptance to its trade",
    ),
    (
        "wonder_match_wait_seconds",
        "The time that a ticket waited for its match",
    ),
    (
        "wonder_match_spread",
        "A match's highest ticket rating less its lowest",
    ),
    (
        "wonder_match_team_gap",
        "A match's highest mean rating of a team less its lowest",
    ),
    (
        "wonder_match_round_trip_seconds",
        "A player's round trip to the region of their match",
    ),
    ("wonder_match_pass_seconds", "The time of one search pass"),
    (
        "wonder_store_commit_seconds",
        "The time from the start of a writing transaction until it is durable",
    ),
];

/// No unit is given, since the name of each histogram that has one ends in it.
pub(super) fn describe_metrics() {
    for &(name, help) in COUNTERS {
        describe_counter!(name, help);
    }
    for &(name, help) in GAUGES {
        describe_gauge!(name, help);
    }
    for &(name, help) in HISTOGRAMS {
        describe_histogram!(name, help);
    }
}
