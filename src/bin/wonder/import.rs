//! `wonder import`: turns the Wonder mod's configuration into a `channels.ron`.

mod fields;
mod hocon;
mod seed;

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, anyhow};
use bevy_wonder::{
    Printable, Species,
    trade::{Channel, Channels, Pool},
};
use fields::Fields;
use ron::{Options, extensions::Extensions, ser::PrettyConfig};

const CHANNELS: &str = "channels.conf";
const POOLS: &str = "trade-pools.conf";

/// Print the Wonder mod's channels and pools as a channels.ron, and name what is left out
#[derive(clap::Args)]
pub struct Args {
    /// The folder with channels.conf and trade-pools.conf, usually config/wonder
    dir: PathBuf,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let mut notes = Vec::new();
    let settings = convert(&args.dir, &mut notes)?;
    let ron = Options::default()
        .with_default_extension(Extensions::IMPLICIT_SOME)
        .to_string_pretty(&settings, PrettyConfig::new())?
        .replace(": r#None,\n", ": None,\n");

    // The places that the check gives are in a text that nobody has seen yet.
    let doubts = Channels::lint(ron.as_bytes(), &Species::default())
        .map_err(|error| anyhow!("{}", Printable(error.message())))?;
    for note in notes
        .iter()
        .map(String::as_str)
        .chain(doubts.iter().map(|doubt| doubt.message()))
    {
        eprintln!("warning: {}", Printable(note));
    }
    writeln!(io::stdout(), "{ron}")?;
    Ok(ExitCode::SUCCESS)
}

fn convert(dir: &Path, notes: &mut Vec<String>) -> anyhow::Result<Channels> {
    let mut file = Fields::new(CHANNELS, hocon::read(&dir.join(CHANNELS))?)?;
    let entries = file.take_entries("channels", "channel")?;
    let mut settings = file.onto(Channels::default(), notes)?;
    for entry in entries {
        let defaults = Channel::new(entry.id()?);
        settings.channels.push(entry.onto(defaults, notes)?);
    }

    settings.pools = pools(&dir.join(POOLS), notes)?;
    for channel in &mut settings.channels {
        // The mod runs such a channel without a pool, where `channels.ron` would be refused.
        let is_unknown = |id: &mut _| settings.pools.iter().all(|pool| pool.id != *id);
        if let Some(id) = channel.pool_id.take_if(is_unknown) {
            notes.push(format!(
                "{CHANNELS}, channel `{}`: left out `pool-id`, as there is no pool `{id}`",
                channel.id
            ));
        }
    }

    if dir.join("config.conf").exists() {
        notes.push("config.conf is not read: check the settings at the top of the output".into());
    }
    Ok(settings)
}

fn pools(path: &Path, notes: &mut Vec<String>) -> anyhow::Result<Vec<Pool>> {
    if !path
        .try_exists()
        .with_context(|| format!("cannot read {}", path.display()))?
    {
        notes.push(format!("there is no {POOLS}, so there are no pools"));
        return Ok(Vec::new());
    }
    let mut file = Fields::new(POOLS, hocon::read(path)?)?;
    let entries = file.take_entries("pools", "pool")?;
    file.onto(serde_json::Map::new(), notes)?;

    let pools = entries.into_iter().map(|mut entry| {
        let queries = entry.take_texts("seed-queries")?;
        let defaults = Pool::new(entry.id()?, [""; 0]);
        let mut pool = entry.onto(defaults, notes)?;
        for query in queries {
            let place = format!("{POOLS}, pool `{}`, seed `{query}`", pool.id);
            pool.seeds.extend(seed::convert(&query, |note| {
                notes.push(format!("{place}: {note}"))
            }));
        }
        Ok(pool)
    });
    pools.collect()
}
