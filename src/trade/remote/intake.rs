//! Drops those of a remote game's requests that are repeats, or that have come too late.

use std::{collections::VecDeque, sync::Arc};

use super::{
    id::{OfferId, RemoteKey},
    request::{RemoteAction, RemoteOffer, RemoteRequest},
    state::{OfferState, Stage, read_states},
};
use crate::{
    store::{StoreError, Transaction},
    trade::event::{Offer, Outcome},
};

/// What a request calls for, given what is on record.
pub(crate) enum RemoteStep {
    Withdraw(OfferId),
    Submit(Arc<RemoteKey>, Arc<RemoteOffer>),
    Cancel(Arc<Offer>),
    Reveal(OfferId, Arc<Outcome>),
    Settle(Arc<Outcome>),
}

pub(in crate::trade) fn read_steps(
    tx: &mut Transaction,
    mut requests: Vec<RemoteRequest>,
) -> Result<VecDeque<RemoteStep>, StoreError> {
    // A cancel that comes with its offer wins.
    requests.sort_by_key(|request| !matches!(request.action, RemoteAction::Cancel));
    let mut states = read_states(tx, requests.iter().map(|request| &request.id))?;
    let (mut steps, mut finished) = (VecDeque::new(), foldhash::HashSet::default());
    for RemoteRequest { id, action } in requests {
        let step = next_step(&id, states.get(&id), action);
        match step.filter(|_| !finished.contains(&id)) {
            None => {}
            Some(step @ RemoteStep::Withdraw(_)) => {
                states.insert(id, OfferState::Withdrawn);
                steps.push_back(step);
            }
            // No other step can be due until this one is committed, and the game has seen it.
            Some(step) => {
                finished.insert(id);
                steps.push_back(step);
            }
        }
    }
    Ok(steps)
}

fn next_step(id: &OfferId, state: Option<&OfferState>, action: RemoteAction) -> Option<RemoteStep> {
    use OfferState::{Recorded, Withdrawn};
    Some(match (action, state) {
        (RemoteAction::Submit(offer), None | Some(Withdrawn)) => {
            let key = RemoteKey {
                id: id.clone(),
                digest: offer.digest(),
                withdrawn: state.is_some(),
            };
            RemoteStep::Submit(key.into(), offer)
        }
        (RemoteAction::Cancel, None) => RemoteStep::Withdraw(id.clone()),
        (RemoteAction::Cancel, Some(Recorded(_, Stage::Queued(offer)))) => {
            RemoteStep::Cancel(offer.clone())
        }
        (RemoteAction::Reveal, Some(Recorded(_, Stage::Hidden(outcome)))) => {
            RemoteStep::Reveal(id.clone(), outcome.clone())
        }
        (RemoteAction::Settle, Some(Recorded(_, Stage::Ready(outcome)))) => {
            RemoteStep::Settle(outcome.clone())
        }
        _ => return None,
    })
}
