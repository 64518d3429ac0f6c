//! What the database holds about the nodes' config: a notice from each node, and admins' reloads.
//!
//! Each node holds a lease of the stream `config` with its notice, which is therefore gone soon
//! after the node is. The stream has no events. Its head counts the reloads that were asked for.

use std::{collections::BTreeMap, time::Duration};

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{
    node::Role,
    store::{Changes, Lease, Mode, NodeId, Session, StoreError, Table, Transaction, to_json},
};

pub(crate) const STREAM: &str = "config";

/// By the id of the request.
pub(crate) const RELOADS: Table<Reload> = Table::new("config.reload");

/// An admin's request that every node read its config again.
#[derive(Serialize, Deserialize)]
pub(crate) struct Reload {
    pub by: String,
    /// Counted from 1.
    pub number: u64,
    /// Whether trading's coordinator was sent it too, to put it among its events.
    pub is_sent_to_trading: bool,
}

/// What a running node tells the operator's tools.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct NodeNotice {
    pub role: Role,
    /// One for each config file or rule module that it has refused.
    pub errors: Vec<String>,
    /// The modules that its config names.
    pub rules: Vec<RuleStatus>,
    /// The number of the last reload that it has finished.
    pub reloaded: u64,
}

/// A rule that a config names, and what is in force for it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RuleStatus {
    /// The module, as the config names it. A scorer that the game has set in Rust has none.
    pub module: Option<String>,
    /// The hash of the module in force, or the label of a scorer in Rust. While there is none, a
    /// queue waits for the module to load, or follows its `on_failure`.
    pub hash: Option<String>,
    /// The published version in force, or `None` for the node's own file.
    pub version: Option<u32>,
}

impl NodeNotice {
    /// The notice of each running node.
    pub fn read_all(tx: &mut Transaction) -> Result<BTreeMap<NodeId, Self>, StoreError> {
        let leases = tx.stream(STREAM)?.leases.into_values();
        let running = leases.filter(|lease| lease.running_holder().is_some());
        running
            .map(|lease| Ok((lease.holder, lease.read_notice()?)))
            .collect()
    }

    /// Has the database show this notice for most of `term`, and gives the number of the last
    /// reload. It writes only if the notice has changed, or its lease must be renewed.
    pub fn publish(&self, session: &mut Session, term: Duration) -> Result<u64, StoreError> {
        let (node, notice) = (session.node()?, to_json(self));
        let stream = session.transact_on(Mode::Read, STREAM, |_, stream| Ok(stream))?;
        let is_current =
            |it: &Lease| it.holder == node && it.notice == notice && it.remaining > term / 2;
        if !stream.leases.values().any(is_current) {
            self.write(session, term)?;
        }
        Ok(stream.head)
    }

    /// A node takes the first free lease, so there are never more than nodes that run at once.
    pub fn write(&self, session: &mut Session, term: Duration) -> Result<(), StoreError> {
        let node = session.node()?;
        session.transact_on(Mode::Write, STREAM, |tx, mut stream| {
            let leases = || stream.leases.values();
            let own = leases().find(|it| it.holder == node);
            let free = leases().find(|it| it.running_holder().is_none());
            let name = own.or(free).map(|it| it.name.to_string());
            let name = name.unwrap_or_else(|| format!("{STREAM}/{}", stream.leases.len()));
            let (lease, mut changes) = (stream.lease(&name), Changes::default());
            (lease.holder, lease.notice, lease.remaining) = (node, to_json(self), term);
            changes.set_lease(STREAM, lease);
            tx.apply(changes)
        })
    }
}

impl Reload {
    /// Asks every node to reload, unless that was done under this id. `to_trading` is the request
    /// for trading's coordinator, if this call is to send one.
    pub fn request(
        session: &mut Session,
        (id, by): (Uuid, &str),
        to_trading: Option<Changes>,
    ) -> Result<(), StoreError> {
        session.transact_on(Mode::Write, STREAM, |tx, stream| {
            if !tx.get(&RELOADS, [id])?.is_empty() {
                return Ok(());
            }
            let reload = Self {
                by: by.to_owned(),
                number: stream.head + 1,
                is_sent_to_trading: to_trading.is_some(),
            };
            let mut changes = to_trading.unwrap_or_default();
            changes.set_head(STREAM, reload.number);
            changes.put(&RELOADS, id, &reload);
            tx.apply(changes)
        })
    }
}
