//! Turns the config folder and the environment into the service's plugins.

use std::{
    fs,
    path::{self, Path, PathBuf},
};

use anyhow::{Context, ensure};
use bevy_app::App;
use bevy_asset::{AssetMetaCheck, AssetPlugin};
use bevy_wonder::{
    announce::{AnnouncePlugin, Announcements, Webhook},
    bounded::SizeLimit,
    gateway::Limits,
    matchmaking::HandoffPlugin,
    prelude::*,
    service::{ServiceConfig, secret},
};
use tracing::{info, warn};

use crate::{
    check::{FolderReport, misnamed_files},
    init::ASSETS,
};

const DISCORD_WEBHOOKS: &str = "WONDER_DISCORD_WEBHOOKS";

/// All that the service runs on, checked before anything is started.
#[derive(Default)]
pub struct Settings {
    /// An absolute path. Without one, the built-in files are used.
    folder: Option<PathBuf>,
    service: ServiceConfig,
    handoff: Option<HandoffPlugin>,
    discord: Vec<Webhook>,
}

impl Settings {
    /// Refuses a folder with a broken or misnamed file. Once the service runs, a file that breaks
    /// changes nothing.
    pub fn read(folder: Option<&Path>) -> anyhow::Result<Self> {
        let Some(folder) = folder else {
            return Ok(Self::default());
        };
        let FolderReport {
            warnings, errors, ..
        } = FolderReport::of(folder)?;
        let errors = [misnamed_files(folder)?, errors].concat();
        ensure!(errors.is_empty(), errors.join("\n"));
        for warning in warnings {
            warn!("{warning}");
        }
        warn_of_unknown_files(folder)?;

        let file = folder.join("service.ron");
        let service = match file.exists() {
            true => ServiceConfig::from_ron(SizeLimit::CONFIG.read(&file)?)?,
            false => default_service(folder)?,
        };
        Ok(Self {
            folder: Some(path::absolute(folder)?),
            handoff: service.handoff(folder)?,
            service,
            discord: Vec::new(),
        })
    }

    /// Posts announcements to the webhooks that the environment lists.
    pub fn with_discord(self) -> anyhow::Result<Self> {
        let list = secret(DISCORD_WEBHOOKS)?.unwrap_or_default();
        let urls = list.split(|it: char| it == ',' || it.is_whitespace());
        let parse = |(number, url): (usize, &str)| {
            (url.parse()).with_context(|| format!("{DISCORD_WEBHOOKS}, number {number}"))
        };
        let discord = (1..).zip(urls.filter(|url| !url.is_empty())).map(parse);
        let discord = discord.collect::<anyhow::Result<_>>()?;
        Ok(Self { discord, ..self })
    }

    pub fn limits(&self) -> Limits {
        self.service.limits.clone()
    }

    pub fn add_plugins(mut self, app: &mut App) -> anyhow::Result<()> {
        if let Some(folder) = &self.folder {
            let root = folder.to_str().context("the folder's path must be UTF-8")?;
            app.add_plugins(AssetPlugin {
                file_path: root.into(),
                // Bevy would read a `.meta` file of any size.
                meta_check: AssetMetaCheck::Never,
                ..AssetPlugin::default()
            });
            #[cfg(feature = "wasm")]
            app.add_plugins(bevy_wonder::rules::RulesPlugin);
        }
        self.add_trading(app);
        self.add_matchmaking(app);
        Ok(())
    }

    fn has_file(&self, name: &str) -> bool {
        self.folder
            .as_ref()
            .is_some_and(|it| it.join(name).exists())
    }

    fn add_trading(&self, app: &mut App) {
        let mut trading = match self.folder {
            None => TradePlugin::new(Channels::built_in()),
            Some(_) if self.has_file("channels.ron") => TradePlugin::default(),
            Some(_) if self.discord.is_empty() => {
                return info!("there is no channels.ron, so trading is off");
            }
            Some(_) => {
                return warn!("there is no channels.ron, so Discord has no trades to hear of");
            }
        };
        if self.has_file("species.ron") {
            trading = trading.with_species_asset("species.ron");
        }
        app.add_plugins(trading);

        let discord = self.discord.clone();
        if self.has_file("announcements.ron") {
            app.add_plugins(AnnouncePlugin::default().with_discord(discord));
        } else if !discord.is_empty() {
            app.add_plugins(AnnouncePlugin::new(Announcements::built_in()).with_discord(discord));
        }
    }

    fn add_matchmaking(&mut self, app: &mut App) {
        let mut matchmaking = match self.folder {
            None => MatchmakingPlugin::new(Queues::built_in()),
            Some(_) if self.has_file("queues.ron") => MatchmakingPlugin::default(),
            Some(_) => return info!("there is no queues.ron, so matchmaking is off"),
        };
        if let Some(verifier) = self.service.verifier() {
            matchmaking = matchmaking.with_verifier(verifier);
        }
        app.add_plugins(matchmaking);
        if let Some(handoff) = self.handoff.take() {
            app.add_plugins(handoff);
        }
    }
}

/// The settings of a folder without a `service.ron`, whose queues may need one.
fn default_service(folder: &Path) -> anyhow::Result<ServiceConfig> {
    let queues = SizeLimit::CONFIG.read(&folder.join("queues.ron")).ok();
    let queues = queues.and_then(|bytes| Queues::from_ron(bytes).ok());
    for warning in ServiceConfig::lint(b"()", queues.as_ref())? {
        warn!("{}", warning.message());
    }
    Ok(ServiceConfig::default())
}

fn warn_of_unknown_files(folder: &Path) -> anyhow::Result<()> {
    for entry in fs::read_dir(folder)? {
        let name = entry?.file_name();
        let is_ron = name.to_string_lossy().to_lowercase().ends_with(".ron");
        if is_ron && ASSETS.iter().all(|(known, _)| name != *known) {
            warn!("{name:?} is not read: `wonder init` writes the files that are");
        }
    }
    Ok(())
}
