//! The matches whose empty seats a queue's search has been offered.

use std::collections::BTreeMap;

use foldhash::HashMap;
use uuid::Uuid;

use super::passes::SearchChange;
use crate::{Timestamp, matchmaking::match_record::MatchRecord};

/// A match gets a new key each time that it changes, as a ticket does.
#[derive(Default)]
pub(super) struct OpenMatchIndex {
    keys: HashMap<Uuid, u64>,
    /// Each match with the time at which it closes, oldest key first.
    matches: BTreeMap<u64, (Uuid, Option<Timestamp>)>,
    last_key: u64,
}

impl OpenMatchIndex {
    /// Offers a match's seats in place of whatever was offered of it before.
    pub fn offer(&mut self, record: &MatchRecord, changes: &mut Vec<SearchChange>) {
        let (id, until) = (record.game.id, record.game.open_until);
        self.withdraw(id, changes);
        self.last_key += 1;
        self.keys.insert(id, self.last_key);
        self.matches.insert(self.last_key, (id, until));
        changes.push(SearchChange::OpenMatch(
            self.last_key,
            record.clone().into(),
        ));
    }

    pub fn withdraw(&mut self, id: Uuid, changes: &mut Vec<SearchChange>) {
        if let Some(key) = self.keys.remove(&id) {
            self.matches.remove(&key);
            changes.push(SearchChange::CloseMatch(key));
        }
    }

    /// Notes that the search has let go of a match by itself, and gives that match's id.
    pub fn take_from_search(&mut self, key: u64) -> Option<Uuid> {
        let (id, _) = self.matches.remove(&key)?;
        self.keys.remove(&id);
        Some(id)
    }

    /// Withdraws the oldest matches whose time is over.
    pub fn withdraw_closed(&mut self, now: Timestamp, changes: &mut Vec<SearchChange>) {
        while let Some((_, &(id, until))) = self.matches.first_key_value()
            && until <= Some(now)
        {
            self.withdraw(id, changes);
        }
    }
}
