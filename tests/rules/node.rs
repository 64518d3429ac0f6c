//! A node's asset folder, and what it says of its modules.

use std::{fs, rc::Rc};

use bevy_app::App;
use bevy_asset::AssetPlugin;
use bevy_wonder::{
    ReloadConfig,
    rules::*,
    testing::{Recorder, TestApp, TestBed},
};
use tempfile::TempDir;

use crate::support::*;

pub struct Server {
    pub app: TestApp,
    pub loaded: Recorder<RuleLoaded>,
    failed: Recorder<RuleFailed>,
    assets: Rc<TempDir>,
}

impl Server {
    /// Starts with these files in its asset folder, and the plugins that `setup` adds.
    pub fn start(
        bed: &TestBed,
        files: &[(&str, &str)],
        setup: impl Fn(&mut App) + 'static,
    ) -> Self {
        let assets = Rc::new(TempDir::new().unwrap());
        for (name, text) in files {
            fs::write(assets.path().join(name), text).unwrap();
        }
        let folder = assets.clone();
        let mut app = bed.start_cold(move |app| {
            let assets = AssetPlugin {
                file_path: folder.path().to_str().unwrap().into(),
                watch_for_changes_override: Some(false),
                ..AssetPlugin::default()
            };
            app.add_plugins((assets, RulesPlugin));
            setup(app);
        });
        let (loaded, failed) = (app.record(), app.record());
        app.settle();
        Self {
            app,
            loaded,
            failed,
            assets,
        }
    }

    /// Saves a file, and has the node read its files again.
    pub fn save(&mut self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.assets.path().join(name), contents).unwrap();
        self.reload();
    }

    pub fn delete(&mut self, name: &str) {
        fs::remove_file(self.assets.path().join(name)).unwrap();
        self.reload();
    }

    pub fn reload(&mut self) {
        self.app.world_mut().trigger(ReloadConfig);
        self.app.settle();
    }

    /// The kinds of failure that it has announced since the last call.
    pub fn failures(&self) -> Vec<&'static str> {
        let failures = self.failed.take();
        failures.iter().map(|failed| failed.error.code()).collect()
    }
}

pub fn publish(bed: &TestBed, name: &str, text: &str) -> Version {
    let (published, name) = (
        Published::new(bed.database().clone()),
        name.parse().unwrap(),
    );
    published.publish(&name, &compile(text), "", START).unwrap()
}
