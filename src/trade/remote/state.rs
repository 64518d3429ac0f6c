//! Reads how far a remote game's offers have come.

use std::{collections::BTreeMap, sync::Arc};

use super::id::OfferId;
use crate::{
    store::{StoreError, Transaction},
    trade::{
        event::{Offer, Outcome},
        records::{IdRecord, LIVE, Live, OFFER_IDS, OfferRecord, REVEALED},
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
    Settled,
}

/// The state of each of the ids that has one.
pub(crate) fn read_states<'a>(
    tx: &mut Transaction,
    ids: impl IntoIterator<Item = &'a OfferId>,
) -> Result<BTreeMap<OfferId, OfferState>, StoreError> {
    let ids = Vec::from_iter(ids);
    let rows = tx.get(&OFFER_IDS, &ids)?.into_iter();
    let records = BTreeMap::from_iter(rows.map(|row| (row.key, row.value)));
    let tickets = records.values().filter_map(|it| Some(it.offer()?.ticket));
    let live = tx.get(&LIVE, tickets)?.into_iter().map(|row| row.value);
    let stages = read_stages(tx, live.collect())?;
    let state = |id: &OfferId| {
        let state = match records.get(id.as_str())? {
            IdRecord::Withdrawn => OfferState::Withdrawn,
            IdRecord::Offer(record) => {
                let stage = stages.get(id).cloned().unwrap_or(Stage::Settled);
                OfferState::Recorded(record.clone(), stage)
            }
        };
        Some((id.clone(), state))
    };
    Ok(ids.into_iter().filter_map(state).collect())
}

/// The stages of those of the live tickets that a remote game has offered.
pub(crate) fn read_stages(
    tx: &mut Transaction,
    live: Vec<Live>,
) -> Result<BTreeMap<OfferId, Stage>, StoreError> {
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
