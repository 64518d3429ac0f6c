//! Looks up the hidden results that players have claimed. A claim's event names only its ticket,
//! and the trade may be older than this process, so the result is read from the store.

use std::mem;

use foldhash::HashMap;
use tracing::debug;

use crate::{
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
    waiting: Vec<Claim<ClaimTicketId>>,
    job: StoreJob<(), Vec<Claim<Outcome>>>,
}

impl ClaimedResults {
    pub fn look_up(&mut self, ticket: ClaimTicketId, committed_here: bool) {
        if self.waiting.len() < MAX_WAITING {
            self.waiting.push((ticket, committed_here));
        }
    }

    /// Returns the hidden results that the last lookup found, and starts the next lookup.
    pub fn poll(&mut self, store: &Store) -> Vec<Claim<Outcome>> {
        let answer = self.job.poll().map_or(Ok(Vec::new()), |run| run.1);
        if !self.job.is_running() && !self.waiting.is_empty() {
            let claims = mem::take(&mut self.waiting);
            self.job.start(store, (), move |(), session| {
                let tickets = claims.iter().map(|(ticket, _)| ticket);
                let rows = session.read(|tx| tx.get(&HISTORY, tickets))?;
                let hidden = rows
                    .into_iter()
                    .map(|row| row.value.0)
                    .filter(|it| it.hidden);
                let mut hidden: HashMap<_, _> = hidden.map(|it| (it.ticket, it)).collect();
                let with_outcome =
                    |(ticket, committed_here)| Some((hidden.remove(&ticket)?, committed_here));
                Ok(claims.into_iter().filter_map(with_outcome).collect())
            });
        }
        answer
            .inspect_err(|error| debug!("some claimed results go unannounced: {error}"))
            .unwrap_or_default()
    }
}
