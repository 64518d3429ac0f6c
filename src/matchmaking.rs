//! Competitive matchmaking by latency, skill and party.
//!
//! Add the [`MatchmakingPlugin`], send a [`SubmitTicket`] for each party, and act on
//! [`TicketChanged`] and [`MatchFound`]. When a match is over, a [`ReportResult`] moves the ratings.
//! Nothing is announced before it is committed, so what the game has been told survives a crash.
//!
//! ```
//! use std::time::Duration;
//! use bevy_wonder::{PlayerId, RegionId, matchmaking::*, testing::TestBed};
//!
//! let mut app = TestBed::default().start(|app| {
//!     app.add_plugins(MatchmakingPlugin::new(Queues::built_in()));
//! });
//! let (found, rated) = (app.record::<MatchFound>(), app.record::<MatchRated>());
//!
//! for name in ["ash", "misty"] {
//!     let mut player = Member::with_stored_rating(PlayerId::new(name)?);
//!     player.rtts = [(RegionId::new("eu-west-1")?, 24.0)].into_iter().collect();
//!     let ticket = TicketId::new(format!("{name}-1"))?;
//!     app.send(SubmitTicket::new(ticket, QueueId::new("duel")?, Party::new([player])));
//! }
//! app.advance(Duration::from_secs(30));
//! let game = found.take().remove(0).game;
//! assert_eq!(game.region.as_str(), "eu-west-1");
//!
//! app.send(ReportResult::new(game.queue.clone(), game.id, [1, 2]));
//! assert!(rated.take()[0].changes[0].after.mu > 1500.0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The [`Search`] is plain code, and can be used without an App.

#[cfg(feature = "serve")]
mod activity;
pub(crate) mod admin;
mod checkpoints;
mod coordinator;
mod event;
#[cfg(feature = "handoff")]
mod handoff;
mod ladder;
mod ladders;
mod leaderboard;
mod loader;
mod local;
#[cfg(feature = "serve")]
mod longest_waits;
mod match_ratings;
mod match_record;
mod matches;
mod metrics;
mod notifications;
pub(crate) mod operator;
mod party;
mod plugin;
mod protocol;
mod queue;
mod queue_links;
mod queue_warnings;
mod queues;
mod rating;
mod records;
mod refusal;
mod replica;
mod requests;
mod rounds;
mod scorer;
mod scorers;
mod search;
#[cfg(test)]
mod simulation;
mod stored;
mod systems;
mod tags;
mod ticket;
#[cfg(feature = "serve")]
mod update;
pub(crate) mod wait;

#[cfg(feature = "handoff")]
pub use handoff::{Assigned, HandoffPlugin};
pub use local::LiveTickets;
#[cfg(feature = "serve")]
pub(crate) use local::remote;
pub use matches::{CallOff, Leaver, Match, MatchChange, MatchedTicket, Team};
pub use notifications::{
    LeaderboardFound, MatchCalledOff, MatchChanged, MatchFound, MatchRated, OutlookFound,
    RankedPlayer, RatingChange, RatingFound, ReportRefused, TicketChanged, TicketFound,
    TicketOutlook,
};
pub use party::{
    Attributes, InputDevice, InvalidParty, Member, Party, Platform, Roles, RoundTrip, RoundTrips,
};
pub use plugin::MatchmakingPlugin;
pub use queue::{
    InvalidQueue, OnFailure, PartyRating, PlayerRole, Queue, QueueId, Requirement, RequirementList,
    Scope, Scoring, Side, SideName, TeamShape, Vacancy, Weights, Widening,
};
pub use queue_links::QueueStatus;
pub use queues::Queues;
pub use rating::{Rating, RatingScale};
pub use refusal::{ReportRefusal, TicketRefusal};
pub use requests::{
    AnswerReadyCheck, AskOutlook, CancelTicket, FindLeaderboard, FindRating, FindTicket,
    ReportLeavers, ReportNoShow, ReportResult, StopBackfill, SubmitTicket,
};
pub use scorer::{Candidate, CandidateTicket, Candidates, ScoreError, Scorer, Verdict};
pub use scorers::Scorers;
pub use search::{Backfill, Grouping, Limit, OpenMatch, Outlook, Pass, Placed, Playing, Search};
pub use systems::MatchmakingSystems;
pub use tags::{TagValues, Tags};
pub use ticket::{Ending, Ticket, TicketId, TicketStatus};
#[cfg(feature = "serve")]
pub(crate) use {
    activity::{QueueActivity, RecentActivity},
    longest_waits::LongestWaits,
};
