//! Sends admins' requests, and brings each the coordinator's report.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use foldhash::HashMap;
use uuid::Uuid;

use super::{
    ADMIN_PERMISSION,
    chat::say,
    phrase::{Wording, phrase},
};
use crate::{
    config::ConfigLoaded,
    player::Permissions,
    trade::{AdminAction, AdminRequest, TradeEvent, TradeLink, TradeRecorded},
};

pub(super) fn register(app: &mut App) {
    app.init_resource::<Askers>()
        .add_observer(bring_report)
        .add_observer(warn_of_config);
}

/// Who waits for the report of which request.
#[derive(Resource, Default)]
struct Askers(HashMap<Uuid, Entity>);

pub(super) fn send(world: &mut World, admin: Entity, request: AdminRequest) {
    world.resource_mut::<Askers>().0.insert(request.id, admin);
    world.trigger(request);
    if world.resource::<TradeLink>().coordinator().is_none() {
        say(world, admin, phrase!("admin.waiting"));
    }
}

fn bring_report(recorded: On<TradeRecorded>, mut askers: ResMut<Askers>, mut commands: Commands) {
    if let TradeEvent::Administered(report) = &recorded.event().event
        && let Some(admin) = askers.0.remove(&report.request.id)
    {
        let is_dry_run = matches!(report.request.action, AdminAction::PreviewClearPool(..));
        let lines = match &report.result {
            Ok(report) if is_dry_run => vec![
                phrase!("admin.dry_run", report = report),
                phrase!("admin.confirm"),
            ],
            Ok(report) => vec![phrase!("admin.done", report = report)],
            Err(report) if report.ends_with('?') => {
                vec![phrase!("admin.failed_with_question", report = report)]
            }
            Err(report) => vec![phrase!("admin.failed", report = report)],
        };
        for line in lines {
            commands.queue(move |world: &mut World| say(world, admin, line));
        }
    }
}

/// The report of a reload only says that it began.
fn warn_of_config(
    loaded: On<ConfigLoaded>,
    players: Query<(Entity, &Permissions)>,
    mut commands: Commands,
) {
    let Some(error) = &loaded.error else { return };
    for (player, permissions) in players {
        if permissions.has(ADMIN_PERMISSION) {
            let line = phrase!("admin.config_error", error = error.to_string());
            commands.queue(move |world: &mut World| say(world, player, line));
        }
    }
}
