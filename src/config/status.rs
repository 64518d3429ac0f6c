//! Asking for the config files to be read again, and knowing when they have been.

use bevy_ecs::prelude::*;

/// Trigger this to read every config asset again. With the `hot_reload` feature, saving a file does
/// the same.
#[derive(Event, Clone, Copy, Debug, Default)]
pub struct ReloadConfig;

/// Counts the loads that were asked for and have not ended.
#[derive(Resource, Default)]
pub(crate) struct ConfigStatus {
    pub(super) loading: usize,
    /// Whether a rule module is being read or compiled. Only tests wait for that.
    pub modules_loading: bool,
}

impl ConfigStatus {
    pub fn is_loading(&self) -> bool {
        self.loading > 0
    }
}
