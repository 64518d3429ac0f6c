//! The App that the console drives.

use std::path::{self, Path, PathBuf};

use anyhow::ensure;
use bevy_app::App;
use bevy_wonder::prelude::*;

use crate::check::Findings;

/// Where the settings come from: an absolute folder, or the built-in files.
#[derive(Clone)]
pub struct Assets(Option<PathBuf>);

impl Assets {
    /// A server would wait for a broken file to be mended. Here that would only hide the mistake.
    pub fn checked(dir: Option<&Path>) -> anyhow::Result<Self> {
        let Some(dir) = dir else {
            return Ok(Self(None));
        };
        let errors = Findings::of(dir).errors;
        ensure!(errors.is_empty(), errors.join("\n"));
        let channels = dir.join("channels.ron");
        ensure!(channels.exists(), "{} is missing", channels.display());
        Ok(Self(Some(path::absolute(dir)?)))
    }

    pub fn are_built_in(&self) -> bool {
        self.0.is_none()
    }

    pub fn add_plugins(&self, app: &mut App) {
        let mut trading = match &self.0 {
            Some(dir) => TradePlugin::from_asset(dir.join("channels.ron")),
            None => TradePlugin::new(Channels::built_in()),
        };
        if let Some(species) = self.file("species.ron") {
            trading = trading.species_from_asset(species);
        }
        let replies = self.file("replies.ron");
        let commands = replies.map(CommandPlugin::from_asset).unwrap_or_default();
        app.add_plugins((trading, PartyPlugin::default(), commands));
    }

    fn file(&self, name: &str) -> Option<PathBuf> {
        Some(self.0.as_ref()?.join(name)).filter(|path| path.exists())
    }
}
