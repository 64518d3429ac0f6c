//! Looks up the hidden results that players have claimed. A claim's event names only its ticket,
//! and the trade may be older than this process, so the result is read from the store.

use std::{mem, sync::Arc};

use foldhash::HashMap;
use tracing::debug;

use crate::{
    pokemon::Pokemon,
    store::Store,
    stream::StoreJob,
    trade::{ClaimTicketId, Outcome, records::HISTORY},
};

/// While this many claims wait for the store, further ones are not announced.
const MAX_WAITING: usize = 50_000;

/// A ticket or its outcome, and whether this node is the one that committed the claim.
type Claim<T> = (T, bool);

#[derive(Default)]
pub(super) struct ClaimedResults {
    /// Each ticket comes with its result, if the game changed that on delivery.
    waiting: Vec<Claim<(ClaimTicketId, Option<Arc<Pokemon>>)>>,
    job: StoreJob<(), Vec<Claim<Outcome>>>,
}

impl ClaimedResults {
    pub fn look_up(
        &mut self,
        ticket: ClaimTicketId,
        delivered: Option<Arc<Pokemon>>,
        committed_here: bool,
    ) {
        if self.waiting.len() < MAX_WAITING {
            self.waiting.push(((ticket, delivered), committed_here));
        }
    }

    /// Returns the hidden results that the last lookup found, and starts the next lookup.
    pub fn poll(&mut self, store: &Store) -> Vec<Claim<Outcome>> {
        let answer = self.job.poll().map_or(Ok(Vec::new()), |run| run.1);
        if !self.job.is_running() && !self.waiting.is_empty() {
            let claims = mem::take(&mut self.waiting);
            self.job.start(store, (), move |(), session| {
                let tickets = claims.iter().map(|((ticket, _), _)| ticket);
                let rows = session.read(|tx| tx.get(&HISTORY, tickets))?;
                let hidden = rows
                    .into_iter()
                    .map(|row| row.value.0)
                    .filter(|it| it.hidden);
                let mut hidden: HashMap<_, _> = hidden.map(|it| (it.ticket, it)).collect();
                let with_outcome =
                    |((ticket, delivered), committed_here): Claim<(_, Option<_>)>| {
                        let mut outcome: Outcome = hidden.remove(&ticket)?;
                        outcome.received = delivered.unwrap_or(outcome.received);
                        Some((outcome, committed_here))
                    };
                Ok(claims.into_iter().filter_map(with_outcome).collect())
            });
        }
        answer
            .inspect_err(|error| debug!("some claimed results go unannounced: {error}"))
            .unwrap_or_default()
    }
}
