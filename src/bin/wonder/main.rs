//! The `wonder` command-line tool.

mod audit;
mod backup;
mod beacon;
mod import;
mod keys;
mod prune;
#[cfg_attr(not(feature = "wasm"), path = "rules/absent.rs")]
mod rules;

use std::process::ExitCode;

use bevy_wonder::Printable;
use clap::Parser;

/// Wonder trading and competitive matchmaking for headless Bevy servers
#[derive(Parser)]
#[command(name = "wonder", version)]
enum Command {
    Audit(audit::Args),
    Backup(backup::Args),
    Beacon(beacon::Args),
    Import(import::Args),
    Keys(keys::Args),
    Rules(rules::Args),
    Prune(prune::Args),
}

/// The exit status of a command that could not do its work. Status 1 is a finding, such as a
/// config with an error or an audit that fails.
const FAILED: u8 = 2;

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Audit(args) => audit::run(args),
        Command::Backup(args) => backup::run(args),
        Command::Beacon(args) => beacon::run(args),
        Command::Import(args) => import::run(args),
        Command::Keys(args) => keys::run(args),
        Command::Rules(args) => rules::run(args),
        Command::Prune(args) => prune::run(args),
    };
    outcome.unwrap_or_else(|error| {
        for line in format!("error: {error:#}").lines() {
            eprintln!("{}", Printable(line));
        }
        ExitCode::from(FAILED)
    })
}
