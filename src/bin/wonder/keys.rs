//! `wonder keys`: makes the keys for signed pings and connect tokens.

use std::{
    io::Write,
    path::{Path, PathBuf},
    process::ExitCode,
    time::Duration,
};

use anyhow::Context;
use bevy_wonder::{
    Clock, PlayerId,
    beacon::{DeviceKey, PlatformKey, PublicKey},
    bounded::SizeLimit,
    handoff::SharedKey,
};
use tempfile::NamedTempFile;

const KEY_FILE: SizeLimit = SizeLimit::new("a key file", 64 << 10);

/// Make keys and certificates; a secret goes to a new file that only you can read
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Make the key that certifies devices, and print its public half
    Platform { file: PathBuf },
    /// Make a key that signs one device's pings, and print its public half
    Device { file: PathBuf },
    /// Make the key that the matchmaker shares with its game servers
    Shared { file: PathBuf },
    /// Print the public half of a platform or device key again
    Public { file: PathBuf },
    /// Print a certificate that binds a device to a player
    Certify {
        /// The file with the platform's secret key
        #[arg(long, value_name = "FILE")]
        platform: PathBuf,
        /// The device's public key, as `wonder keys device` printed it
        #[arg(long, value_name = "KEY")]
        device: String,
        /// The player's id
        #[arg(long)]
        player: PlayerId,
        /// How long the certificate lasts
        #[arg(long, default_value_t = 30, value_parser = clap::value_parser!(u16).range(1..))]
        days: u16,
    },
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    match args.action {
        Action::Platform { file } => {
            let key = PlatformKey::generate();
            write_secret(&file, &key.expose_text())?;
            println!("{}", key.public());
        }
        Action::Device { file } => {
            let key = DeviceKey::generate();
            write_secret(&file, &key.expose_text())?;
            println!("{}", key.public());
        }
        Action::Shared { file } => write_secret(&file, &SharedKey::generate().expose_text())?,
        Action::Public { file } => {
            let text = read(&file)?;
            let public = (text.parse().map(|key: PlatformKey| key.public()))
                .or_else(|_| text.parse().map(|key: DeviceKey| key.public()))
                .ok()
                .with_context(|| {
                    format!("{} holds no whole platform or device key", file.display())
                })?;
            println!("{public}");
        }
        Action::Certify {
            platform,
            device,
            player,
            days,
        } => {
            // The key is parsed here because clap would print the value, which may be the secret by
            // mistake.
            let device: PublicKey = device.parse().context("--device is not a public key")?;
            let key: PlatformKey = (read(&platform)?.parse())
                .with_context(|| format!("{} is not a platform key", platform.display()))?;
            let expires = Clock::default().now() + Duration::from_hours(24) * days.into();
            println!("{}", key.certify(player, &device, expires));
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// A temporary file has mode 0600 from the start, and takes its name only when it is whole.
fn write_secret(path: &Path, secret: &str) -> anyhow::Result<()> {
    let write = || -> std::io::Result<()> {
        let mut file = NamedTempFile::new_in(path.parent().unwrap_or(path))?;
        writeln!(file, "{secret}")?;
        file.as_file().sync_all()?;
        file.persist_noclobber(path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot create {} as a new file", path.display()))
}

fn read(path: &Path) -> anyhow::Result<String> {
    let bytes = KEY_FILE
        .read(path)
        .with_context(|| format!("cannot read {}", path.display()))?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}
