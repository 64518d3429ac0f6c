//! `wonder serve`: matchmaking and trading as a server of their own, over HTTP.

mod demo;
mod keys;
mod logs;
mod metrics;
mod settings;

use std::{net::SocketAddr, path::PathBuf, process::ExitCode, time::Duration};

use anyhow::Context;
use bevy_app::{ScheduleRunnerPlugin, prelude::*};
use bevy_ecs::prelude::{Local, MessageWriter, On, Res};
use bevy_wonder::{
    TelemetryPlugin,
    gateway::{GatewayPlugin, GatewayReady},
    prelude::*,
};

use self::{demo::Demo, logs::LogLevel, settings::Settings};
use crate::{FAILED, options::Address, output::say};

/// Bevy's fixed tick has this length too.
const FRAME: Duration = Duration::from_micros(15_625);

/// Serve matchmaking, trading and the dashboard over HTTP, until Ctrl-C or SIGTERM
#[derive(clap::Args)]
pub struct Args {
    /// The folder of config files, as `wonder init` writes it; without one, the built-in files are used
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
    /// Fill the dashboard with simulated players, on a temporary database, and print its link
    #[arg(long, conflicts_with_all = ["assets", "role"])]
    demo: bool,
    /// How much is logged to standard error
    #[arg(long, value_enum, value_name = "LEVEL", ignore_case = true)]
    #[arg(env = "WONDER_LOG_LEVEL", default_value = "info")]
    log_level: LogLevel,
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
    prepare_for_many_connections();
    logs::start(args.log_level);
    // Before the demo's folder is made, so that Ctrl-C never leaves it behind.
    let mut app = App::new();
    exit_on_signal(&mut app)?;
    let demo = args.demo.then(Demo::new).transpose()?;
    let (settings, database, keys) = match &demo {
        Some(demo) => (
            Settings::read(Some(demo.assets()))?,
            demo.database(),
            demo.keys()?,
        ),
        None => {
            let settings = Settings::read(args.assets.as_deref())?.with_discord()?;
            let database = args.db.database()?;
            let keys = keys::find_or_make(&database)?;
            (settings, database, keys)
        }
    };
    let is_shared = database.to_string().starts_with("postgres");
    let role = match args.role {
        Some(RoleName::Worker) => Role::Worker,
        Some(RoleName::Orchestrator) => Role::Orchestrator,
        None if is_shared => Role::Orchestrator,
        Some(RoleName::Local) | None => Role::Local,
    };
    let gateway = GatewayPlugin::bind(args.listen, keys)
        .with_context(|| format!("cannot listen on {}", args.listen))?
        .with_limits(settings.limits())
        .with_metrics(metrics::record()?);

    app.add_plugins(ScheduleRunnerPlugin::run_loop(FRAME))
        .add_plugins((NodePlugin::new(role), StorePlugin::new(database)))
        .add_plugins((TelemetryPlugin, gateway))
        .add_observer(|ready: On<GatewayReady>| {
            say(format_args!("listening on http://{}", ready.address)).ok();
        });
    settings.add_plugins(&mut app)?;
    demo.iter().for_each(|demo| demo.add_to(&mut app));
    app.add_systems(Update, exit_if_database_is_refused);
    Ok(match app.run() {
        AppExit::Success => ExitCode::SUCCESS,
        AppExit::Error(code) => ExitCode::from(code.get()),
    })
}

/// A node that halts as it starts, as on a damaged file, would never serve. The store has logged why.
fn exit_if_database_is_refused(
    status: Res<StoreStatus>,
    mut has_been_ready: Local<bool>,
    mut exits: MessageWriter<AppExit>,
) {
    *has_been_ready |= *status == StoreStatus::Ready;
    if matches!(*status, StoreStatus::Halted(_)) && !*has_been_ready {
        exits.write(AppExit::from_code(FAILED));
    }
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

fn prepare_for_many_connections() {
    #[cfg(target_os = "linux")]
    {
        use rustix::process::{Resource, getrlimit, setrlimit};

        // A waiting client touches little of its buffers, and huge pages would make all of them resident.
        rustix::thread::disable_transparent_huge_pages(true).ok();
        // Each connection is an open file, and many systems start a process with room for only 1,024.
        let mut limit = getrlimit(Resource::Nofile);
        limit.current = limit.maximum;
        setrlimit(Resource::Nofile, limit).ok();
    }
}
