//! `wonder serve`: matchmaking and trading as a server of their own, over HTTP.

mod keys;

use std::{io, net::SocketAddr, path::PathBuf, process::ExitCode, thread, time::Duration};

use anyhow::Context;
use bevy_app::{ScheduleRunnerPlugin, prelude::*};
use bevy_asset::{AssetMetaCheck, AssetPlugin};
use bevy_ecs::prelude::{MessageWriter, On};
use bevy_wonder::{
    TelemetryPlugin,
    gateway::{GatewayPlugin, GatewayReady, Limits},
    prelude::*,
};
use metrics_exporter_prometheus::PrometheusBuilder;

use crate::{options::Address, output::say};

/// Bevy's fixed tick has this length too.
const FRAME: Duration = Duration::from_micros(15_625);

/// Serve matchmaking, trading and the dashboard over HTTP, until Ctrl-C or SIGTERM
#[derive(clap::Args)]
pub struct Args {
    /// The folder of config files; without one, the built-in queues and channels are used
    #[arg(long, value_name = "DIR")]
    assets: Option<PathBuf>,
    #[command(flatten)]
    db: Address,
    /// Where to listen; callers on other machines need a proxy that adds TLS
    #[arg(long, value_name = "IP:PORT", default_value = "127.0.0.1:8080")]
    listen: SocketAddr,
    /// What this node does for the others on its database
    #[arg(long, value_enum)]
    role: Option<RoleName>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum RoleName {
    /// The only node; the default on SQLite
    Local,
    /// One of several that can match; the default on PostgreSQL
    Orchestrator,
    /// Takes requests, and leaves the matching to others
    Worker,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    tracing_subscriber::fmt().with_writer(io::stderr).init();
    let database = args.db.database()?;
    let is_shared = database.to_string().starts_with("postgres");
    let role = match args.role {
        Some(RoleName::Worker) => Role::Worker,
        Some(RoleName::Orchestrator) => Role::Orchestrator,
        None if is_shared => Role::Orchestrator,
        Some(RoleName::Local) | None => Role::Local,
    };
    let gateway = GatewayPlugin::bind(args.listen, keys::find_or_make(&database)?)
        .with_context(|| format!("cannot listen on {}", args.listen))?
        .with_limits(Limits::default())
        .with_metrics(record_metrics()?);
    allow_many_connections();

    let mut app = App::new();
    app.add_plugins(ScheduleRunnerPlugin::run_loop(FRAME))
        .add_plugins((NodePlugin::new(role), StorePlugin::new(database)))
        .add_plugins((TelemetryPlugin, gateway))
        .add_observer(|ready: On<GatewayReady>| {
            say(format_args!("listening on http://{}", ready.address)).ok();
        });
    match args.assets {
        Some(folder) => app.add_plugins((
            AssetPlugin {
                file_path: std::path::absolute(folder)?.display().to_string(),
                meta_check: AssetMetaCheck::Never,
                ..AssetPlugin::default()
            },
            TradePlugin::default(),
            MatchmakingPlugin::default(),
        )),
        None => app.add_plugins((
            TradePlugin::new(Channels::built_in()),
            MatchmakingPlugin::new(Queues::built_in()),
        )),
    };
    exit_on_signal(&mut app)?;
    Ok(match app.run() {
        AppExit::Success => ExitCode::SUCCESS,
        AppExit::Error(code) => ExitCode::from(code.get()),
    })
}

/// An `AppExit` hands the node's leases over at once.
fn exit_on_signal(app: &mut App) -> anyhow::Result<()> {
    let (stop, stopped) = std::sync::mpsc::channel();
    ctrlc::set_handler(move || _ = stop.send(()))?;
    let stopped = std::sync::Mutex::new(stopped);
    app.add_systems(Update, move |mut exits: MessageWriter<AppExit>| {
        if stopped.lock().is_ok_and(|it| it.try_recv().is_ok()) {
            exits.write(AppExit::Success);
        }
    });
    Ok(())
}

/// Installs the recorder, and gives the function that renders what it holds.
fn record_metrics() -> anyhow::Result<impl Fn() -> String + Send + Sync + 'static> {
    let recorder = PrometheusBuilder::new().install_recorder()?;
    let upkeep = recorder.clone();
    // Without this, histograms would keep every sample until the next scrape.
    thread::spawn(move || {
        loop {
            thread::sleep(Duration::from_secs(5));
            upkeep.run_upkeep();
        }
    });
    Ok(move || recorder.render())
}

/// Each connection is an open file, and many systems start a process with room for only 1,024.
fn allow_many_connections() {
    #[cfg(target_os = "linux")]
    {
        use rustix::process::{Resource, getrlimit, setrlimit};

        let mut limit = getrlimit(Resource::Nofile);
        limit.current = limit.maximum;
        setrlimit(Resource::Nofile, limit).ok();
    }
}
