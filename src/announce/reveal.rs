//! Finds out what a claimed result was. The claim names only its ticket, and may come long after a
//! restart, so the store is asked.

use std::mem;

use foldhash::HashMap;
use tracing::debug;

use crate::{
    store::{Pending, Store, StoreError},
    trade::{ClaimTicketId, Outcome, records::HISTORY},
};

/// Claims that come while this many wait for the store go unannounced.
const MAX_WAITING: usize = 50_000;

/// A ticket or its outcome, and whether this node is the one that committed the claim.
type Claim<T> = (T, bool);

#[derive(Default)]
pub(super) struct Reveals {
    waiting: Vec<Claim<ClaimTicketId>>,
    in_flight: Option<Pending<Result<Vec<Claim<Outcome>>, StoreError>>>,
}

impl Reveals {
    pub fn ask(&mut self, ticket: ClaimTicketId, committed_here: bool) {
        if self.waiting.len() < MAX_WAITING {
            self.waiting.push((ticket, committed_here));
        }
    }

    /// The results that were hidden until now.
    pub fn exchange(&mut self, store: &Store) -> Vec<Claim<Outcome>> {
        let answer = Pending::poll(&mut self.in_flight).unwrap_or(Ok(Vec::new()));
        if self.in_flight.is_none() && !self.waiting.is_empty() {
            let claims = mem::take(&mut self.waiting);
            self.in_flight = Some(store.run(move |session| {
                let tickets = claims.iter().map(|(ticket, _)| ticket);
                let rows = session.read(|tx| tx.get(&HISTORY, tickets))?;
                let hidden = rows.into_iter().map(|row| row.value).filter(|it| it.hidden);
                let mut hidden: HashMap<_, _> = hidden.map(|it| (it.ticket, it)).collect();
                let reveal = |(ticket, here)| Some((hidden.remove(&ticket)?, here));
                Ok(claims.into_iter().filter_map(reveal).collect())
            }));
        }
        answer
            .inspect_err(|error| debug!("some claimed results go unannounced: {error}"))
            .unwrap_or_default()
    }
}
