//! `wonder pool`.

use std::process::ExitCode;

use bevy_wonder::trade::PoolId;
use serde_json::json;

use crate::{
    options::DatabaseOptions,
    output::{say_json, say_table},
};

/// List the Pokemon in the pools
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    options: DatabaseOptions,
    /// Only this pool
    pool: Option<PoolId>,
}

pub fn run(Args { options, pool }: Args) -> anyhow::Result<ExitCode> {
    let items = options.inspector()?.pool(pool.as_ref())?;
    if options.json {
        say_json(&json!({"items": items}))?;
        return Ok(ExitCode::SUCCESS);
    }
    let rows = items.iter().map(|item| {
        let depositor = item.depositor.as_ref().map(ToString::to_string);
        [
            item.pool.to_string(),
            item.pokemon.id.to_string(),
            item.pokemon.to_string(),
            depositor.unwrap_or("-".into()),
        ]
    });
    let none = match pool {
        Some(pool) => format!("No Pokemon is in a pool called `{pool}`."),
        None => "No Pokemon is in any pool.".into(),
    };
    say_table(["POOL", "ID", "POKEMON", "LEFT BY"], rows, &none)?;
    Ok(ExitCode::SUCCESS)
}
