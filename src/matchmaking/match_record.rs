//! A match as its coordinator keeps it, from the search's proposal to its result.

use std::{sync::Arc, time::Duration};

use super::{CallOff, Match};
use crate::{RegionId, Timestamp};

#[cfg(feature = "handoff")]
pub(super) use crate::handoff::GameServer;
/// A build without the feature keeps what one with it has stored.
#[cfg(not(feature = "handoff"))]
pub(super) type GameServer = serde_json::Value;

/// A match, and how far it has come.
///
/// A backfill has a record of its own while its newcomers pass the ready check and the hand-off.
/// It has the id of the match that they are to join, and only the newcomers in its teams. A match
/// has one such record at a time, so no seat can be given twice.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct MatchRecord {
    pub game: Arc<Match>,
    pub revision: u32,
    pub phase: Phase,
    /// When it began, and until then when it was proposed.
    pub started_at: Timestamp,
    /// In a queue with backfill, the longest that any of its tickets had waited. The queue's limits
    /// stay as wide for newcomers as they were then, even if that ticket's players have left.
    pub longest_wait: Option<Duration>,
    pub placement: Placement,
    /// In a backfill's record, the revision of the roster that has its newcomers.
    pub backfill: Option<u64>,
}

impl MatchRecord {
    /// The record of a match that the search has just proposed.
    pub fn new(game: Match) -> Self {
        Self {
            started_at: game.at,
            game: Arc::new(game),
            revision: 0,
            phase: Phase::ReadyCheck,
            placement: Placement::default(),
            backfill: None,
            longest_wait: None,
        }
    }

    /// The next revision.
    pub fn in_phase(mut self, phase: Phase) -> Self {
        self.revision += 1;
        self.phase = phase;
        self
    }

    /// The next revision of a match that is being played.
    pub fn revised(mut self, change: impl FnOnce(&mut Match)) -> Self {
        change(Arc::make_mut(&mut self.game));
        self.in_phase(Phase::Started)
    }

    /// The next revision of a match that is being played, if a backfill's newcomers fit into it.
    pub fn joined_by(&self, backfill: &Self) -> Option<Self> {
        let mut game = (*self.game).clone();
        for (index, team) in backfill.game.teams.iter().enumerate() {
            for ticket in &team.tickets {
                game.add_newcomers(index, ticket, backfill.game.at)?;
            }
        }
        let mut joined = self.clone().revised(|own| *own = game);
        joined.longest_wait = self.longest_wait.max(backfill.longest_wait);
        Some(joined)
    }

    /// Whether its queue had backfill when it was made.
    pub fn allows_backfill(&self) -> bool {
        self.longest_wait.is_some()
    }

    /// Whether it has seats for newcomers, unless its time for them is over.
    pub fn wants_newcomers(&self) -> bool {
        self.phase == Phase::Started
            && self.game.open_until.is_some()
            && self.game.has_empty_seats()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Phase {
    ReadyCheck,
    Allocating,
    Started,
    Finished,
    CalledOff(CallOff),
}

impl Phase {
    /// Whether the match holds live tickets.
    pub fn is_pending(self) -> bool {
        matches!(self, Self::ReadyCheck | Self::Allocating)
    }
}

/// How far the search for a game server has come, so that a new coordinator carries on from there.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Placement {
    /// The regions to try after the match's own, best first.
    pub other_regions: Vec<RegionId>,
    /// The failed attempts in the match's region.
    pub attempts: u32,
    /// The servers that did not acknowledge the roster.
    pub failed: Vec<GameServer>,
    pub server: Option<Box<GameServer>>,
}
