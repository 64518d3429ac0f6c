//! Warns of a config file that an owner has edited, but that no plugin of this server reads.

use std::path::{Path, PathBuf};

use bevy_app::prelude::*;
use bevy_asset::{AssetPath, AssetServer};
use bevy_ecs::prelude::*;
use bevy_tasks::{IoTaskPool, Task, futures::check_ready};
use tracing::warn;

use super::{
    replacement::{Fingerprint, fingerprint},
    status::{ConfigStatus, ReloadConfig},
};
use crate::{bounded::SizeLimit, node::NodeSystems};

/// Each file that a plugin can read, with its shipped text and what reads it.
const FILES: [(&str, &str, &str); 5] = [
    (
        "channels.ron",
        include_str!("../../assets/channels.ron"),
        "`TradePlugin::from_asset`",
    ),
    (
        "species.ron",
        include_str!("../../assets/species.ron"),
        "`TradePlugin::with_species_asset`",
    ),
    (
        "replies.ron",
        include_str!("../../assets/replies.ron"),
        "`CommandPlugin::from_asset`",
    ),
    (
        "announcements.ron",
        include_str!("../../assets/announcements.ron"),
        "`AnnouncePlugin::from_asset`",
    ),
    (
        "queues.ron",
        include_str!("../../assets/queues.ron"),
        "`MatchmakingPlugin::from_asset`",
    ),
];

#[derive(Resource, Default)]
struct UnreadFiles {
    /// The config assets of all plugins. Other files are looked for beside the first.
    read: Vec<PathBuf>,
    /// Each gives a warning, if its file has been edited.
    checks: Vec<Task<Option<String>>>,
    /// Cleared by a reload, since that is when an owner expects an edit to take effect.
    is_checked: bool,
}

/// Notes that a plugin reads `path`, and watches for files beside it that none reads.
pub(super) fn watch_beside(app: &mut App, path: &Path) {
    if !app.world().contains_resource::<UnreadFiles>() {
        let system = warn_of_unread_files.in_set(NodeSystems::Prepare);
        app.init_resource::<UnreadFiles>()
            .add_observer(|_: On<ReloadConfig>, mut files: ResMut<UnreadFiles>| {
                files.is_checked = false;
            })
            .add_systems(PreUpdate, system.ambiguous_with_all());
    }
    let mut files = app.world_mut().resource_mut::<UnreadFiles>();
    files.read.push(path.into());
}

fn warn_of_unread_files(
    assets: Res<AssetServer>,
    mut files: ResMut<UnreadFiles>,
    mut status: ResMut<ConfigStatus>,
) {
    if !std::mem::replace(&mut files.is_checked, true) {
        for (name, shipped, reader) in FILES {
            let path = files.read[0].with_file_name(name);
            if !files.read.contains(&path) {
                let check = check(assets.clone(), path, shipped, reader);
                files.checks.push(IoTaskPool::get().spawn(check));
                status.loading += 1;
            }
        }
    }
    files.checks.retain_mut(|check| {
        let Some(warning) = check_ready(check) else {
            return true;
        };
        if let Some(warning) = warning {
            warn!("{warning}");
        }
        status.loading -= 1;
        false
    });
}

async fn check(assets: AssetServer, path: PathBuf, shipped: &str, reader: &str) -> Option<String> {
    let found = fingerprint(assets, AssetPath::from(path.clone()), SizeLimit::CONFIG).await?;
    let is_edited = found != Fingerprint::Contents(blake3::hash(shipped.as_bytes()));
    let path = path.display();
    is_edited.then(|| format!("{path} is not read here: a server reads it with {reader}"))
}
