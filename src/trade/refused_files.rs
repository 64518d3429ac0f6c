//! Tells the operator's tools of the config files that a node has refused.
//!
//! While it has any, a node holds a lease of the stream `config`, with the errors as its notice. So
//! they are gone soon after the node is.

use std::{collections::BTreeMap, path::PathBuf, time::Duration};

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    admin::{AdminAction, AdminRequest},
    link::TradeLink,
    protocol::{self, Request},
    stored,
};
use crate::{
    clock::Countdown,
    config::{ConfigLoaded, ConfigStatus, ReloadConfig},
    store::{Changes, Mode, NodeId, Session, StoreError, StreamState, Transaction, to_json},
    stream::{StoreJob, Tick},
};

const STREAM: &str = "config";

/// How often a node looks for a reload that no coordinator is there to pass on.
const POLL_INTERVAL: Duration = Duration::from_millis(250);

/// It looks through this many rows of requests, and remembers this many reloads.
const MAX_REQUEST_ROWS: usize = 4096;
const MAX_RELOADS: usize = 16;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ConfigNotice {
    /// One for each refused file.
    pub errors: Vec<String>,
    /// The waiting reloads that the errors have outlasted.
    #[serde(with = "stored")]
    pub reloads: Vec<AdminRequest>,
}

impl ConfigNotice {
    /// The notice of each running node that has refused a file.
    pub fn read_all(tx: &mut Transaction) -> Result<BTreeMap<NodeId, Self>, StoreError> {
        let leases = tx.stream(STREAM)?.leases.into_values();
        let running = leases.filter(|lease| lease.running_holder().is_some());
        running
            .map(|lease| Ok((lease.holder, lease.read_notice()?)))
            .collect()
    }
}

#[derive(Resource, Default)]
pub(super) struct RefusedFiles {
    errors: BTreeMap<PathBuf, String>,
    reloads: Vec<AdminRequest>,
    /// What was last sent to the database, and the time until its lease must be renewed.
    published: Option<(ConfigNotice, Countdown)>,
    /// It gives the reloads that wait.
    job: StoreJob<(), Vec<AdminRequest>>,
}

impl RefusedFiles {
    pub fn errors(&self) -> Vec<String> {
        self.errors.values().cloned().collect()
    }
}

pub(super) fn register(app: &mut App) {
    let note = |loaded: On<ConfigLoaded>, mut files: ResMut<RefusedFiles>| {
        match &loaded.error {
            Some(error) => files.errors.insert(loaded.path.clone(), error.to_string()),
            None => files.errors.remove(&loaded.path),
        };
    };
    app.init_resource::<RefusedFiles>().add_observer(note);
}

/// Keeps this node's notice up to date. A node that started on a broken file cannot coordinate, so
/// while nobody does, it also takes up an admin's reload by itself.
pub(super) fn publish(
    mut commands: Commands,
    mut files: ResMut<RefusedFiles>,
    status: Res<ConfigStatus>,
    link: Res<TradeLink>,
    tick: Tick,
) {
    let (now, term) = (link.now(), tick.lease_term());
    match files.job.poll().map(|((), result)| result) {
        Some(Ok(waiting)) if waiting.iter().any(|it| !files.reloads.contains(it)) => {
            files.reloads = waiting;
            return commands.trigger(ReloadConfig);
        }
        Some(Err(_)) => {
            files.published = Some((ConfigNotice::default(), Countdown::new(now, Duration::ZERO)))
        }
        Some(Ok(_)) | None => {}
    }
    let is_idle = files.errors.is_empty() && files.published.is_none();
    if is_idle || status.is_loading() || !files.job.is_due(&tick.store, POLL_INTERVAL) {
        return;
    }
    let notice = ConfigNotice {
        errors: files.errors(),
        reloads: files.reloads.clone(),
    };
    let is_current = files
        .published
        .as_mut()
        .is_some_and(|(published, renewal)| {
            *renewal = renewal.corrected(now);
            *published == notice && !renewal.is_over(now)
        });
    let has_errors = !notice.errors.is_empty();
    if !is_current {
        files.published = has_errors.then(|| (notice.clone(), Countdown::new(now, term / 2)));
    }
    let seeks_reloads = has_errors && link.coordinator().is_none();
    files.job.start(&tick.store, (), move |(), session| {
        if !is_current {
            write_notice(session, &notice, term)?;
        }
        match seeks_reloads {
            true => session.read(waiting_reloads),
            false => Ok(Vec::new()),
        }
    });
}

/// A node takes the first free lease, so there are never more than nodes that run at once.
fn write_notice(
    session: &mut Session,
    notice: &ConfigNotice,
    term: Duration,
) -> Result<(), StoreError> {
    let node = session.node()?;
    session.transact_on(Mode::Write, STREAM, |tx, mut stream: StreamState| {
        let held_by = |holder| {
            stream
                .leases
                .values()
                .find(|it| it.running_holder() == holder)
        };
        let name = held_by(Some(node))
            .or(held_by(None))
            .map(|it| it.name.to_string());
        let name = name.unwrap_or_else(|| format!("{STREAM}/{}", stream.leases.len()));
        let (lease, mut changes) = (stream.lease(&name), Changes::default());
        (lease.holder, lease.notice) = (node, to_json(notice));
        lease.remaining = if notice.errors.is_empty() {
            Duration::ZERO
        } else {
            term
        };
        changes.set_lease(STREAM, lease);
        tx.apply(changes)
    })
}

fn waiting_reloads(tx: &mut Transaction) -> Result<Vec<AdminRequest>, StoreError> {
    let rows = tx.requests(protocol::STREAM, protocol::STREAM, MAX_REQUEST_ROWS)?;
    let reloads =
        rows.into_iter()
            .flat_map(|row| row.requests)
            .filter_map(|request| match request {
                Request::Admin(request) if request.action == AdminAction::Reload => Some(request),
                _ => None,
            });
    Ok(reloads.rev().take(MAX_RELOADS).collect())
}
