//! A module's file as an asset. The loader does not compile it, as it can run on the tick's thread.

use std::sync::Arc;

use bevy_app::App;
use bevy_asset::{
    AssetLoadError, AssetLoader, AssetPath, LoadContext, LoadState, UntypedAssetId,
    VisitAssetDependencies, io::Reader, prelude::*,
};
use bevy_reflect::TypePath;

use super::RuleError;
use crate::{
    bounded::SizeLimit,
    config::{Fingerprint, ReplacementCheck, require_assets},
};

pub(super) fn register(app: &mut App) {
    require_assets(app);
    app.init_asset::<RuleFile>().register_asset_loader(Loader);
}

/// One module's file, and the outcome of its latest load.
pub(super) struct WatchedFile {
    handle: Handle<RuleFile>,
    contents: Option<Arc<Contents>>,
    replacement: ReplacementCheck,
    error: Option<Arc<AssetLoadError>>,
    /// Whether a load has been asked for and has not ended.
    pub is_loading: bool,
}

impl WatchedFile {
    pub fn new(path: &str, assets: &AssetServer) -> Result<Self, RuleError> {
        let path = AssetPath::from_path_buf(path.into());
        // The path is the operator's own, so it may lie outside the asset root.
        let handle = assets.load_builder().override_unapproved().load(path);
        if handle.path().is_none() {
            let why = "the game's `AssetPlugin` forbids the path: name one under its root";
            return Err(RuleError::Unreadable(why.into()));
        }
        Ok(Self {
            handle,
            contents: None,
            replacement: ReplacementCheck::new(SizeLimit::MODULE),
            error: None,
            is_loading: true,
        })
    }

    pub fn reload(&mut self, assets: &AssetServer) {
        if let Some(path) = self.handle.path() {
            assets.reload(path);
            self.is_loading = true;
        }
    }

    /// The outcome of a load that has ended since the last call.
    pub fn take_finished_load(
        &mut self,
        assets: &AssetServer,
        files: &Assets<RuleFile>,
    ) -> Option<Result<Arc<[u8]>, RuleError>> {
        if let Some(path) = self.handle.path() {
            let loaded = files.get(&self.handle).map(|file| file.0.fingerprint);
            self.replacement.update(assets, path, loaded);
        }
        let outcome = match assets.load_state(&self.handle) {
            LoadState::Loaded => {
                let contents = &files.get(&self.handle)?.0;
                is_new(&mut self.contents, contents).then(|| contents.bytes.clone())
            }
            LoadState::Failed(error) => is_new(&mut self.error, &error)
                .then(|| Err(RuleError::Unreadable(error.to_string()))),
            LoadState::NotLoaded | LoadState::Loading => None,
        };
        self.is_loading &= outcome.is_none();
        outcome
    }
}

/// Whether `now` is another allocation than the one that was seen last. It then counts as seen.
fn is_new<T>(seen: &mut Option<Arc<T>>, now: &Arc<T>) -> bool {
    !seen
        .replace(now.clone())
        .is_some_and(|seen| Arc::ptr_eq(&seen, now))
}

#[derive(TypePath)]
pub(super) struct RuleFile(Arc<Contents>);

struct Contents {
    bytes: Result<Arc<[u8]>, RuleError>,
    fingerprint: Fingerprint,
}

impl Asset for RuleFile {}

impl VisitAssetDependencies for RuleFile {
    fn visit_dependencies(&self, _: &mut impl FnMut(UntypedAssetId)) {}
}

/// The loader claims no extension, so the game's own `.wasm` loaders are not disturbed.
#[derive(TypePath)]
struct Loader;

impl AssetLoader for Loader {
    type Asset = RuleFile;
    type Settings = ();
    type Error = std::io::Error;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        (): &(),
        _: &mut LoadContext<'_>,
    ) -> std::io::Result<RuleFile> {
        let read = SizeLimit::MODULE.read_asset(reader).await;
        Ok(RuleFile(Arc::new(Contents {
            fingerprint: Fingerprint::of(&read),
            bytes: read.map(Arc::from).map_err(RuleError::from_read),
        })))
    }
}
