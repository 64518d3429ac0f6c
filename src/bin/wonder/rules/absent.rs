//! Stands in for `wonder rules` in a build without the sandbox.

use std::process::ExitCode;

/// Try and publish WebAssembly rules; this build lacks the `wasm` feature
#[derive(clap::Args)]
pub struct Args {
    #[arg(hide = true, trailing_var_arg = true, allow_hyphen_values = true)]
    _ignored: Vec<String>,
}

pub fn run(_: Args) -> anyhow::Result<ExitCode> {
    anyhow::bail!("rules need the `wasm` feature: build with `--features cli,wasm`")
}
