//! Checks what a plugin needs from the App. This runs in `finish`, once all plugins are added.

use std::any::type_name;

use bevy_app::{TaskPoolPlugin, prelude::*};
use bevy_ecs::prelude::*;
use bevy_time::TimePlugin;

/// Panics if a required plugin is missing, and names both plugins. Otherwise Bevy would fail later
/// on a missing resource, and name neither.
pub(crate) fn require_plugin<Needed: Plugin>(app: &App, by: &dyn Plugin) {
    assert!(
        app.is_plugin_added::<Needed>(),
        "`{}` needs `{}`: add it to the App",
        unqualified(by.name()),
        unqualified(type_name::<Needed>()),
    );
}

fn unqualified(path: &str) -> &str {
    path.rsplit("::").next().unwrap_or(path)
}

#[derive(Resource)]
struct HasTasksAndTime;

/// Sets up Bevy's task pools and time, unless the game or an earlier call has.
pub(crate) fn require_tasks_and_time(app: &mut App) {
    if app.world().contains_resource::<HasTasksAndTime>() {
        return;
    }
    app.insert_resource(HasTasksAndTime);
    if !app.is_plugin_added::<TaskPoolPlugin>() {
        TaskPoolPlugin::default().build(app);
    }
    if !app.is_plugin_added::<TimePlugin>() {
        TimePlugin.build(app);
    }
}
