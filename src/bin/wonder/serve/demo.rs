//! `wonder serve --demo`: a throwaway service that simulated players keep busy.

mod names;
mod parties;
mod players;
mod traders;

use std::{
    env, fs,
    net::{Ipv4Addr, Ipv6Addr, SocketAddr},
    path::Path,
};

use anyhow::{Context, ensure};
use bevy_app::prelude::*;
use bevy_ecs::prelude::{Commands, On};
use bevy_wonder::{
    gateway::{GatewayReady, Keys},
    prelude::*,
};
use rand::distr::{Alphanumeric, SampleString};
use tempfile::TempDir;

use crate::output::say;

/// Its folder, with the config and the database, is removed when this is dropped.
pub struct Demo {
    folder: TempDir,
    api_key: String,
    admin_key: String,
}

impl Demo {
    pub fn new() -> anyhow::Result<Self> {
        // clap would also call it a conflict if `WONDER_DB` were set, which the demo just ignores.
        let names_database = env::args_os().any(|it| it.as_encoded_bytes().starts_with(b"--db"));
        ensure!(
            !names_database,
            "--demo makes a database of its own, so leave --db out"
        );
        let folder =
            TempDir::with_prefix("wonder-demo-").context("cannot make a temporary folder")?;
        fs::write(folder.path().join("queues.ron"), Queues::BUILT_IN_RON)?;
        fs::write(folder.path().join("channels.ron"), traders::CHANNELS_RON)?;
        // The link is printed, so it must never hold a key that opens anything else.
        let key = || Alphanumeric.sample_string(&mut rand::rng(), 24);
        Ok(Self {
            folder,
            api_key: key(),
            admin_key: key(),
        })
    }

    pub fn assets(&self) -> &Path {
        self.folder.path()
    }

    pub fn database(&self) -> Database {
        Database::sqlite(self.folder.path().join("wonder.db"))
    }

    pub fn keys(&self) -> anyhow::Result<Keys> {
        Ok(Keys::new(&self.api_key, &self.admin_key)?)
    }

    /// Has the players arrive, and the link printed, once the gateway is ready.
    pub fn add_to(&self, app: &mut App) {
        let (api_key, admin_key) = (self.api_key.clone(), self.admin_key.clone());
        let folder = self.assets().display().to_string();
        let start = move |mut commands: Commands, ready: &GatewayReady| {
            let origin = format!("http://{}", reachable(ready.address));
            say(format_args!(
                "The demo's config and database are in {folder}, until Ctrl-C."
            ))
            .ok();
            say(format_args!(
                "Open the dashboard: {origin}/#key={admin_key}"
            ))
            .ok();
            commands.spawn_batch(parties::all());
            traders::start(origin, api_key.clone());
        };
        app.add_plugins(players::plugin).add_observer(
            move |ready: On<GatewayReady>, commands: Commands| start(commands, &ready),
        );
    }
}

/// An address such as 0.0.0.0 can be listened on, but not connected to.
fn reachable(mut address: SocketAddr) -> SocketAddr {
    if address.ip().is_unspecified() {
        address.set_ip(match address {
            SocketAddr::V4(_) => Ipv4Addr::LOCALHOST.into(),
            SocketAddr::V6(_) => Ipv6Addr::LOCALHOST.into(),
        });
    }
    address
}
