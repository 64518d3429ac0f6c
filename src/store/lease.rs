//! The right to decide one part of a stream.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use serde::de::DeserializeOwned;

use super::{NodeId, encoding::from_json, error::Result};

/// The right to turn one kind of request into events: trading's, or those of one queue.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Lease {
    pub name: Arc<str>,
    pub holder: NodeId,
    /// Each takeover raises it. A node writes nothing under an older epoch.
    pub epoch: u64,
    /// How long it still runs, by the database's clock. Zero means that anyone may take over.
    pub remaining: Duration,
    /// How many events its coordinators have appended.
    pub events: u64,
    /// What the coordinator wants every node to know, as JSON.
    pub notice: String,
    /// How many rows of requests wait for the coordinator.
    pub request_rows: usize,
}

impl Lease {
    /// One that no node has ever held.
    pub fn unused(name: Arc<str>) -> Self {
        Self {
            name,
            holder: NodeId::default(),
            epoch: 0,
            remaining: Duration::ZERO,
            events: 0,
            notice: String::new(),
            request_rows: 0,
        }
    }

    /// The holder, unless the lease has run out.
    pub fn running_holder(&self) -> Option<NodeId> {
        (!self.remaining.is_zero()).then_some(self.holder)
    }

    /// The coordinator's notice, or the default before it has published one.
    pub fn read_notice<N: DeserializeOwned + Default>(&self) -> Result<N> {
        match self.notice.as_str() {
            "" => Ok(N::default()),
            notice => from_json(notice, format_args!("the notice of {}", self.name)),
        }
    }
}

/// How a stream stands.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct StreamState {
    /// The number of its last event.
    pub head: u64,
    /// By name: each lease that has been held, or that has requests waiting.
    pub leases: BTreeMap<Arc<str>, Lease>,
}

impl StreamState {
    /// The lease with this name, which starts out unused.
    pub fn lease(&mut self, name: &str) -> &mut Lease {
        let entry = self.leases.entry(name.into());
        entry.or_insert_with_key(|name| Lease::unused(name.clone()))
    }
}
