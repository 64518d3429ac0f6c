//! Stands in for the rules in a build without the sandbox.

use std::{path::Path, process::ExitCode};

use anyhow::bail;
use bevy_app::App;
use bevy_wonder::{
    matchmaking::{QueueId, Queues},
    trade::Channels,
};

use crate::check::Findings;

const LACKING: &str = "rules need the `wasm` feature: build with `--features cli,wasm`";

/// Try and publish WebAssembly rules; this build lacks the `wasm` feature
#[derive(clap::Args)]
pub struct Args {
    #[arg(hide = true, trailing_var_arg = true, allow_hyphen_values = true)]
    _ignored: Vec<String>,
}

pub fn run(_: Args) -> anyhow::Result<ExitCode> {
    bail!(LACKING)
}

/// A config that names a module has been refused already.
pub fn try_named(_: &Path, _: Option<&Channels>, _: Option<&Queues>, _: &mut Findings) {}

#[derive(Clone)]
pub enum Rehearsal {}

impl Rehearsal {
    pub fn of(_: &Path) -> anyhow::Result<Self> {
        bail!(LACKING)
    }

    pub fn install(&self, _: &mut App, _: &QueueId) {
        match *self {}
    }

    pub fn report(&self) -> bool {
        match *self {}
    }
}
