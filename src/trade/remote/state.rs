//! Reads how far a remote game's offers have come.

use std::{collections::BTreeMap, sync::Arc};

use super::id::OfferId;
use crate::{
    store::{StoreError, Transaction},
    trade::{
        event::{Offer, Outcome},
        records::{HISTORY, IdRecord, LIVE, Live, OFFER_IDS, OfferRecord, REVEALED},
    },
};

/// What is on record under an offer id. It only ever moves on.
#[derive(Clone, Debug)]
pub(crate) enum OfferState {
    /// It was cancelled, and no offer has come. One that still does goes straight back.
    Withdrawn,
    Recorded(OfferRecord, Stage),
}

#[derive(Clone, Debug)]
pub(crate) enum Stage {
    Queued(Arc<Offer>),
    /// The player must claim the result before the game is shown it.
    Hidden(Arc<Outcome>),
    Ready(Arc<Outcome>),
    /// With its outcome, without payloads, until the history is pruned.
    #[cfg_attr(not(feature = "serve"), allow(dead_code))]
    Settled(Option<Arc<Outcome>>),
}

/// The state of each of the ids that has one.
pub(crate) fn read_states<'a>(
    tx: &mut Transaction,
    ids: impl IntoIterator<Item = &'a OfferId>,
) -> Result<BTreeMap<OfferId, OfferState>, StoreError> {
    let ids = Vec::from_iter(ids);
    let rows = tx.get(&OFFER_IDS, &ids)?.into_iter();
    let records = BTreeMap::from_iter(rows.map(|row| (row.key, row.value)));
    let offers = || {
        records
            .iter()
            .filter_map(|(id, it)| Some((id, it.offer()?.ticket)))
    };
    let live = tx
        .get(&LIVE, offers().map(|(_, ticket)| ticket))?
        .into_iter();
    let live = read_stages(tx, live.map(|row| row.value).collect())?.into_iter();
    let mut stages = BTreeMap::from_iter(live.map(|(id, stage)| (id.to_string(), stage)));
    let settled = offers().filter(|(id, _)| !stages.contains_key(*id));
    for row in tx.get(&HISTORY, settled.map(|(_, ticket)| ticket))? {
        let id = row.value.offer_id().map(OfferId::to_string);
        stages.extend(id.map(|id| (id, Stage::Settled(Some(row.value.0.into())))));
    }
    let state = |id: &OfferId| {
        let state = match records.get(id.as_str())? {
            IdRecord::Withdrawn => OfferState::Withdrawn,
            IdRecord::Offer(record) => {
                let stage = stages
                    .get(id.as_str())
                    .cloned()
                    .unwrap_or(Stage::Settled(None));
                OfferState::Recorded(record.clone(), stage)
            }
        };
        Some((id.clone(), state))
    };
    Ok(ids.into_iter().filter_map(state).collect())
}

/// The stages of those of the live tickets that a remote game has offered, in the same order.
pub(crate) fn read_stages(
    tx: &mut Transaction,
    live: Vec<Live>,
) -> Result<Vec<(OfferId, Stage)>, StoreError> {
    let is_hidden = |live: &&Live| matches!(live, Live::Ready(outcome) if outcome.hidden);
    let revealed = tx.get(&REVEALED, live.iter().filter(is_hidden).map(Live::ticket))?;
    let is_revealed = |outcome: &Outcome| {
        let ticket = outcome.ticket.to_string();
        revealed
            .binary_search_by_key(&&ticket, |row| &row.key)
            .is_ok()
    };
    let stage = |live: Live| {
        let id = live.offer_id()?.clone();
        let stage = match live {
            Live::Queued(offer) => Stage::Queued(offer),
            Live::Ready(outcome) if outcome.hidden && !is_revealed(&outcome) => {
                Stage::Hidden(outcome)
            }
            Live::Ready(outcome) => Stage::Ready(outcome),
        };
        Some((id, stage))
    };
    Ok(live.into_iter().filter_map(stage).collect())
}
