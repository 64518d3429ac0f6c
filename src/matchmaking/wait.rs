//! Why a ticket has no match yet in one queue, as data and in words.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Limit, QueueId, TicketStatus};
use crate::{RegionId, Timestamp};

/// How a live ticket stands in one of its queues. `Display` says it in a sentence or two.
///
/// The figures come from the queue's coordinator, so there are none while it has not answered.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct QueueWait {
    /// The queue.
    pub queue: QueueId,
    /// What holds the ticket back.
    pub reason: WaitReason,
    /// The wait still to come, as in its [`Outlook`](super::Outlook).
    pub estimate_seconds: Option<f64>,
    /// When it leaves this queue without a match.
    pub times_out_at: Option<Timestamp>,
    /// How many players are in the queue, with its own.
    pub players_waiting: Option<usize>,
    /// How far the queue's `skill_window` has widened for it.
    pub skill_window: Option<f64>,
    /// How far the queue's `max_rtt` has widened for it.
    pub max_rtt_millis: Option<f64>,
    /// The drained regions that it could otherwise be matched in.
    pub drained_regions: Vec<RegionId>,
}

/// What keeps a ticket from a match. In JSON it is a stable name, such as `skill_window`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum WaitReason {
    /// No node coordinates the queue, or the one that does has not answered.
    NoCoordinator,
    /// The queue names a rule module that has not loaded on its coordinator.
    RuleLoading,
    /// The coordinator is new, and has yet to hear from the node of one of its players.
    NodeSilent,
    /// One of its players is away.
    PlayerAway,
    /// It has been offered a match, which not everyone has accepted.
    ReadyCheck,
    /// Its match is being given a game server.
    Allocating,
    /// What its players are told too, in their [`Outlook`](super::Outlook).
    #[serde(untagged)]
    Limit(Limit),
}

impl WaitReason {
    /// What a live ticket waits for, unless that is a match.
    pub(super) fn of_status(status: &TicketStatus) -> Option<Self> {
        match status {
            TicketStatus::Paused { .. } => Some(Self::PlayerAway),
            TicketStatus::ReadyCheck { .. } => Some(Self::ReadyCheck),
            TicketStatus::Allocating { .. } => Some(Self::Allocating),
            _ => None,
        }
    }

    fn words(self) -> &'static str {
        match self {
            Self::NoCoordinator => "no server is matching the queue",
            Self::RuleLoading => "the queue's rule module has not loaded on its coordinator",
            Self::NodeSilent => {
                "a new coordinator has yet to hear from the server that they are on"
            }
            Self::PlayerAway => "a player of the ticket is disconnected",
            Self::ReadyCheck => "a match is found, and not everyone has accepted it yet",
            Self::Allocating => "a match is found, and is being given a game server",
            Self::Limit(limit) => match limit {
                Limit::QueuePaused => "an operator has paused the queue",
                Limit::RegionsDrained => "every region within their reach is drained",
                Limit::Players => "too few players are waiting to fill a match",
                Limit::MaxRtt => "too few others have a good connection to a region of theirs",
                Limit::RttDisparity => "the others' round trips differ too much from theirs",
                Limit::SkillWindow => "too few others are close enough in rating",
                Limit::Demands => {
                    "a ticket's own demand, such as an avoid list, rules out the rest"
                }
                Limit::Requirements => "the queue's `require` rules out too many of the others",
                Limit::PartySizes => "the parties within reach do not add up to full teams",
                Limit::Roles => "the players within reach cannot fill every role",
                Limit::TeamGap => "no teams within reach are as even as `max_team_gap` asks",
                Limit::MaxCost => "their best match costs more than `max_cost`",
                Limit::Unmatched => "their best match costs more than timing out",
                Limit::Scorer => "the queue's rule has vetoed their matches, or has failed",
                Limit::BetterMatchLikely => {
                    "a match is possible, but a better one is likely to come"
                }
            },
        }
    }
}

impl QueueWait {
    /// One with no figures.
    pub(super) fn new(queue: QueueId, reason: WaitReason) -> Self {
        Self {
            queue,
            reason,
            estimate_seconds: None,
            times_out_at: None,
            players_waiting: None,
            skill_window: None,
            max_rtt_millis: None,
            drained_regions: Vec::new(),
        }
    }

    /// The figure that bears on the reason.
    fn figure(&self) -> Option<String> {
        Some(match self.reason {
            WaitReason::Limit(Limit::Players) => format!("{} in all", self.players_waiting?),
            WaitReason::Limit(Limit::MaxRtt) => {
                format!("the limit is now {:.0} ms", self.max_rtt_millis?)
            }
            WaitReason::Limit(Limit::SkillWindow) => {
                format!("the window is now {:.0}", self.skill_window?)
            }
            _ => return None,
        })
    }
}

impl fmt::Display for QueueWait {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "In {}, {}", self.queue, self.reason.words())?;
        if let Some(figure) = self.figure() {
            write!(f, " ({figure})")?;
        }
        f.write_str(".")?;
        if !self.drained_regions.is_empty() {
            let regions = Vec::from_iter(self.drained_regions.iter().map(RegionId::as_str));
            write!(f, " Drained: {}.", regions.join(", "))?;
        }
        match self.estimate_seconds {
            Some(seconds) => write!(f, " A match is expected in about {} s.", seconds.ceil()),
            None => Ok(()),
        }
    }
}
