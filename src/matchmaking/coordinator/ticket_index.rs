//! Where each live ticket of a queue stands with its coordinator: its deadline, and whether the
//! search has it.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::passes::SearchChange;
use crate::{
    Timestamp,
    matchmaking::{QueueId, Ticket, TicketId},
};

/// A ticket gets a new key each time that it enters the search. So a finding about a ticket that
/// has changed since names a key that is gone.
#[derive(Default)]
pub(super) struct TicketIndex {
    keys: HashMap<TicketId, u64>,
    entries: HashMap<u64, Entry>,
    deadlines: BTreeSet<(Timestamp, u64)>,
    last_key: u64,
}

pub(super) struct Entry {
    pub ticket: Ticket,
    pub deadline: Option<Timestamp>,
    pub is_searched: bool,
}

impl TicketIndex {
    /// The ticket as it was last indexed.
    pub fn get(&self, id: &TicketId) -> Option<&Ticket> {
        Some(&self.entries.get(self.keys.get(id)?)?.ticket)
    }

    /// The key of a ticket that is in the search.
    pub fn search_key(&self, id: &TicketId) -> Option<u64> {
        let key = *self.keys.get(id)?;
        self.searched(key).map(|_| key)
    }

    /// The ticket that is in the search with this key.
    pub fn searched(&self, key: u64) -> Option<&Ticket> {
        let entry = self.entries.get(&key)?;
        entry.is_searched.then_some(&entry.ticket)
    }

    /// Notes that the search has let go of a ticket by itself, and gives that ticket.
    pub fn take_from_search(&mut self, key: u64) -> Option<Ticket> {
        let entry = self.entries.get_mut(&key).filter(|it| it.is_searched)?;
        entry.is_searched = false;
        Some(entry.ticket.clone())
    }

    /// The earliest deadline, with its ticket.
    pub fn first_deadline(&self) -> Option<(Timestamp, &Ticket)> {
        let (at, key) = self.deadlines.first()?;
        Some((*at, &self.entries.get(key)?.ticket))
    }

    pub fn clear_deadlines(&mut self) {
        self.deadlines.clear();
        (self.entries.values_mut()).for_each(|entry| entry.deadline = None);
    }

    /// Adds a ticket or replaces its entry, and lists what that means for the search of `queue`.
    pub fn set(&mut self, new: Entry, queue: &QueueId, changes: &mut Vec<SearchChange>) {
        let (id, since) = (new.ticket.id(), new.ticket.since());
        if let Some(&key) = self.keys.get(id) {
            if let Some(old) = self.entries.get_mut(&key)
                && (old.is_searched, old.ticket.since()) == (new.is_searched, since)
            {
                if let Some(at) = old.deadline {
                    self.deadlines.remove(&(at, key));
                }
                self.deadlines.extend(new.deadline.map(|at| (at, key)));
                *old = new;
                return;
            }
            self.remove(id, changes);
        }
        self.last_key += 1;
        let key = self.last_key;
        if new.is_searched {
            changes.push(SearchChange::Insert(
                key,
                new.ticket.0.party_in(queue),
                since,
            ));
        }
        self.deadlines.extend(new.deadline.map(|at| (at, key)));
        self.keys.insert(id.clone(), key);
        self.entries.insert(key, new);
    }

    pub fn remove(&mut self, id: &TicketId, changes: &mut Vec<SearchChange>) {
        if let Some(key) = self.keys.remove(id)
            && let Some(entry) = self.entries.remove(&key)
        {
            if let Some(at) = entry.deadline {
                self.deadlines.remove(&(at, key));
            }
            changes.extend(entry.is_searched.then_some(SearchChange::Remove(key)));
        }
    }
}
