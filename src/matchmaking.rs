//! Competitive matchmaking by latency, skill and party.

mod party;
mod queue;
mod scorer;
mod search;

pub use party::{
    Attributes, InputDevice, InvalidParty, Member, Party, Platform, RoundTrip, RoundTrips,
};
pub use queue::{InvalidQueue, OnFailure, Queue, QueueId, Scoring, Weights, Widening};
pub use scorer::{Candidate, Candidates, ScoreError, Scorer, Seat, Verdict};
pub use search::{Grouping, Limit, Outlook, Pass, Placed, Search};
