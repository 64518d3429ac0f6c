//! The config files that running nodes have refused.

use serde::Serialize;
use uuid::Uuid;

use super::Inspector;
use crate::{
    store::{NodeId, StoreError, Transaction},
    trade::{AdminReport, ConfigNotice, STREAM},
};

/// A config file that a running node has refused. The node keeps the settings that it had from that
/// file, if it had any.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ConfigProblem {
    /// The node.
    pub node: NodeId,
    /// The file, the place in it and what is wrong.
    pub message: String,
}

impl Inspector {
    /// The files that running nodes have refused. Those of a node that has stopped are listed until
    /// its lease would have run out.
    pub fn config_problems(&mut self) -> Result<Vec<ConfigProblem>, StoreError> {
        self.session.read(config_problems)
    }
}

pub(super) fn config_problems(tx: &mut Transaction) -> Result<Vec<ConfigProblem>, StoreError> {
    let of_node = |(node, notice): (_, ConfigNotice)| {
        notice
            .errors
            .into_iter()
            .map(move |message| ConfigProblem { node, message })
    };
    Ok(ConfigNotice::read_all(tx)?
        .into_iter()
        .flat_map(of_node)
        .collect())
}

/// The report of a reload that no coordinator can answer, since a node has refused its file again.
pub(super) fn failed_reload(
    tx: &mut Transaction,
    id: Uuid,
) -> Result<Option<AdminReport>, StoreError> {
    if tx.stream(STREAM)?.lease(STREAM).running_holder().is_some() {
        return Ok(None);
    }
    Ok(ConfigNotice::read_all(tx)?
        .into_iter()
        .find_map(|(node, notice)| {
            let request = notice.reloads.into_iter().find(|it| it.id == id)?;
            let result = Err(format!("node {node} refuses {}", notice.errors.join("; ")));
            Some(AdminReport { request, result })
        }))
}
