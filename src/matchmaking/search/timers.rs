//! Says which tickets are due for a look.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use super::slot_lookup::Slot;
use crate::Timestamp;

/// Slots by the time of their next look.
///
/// A timer is never cancelled, since finding it would cost more than skipping it later. So each
/// reader passes `is_current`, which tells whether the slot's ticket still has that time.
#[derive(Debug, Default)]
pub(super) struct Timers {
    slots: BTreeMap<Timestamp, SmallVec<[Slot; 4]>>,
    len: usize,
}

impl Timers {
    /// The number of timers, including those that are no longer current.
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn set(&mut self, at: Timestamp, slot: Slot) {
        self.slots.entry(at).or_default().push(slot);
        self.len += 1;
    }

    /// The time of the first timer, which may no longer be current.
    pub fn first(&self) -> Option<Timestamp> {
        self.slots.first_key_value().map(|(&at, _)| at)
    }

    /// Removes the timers that are due at `now` and the next `early` ones after them, and returns
    /// their slots in order, each once.
    pub fn take_due(
        &mut self,
        now: Timestamp,
        mut early: usize,
        is_current: impl Fn(Timestamp, Slot) -> bool,
    ) -> Vec<Slot> {
        let mut due = Vec::new();
        while let Some(mut first) = self.slots.first_entry()
            && (*first.key() <= now || early > 0)
        {
            let (at, slots) = (*first.key(), first.get_mut());
            let mut count = slots.len();
            if at > now {
                count = count.min(early);
                early -= count;
            }
            self.len -= count;
            let taken = slots.drain(slots.len() - count..);
            due.extend(taken.filter(|&slot| is_current(at, slot)));
            if slots.is_empty() {
                first.remove();
            }
        }
        due.sort_unstable();
        due.dedup();
        due
    }

    /// Removes timers from the front until [`Self::first`] is the time of a current one.
    pub fn drop_outdated(&mut self, is_current: impl Fn(Timestamp, Slot) -> bool) {
        while let Some(mut first) = self.slots.first_entry() {
            let (at, slots) = (*first.key(), first.get_mut());
            while let Some(&slot) = slots.last() {
                if is_current(at, slot) {
                    return;
                }
                slots.pop();
                self.len -= 1;
            }
            first.remove();
        }
    }
}
