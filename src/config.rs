//! Settings that operators write as RON assets, and that reload while the server runs.

mod advice;
mod maps;
pub(crate) mod notice;
mod parse;
mod place;
mod replacement;
mod reporting;
mod status;
mod syntax;
mod unread;

use std::{marker::PhantomData, path::PathBuf};

use bevy_app::prelude::*;
use bevy_asset::{
    AssetLoadFailedEvent, AssetLoader, AssetMetaCheck, AssetPath, AssetPlugin,
    AssetTrackingSystems, LoadContext, UnapprovedPathMode, UntypedAssetId, VisitAssetDependencies,
    io::Reader, prelude::*,
};
use bevy_ecs::{component::Mutable, prelude::*};
use bevy_reflect::TypePath;
use serde::de::DeserializeOwned;
use tracing::{error, info};

pub(crate) use self::{
    advice::Section,
    maps::without_repeats,
    parse::{Problem, checked, locate_all, parse},
    place::{Step, place},
    replacement::{Fingerprint, ReplacementCheck},
    reporting::ConfigReporter,
    status::ConfigStatus,
};
pub use self::{
    parse::{ConfigError, MAX_CONFIG_BYTES},
    status::ReloadConfig,
};
use crate::{
    bounded::SizeLimit,
    node::{NodeSystems, require_tasks_and_time},
    notify::notify,
};

/// A settings file. The one in force is a resource, which is absent until a valid one has loaded.
pub(crate) trait Config:
    Resource<Mutability = Mutable> + TypePath + Clone + DeserializeOwned
{
    /// The parts of the file, for advice on a mistake.
    const SECTIONS: &[Section] = &[];

    /// Finds the first value that parses but is not allowed.
    fn validate(&self) -> Result<(), Problem>;
}

/// Where a config comes from.
#[derive(Clone, Debug)]
pub(crate) enum Source<C> {
    Asset(PathBuf),
    Value(C),
}

impl<C: Config> Source<C> {
    /// Call this from a plugin's `build`.
    pub fn build(&self, app: &mut App) {
        app.add_message::<ConfigLoaded>()
            .init_resource::<ConfigStatus>();
        reporting::register(app);
        match self {
            Self::Asset(_) => app.world_mut().resource_mut::<ConfigStatus>().loading += 1,
            Self::Value(config) => match checked(config.clone()) {
                Ok(config) => drop(app.insert_resource(config)),
                Err(error) => error!("{error}"),
            },
        }
    }

    /// Call this from a plugin's `finish`.
    pub fn finish(&self, app: &mut App) {
        let Self::Asset(path) = self else { return };
        require_assets(app);
        unread::watch_beside(app, path);
        app.init_asset::<ConfigFile<C>>()
            .register_asset_loader(Loader::<C>(PhantomData));
        let path = AssetPath::from_path_buf(path.clone());
        let load = app.world().resource::<AssetServer>().load_builder();
        // The path is the developer's own, so it may lie outside the asset root.
        let handle = load.override_unapproved().load(&path);
        if handle.path().is_none() {
            app.world_mut().resource_mut::<ConfigStatus>().loading -= 1;
            return error!(
                "the game's `AssetPlugin` forbids the path `{path}`: name one under its root"
            );
        }
        app.insert_resource(WatchedFile::<C> {
            path,
            handle,
            pending_loads: 1,
            replacement: ReplacementCheck::new(SizeLimit::CONFIG),
        })
        .add_observer(reload::<C>)
        .add_systems(
            PreUpdate,
            (apply_loaded::<C>, reload_if_replaced::<C>)
                .chain()
                .in_set(NodeSystems::Prepare)
                .after(AssetTrackingSystems)
                .ambiguous_with_all(),
        );
    }
}

/// Sets up Bevy's assets with their defaults, unless the game has. Call this from `finish`.
pub(crate) fn require_assets(app: &mut App) {
    require_tasks_and_time(app);
    if !app.world().contains_resource::<AssetServer>() {
        let assets = AssetPlugin {
            // Unlike the default, this lets a load ask for a path outside the asset root.
            unapproved_path_mode: UnapprovedPathMode::Deny,
            // Bevy would read a `.meta` file of any size, and these assets have no use for one.
            meta_check: AssetMetaCheck::Never,
            ..Default::default()
        };
        assets.build(app);
    }
}

fn reload<C: Config>(
    _: On<ReloadConfig>,
    assets: Res<AssetServer>,
    mut watched: ResMut<WatchedFile<C>>,
    mut status: ResMut<ConfigStatus>,
) {
    watched.pending_loads += 1;
    status.loading += 1;
    assets.reload(&watched.path);
}

fn reload_if_replaced<C: Config>(
    assets: Res<AssetServer>,
    files: Res<Assets<ConfigFile<C>>>,
    mut watched: ResMut<WatchedFile<C>>,
) {
    let watched = &mut *watched;
    let loaded = files.get(&watched.handle).map(|file| file.fingerprint);
    watched.replacement.update(&assets, &watched.path, loaded);
}

/// Puts a newly loaded file in force, or says why the old one stays.
fn apply_loaded<C: Config>(
    mut commands: Commands,
    mut loads: MessageReader<AssetEvent<ConfigFile<C>>>,
    mut failures: MessageReader<AssetLoadFailedEvent<ConfigFile<C>>>,
    (files, in_force): (Res<Assets<ConfigFile<C>>>, Option<Res<C>>),
    mut watched: ResMut<WatchedFile<C>>,
    mut status: ResMut<ConfigStatus>,
) {
    let id = watched.handle.id();
    let loads = loads
        .read()
        .filter(|load| load.is_loaded_with_dependencies(id));
    let loads = loads.filter_map(|_| Some(files.get(id)?.config.clone()));
    let failures = failures.read().filter(|failure| failure.id == id);
    let failures = failures.map(|failure| Err(ConfigError::new(&failure.error)));
    for outcome in loads.chain(failures) {
        if watched.pending_loads > 0 {
            watched.pending_loads -= 1;
            status.loading -= 1;
        }
        let path = watched.path.path().to_owned();
        let error = match outcome {
            Ok(config) => {
                info!("loaded {}", path.display());
                commands.insert_resource(config);
                None
            }
            Err(error) => Some(error.in_file(&path)),
        };
        match &error {
            Some(error) => status.file_errors.insert(path.clone(), error.to_string()),
            None => status.file_errors.remove(&path),
        };
        match (&error, &in_force) {
            (Some(error), Some(_)) => error!("{error}; the settings stay as they were"),
            (Some(error), None) => error!("{error}; what needs it is unavailable until it loads"),
            (None, _) => {}
        }
        commands.queue(|world: &mut World| notify(world, ConfigLoaded { path, error }));
    }
}

/// A config file was read. Also an observer event.
#[derive(Message, Event, Clone, Debug)]
#[non_exhaustive]
pub struct ConfigLoaded {
    /// The file's asset path.
    pub path: PathBuf,
    /// Why the file was refused. The settings from before stay in force.
    pub error: Option<ConfigError>,
}

#[derive(Resource)]
struct WatchedFile<C: Config> {
    path: AssetPath<'static>,
    handle: Handle<ConfigFile<C>>,
    pending_loads: usize,
    replacement: ReplacementCheck,
}

/// A file as it was last read. A refused file loads too, since Bevy would wrap a loader's error and
/// lose its position.
#[derive(TypePath)]
struct ConfigFile<C: Config> {
    config: Result<C, ConfigError>,
    fingerprint: Fingerprint,
}

impl<C: Config> Asset for ConfigFile<C> {}

impl<C: Config> VisitAssetDependencies for ConfigFile<C> {
    fn visit_dependencies(&self, _: &mut impl FnMut(UntypedAssetId)) {}
}

/// The loader claims no extension, so the game's own `.ron` loaders are not disturbed.
#[derive(TypePath)]
struct Loader<C: Config>(PhantomData<C>);

impl<C: Config> AssetLoader for Loader<C> {
    type Asset = ConfigFile<C>;
    type Settings = ();
    type Error = std::io::Error;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        (): &(),
        _: &mut LoadContext<'_>,
    ) -> std::io::Result<ConfigFile<C>> {
        let read = SizeLimit::CONFIG.read_asset(reader).await;
        Ok(ConfigFile {
            fingerprint: Fingerprint::of(&read),
            config: read
                .map_err(ConfigError::new)
                .and_then(|bytes| parse(&bytes)),
        })
    }
}
