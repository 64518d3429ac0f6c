//! Calls the allocator for a coordinator, on threads of their own.
//!
//! A call is made only for a decision that has committed. So a coordinator that dies or is deposed
//! has done nothing that its successor would not do again.

use std::{collections::BTreeMap, time::Duration};

use tracing::warn;
use uuid::Uuid;

use crate::{
    Printable, Timestamp,
    handoff::{AllocationError, Allocator, GameServer},
    matchmaking::{
        QueueId,
        event::{Release, ReleaseKey},
        handoff::{AllocatorSettings, Retries, roster_of},
        match_record::{MatchRecord, Phase},
        metrics,
        replica::QueueState,
    },
    stream::ThreadJob,
};

/// The most attempts, and the most releases, that one queue has under way. Each takes a thread.
const MAX_CALLS: usize = 16;

/// The least time between two warnings. The metrics count every failure.
const WARNING_INTERVAL: Duration = Duration::from_secs(10);

/// Tells a match's first roster from that of each of its backfills.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct RosterId {
    pub match_id: Uuid,
    pub backfill: Option<u64>,
}

impl RosterId {
    pub fn of(record: &MatchRecord) -> Self {
        Self {
            match_id: record.game.id,
            backfill: record.backfill,
        }
    }
}

/// What a call has come to.
pub(super) enum Outcome {
    Claimed(RosterId, GameServer),
    Confirmed(RosterId, GameServer),
    Failed {
        roster: RosterId,
        /// How often one region is tried when it fails in this way.
        attempts: u32,
    },
    /// The server is free, or is left to its lease or to stop itself.
    Released(Release),
}

#[derive(Default)]
pub(super) struct Allocations {
    attempts: BTreeMap<Uuid, (RosterId, ThreadJob<Result<Outcome, AllocationError>>)>,
    /// The attempts that this round has started. A call that ends at once is still left for the
    /// next round, so that in lockstep too a crash can come between a call and its commit.
    new_attempts: Vec<Uuid>,
    /// The matches that have just failed, and when they may try again.
    paused: BTreeMap<Uuid, Timestamp>,
    releases: BTreeMap<ReleaseKey, ReleaseCall>,
    next_warning: Timestamp,
}

#[derive(Default)]
struct ReleaseCall {
    job: ThreadJob<(Release, Result<(), AllocationError>)>,
    failures: u32,
    not_before: Timestamp,
}

impl Allocations {
    /// Starts the calls that are due, the oldest match first.
    pub fn start(
        &mut self,
        queue: &QueueState,
        settings: &AllocatorSettings,
        now: Timestamp,
        lockstep: bool,
    ) {
        self.new_attempts.clear();
        self.paused.retain(|_, until| *until > now);
        let waiting = queue.pending_matches.iter();
        let mut due = waiting.filter(|(id, record)| {
            record.phase == Phase::Allocating && !self.paused.contains_key(id)
        });
        while self.attempts.len() < MAX_CALLS
            && let Some((&id, record)) = due.next()
        {
            self.attempts.entry(id).or_insert_with(|| {
                self.new_attempts.push(id);
                let (allocator, record) = (settings.allocator.clone(), record.clone());
                let (roster, open) = (RosterId::of(&record), queue.open_matches.get(&id).cloned());
                let call = move || attempt(&*allocator, &record, open);
                (roster, ThreadJob::start(lockstep, call))
            });
        }

        let mut running = self
            .releases
            .values()
            .filter(|it| !it.job.is_idle())
            .count();
        let mut unreleased = queue.releases.iter();
        while running < MAX_CALLS
            && let Some((key, release)) = unreleased.next()
        {
            // Freeing a server must come after any call that could still be telling it its roster.
            if self.attempts.contains_key(&release.match_id) {
                continue;
            }
            let call = self.releases.entry(key.clone()).or_default();
            if call.job.is_idle() && call.not_before <= now {
                let (allocator, release) = (settings.allocator.clone(), release.clone());
                running += 1;
                call.job = ThreadJob::start(lockstep, move || {
                    let result = allocator.release(release.match_id, &release.server);
                    (release, result)
                });
            }
        }
    }

    /// Whether [`Self::poll`] has anything to take.
    pub fn has_outcomes(&self) -> bool {
        self.attempts.values().any(|(_, job)| job.is_finished())
            || self.releases.values().any(|call| call.job.is_finished())
    }

    /// Takes the outcomes of the calls that have ended. A release that failed is tried again.
    pub fn poll(&mut self, queue: &QueueId, retries: Retries, now: Timestamp) -> Vec<Outcome> {
        let attempts = |error: &AllocationError| match error.is_transient() {
            true => retries.attempts,
            false => 1,
        };
        let (mut outcomes, mut errors) = (Vec::new(), Vec::new());
        self.attempts
            .retain(|&match_id, &mut (roster, ref mut job)| {
                let is_new = self.new_attempts.contains(&match_id);
                match (!is_new).then(|| job.poll()).flatten() {
                    None => return true,
                    Some(Ok(outcome)) => outcomes.push(outcome),
                    Some(Err(error)) => {
                        let attempts = attempts(&error);
                        outcomes.push(Outcome::Failed { roster, attempts });
                        errors.push(("get", error));
                    }
                }
                false
            });
        self.releases.retain(|_, call| {
            let Some((release, result)) = call.job.poll() else {
                return true;
            };
            (call.failures, call.not_before) = (call.failures + 1, now + retries.pause);
            let tries_again = matches!(&result, Err(error) if call.failures < attempts(error));
            outcomes.extend((!tries_again).then_some(Outcome::Released(release)));
            errors.extend(result.err().map(|error| ("release", error)));
            tries_again
        });

        for (verb, error) in errors {
            metrics::allocation_failed(queue);
            if now >= self.next_warning {
                let cause = error.to_string();
                warn!(%queue, "could not {verb} a game server: {}", Printable(&cause));
                self.next_warning = now + WARNING_INTERVAL;
            }
        }
        outcomes
    }

    /// Keeps a match from trying again before this time.
    pub fn pause(&mut self, match_id: Uuid, until: Timestamp) {
        self.paused.insert(match_id, until);
    }

    /// When what has just failed is tried again.
    pub fn alarms(&self) -> impl Iterator<Item = Timestamp> {
        let releases = self.releases.values().map(|call| call.not_before);
        self.paused.values().copied().chain(releases)
    }
}

/// For a backfill, `open` is the match that its newcomers are to join.
fn attempt(
    allocator: &dyn Allocator,
    record: &MatchRecord,
    open: Option<MatchRecord>,
) -> Result<Outcome, AllocationError> {
    let id = RosterId::of(record);
    let whole = match id.backfill {
        Some(_) => {
            &(open.and_then(|it| it.joined_by(record))).ok_or(AllocationError::RosterRefused)?
        }
        None => record,
    };
    let roster = roster_of(&whole.game, id.backfill.unwrap_or(0));
    match whole.placement.server.as_deref() {
        None => {
            let server =
                allocator.allocate(&roster, &whole.game.region, &whole.placement.failed)?;
            Ok(Outcome::Claimed(id, server))
        }
        Some(server) => {
            allocator.confirm(&roster, server)?;
            Ok(Outcome::Confirmed(id, server.clone()))
        }
    }
}
