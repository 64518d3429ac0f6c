//! The seam through which a game's own rule steers the search.

use std::{ops::Range, time::Duration};

use super::{Member, Party, PlayerRole, Queue, RoundTrip, SideName, Tags};
use crate::RegionId;

/// Judges groupings that already pass the hard rules.
///
/// A [quality](Verdict::Quality) decides which of the groupings that compete for a ticket wins.
/// After a [veto](Verdict::Veto), or a quality below the queue's
/// [threshold](super::Scoring::threshold), the search tries other groupings of those tickets.
///
/// ```
/// use bevy_wonder::matchmaking::{Candidates, ScoreError, Scorer, Verdict};
///
/// /// Keeps players in their first ten games away from everyone else.
/// struct Placement;
///
/// impl Scorer for Placement {
///     fn score(&mut self, batch: &Candidates, verdicts: &mut [Verdict]) -> Result<(), ScoreError> {
///         for (candidate, verdict) in batch.iter().zip(verdicts) {
///             let players = || candidate.tickets().iter().flat_map(|it| &it.party().players);
///             if players().any(|player| player.games < 10) && players().any(|player| player.games >= 10) {
///                 *verdict = Verdict::Veto;
///             }
///         }
///         Ok(())
///     }
/// }
/// ```
pub trait Scorer: Send {
    /// Called before the first batch of a pass. A pass without candidates does not call it.
    fn begin_pass(&mut self) -> Result<(), ScoreError> {
        Ok(())
    }

    /// Writes one verdict for each candidate. They start as a quality of 1.
    ///
    /// After an error the scorer is not called again in that pass, its earlier verdicts are
    /// dropped, and the queue's [`OnFailure`](super::OnFailure) applies.
    fn score(&mut self, batch: &Candidates, verdicts: &mut [Verdict]) -> Result<(), ScoreError>;
}

/// A [`Scorer`]'s answer for one candidate.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Verdict {
    /// From 0, the worst, to 1. Any other number is a failure of the scorer.
    Quality(f32),
    /// These tickets may not play in these teams in this region.
    Veto,
}

/// Why a [`Scorer`] could not answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ScoreError(String);

impl ScoreError {
    /// An error that tells the operator `cause`.
    pub fn new(cause: impl ToString) -> Self {
        Self(cause.to_string())
    }
}

/// A batch of groupings to score, all of one queue.
#[derive(Debug, Default)]
pub struct Candidates<'a> {
    headers: Vec<CandidateHeader<'a>>,
    tickets: Vec<CandidateTicket<'a>>,
}

#[derive(Debug)]
struct CandidateHeader<'a> {
    queue: &'a Queue,
    region: &'a RegionId,
    measures: MatchMeasures,
    chosen: Tags,
    tickets: Range<usize>,
}

/// What the built-in objective makes of a grouping.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct MatchMeasures {
    pub cost: f32,
    pub spread: f32,
    pub team_gap: f32,
}

impl<'a> Candidates<'a> {
    /// The most players in a batch, over all its candidates.
    pub const MAX_PLAYERS: usize = 1024;
    /// The most players in all the batches of one pass.
    pub const MAX_PLAYERS_A_PASS: usize = 1 << 18;

    /// The candidates, in the order of their verdicts.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Candidate<'_>> {
        self.headers.iter().map(|header| Candidate {
            header,
            tickets: &self.tickets[header.tickets.clone()],
        })
    }

    pub(super) fn push(
        &mut self,
        queue: &'a Queue,
        region: &'a RegionId,
        measures: MatchMeasures,
        chosen: Tags,
        tickets: impl Iterator<Item = CandidateTicket<'a>>,
    ) {
        let start = self.tickets.len();
        self.tickets.extend(tickets);
        self.headers.push(CandidateHeader {
            queue,
            region,
            measures,
            chosen,
            tickets: start..self.tickets.len(),
        });
    }

    pub(super) fn clear(&mut self) {
        self.headers.clear();
        self.tickets.clear();
    }
}

/// Tickets in teams that could play in one region.
#[derive(Clone, Copy, Debug)]
pub struct Candidate<'a> {
    header: &'a CandidateHeader<'a>,
    tickets: &'a [CandidateTicket<'a>],
}

impl<'a> Candidate<'a> {
    /// The tickets, team by team.
    pub fn tickets(&self) -> &'a [CandidateTicket<'a>] {
        self.tickets
    }

    /// Where they would play.
    pub fn region(&self) -> &'a RegionId {
        self.header.region
    }

    /// The built-in [cost](super::Grouping::cost).
    pub fn cost(&self) -> f32 {
        self.header.measures.cost
    }

    /// The highest ticket rating less the lowest.
    pub fn spread(&self) -> f32 {
        self.header.measures.spread
    }

    /// The highest mean rating of a team less the lowest.
    pub fn team_gap(&self) -> f32 {
        self.header.measures.team_gap
    }

    /// The teams of a full match, of which a short one has only the first.
    pub fn teams(&self) -> usize {
        self.header.queue.team_shapes().count()
    }

    /// The seats of a team, taken or not.
    pub fn team_size(&self, team: usize) -> usize {
        let shape = self.header.queue.team_shapes().nth(team);
        shape.map_or(0, |team| team.size)
    }

    /// The side of a team, if the queue has sides.
    pub fn side(&self, team: usize) -> Option<&'a SideName> {
        self.header.queue.team_shapes().nth(team)?.side
    }

    /// How many seats of a full match would be empty.
    pub fn empty_seats(&self) -> usize {
        let players: usize = self.tickets.iter().map(|it| it.party.players.len()).sum();
        self.header.queue.players() - players
    }

    /// The value that the match would have for each `Shared` requirement.
    pub fn chosen(&self) -> &'a Tags {
        &self.header.chosen
    }

    /// Whether the match has begun, and the tickets that are not
    /// [playing](CandidateTicket::is_playing) would join it.
    pub fn is_backfill(&self) -> bool {
        self.tickets.iter().any(CandidateTicket::is_playing)
    }
}

/// One ticket of a [`Candidate`].
#[derive(Clone, Copy, Debug)]
pub struct CandidateTicket<'a> {
    pub(super) party: &'a Party,
    pub(super) region: &'a RegionId,
    /// Where the first player lists the region.
    pub(super) position: u8,
    pub(super) team: u8,
    pub(super) roles: &'a [PlayerRole],
    pub(super) is_playing: bool,
    pub(super) waited_seconds: f32,
}

impl<'a> CandidateTicket<'a> {
    /// The ticket's players and demands.
    pub fn party(&self) -> &'a Party {
        self.party
    }

    /// Its team, counted from 0.
    pub fn team(&self) -> usize {
        self.team.into()
    }

    /// The role of each of its players, in their order. It is empty if its team has no roles.
    pub fn roles(&self) -> &'a [PlayerRole] {
        self.roles
    }

    /// Whether it plays in the match already.
    pub fn is_playing(&self) -> bool {
        self.is_playing
    }

    /// How long it has waited.
    pub fn waited(&self) -> Duration {
        Duration::from_millis((self.waited_seconds * 1000.0 + 0.5) as u64)
    }

    #[cfg(feature = "wasm")]
    pub(crate) fn waited_seconds(&self) -> f32 {
        self.waited_seconds
    }

    /// Each player with their connection to the candidate's region. It is all zeros for a player
    /// who gave none, as a queue with one region allows.
    pub fn players(&self) -> impl ExactSizeIterator<Item = (&'a Member, RoundTrip)> + use<'a> {
        let (region, position) = (self.region, self.position.into());
        self.party.players.iter().map(move |player| {
            (
                player,
                player.rtts.get_near(region, position).unwrap_or_default(),
            )
        })
    }
}
