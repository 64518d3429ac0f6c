//! Adds the plugins and assets of the console's App.

use std::path::{self, Path};

use anyhow::{Context, ensure};
use bevy_app::App;
use bevy_asset::{AssetMetaCheck, AssetPlugin};
use bevy_wonder::prelude::*;

use crate::check::FolderReport;

/// Where the settings come from: an absolute folder, or the built-in files.
#[derive(Clone)]
pub struct Assets(Option<String>);

impl Assets {
    /// Refuses a folder with a broken file. A server would wait for the file to be mended, but in
    /// the console that would only hide the mistake.
    pub fn checked(dir: Option<&Path>) -> anyhow::Result<Self> {
        let Some(dir) = dir else {
            return Ok(Self(None));
        };
        let errors = FolderReport::of(dir)?.errors;
        ensure!(errors.is_empty(), errors.join("\n"));
        let channels = dir.join("channels.ron");
        ensure!(channels.exists(), "{} is missing", channels.display());
        let root = path::absolute(dir)?;
        let root = root.to_str().context("the folder's path must be UTF-8")?;
        Ok(Self(Some(root.into())))
    }

    pub fn are_built_in(&self) -> bool {
        self.0.is_none()
    }

    pub fn add_plugins(&self, app: &mut App) {
        let mut trading = TradePlugin::new(Channels::built_in());
        let mut commands = CommandPlugin::default();
        if let Some(root) = &self.0 {
            app.add_plugins(AssetPlugin {
                file_path: root.clone(),
                // Files are not watched even with `hot_reload`, so only the `reload` line reloads
                // them.
                watch_for_changes_override: Some(false),
                // Bevy would read a `.meta` file of any size.
                meta_check: AssetMetaCheck::Never,
                ..AssetPlugin::default()
            });
            #[cfg(feature = "wasm")]
            app.add_plugins(bevy_wonder::rules::RulesPlugin);
            trading = TradePlugin::default();
            if Path::new(root).join("species.ron").exists() {
                trading = trading.with_species_asset("species.ron");
            }
            if Path::new(root).join("replies.ron").exists() {
                commands = CommandPlugin::from_asset("replies.ron");
            }
        }
        app.add_plugins((trading, PartyPlugin::default(), commands));
    }
}
