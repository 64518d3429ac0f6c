//! Hot reload of a config and a module that are renamed into place.

use std::{fs, path::Path, thread, time::Duration};

use bevy_asset::AssetPlugin;
use bevy_wonder::{prelude::*, rules::*, testing::TestBed};
use tempfile::TempDir;

use crate::support::*;

const FILES: [&str; 2] = ["channels.ron", "bands.wat"];

fn rule(version: u32) -> String {
    judging("", &format!("(i32.const {version})"))
}

/// Writes both files into a new folder, in forms that tell their version.
fn write_version(folder: &Path, version: u32) {
    let channel = format!(r#"(id: "main", min_level: {version}, rule: (module: "bands.wat"))"#);
    fs::create_dir(folder).unwrap();
    fs::write(folder.join(FILES[0]), format!("(channels: [{channel}])")).unwrap();
    fs::write(folder.join(FILES[1]), rule(version)).unwrap();
}

/// Starts a server on version 1, and expects version 2 to come into force after `replace`.
fn assert_reloads(root: &Path, replace: impl FnOnce()) {
    let file_path = root.display().to_string();
    let mut app = TestBed::default().start(move |app| {
        let assets = AssetPlugin {
            file_path: file_path.clone(),
            ..AssetPlugin::default()
        };
        let trading = (TradePlugin::default(), PartyPlugin::default());
        app.add_plugins((assets, RulesPlugin, trading));
    });
    assert_eq!(app.world().resource::<Channels>().channels[0].min_level, 1);
    let (loaded, new_hash) = (app.record::<RuleLoaded>(), compile(&rule(2)).hash());
    replace();
    let mut has_new_rule = false;
    let reloaded = (0..3000).any(|_| {
        thread::sleep(Duration::from_millis(20));
        app.settle();
        has_new_rule |= loaded.take().iter().any(|it| it.hash == new_hash);
        has_new_rule && app.world().resource::<Channels>().channels[0].min_level == 2
    });
    assert!(reloaded);
}

#[test]
fn a_file_that_an_editor_renames_into_place_is_reloaded() {
    let folder = TempDir::new().unwrap();
    let root = folder.path().join("assets");
    write_version(&root, 1);
    write_version(&root.join("drafts"), 2);
    assert_reloads(&root, || {
        for name in FILES {
            fs::rename(root.join("drafts").join(name), root.join(name)).unwrap();
        }
    });
}

#[test]
#[cfg(unix)]
fn a_config_map_whose_link_kubernetes_swaps_is_reloaded() {
    use std::os::unix::fs::symlink;

    let folder = TempDir::new().unwrap();
    let root = folder.path();
    write_version(&root.join("..1"), 1);
    symlink("..1", root.join("..data")).unwrap();
    for name in FILES {
        symlink(Path::new("..data").join(name), root.join(name)).unwrap();
    }
    assert_reloads(root, || {
        write_version(&root.join("..2"), 2);
        symlink("..2", root.join("..data_tmp")).unwrap();
        fs::rename(root.join("..data_tmp"), root.join("..data")).unwrap();
    });
}
