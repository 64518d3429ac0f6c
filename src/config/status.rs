//! Asking for the config files to be read again, and knowing what came of it.

use std::{collections::BTreeMap, path::PathBuf};

use bevy_ecs::prelude::*;

use super::notice::RuleStatus;

/// Trigger this to read every config asset again. With the `hot_reload` feature, saving a file does
/// the same.
#[derive(Event, Clone, Copy, Debug, Default)]
pub struct ReloadConfig;

/// How this node's config files and rule modules stand.
#[derive(Resource, Default)]
pub(crate) struct ConfigStatus {
    /// How many loads of files were asked for and have not ended.
    pub(super) loading: usize,
    /// Why each refused file was refused.
    pub(super) file_errors: BTreeMap<PathBuf, String>,
    /// Whether a rule module is being looked up, read or compiled.
    pub modules_loading: bool,
    /// Whether the store is being asked for new versions of modules. Only tests wait for that.
    pub is_polling_versions: bool,
    pub module_errors: Vec<String>,
    pub rules: Vec<RuleStatus>,
}

impl ConfigStatus {
    pub fn is_loading(&self) -> bool {
        self.loading > 0
    }

    /// One for each file or module whose last load was refused.
    pub fn errors(&self) -> impl Iterator<Item = &String> {
        self.file_errors.values().chain(&self.module_errors)
    }
}
