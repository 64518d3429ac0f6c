//! Calls the allocator for a coordinator, off the tick.
//!
//! A call is made only for a decision that has committed. So a coordinator that dies or is deposed
//! has done nothing that its successor would not do again.

use std::{
    collections::{BTreeMap, VecDeque},
    time::Duration,
};

use bevy_ecs::prelude::*;
use tracing::warn;
use uuid::Uuid;

use super::Handoff;
use crate::{
    Printable, Timestamp,
    handoff::{AllocationError, Allocator, GameServer, Roster},
    matchmaking::{
        Team,
        coordinator::Coordinator,
        job::Job,
        lines::Lines,
        matches::{MatchRecord, Phase},
        meters,
        stream::{Event, Release, State},
    },
    store::Store,
};

/// The most attempts, and the most releases, that one queue has under way. Each takes a thread.
const MAX_CALLS: usize = 16;

/// The least time between two warnings. The metrics count every failure.
const QUIET: Duration = Duration::from_secs(10);

/// A failure comes with the server that it had already taken, if any.
type Attempt = Result<GameServer, (AllocationError, Option<Box<GameServer>>)>;

#[derive(Default)]
pub struct Allocations {
    /// The committed revision of each match that is due an attempt, oldest match first.
    due: BTreeMap<Uuid, u32>,
    /// The matches that have just failed, and when they may try again.
    resting: BTreeMap<Uuid, Timestamp>,
    attempts: BTreeMap<Uuid, Job<Attempt>>,
    unreleased: VecDeque<Release>,
    releases: Vec<Job<(Release, Result<(), AllocationError>)>>,
    next_warning: Timestamp,
}

pub(super) fn work(mut lines: ResMut<Lines>, handoff: Res<Handoff>, store: Res<Store>) {
    for lead in lines.leads() {
        let (allocations, coordinator) = (&mut lead.allocations, &mut lead.coordinator);
        allocations.start(coordinator, &handoff, &store);
        allocations.finish(coordinator, &handoff);
    }
}

impl Allocations {
    pub fn resume(state: &State) -> Self {
        let mut allocations = Self::default();
        state.matches.iter().for_each(|it| allocations.note(it));
        allocations.unreleased = state.releases.iter().cloned().collect();
        allocations
    }

    pub fn committed(&mut self, event: &Event) {
        match event {
            Event::Match { record, .. } => self.note(record),
            Event::Release(release) => self.unreleased.push_back((**release).clone()),
            _ => {}
        }
    }

    /// When each match that has just failed tries again.
    pub fn alarms(&self) -> impl Iterator<Item = Timestamp> {
        self.resting.values().copied()
    }

    fn note(&mut self, record: &MatchRecord) {
        if record.phase == Phase::Allocating {
            let due = self.due.entry(record.game.id).or_default();
            *due = record.revision.max(*due);
        } else if !record.phase.is_pending() {
            self.due.remove(&record.game.id);
        }
    }

    fn start(&mut self, coordinator: &Coordinator, handoff: &Handoff, store: &Store) {
        self.resting.retain(|_, at| *at > coordinator.context().now);
        let mut rested = self
            .due
            .extract_if(.., |id, _| !self.resting.contains_key(id));
        while self.attempts.len() < MAX_CALLS
            && let Some((id, revision)) = rested.next()
        {
            let record = coordinator.allocating(id);
            if let Some(record) = record.filter(|it| it.revision == revision).cloned() {
                let allocator = handoff.allocator.clone();
                let start = || Job::start(store, move || attempt(&*allocator, &record));
                self.attempts.entry(id).or_insert_with(start);
            }
        }
        while self.releases.len() < MAX_CALLS
            && let Some(release) = self.unreleased.pop_front()
        {
            let allocator = handoff.allocator.clone();
            self.releases.push(Job::start(store, move || {
                let outcome = allocator.release(release.match_id, &release.server);
                (release, outcome)
            }));
        }
    }

    fn finish(&mut self, coordinator: &mut Coordinator, handoff: &Handoff) {
        let mut errors = Vec::new();
        self.attempts.retain(|&id, job| {
            match job.poll() {
                None => return true,
                Some(Ok(server)) => coordinator.placed(id, server),
                Some(Err((error, server))) => {
                    let retries = handoff.retries;
                    let attempts = if error.is_transient() {
                        retries.attempts
                    } else {
                        1
                    };
                    coordinator.not_placed(id, server.map(|it| *it), attempts);
                    // Another region is tried at once.
                    let record = coordinator.allocating(id);
                    if record.is_some_and(|record| record.placement.attempts > 0) {
                        let until = coordinator.context().now + retries.pause;
                        self.resting.insert(id, until);
                    }
                    errors.push(("get", error));
                }
            }
            false
        });
        // A server that cannot be released is left to its lease, or to stop itself.
        for (release, outcome) in self.releases.iter_mut().filter_map(Job::poll) {
            errors.extend(outcome.err().map(|error| ("release", error)));
            coordinator.events.push(Event::Released(Box::new(release)));
        }
        self.releases.retain(|job| !job.is_idle());

        let (queue, now) = (&coordinator.context().queue.id, coordinator.context().now);
        for (verb, error) in errors {
            meters::allocation_failed(queue);
            if now >= self.next_warning {
                let cause = error.to_string();
                warn!(%queue, "could not {verb} a game server: {}", Printable(&cause));
                self.next_warning = now + QUIET;
            }
        }
    }
}

fn attempt(allocator: &dyn Allocator, record: &MatchRecord) -> Attempt {
    let game = &record.game;
    let ids = |team: &Team| team.players().map(|player| player.id.clone()).collect();
    let teams = game.teams.iter().map(ids).collect();
    let roster = Roster::new(game.id, game.queue.as_str(), teams);
    let server = allocator.allocate(&roster, &game.region, &record.placement.failed);
    let server = server.map_err(|error| (error, None))?;
    match allocator.confirm(&roster, &server) {
        Ok(()) => Ok(server),
        Err(error) => Err((error, Some(server.into()))),
    }
}
