//! Counts of seats by role, small enough to add and compare as one number.

use std::iter;

/// A role's number within one search. The queue's own roles start at 1.
pub(super) type RoleNumber = u8;
/// The role of a seat that anyone can take.
pub(super) const ANY_ROLE: RoleNumber = 0;
/// How many role numbers there are.
pub(super) const ROLE_NUMBERS: usize = 16;

/// Seats of one team, in a byte for each role.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Seats(u128);

impl Seats {
    pub const NONE: Self = Self(0);

    pub fn of(role: RoleNumber, count: u8) -> Self {
        Self(u128::from(count) << (8 * role))
    }

    pub fn count(self, role: RoleNumber) -> u8 {
        (self.0 >> (8 * role)) as u8
    }

    pub fn plus(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }

    /// `self` must [contain](Self::contains) `other`.
    pub fn minus(self, other: Self) -> Self {
        Self(self.0 - other.0)
    }

    /// Whether it has at least the seats of `other`, in every role.
    pub fn contains(self, other: Self) -> bool {
        // A role with too few seats borrows from the lowest bit of the next byte.
        const LOWEST_BITS: u128 = u128::MAX / 255;
        let (difference, overflows) = self.0.overflowing_sub(other.0);
        !overflows && (self.0 ^ other.0 ^ difference) & LOWEST_BITS == 0
    }

    /// The larger count of the two, in every role.
    pub fn max_by_role(self, other: Self) -> Self {
        other.by_role().fold(self, |most, (role, count)| {
            most.plus(Self::of(role, count.saturating_sub(most.count(role))))
        })
    }

    /// Each role that has seats, with their number.
    pub fn by_role(mut self) -> impl Iterator<Item = (RoleNumber, u8)> {
        iter::from_fn(move || {
            let role = (self.0 != 0).then(|| self.0.trailing_zeros() as u8 / 8)?;
            let count = self.count(role);
            self = self.minus(Self::of(role, count));
            Some((role, count))
        })
    }

    /// A bit for each role that has seats.
    pub fn role_bits(self) -> u16 {
        self.by_role().fold(0, |bits, (role, _)| bits | 1 << role)
    }
}
