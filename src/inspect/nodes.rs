//! The running nodes, and the config that they have refused.

use serde::Serialize;

use super::Inspector;
use crate::{
    config::notice::{NodeNotice, Reload, RuleStatus},
    node::Role,
    store::{NodeId, StoreError, Transaction},
};

/// A running node.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct NodeStatus {
    /// Its number.
    pub id: NodeId,
    /// Its role.
    pub role: Role,
    /// For each config file or rule module that it has refused: which, and what is wrong. The node
    /// keeps what it had from that file, if it had anything.
    pub config_errors: Vec<String>,
    /// The rule modules that its queues and channels name.
    pub rules: Vec<RuleStatus>,
}

impl Inspector {
    /// The running nodes. One that was killed is listed until its lease has run out.
    pub fn nodes(&mut self) -> Result<Vec<NodeStatus>, StoreError> {
        self.session.read(nodes)
    }
}

pub(super) fn nodes(tx: &mut Transaction) -> Result<Vec<NodeStatus>, StoreError> {
    let status = |(id, notice): (NodeId, NodeNotice)| NodeStatus {
        id,
        role: notice.role,
        config_errors: notice.errors,
        rules: notice.rules,
    };
    Ok(NodeNotice::read_all(tx)?.into_iter().map(status).collect())
}

/// What came of a reload, once nodes are running and each has finished it.
pub(super) fn reload_result(
    tx: &mut Transaction,
    reload: &Reload,
) -> Result<Option<Result<String, String>>, StoreError> {
    let notices = NodeNotice::read_all(tx)?;
    if notices.is_empty() || notices.values().any(|it| it.reloaded < reload.number) {
        return Ok(None);
    }
    let refusing = notices.iter().filter(|(_, it)| !it.errors.is_empty());
    let refusals =
        refusing.map(|(node, it)| format!("node {node} refuses {}", it.errors.join("; ")));
    Ok(Some(match Vec::from_iter(refusals).join("; ") {
        refusals if refusals.is_empty() => Ok("every node has read its config again".into()),
        refusals => Err(format!("{refusals}. Every other file was read again")),
    }))
}
