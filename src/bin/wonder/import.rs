//! `wonder import`: turns the Wonder mod's configuration into a `channels.ron`.

mod fields;
mod hocon;
mod seed;

use std::{
    ffi::OsString,
    io::{self, Write},
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, anyhow};
use bevy_wonder::{
    Printable, Species,
    bounded::Job,
    trade::{Channel, Channels, Pool},
};
use fields::Fields;
use ron::{Options, extensions::Extensions, ser::PrettyConfig};
use seed::SeedConverter;
use serde::{Deserialize, Serialize};

const CHANNELS: &str = "channels.conf";
const POOLS: &str = "trade-pools.conf";

/// Print the Wonder mod's channels and pools as a channels.ron, and name what is left out
#[derive(clap::Args)]
pub struct Args {
    /// The folder with channels.conf and trade-pools.conf, usually config/wonder
    dir: PathBuf,
    /// Keep this key of the seeds, such as `nature`, for your game to read; it can repeat
    #[arg(long = "seed-key", value_name = "KEY")]
    seed_keys: Vec<String>,
}

/// A few lines of HOCON can expand to gigabytes, so the whole conversion runs under limits.
pub static JOB: Job = Job::new("import", |input| {
    let input =
        serde_json::from_slice::<(OsString, Vec<String>)>(input).map_err(anyhow::Error::from);
    let result = input.and_then(|(dir, seed_keys)| import(dir.as_ref(), seed_keys));
    let result = result.map_err(|error| format!("{error:#}"));
    serde_json::to_vec(&result).expect("texts always serialise")
});

#[derive(Serialize, Deserialize)]
struct Imported {
    ron: String,
    warnings: Vec<String>,
}

pub fn run(Args { dir, seed_keys }: Args) -> anyhow::Result<ExitCode> {
    let output = JOB.run(&serde_json::to_vec(&(dir.as_os_str(), seed_keys))?);
    let output = output.map_err(|error| {
        let hint = "look for substitutions or includes that repeat one another";
        anyhow!("importing {} {error}: {hint}", dir.display())
    })?;
    let imported: Result<Imported, String> = serde_json::from_slice(&output)?;
    let Imported { ron, warnings } = imported.map_err(anyhow::Error::msg)?;
    for warning in warnings {
        eprintln!("warning: {}", Printable(&warning));
    }
    writeln!(io::stdout(), "{ron}")?;
    Ok(ExitCode::SUCCESS)
}

fn import(dir: &Path, seed_keys: Vec<String>) -> anyhow::Result<Imported> {
    let mut warnings = Vec::new();
    let settings = convert(dir, seed_keys, &mut warnings)?;
    let ron = Options::default()
        .with_default_extension(Extensions::IMPLICIT_SOME)
        .to_string_pretty(&settings, PrettyConfig::new())?
        .replace(": r#None,\n", ": None,\n");

    // Lines and columns are left out, since they refer to the generated RON and not to the input.
    let lints = Channels::lint(ron.as_bytes(), &Species::default())
        .map_err(|error| anyhow!("{}", Printable(error.message())))?;
    warnings.extend(lints.iter().map(|lint| lint.message().to_owned()));
    Ok(Imported { ron, warnings })
}

fn convert(
    dir: &Path,
    seed_keys: Vec<String>,
    warnings: &mut Vec<String>,
) -> anyhow::Result<Channels> {
    let mut file = Fields::new(CHANNELS, hocon::read(&dir.join(CHANNELS))?)?;
    let entries = file.take_entries("channels", "channel")?;
    let mut settings = file.apply_to(Channels::default(), warnings)?;
    for entry in entries {
        let defaults = Channel::new(entry.id()?);
        settings.channels.push(entry.apply_to(defaults, warnings)?);
    }

    settings.pools = pools(&dir.join(POOLS), &seed_keys, warnings)?;
    settings.seed_keys = seed_keys;
    for channel in &mut settings.channels {
        // The mod ignores a pool id that names no pool, but in `channels.ron` that is an error.
        let is_unknown = |id: &mut _| settings.pools.iter().all(|pool| pool.id != *id);
        if let Some(id) = channel.pool_id.take_if(is_unknown) {
            warnings.push(format!(
                "{CHANNELS}, channel `{}`: left out `pool-id`, as there is no pool `{id}`",
                channel.id
            ));
        }
    }

    if dir.join("config.conf").exists() {
        warnings
            .push("config.conf is not read: check the settings at the top of the output".into());
    }
    Ok(settings)
}

fn pools(
    path: &Path,
    seed_keys: &[String],
    warnings: &mut Vec<String>,
) -> anyhow::Result<Vec<Pool>> {
    if !path
        .try_exists()
        .with_context(|| format!("cannot read {}", path.display()))?
    {
        warnings.push(format!("there is no {POOLS}, so there are no pools"));
        return Ok(Vec::new());
    }
    let mut file = Fields::new(POOLS, hocon::read(path)?)?;
    let entries = file.take_entries("pools", "pool")?;
    file.apply_to(serde_json::Map::new(), warnings)?;

    let (mut pools, mut seeds) = (Vec::new(), SeedConverter::new(seed_keys));
    for mut entry in entries {
        let queries = entry.take_texts("seed-queries")?;
        let defaults = Pool::new(entry.id()?, [""; 0]);
        let mut pool = entry.apply_to(defaults, warnings)?;
        let place = format!("{POOLS}, pool `{}`", pool.id);
        let converted = queries.iter().filter_map(|it| seeds.convert(it, &place));
        pool.seeds.extend(converted);
        pools.push(pool);
    }
    warnings.extend(seeds.into_warnings());
    Ok(pools)
}
