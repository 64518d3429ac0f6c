//! Keeps this node's notice up to date, and reloads its config when an admin asks every node to.
//!
//! It needs no coordinator, so it also reaches a node that started on a broken file.

use std::time::Duration;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use uuid::Uuid;

use super::{
    notice::{NodeNotice, Reload},
    status::{ConfigStatus, ReloadConfig},
};
use crate::{
    node::NodeSystems,
    store::Store,
    stream::{StoreJob, Tick},
};

/// How often a node looks for a reload.
const POLL_INTERVAL: Duration = Duration::from_millis(250);

#[derive(Resource, Default)]
pub(crate) struct ConfigReporter {
    /// The id and the admin of each reload that was asked for on this node, until it is stored.
    unsent: Vec<(Uuid, String)>,
    /// The number of the last reload that this node has begun, once it has reached the database.
    begun: Option<u64>,
    finished: u64,
    /// Whether nothing was loading at the last poll either. A file can name a module, which starts
    /// to load only on the next tick.
    was_idle: bool,
    /// It gives the number of the last reload.
    job: StoreJob<Vec<(Uuid, String)>, u64>,
}

impl ConfigReporter {
    /// Has every node read its config again. An id is acted on once.
    pub fn reload_everywhere(&mut self, id: Uuid, by: String) {
        self.unsent.push((id, by));
    }

    fn notice(&self, status: &ConfigStatus, tick: &Tick) -> NodeNotice {
        NodeNotice {
            role: tick.node.role(),
            errors: status.errors().cloned().collect(),
            rules: status.rules.clone(),
            reloaded: self.finished,
        }
    }
}

pub(super) fn register(app: &mut App) {
    if app.world().contains_resource::<ConfigReporter>() {
        return;
    }
    let withdraw = withdraw
        .run_if(on_message::<AppExit>)
        .in_set(NodeSystems::Close);
    let is_on = || resource_exists::<Store>.and_then(resource_exists::<ConfigReporter>);
    app.init_resource::<ConfigReporter>()
        .add_systems(First, report.run_if(is_on()).ambiguous_with_all())
        .add_systems(Last, withdraw.run_if(is_on()).ambiguous_with_all());
}

fn report(
    mut commands: Commands,
    mut reporter: ResMut<ConfigReporter>,
    status: Res<ConfigStatus>,
    tick: Tick,
) {
    if let Some((unsent, result)) = reporter.job.poll() {
        reporter.unsent.extend(unsent);
        // A node that has just started has read its files after every earlier reload.
        if let Ok(last) = result
            && reporter.begun.replace(last).is_some_and(|it| it != last)
        {
            reporter.was_idle = false;
            return commands.trigger(ReloadConfig);
        }
    }
    if !reporter.job.is_due(&tick.store, POLL_INTERVAL) {
        return;
    }
    let is_idle = !status.is_loading() && !status.modules_loading;
    if std::mem::replace(&mut reporter.was_idle, is_idle) && is_idle {
        reporter.finished = reporter.begun.unwrap_or(0);
    }
    metrics::gauge!("wonder_config_errors").set(status.errors().count() as f64);
    let (notice, term) = (reporter.notice(&status, &tick), tick.lease_term());
    let unsent = std::mem::take(&mut reporter.unsent);
    (reporter.job).start(&tick.store, unsent, move |unsent, session| {
        while let Some((id, by)) = unsent.last() {
            Reload::request(session, (*id, by), None)?;
            unsent.pop();
        }
        notice.publish(session, term)
    });
}

/// Frees the lease, so that no reload waits for a node that has exited.
fn withdraw(reporter: Res<ConfigReporter>, status: Res<ConfigStatus>, tick: Tick) {
    let notice = reporter.notice(&status, &tick);
    if reporter.begun.is_some() {
        (tick.store).run(move |session| notice.write(session, Duration::ZERO));
    }
}
