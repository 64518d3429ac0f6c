//! The record of decided deposits.

use std::cmp::Reverse;

use super::{
    event::Cause,
    event::Outcome,
    records::{HISTORY, LIVE},
};
use crate::{
    player::PlayerId,
    store::{StoreError, Transaction},
};

/// A deposit that was decided. Its Pokemon have no payloads.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PastTrade {
    /// How it ended, in full.
    pub outcome: Outcome,
    /// Whether the result has yet to reach its owner's save.
    pub waiting: bool,
}

impl Outcome {
    /// What became of the offer, in a few words for an operator. If it is to be kept `secret`, that
    /// leaves out what was received, and from whom.
    #[doc(hidden)]
    pub fn describe(&self, secret: bool) -> String {
        let received = &self.received;
        match &self.cause {
            _ if secret => "traded for a hidden result".into(),
            Cause::PlayerTrade { partner } => format!("traded to {partner} for {received}"),
            Cause::PoolTrade { pool, .. } => format!("traded to the pool {pool} for {received}"),
            Cause::Cancel => "taken back".into(),
            Cause::Refusal(reason) => format!("refused: {}", reason.code()),
            Cause::Return(reason) => format!("sent back: {}", reason.code()),
        }
    }
}

impl PastTrade {
    /// Whether its owner may not yet learn what they get, or from whom.
    pub fn is_secret(&self) -> bool {
        self.waiting && self.outcome.hidden
    }
}

/// Up to `limit` of a player's decided deposits, after the `skip` newest. No others are read.
pub(crate) fn history_page(
    tx: &mut Transaction,
    player: &PlayerId,
    skip: usize,
    limit: usize,
) -> Result<Vec<PastTrade>, StoreError> {
    let rows = tx.newest_owned_by(&HISTORY, player.as_str(), skip, limit)?;
    newest_first(tx, rows.into_iter().map(|row| row.value.0).collect())
}

pub(crate) fn newest_first(
    tx: &mut Transaction,
    mut outcomes: Vec<Outcome>,
) -> Result<Vec<PastTrade>, StoreError> {
    let live = tx.get(&LIVE, outcomes.iter().map(|outcome| outcome.ticket))?;
    let live: foldhash::HashSet<_> = live.iter().map(|row| row.value.ticket()).collect();
    outcomes.sort_by_key(|outcome| Reverse((outcome.decided_at, outcome.ticket)));
    let trade = |outcome: Outcome| PastTrade {
        waiting: live.contains(&outcome.ticket),
        outcome,
    };
    Ok(outcomes.into_iter().map(trade).collect())
}
