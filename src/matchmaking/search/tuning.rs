//! The constants behind wait costs.
//!
//! They were fitted on simulated queues of several shapes, of up to 100 tickets a second. None
//! has a unit, so they hold for any weights, rating scale and rate. A small change to any of them
//! makes little difference.

/// The savings a second that make waiting worth while, for each player of a match, as a share of
/// the weight of waiting.
pub(super) const REQUIRED_SAVINGS: f32 = 0.45;
/// How strongly an approaching time-out raises a wait cost.
pub(super) const URGENCY: f32 = 0.3;
/// The share of the wait so far that is added to a wait cost. A long wait is evidence that the
/// estimate was too hopeful.
pub(super) const WAIT_SO_FAR: f32 = 0.07;
/// The same where teams have roles, differ or may be short. The estimate knows nothing of seats, so
/// only the wait shows that a ticket's are scarce.
pub(super) const WAIT_SO_FAR_IF_SHAPED: f32 = 0.27;

/// The share of the distance in rating that counts in a match with a future arrival.
pub(super) const DISTANCE: f32 = 0.62;
/// The share of that distance which counts as team gap too among many teams, where swaps cannot
/// even it out.
pub(super) const GAP_AMONG_MANY_TEAMS: f32 = 0.6;
/// The share of the ticket's own latency cost that counts in such a match.
pub(super) const OWN_LATENCY: f32 = 0.55;
/// The share of the arrival's latency cost that counts.
pub(super) const PARTNER_LATENCY: f32 = 0.25;
/// The share that counts of the ticket's wait until `max_rtt` lets it into the region.
pub(super) const OWN_DELAY: f32 = 0.16;
/// The share of the arrival's wait for the same that is added to its latency cost.
pub(super) const PARTNER_DELAY: f32 = 0.6;
/// The share that counts of the wait until the other limits allow the two together.
pub(super) const WIDENING_DELAY: f32 = 0.3;

/// The share of its excess scarcity that a ticket makes up to each of its partners.
pub(super) const EXCESS_SCARCITY: f32 = 0.18;
/// The same for a ticket that asks for one input device or platform, which binds every seat.
pub(super) const EXCESS_SCARCITY_WITH_DEMANDS: f32 = 0.6;
/// The share of the difference that is taken off the wait cost of a ticket that is less scarce than
/// its partners.
pub(super) const LOW_SCARCITY_DISCOUNT: f32 = 0.5;
/// The share that each further player adds to the wait cost of a party, which fits fewer matches.
pub(super) const PARTY_PREMIUM: f32 = 0.14;
/// A wait cost is multiplied by this for each look in which a scorer refused the best lineups.
pub(super) const REFUSAL_PREMIUM: f32 = 1.3;

/// A plan that undoes a match must save this share of a time-out for each further player whom it
/// matches. Plans are rough, and later passes often do better than they foresee.
pub(super) const UNDOING_MARGIN: f32 = 0.25;
