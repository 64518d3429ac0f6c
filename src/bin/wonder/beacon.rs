//! `wonder beacon`: answers players' probes until it is stopped.

use std::{net::SocketAddr, num::NonZeroU32, process::ExitCode, sync::mpsc, time::Duration};

use anyhow::Context;
use bevy_wonder::beacon::{Beacon, BeaconConfig};

/// Answer players' latency probes over UDP, until Ctrl-C or SIGTERM
#[derive(clap::Args)]
pub struct Args {
    /// Where to listen; players on other machines need a public address
    #[arg(long, value_name = "IP:PORT", default_value = "127.0.0.1:7350")]
    bind: SocketAddr,
    /// The most probes a second that one source gets answered
    #[arg(long, value_name = "N", default_value_t = BeaconConfig::DEFAULT_PROBES_PER_SECOND)]
    rate: NonZeroU32,
    /// Hold each answer back, to play a distant region in a test
    #[arg(long, value_name = "MS", default_value_t = 0)]
    delay_ms: u16,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let (stop, stopped) = mpsc::channel();
    ctrlc::set_handler(move || _ = stop.send(()))?;

    let config = BeaconConfig::default()
        .with_address(args.bind)
        .with_probes_per_second(args.rate)
        .with_delay(Duration::from_millis(args.delay_ms.into()));
    let beacon =
        Beacon::start(config).with_context(|| format!("cannot listen on {}", args.bind))?;
    println!("listening on {}", beacon.address());

    stopped.recv()?;
    Ok(ExitCode::SUCCESS)
}
