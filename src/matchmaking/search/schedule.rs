//! Decides when the search looks at a ticket again.
//!
//! A new ticket finds its partners in its own first look. Later looks are for what time changes:
//! limits widen and wait costs rise. A short queue can afford one for every ticket every second or
//! so. A long queue spaces them out, so that a pass costs what has changed and not what waits.

use std::time::Duration;

use super::{
    settings::{PASS_INTERVAL, Settings},
    ticket::WaitingTicket,
    wait_cost::FINAL_SECONDS,
};

/// A queue of up to this many tickets is short, and looks at each twice as often as usual.
const SHORT_QUEUE: usize = 512;
/// A queue of more tickets than this is long, and looks at each less often than usual.
const LONG_QUEUE: usize = 4096;
/// The tickets that each later pass takes on, of those that one pass had no time for.
const POSTPONED_PER_PASS: usize = 400;
/// A match after a long pause suggests that other paused tickets have one too, as when a limit has
/// widened for many at once. So each brings this many looks forward into the next pass.
const EARLY_LOOKS_PER_MATCH: usize = 16;
/// A ticket counts as paused for long once it has waited this many usual pauses.
const LONG_PAUSE: f32 = 4.0;
/// After a rush, the next pass comes this much later for each ticket of the rush, so that the
/// search leaves some of the processor to other work.
const INTERVAL_PER_TICKET: Duration = Duration::from_micros(5);
/// The longest time between passes. Two of them still fit in a ticket's [`FINAL_SECONDS`].
const MAX_PASS_INTERVAL: Duration = Duration::from_millis(500);
/// Keeps rounding from putting a look just before the moment that it is meant for.
const ROUNDING_SECONDS: f32 = 1e-3;

/// The pace of looks in one queue.
#[derive(Debug, Default)]
pub(super) struct Schedule {
    /// The looks that the next pass takes before their time.
    early_looks: usize,
    /// The greatest length of the queue that the pause of any waiting ticket may be based on.
    longest_queue: usize,
    /// The tickets that were due in the last pass, and those that have been inserted since.
    recent_tickets: usize,
}

impl Schedule {
    /// The least time from the last pass to the next.
    pub fn pass_interval(&self) -> Duration {
        let tickets = u32::try_from(self.recent_tickets).unwrap_or(u32::MAX);
        (INTERVAL_PER_TICKET * tickets).clamp(PASS_INTERVAL, MAX_PASS_INTERVAL)
    }

    /// How many looks the next pass takes before their time.
    pub fn early_looks(&self, queue_length: usize) -> usize {
        if self.has_shrunk(queue_length) {
            usize::MAX
        } else {
            self.early_looks
        }
    }

    pub fn record_insert(&mut self) {
        self.recent_tickets = self.recent_tickets.saturating_add(1);
    }

    /// Notes that a pass has taken `due` tickets, including the [early](Self::early_looks) ones.
    pub fn record_pass(&mut self, due: usize, queue_length: usize) {
        if self.has_shrunk(queue_length) {
            self.longest_queue = 0;
        }
        (self.recent_tickets, self.early_looks) = (due, 0);
    }

    /// Notes that the look at a ticket ended in a match. `is_behind` tells whether the pass had to
    /// postpone other looks.
    pub fn record_match(&mut self, waited: f32, is_behind: bool, settings: &Settings) {
        let was_paused =
            self.longest_queue > LONG_QUEUE && waited > LONG_PAUSE * usual_pause(settings);
        if is_behind || was_paused {
            self.early_looks += EARLY_LOOKS_PER_MATCH;
        }
    }

    /// Notes the length of the queue at the time when pauses are set.
    pub fn record_length(&mut self, queue_length: usize) {
        self.longest_queue = self.longest_queue.max(queue_length);
    }

    /// Whether the queue is now so much shorter that the pauses of its tickets are too long.
    fn has_shrunk(&self, queue_length: usize) -> bool {
        self.longest_queue > LONG_QUEUE.max(4 * queue_length)
    }
}

/// The wait at which a ticket that is looked at now has its next look.
pub(super) fn next_look(
    ticket: &WaitingTicket,
    waited: f32,
    queue_length: usize,
    settings: &Settings,
) -> f32 {
    let stretch = (queue_length as f32 / LONG_QUEUE as f32).max(1.0);
    let playable = ticket.first_playable_wait(settings);
    let pause = if waited >= settings.timeout - FINAL_SECONDS {
        stretch * FINAL_SECONDS / 4.0
    } else if waited < playable {
        playable - waited + ROUNDING_SECONDS
    } else {
        let usual = usual_pause(settings) * if ticket.is_always_refused() { 2.0 } else { 1.0 };
        let usual = if queue_length <= SHORT_QUEUE {
            usual / 2.0
        } else {
            usual
        };
        let usual = usual.min(settings.timeout / 8.0);
        // The pause grows with the wait, since a ticket that has found nobody for long is the
        // least likely to find somebody now.
        (usual + waited * (stretch - 1.0) / 8.0).min(usual * stretch)
    };
    after_pause(waited, pause, settings)
}

/// The wait at which a ticket gets the look that a pass had no time for. `rank` counts the
/// tickets that the pass postponed before it.
pub(super) fn postponed_look(rank: usize, waited: f32, settings: &Settings) -> f32 {
    let passes = 1 + rank / POSTPONED_PER_PASS;
    after_pause(
        waited,
        passes as f32 * PASS_INTERVAL.as_secs_f32(),
        settings,
    )
}

/// The usual seconds between looks. A larger match has more tickets that can find it,
/// so each can look less often.
fn usual_pause(settings: &Settings) -> f32 {
    if settings.players == 2 { 1.0 } else { 2.5 }
}

/// The wait at the end of a pause. No pause runs past the start of the ticket's [`FINAL_SECONDS`],
/// when it must have a look, or past its time-out, when it must leave the rating order.
fn after_pause(waited: f32, pause: f32, settings: &Settings) -> f32 {
    let final_wait = settings.timeout - FINAL_SECONDS;
    let deadline = if waited < final_wait {
        final_wait
    } else {
        settings.timeout
    };
    (waited + pause).min(deadline + ROUNDING_SECONDS)
}
