//! The `wonder` command-line tool.

mod admin;
mod audit;
mod backup;
mod beacon;
mod check;
mod describe;
mod events;
mod export;
mod history;
mod import;
mod init;
mod keys;
mod lines;
mod options;
mod output;
mod play;
mod player;
mod pool;
mod prune;
mod replay;
mod report;
#[cfg_attr(not(feature = "wasm"), path = "rules/disabled.rs")]
mod rules;
#[cfg(feature = "serve")]
mod serve;
mod status;

use std::{io, process::ExitCode};

use bevy_wonder::Printable;
use clap::Parser;

/// A node frees most of its memory on another thread than allocated it, at which the system's
/// allocator is slow.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Wonder trading and competitive matchmaking for headless Bevy servers
#[derive(Parser)]
#[command(name = "wonder", version)]
enum Command {
    Admin(admin::Args),
    Audit(audit::Args),
    Backup(backup::Args),
    Beacon(beacon::Args),
    Check(check::Args),
    Events(events::Args),
    Export(export::Args),
    History(history::Args),
    Import(import::Args),
    Init(init::Args),
    Keys(keys::Args),
    Match(replay::Args),
    Play(play::Args),
    Player(player::Args),
    Pool(pool::Args),
    Prune(prune::Args),
    Report(report::Args),
    Rules(rules::Args),
    #[cfg(feature = "serve")]
    Serve(serve::Args),
    Status(status::Args),
}

/// The exit status of a command that could not do its work. Status 1 is a finding, such as a
/// config with an error or an audit that fails.
const FAILED: u8 = 2;

fn main() -> ExitCode {
    import::JOB.register();
    let outcome = match Command::parse() {
        Command::Admin(args) => admin::run(args),
        Command::Audit(args) => audit::run(args),
        Command::Backup(args) => backup::run(args),
        Command::Beacon(args) => beacon::run(args),
        Command::Check(args) => check::run(args),
        Command::Events(args) => events::run(args),
        Command::Export(args) => export::run(args),
        Command::History(args) => history::run(args),
        Command::Import(args) => import::run(args),
        Command::Init(args) => init::run(args),
        Command::Keys(args) => keys::run(args),
        Command::Match(args) => replay::run(args),
        Command::Play(args) => play::run(args),
        Command::Player(args) => player::run(args),
        Command::Pool(args) => pool::run(args),
        Command::Prune(args) => prune::run(args),
        Command::Report(args) => report::run(args),
        Command::Rules(args) => rules::run(args),
        #[cfg(feature = "serve")]
        Command::Serve(args) => serve::run(args),
        Command::Status(args) => status::run(args),
    };
    outcome.unwrap_or_else(|error| {
        // The reader closed the pipe, as `head` does, which is not a failure.
        if error.downcast_ref().map(io::Error::kind) == Some(io::ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        for line in format!("error: {error:#}").lines() {
            eprintln!("{}", Printable(line));
        }
        ExitCode::from(FAILED)
    })
}
