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

/// One step towards a game server.
enum Step {
    Claimed(GameServer),
    Confirmed(GameServer),
}

struct Unreleased {
    release: Release,
    failures: u32,
    not_before: Timestamp,
}

impl From<&Release> for Unreleased {
    fn from(release: &Release) -> Self {
        Self {
            release: release.clone(),
            failures: 0,
            not_before: Timestamp::default(),
        }
    }
}

#[derive(Default)]
pub struct Allocations {
    /// The committed revision of each match that is due an attempt, oldest match first.
    due: BTreeMap<Uuid, u32>,
    /// The matches that have just failed, and when they may try again.
    resting: BTreeMap<Uuid, Timestamp>,
    attempts: BTreeMap<Uuid, Job<Result<Step, AllocationError>>>,
    unreleased: VecDeque<Unreleased>,
    releases: Vec<Job<(Unreleased, Result<(), AllocationError>)>>,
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
        allocations.unreleased = state.releases.iter().map(Unreleased::from).collect();
        allocations
    }

    pub fn committed(&mut self, event: &Event) {
        match event {
            Event::Match { record, .. } => self.note(record),
            Event::Release(release) => self.unreleased.push_back((&**release).into()),
            _ => {}
        }
    }

    /// When what has just failed is tried again.
    pub fn alarms(&self) -> impl Iterator<Item = Timestamp> {
        let release = self.unreleased.front().map(|it| it.not_before);
        self.resting.values().copied().chain(release)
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
        let now = coordinator.context().now;
        self.resting.retain(|_, at| *at > now);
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
            && let Some(due) = self.unreleased.pop_front_if(|it| it.not_before <= now)
        {
            let allocator = handoff.allocator.clone();
            self.releases.push(Job::start(store, move || {
                let outcome = allocator.release(due.release.match_id, &due.release.server);
                (due, outcome)
            }));
        }
    }

    fn finish(&mut self, coordinator: &mut Coordinator, handoff: &Handoff) {
        let (retries, now) = (handoff.retries, coordinator.context().now);
        let attempts = |error: &AllocationError| match error.is_transient() {
            true => retries.attempts,
            false => 1,
        };
        let mut errors = Vec::new();
        self.attempts.retain(|&id, job| {
            match job.poll() {
                None => return true,
                Some(Ok(Step::Claimed(server))) => coordinator.claimed(id, server),
                Some(Ok(Step::Confirmed(server))) => coordinator.confirmed(id, server),
                Some(Err(error)) => {
                    coordinator.not_placed(id, attempts(&error));
                    // Another region is tried at once.
                    let record = coordinator.allocating(id);
                    if record.is_some_and(|record| record.placement.attempts > 0) {
                        self.resting.insert(id, now + retries.pause);
                    }
                    errors.push(("get", error));
                }
            }
            false
        });
        for (mut due, outcome) in self.releases.iter_mut().filter_map(Job::poll) {
            (due.failures, due.not_before) = (due.failures + 1, now + retries.pause);
            match &outcome {
                Err(error) if due.failures < attempts(error) => self.unreleased.push_back(due),
                // A server that cannot be released is left to its lease, or to stop itself.
                _ => coordinator.events.push(Event::Released(due.release.into())),
            }
            errors.extend(outcome.err().map(|error| ("release", error)));
        }
        self.releases.retain(|job| !job.is_idle());

        let queue = &coordinator.context().queue.id;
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

fn attempt(allocator: &dyn Allocator, record: &MatchRecord) -> Result<Step, AllocationError> {
    let game = &record.game;
    let ids = |team: &Team| team.players().map(|player| player.id.clone()).collect();
    let teams = game.teams.iter().map(ids).collect();
    let roster = Roster::new(game.id, game.queue.as_str(), teams);
    match record.placement.server.as_deref() {
        None => {
            let server = allocator.allocate(&roster, &game.region, &record.placement.failed)?;
            Ok(Step::Claimed(server))
        }
        Some(server) => {
            allocator.confirm(&roster, server)?;
            Ok(Step::Confirmed(server.clone()))
        }
    }
}
