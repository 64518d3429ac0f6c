//! How the queues stand.

use std::collections::BTreeMap;

use crate::{
    StoreError,
    matchmaking::{
        QueueId,
        admin::Restrictions,
        stored::{QueueNotice, RESTRICTIONS, STREAM, queue_of_lease},
    },
    store::Transaction,
};

/// What scores a queue's matches, as its coordinator last published it.
pub(crate) struct QueueRule {
    pub module: Option<String>,
    /// The label of the scorer in force.
    pub scorer: Option<String>,
}

pub(crate) fn restrictions(tx: &mut Transaction) -> Result<Restrictions, StoreError> {
    let record = tx.get(&RESTRICTIONS, [STREAM])?.pop();
    Ok(record.map(|record| record.value).unwrap_or_default())
}

/// Whether a node coordinates any queue.
pub(crate) fn has_coordinator(tx: &mut Transaction) -> Result<bool, StoreError> {
    let mut leases = tx.stream(STREAM)?.leases.into_values();
    Ok(leases.any(|it| it.running_holder().is_some() && queue_of_lease(&it.name).is_some()))
}

/// The rule of each queue that has one.
pub(crate) fn queue_rules(
    tx: &mut Transaction,
) -> Result<BTreeMap<QueueId, QueueRule>, StoreError> {
    let mut rules = BTreeMap::new();
    for lease in tx.stream(STREAM)?.leases.into_values() {
        let Some(queue) = queue_of_lease(&lease.name) else {
            continue;
        };
        let QueueNotice { module, scorer, .. } = lease.read_notice()?;
        // A module that has never loaded has a scorer that always fails, with no label.
        let scorer = scorer.filter(|label| !label.is_empty());
        if module.is_some() || scorer.is_some() {
            rules.insert(queue, QueueRule { module, scorer });
        }
    }
    Ok(rules)
}
