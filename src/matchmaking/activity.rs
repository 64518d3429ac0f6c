//! What has happened in each queue, for the dashboard's plots.
//!
//! The metrics count only what this node has committed, and Prometheus adds the nodes up. A
//! dashboard asks one node, so this counts every event of the stream. It does so in the rounds, off
//! the tick.

use std::{collections::BTreeMap, ops::AddAssign, sync::Arc};

use bevy_ecs::prelude::*;
use foldhash::HashMap;
use parking_lot::Mutex;

use super::{Ending, Match, MatchedTicket, QueueId, TicketStatus, event::Event};
use crate::{
    RegionId,
    statistics::{Summary, Waits},
};

/// What happened in one queue during some time.
#[derive(Clone, Debug, Default)]
pub(crate) struct QueueActivity {
    /// The tickets that were accepted.
    pub opened: u64,
    /// The tickets that reached the queue's time-out.
    pub timed_out: u64,
    /// The tickets that ended without a match for any other reason.
    pub abandoned: u64,
    /// One for each ticket that got its seats.
    pub waits: Waits,
    /// One for each match that began.
    pub spreads: Summary,
    pub team_gaps: Summary,
    /// One for each player who got a seat, in milliseconds.
    pub round_trips: Summary,
    /// The same, by the region of the match.
    pub regions: BTreeMap<RegionId, Summary>,
}

impl QueueActivity {
    /// Where a queue takes any region, players can make up new ones.
    const MAX_REGIONS: usize = 32;

    fn add_round_trips(&mut self, region: &RegionId, round_trips: &Summary) {
        if self.regions.len() < Self::MAX_REGIONS || self.regions.contains_key(region) {
            *self.regions.entry(region.clone()).or_default() += round_trips;
        }
    }

    fn count_seated<'a>(&mut self, game: &Match, tickets: impl Iterator<Item = &'a MatchedTicket>) {
        let mut round_trips = Summary::default();
        for ticket in tickets {
            self.waits.record(ticket.wait_for(game));
            (ticket.round_trips_to(game)).for_each(|millis| round_trips.record(millis));
        }
        self.round_trips += &round_trips;
        self.add_round_trips(&game.region, &round_trips);
    }
}

impl AddAssign<&Self> for QueueActivity {
    fn add_assign(&mut self, other: &Self) {
        self.opened += other.opened;
        self.timed_out += other.timed_out;
        self.abandoned += other.abandoned;
        self.waits += &other.waits;
        self.spreads += &other.spreads;
        self.team_gaps += &other.team_gaps;
        self.round_trips += &other.round_trips;
        for (region, round_trips) in &other.regions {
            self.add_round_trips(region, round_trips);
        }
    }
}

/// The activity since it was last taken. Rounds count only in an App that has this resource.
#[derive(Resource, Clone, Default)]
pub(crate) struct RecentActivity(Arc<Mutex<HashMap<QueueId, QueueActivity>>>);

impl RecentActivity {
    pub fn take(&self) -> HashMap<QueueId, QueueActivity> {
        std::mem::take(&mut *self.0.lock())
    }

    pub(super) fn count<'a>(&self, events: impl Iterator<Item = &'a Event>) {
        // The tick takes the lock too, so it is not held while a large round is counted.
        let mut counted = HashMap::default();
        events.for_each(|event| count_event(event, &mut counted));
        let mut recent = self.0.lock();
        for (queue, activity) in counted {
            *recent.entry(queue.clone()).or_default() += &activity;
        }
    }
}

fn count_event<'a>(event: &'a Event, counted: &mut HashMap<&'a QueueId, QueueActivity>) {
    if let Event::Opened(ticket) = event {
        (ticket.queues()).for_each(|queue| counted.entry(queue).or_default().opened += 1);
    } else if let Some((game, seated)) = event.seated() {
        let activity = counted.entry(&game.queue).or_default();
        activity.count_seated(game, seated.map(|(_, ticket)| ticket));
        if matches!(event, Event::Match { .. }) {
            activity.spreads.record(game.spread);
            activity.team_gaps.record(game.team_gap);
        }
    }
    for ticket in event.tickets() {
        if let TicketStatus::Ended(why) = ticket.status() {
            let activity = counted.entry(ticket.first_queue()).or_default();
            match why {
                Ending::TimedOut => activity.timed_out += 1,
                _ => activity.abandoned += 1,
            }
        }
    }
}
