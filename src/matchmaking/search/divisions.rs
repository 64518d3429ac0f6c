//! Keeps apart the tickets that a `Same` requirement would never let meet.

use foldhash::HashMap;
use smallvec::SmallVec;
use smol_str::SmolStr;

use super::rating_order::RatingOrder;

/// A division's number. It is reused once the division is empty.
pub(super) type DivisionNumber = u32;
/// A ticket's values of the tags that divide its queue. It is empty in a queue that none divides.
pub(super) type DivisionKey = SmallVec<[SmolStr; 1]>;

/// An order of ratings for each division, so that a walk meets no ticket of another.
#[derive(Debug)]
pub(super) struct Divisions {
    /// The first has the empty key, and is never freed.
    list: Vec<Division>,
    numbers: HashMap<DivisionKey, DivisionNumber>,
    free: Vec<DivisionNumber>,
}

#[derive(Debug, Default)]
struct Division {
    key: DivisionKey,
    tickets: usize,
    order: RatingOrder,
}

impl Default for Divisions {
    fn default() -> Self {
        Self {
            list: vec![Division::default()],
            numbers: HashMap::default(),
            free: Vec::new(),
        }
    }
}

impl Divisions {
    /// Counts a ticket into the division with this key.
    pub fn join(&mut self, key: DivisionKey) -> DivisionNumber {
        if key.is_empty() {
            return 0;
        }
        let number = *self.numbers.entry(key).or_insert_with_key(|key| {
            let number = self.free.pop().unwrap_or_else(|| {
                self.list.push(Division::default());
                self.list.len() as DivisionNumber - 1
            });
            self.list[number as usize].key.clone_from(key);
            number
        });
        self.list[number as usize].tickets += 1;
        number
    }

    /// Counts out a ticket that has left the division's order.
    pub fn leave(&mut self, number: DivisionNumber) {
        if number == 0 {
            return;
        }
        let division = &mut self.list[number as usize];
        division.tickets -= 1;
        if division.tickets == 0 {
            self.numbers.remove(&division.key);
            self.free.push(number);
        }
    }

    pub fn order(&self, number: DivisionNumber) -> &RatingOrder {
        &self.list[number as usize].order
    }

    pub fn order_mut(&mut self, number: DivisionNumber) -> &mut RatingOrder {
        &mut self.list[number as usize].order
    }

    pub fn orders(&self) -> impl ExactSizeIterator<Item = &RatingOrder> {
        self.list.iter().map(|division| &division.order)
    }

    pub fn orders_mut(&mut self) -> impl Iterator<Item = &mut RatingOrder> {
        self.list.iter_mut().map(|division| &mut division.order)
    }
}
