//! Tells the recorder of each metric before its first event.
//!
//! Prometheus computes a rate from the difference between two samples. A counter that first appears
//! with the value 1 has no earlier sample, so a query or an alert would miss that event.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use metrics::{counter, histogram};

use super::descriptions::describe_metrics;
#[cfg(feature = "matchmaking")]
use crate::matchmaking::{Queue, Queues, Requirement};
use crate::trade::Channels;

/// Every value of `Refusal::code`.
const TRADE_REFUSALS: &[&str] = &[
    "unavailable",
    "rolled_back",
    "unknown_channel",
    "channel_disabled",
    "no_permission",
    "too_many_queued",
    "queue_full",
    "cooldown",
    "not_owned",
    "busy",
    "last_in_party",
    "too_large",
    "untradeable",
    "duplicate",
    "level",
    "species",
    "shiny",
    "legendary",
    "mythical",
    "aspect",
    "label",
    "rule",
    "cancel_disabled",
    "nothing_queued",
    "nothing_to_claim",
    "channel_closed",
    "daily_limit",
    "banned",
    "wishes_disabled",
    "wish",
];
/// The values of `Cause::code` for a trade.
const TRADE_KINDS: &[&str] = &["player_trade", "pool_trade"];
/// The other values of `Cause::code`.
const RETURN_CAUSES: &[&str] = &["cancel", "refusal", "return"];

/// Every value of `TicketRefusal::code` but `unknown_queue`, which is counted under no queue.
#[cfg(feature = "matchmaking")]
const TICKET_REFUSALS: &[&str] = &[
    "party",
    "already_queued",
    "cooldown",
    "queue_full",
    "id_taken",
    "unavailable",
    "pings_unsigned",
    "no_ping_verifier",
    "pings",
    "queue_paused",
];
/// Every value of `Ending::code`.
#[cfg(feature = "matchmaking")]
const TICKET_ENDINGS: &[&str] = &[
    "cancelled",
    "timed_out",
    "disconnected",
    "declined",
    "no_show",
    "queue_removed",
    "queue_changed",
];
/// Every value of `CallOff::code`.
#[cfg(feature = "matchmaking")]
const CALL_OFFS: &[&str] = &[
    "declined",
    "cancelled",
    "no_server",
    "no_show",
    "interrupted",
];

/// Every value of `RuleError::code`.
#[cfg(feature = "wasm")]
const RULE_FAILURES: &[&str] = &[
    "unreadable",
    "too_large",
    "invalid",
    "import",
    "export",
    "abi",
    "call_fuel",
    "pass_fuel",
    "memory",
    "stack",
    "trap",
    "answer",
];

/// The systems run after `Startup`, where a game may install its recorder.
pub(super) fn build(app: &mut App) {
    let systems = (
        describe_metrics.run_if(run_once),
        #[cfg(feature = "discord")]
        register_discord.run_if(run_once),
        register_trading.run_if(resource_exists_and_changed::<Channels>),
        #[cfg(feature = "matchmaking")]
        register_matchmaking.run_if(resource_exists_and_changed::<Queues>),
    );
    app.add_systems(PostUpdate, systems.ambiguous_with_all());
}

fn register_trading(channels: Res<Channels>) {
    for &reason in TRADE_REFUSALS {
        counter!("wonder_trade_refusals_total", "reason" => reason).increment(0);
    }
    for channel in &channels.channels {
        let id = ("channel", channel.id.to_string());
        let labels = |key, code: &str| [id.clone(), (key, code.to_owned())];
        counter!("wonder_trade_offers_total", "channel" => channel.id.to_string()).increment(0);
        for kind in TRADE_KINDS {
            counter!("wonder_trade_matches_total", &labels("kind", kind)).increment(0);
            _ = histogram!("wonder_trade_wait_seconds", &labels("kind", kind));
        }
        for cause in RETURN_CAUSES {
            counter!("wonder_trade_returns_total", &labels("cause", cause)).increment(0);
        }
        #[cfg(feature = "wasm")]
        if let Some(rules) = &channel.rule {
            register_rule_module(&rules.module);
        }
    }
}

#[cfg(feature = "matchmaking")]
fn register_matchmaking(queues: Res<Queues>) {
    counter!("wonder_match_refusals_total", "queue" => "", "reason" => "unknown_queue")
        .increment(0);
    for queue in queues.iter() {
        let id = || queue.id.to_string();
        for name in [
            "wonder_match_tickets_total",
            "wonder_match_matches_total",
            "wonder_match_results_total",
            "wonder_match_leavers_total",
            "wonder_match_newcomers_total",
            "wonder_match_scorer_failures_total",
            #[cfg(feature = "handoff")]
            "wonder_match_allocation_failures_total",
        ] {
            counter!(name, "queue" => id()).increment(0);
        }
        for (name, reasons) in [
            ("wonder_match_refusals_total", TICKET_REFUSALS),
            ("wonder_match_endings_total", TICKET_ENDINGS),
            ("wonder_match_called_off_total", CALL_OFFS),
        ] {
            for &reason in reasons {
                counter!(name, "queue" => id(), "reason" => reason).increment(0);
            }
        }
        register_shape(queue);
        for name in [
            "wonder_match_wait_seconds",
            "wonder_match_pass_seconds",
            "wonder_match_spread",
            "wonder_match_team_gap",
        ] {
            _ = histogram!(name, "queue" => id());
        }
        for region in &queue.regions {
            let labels = [("queue", id()), ("region", region.to_string())];
            counter!("wonder_match_region_matches_total", &labels).increment(0);
            _ = metrics::gauge!("wonder_match_region_drained", "region" => region.to_string());
            _ = histogram!("wonder_match_round_trip_seconds", &labels);
        }
        #[cfg(feature = "wasm")]
        if let Some(module) = &queue.rules.module {
            register_rule_module(module);
        }
    }
}

#[cfg(feature = "matchmaking")]
fn register_shape(queue: &Queue) {
    let id = || queue.id.to_string();
    for team in queue.team_shapes() {
        let side = team.side.map(ToString::to_string).unwrap_or_default();
        let labels = |role: String| [("queue", id()), ("side", side.clone()), ("role", role)];
        if team.roles.is_empty() {
            counter!("wonder_match_empty_seats_total", &labels(String::new())).increment(0);
        }
        for role in team.roles.keys() {
            for name in [
                "wonder_match_roles_total",
                "wonder_match_off_role_total",
                "wonder_match_empty_seats_total",
            ] {
                counter!(name, &labels(role.to_string())).increment(0);
            }
        }
    }
    for requirement in &queue.require {
        if let Requirement::Shared { key, .. } = requirement {
            let labels = [
                ("queue", id()),
                ("key", key.to_string()),
                ("value", String::new()),
            ];
            counter!("wonder_match_chosen_total", &labels).increment(0);
        }
    }
}

#[cfg(feature = "wasm")]
fn register_rule_module(module: &str) {
    for &cause in RULE_FAILURES {
        counter!("wonder_rule_failures_total", "module" => module.to_owned(), "cause" => cause)
            .increment(0);
    }
}

#[cfg(feature = "discord")]
fn register_discord() {
    for outcome in ["sent", "failed", "dropped"] {
        counter!("wonder_discord_announcements_total", "outcome" => outcome).increment(0);
    }
}

#[cfg(test)]
mod tests {
    use std::{collections::BTreeSet, fmt::Debug};

    use serde::de::DeserializeOwned;

    use super::*;
    use crate::trade::{Cause, Refusal};

    /// A code is its variant's serialized name, and serde lists those when it meets an unknown one.
    fn assert_lists_every_code<T: DeserializeOwned + Debug>(lists: &[&[&str]]) {
        let error = serde_json::from_str::<T>(r#""?""#).unwrap_err().to_string();
        let variants: BTreeSet<&str> = error.split('`').skip(3).step_by(2).collect();
        assert_eq!(BTreeSet::from_iter(lists.concat()), variants);
    }

    #[test]
    fn every_code_of_trading_is_registered() {
        assert_lists_every_code::<Refusal>(&[TRADE_REFUSALS]);
        assert_lists_every_code::<Cause>(&[TRADE_KINDS, RETURN_CAUSES]);
    }

    #[cfg(feature = "matchmaking")]
    #[test]
    fn every_code_of_matchmaking_is_registered() {
        use crate::matchmaking::{CallOff, Ending, TicketRefusal};

        assert_lists_every_code::<TicketRefusal>(&[TICKET_REFUSALS, &["unknown_queue"]]);
        assert_lists_every_code::<Ending>(&[TICKET_ENDINGS]);
        assert_lists_every_code::<CallOff>(&[CALL_OFFS]);
    }
}
