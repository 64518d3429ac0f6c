//! The constants of the prices.
//!
//! They were fitted together on simulated 1v1 and 5v5 queues of 10 and 100 tickets a second. None
//! has a unit, so they hold for any weights, rating scale and rate. The optimum is flat.

/// The savings a second that make waiting worth while, for each player of a match, as a share of
/// the weight of waiting.
pub(super) const REQUIRED_SAVINGS: f32 = 0.45;
/// How strongly an approaching time-out raises a price.
pub(super) const URGENCY: f32 = 0.3;
/// The share of the wait so far that is added to a price: a long wait is evidence that the
/// estimate was too hopeful.
pub(super) const WAIT_SO_FAR: f32 = 0.07;

/// In a match with a future arrival, the share that counts of the distance in rating.
pub(super) const DISTANCE: f32 = 0.62;
/// The share that counts of the ticket's own toll.
pub(super) const OWN_LATENCY: f32 = 0.55;
/// The share that counts of the arrival's toll.
pub(super) const PARTNER_LATENCY: f32 = 0.25;
/// The share that counts of the wait until `max_rtt` lets the ticket into the region.
pub(super) const OWN_DELAY: f32 = 0.16;
/// The share of the same wait that is added to the arrival's toll.
pub(super) const PARTNER_DELAY: f32 = 0.6;
/// The share that counts of the wait until the other limits allow the two together.
pub(super) const WIDENING_DELAY: f32 = 0.3;

/// The share of its excess scarcity that a ticket makes up to each of its partners.
pub(super) const EXCESS_SCARCITY: f32 = 0.18;
/// The same for a ticket that asks for one input device or platform, which binds every seat.
pub(super) const EXCESS_SCARCITY_WITH_DEMANDS: f32 = 0.6;
/// The share of the difference that is taken off the price of a ticket less scarce than its partners.
pub(super) const LOW_SCARCITY_DISCOUNT: f32 = 0.5;
/// What each further player adds to the price of a party, which fits fewer matches.
pub(super) const PARTY_PREMIUM: f32 = 0.08;
/// What each look in which a scorer refused its best groupings multiplies a price by.
pub(super) const REFUSAL_PREMIUM: f32 = 1.3;
