//! Replaces `rules.rs` in a build without the `wasm` feature.

use std::{
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::bail;
use bevy_app::App;
use bevy_wonder::{
    matchmaking::{QueueId, Queues},
    trade::Channels,
};

const NO_WASM_FEATURE: &str = "rules need the `wasm` feature: build with `--features cli,wasm`";

/// Try and publish WebAssembly rules; this build lacks the `wasm` feature
#[derive(clap::Args)]
pub struct Args {
    #[arg(hide = true, trailing_var_arg = true, allow_hyphen_values = true)]
    _ignored: Vec<String>,
}

pub fn run(_: Args) -> anyhow::Result<ExitCode> {
    bail!(NO_WASM_FEATURE)
}

/// There is nothing to check, since this build refuses any config that names a module.
pub fn check_configured(
    _: &Path,
    _: Option<&Channels>,
    _: Option<&Queues>,
) -> Vec<Result<PathBuf, String>> {
    Vec::new()
}

#[derive(Clone)]
pub enum ReplayScorer {}

impl ReplayScorer {
    pub fn load(_: &Path) -> anyhow::Result<Self> {
        bail!(NO_WASM_FEATURE)
    }

    pub fn install(&self, _: &mut App, _: &QueueId) {
        match *self {}
    }

    pub fn report(&self) -> bool {
        match *self {}
    }
}
