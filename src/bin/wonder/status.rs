//! `wonder status`.

use std::{io, process::ExitCode};

use bevy_wonder::{
    inspect::{Restriction, RuleStatus, Status},
    matchmaking::QueueId,
};

use crate::{
    describe::{age, listed},
    options::DatabaseOptions,
    output::{say, say_json, say_table},
};

/// Show the leases, the trade channels, the pools, the matchmaking queues and the nodes
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    options: DatabaseOptions,
}

pub fn run(Args { options }: Args) -> anyhow::Result<ExitCode> {
    let status = options.inspector()?.status()?;
    if options.json {
        say_json(&status)?;
    } else {
        print(&status)?;
    }
    Ok(ExitCode::SUCCESS)
}

fn print(status: &Status) -> io::Result<()> {
    let leases = status.leases.iter().map(|(stream, lease)| {
        let holder = lease.coordinator.map(|node| format!("node {node}"));
        [
            stream.clone(),
            holder.unwrap_or("NONE".into()),
            lease.epoch.to_string(),
            lease.events.to_string(),
            yes_or_no(lease.requests_waiting),
        ]
    });
    let header = [
        "LEASE",
        "COORDINATOR",
        "EPOCH",
        "EVENTS",
        "REQUESTS WAITING",
    ];
    say_table(header, leases, "No node has coordinated yet.")?;

    say("")?;
    let channels = status.channels.iter().map(|(id, channel)| {
        [
            id.to_string(),
            yes_or_no(channel.paused),
            channel.queued.to_string(),
            channel.oldest.map_or("-".into(), age),
            channel.ready.to_string(),
        ]
    });
    let header = ["CHANNEL", "PAUSED", "QUEUED", "OLDEST", "RESULTS WAITING"];
    say_table(header, channels, "Nothing waits in any trade channel.")?;

    say("")?;
    let pools = status.pools.iter();
    let pools = pools.map(|(id, size)| [id.to_string(), size.to_string()]);
    say_table(["POOL", "POKEMON"], pools, "There are no pools.")?;

    say("")?;
    print_matchmaking(status)?;

    say("")?;
    let nodes = status.nodes.iter().map(|node| {
        [
            node.id.to_string(),
            format!("{:?}", node.role).to_lowercase(),
            node.config_errors.len().to_string(),
            listed(node.rules.iter().map(describe_rule)),
        ]
    });
    let header = ["NODE", "ROLE", "CONFIG ERRORS", "RULES"];
    say_table(header, nodes, "No node is running.")?;

    if let count @ 1.. = status.rolled_back.len() {
        say("")?;
        say(format_args!(
            "Rolled-back saves that cannot trade: {count}. See `wonder admin accept-rollback --all`."
        ))?;
    }
    if !status.banned.is_empty() {
        let banned = Vec::from_iter(status.banned.iter().map(|player| player.as_str()));
        say("")?;
        say(format_args!("Banned: {}", banned.join(", ")))?;
    }
    if status.nodes.iter().any(|it| !it.config_errors.is_empty()) {
        say("")?;
        for node in &status.nodes {
            for error in &node.config_errors {
                say(format_args!("Node {} has refused {error}", node.id))?;
            }
        }
        say("Mend the file, and run `wonder admin reload`.")?;
    }
    Ok(())
}

fn print_matchmaking(status: &Status) -> io::Result<()> {
    let queues = status.queues.iter().map(|(name, depth)| {
        let id = QueueId::new(name).ok();
        let pause = id.as_ref().and_then(|id| status.paused_queues.get(id));
        let rule = id.as_ref().and_then(|id| status.queue_rules.get(id));
        [
            name.clone(),
            depth.tickets.to_string(),
            depth.players.to_string(),
            pause.map_or("no".into(), describe_restriction),
            rule.map_or("-".into(), describe_rule),
        ]
    });
    let header = ["MATCHMAKING QUEUE", "TICKETS", "PLAYERS", "PAUSED", "RULE"];
    say_table(header, queues, "There are no matchmaking queues.")?;
    for (region, drain) in &status.drained_regions {
        let drain = describe_restriction(drain);
        say(format_args!("The region {region} was drained {drain}."))?;
    }
    Ok(())
}

fn describe_restriction(Restriction { by, since, .. }: &Restriction) -> String {
    format!("by {by}, {} ago", age(*since))
}

fn describe_rule(rule: &RuleStatus) -> String {
    match (&rule.module, &rule.hash, rule.version) {
        (Some(module), Some(hash), Some(version)) => {
            format!("{module} (version {version}, {hash})")
        }
        (Some(module), Some(hash), None) => format!("{module} (file, {hash})"),
        (Some(module), None, _) => format!("{module} (NOT LOADED)"),
        (None, label, _) => format!("{} (in Rust)", label.as_deref().unwrap_or_default()),
    }
}

fn yes_or_no(answer: bool) -> String {
    if answer { "yes" } else { "no" }.into()
}
