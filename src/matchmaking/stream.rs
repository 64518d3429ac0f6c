//! What nodes and a queue's coordinator say to each other through the store.
//!
//! An event carries the whole of each record that it changes, with a revision. So a node can take
//! events and answers in any mix, and end up with the newest.

mod answer;
mod screen;
mod sweep;
mod tables;

use std::time::Duration;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

#[cfg(test)]
pub(super) use self::tables::{LOCKS, TICKETS};
pub(super) use self::{
    answer::{Answer, Question},
    screen::Intake,
    sweep::{abandoned_queues, sweep},
    tables::{Cooldown, Lock, Release},
};
use super::{
    Limit, QueueId, RatingChange, ReportRefusal, Ticket, TicketId, TicketRefusal,
    matches::MatchRecord,
};
use crate::{
    NodeId, PlayerId, StoreError,
    store::{Changes, Stream, Transaction},
};

const PREFIX: &str = "match/";

/// The stream of one queue.
pub(super) struct QueueStream;

impl QueueStream {
    pub fn name(queue: &QueueId) -> String {
        format!("{PREFIX}{queue}")
    }

    fn queue(stream: &str) -> &str {
        &stream[PREFIX.len()..]
    }
}

impl Stream for QueueStream {
    type Request = Request;
    type Event = Event;
    type Notice = Depth;
    type State = State;
    type Intake = Intake;
    type Question = Question;
    type Answers = Vec<Answer>;

    fn load(tx: &mut Transaction, stream: &str) -> Result<State, StoreError> {
        tables::load(tx, Self::queue(stream))
    }

    fn screen(
        tx: &mut Transaction,
        stream: &str,
        requests: Vec<Request>,
    ) -> Result<Intake, StoreError> {
        screen::screen(tx, Self::queue(stream), requests)
    }

    fn project(event: &Event, _: &str, changes: &mut Changes) {
        tables::project(event, changes);
    }

    fn answer(
        tx: &mut Transaction,
        stream: &str,
        questions: &[Question],
    ) -> Result<Vec<Answer>, StoreError> {
        answer::answer(tx, Self::queue(stream), questions)
    }
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Request {
    Submit(Application),
    Cancel {
        ticket: TicketId,
        /// The match that the sender knew the ticket to be in.
        offered: Option<Uuid>,
    },
    Answer {
        match_id: Uuid,
        player: PlayerId,
        accept: bool,
    },
    Arrive {
        ticket: TicketId,
        player: PlayerId,
        node: NodeId,
        has_entity: bool,
    },
    Leave {
        ticket: TicketId,
        player: PlayerId,
        node: NodeId,
    },
    /// The node and its players count as gone unless it speaks again within `patience`.
    Alive {
        node: NodeId,
        patience: Duration,
        /// How many queues it coordinates, if it would take this one too.
        leases: Option<usize>,
    },
    Outlook(TicketId),
    Report {
        by: NodeId,
        match_id: Uuid,
        report: Report,
    },
}

/// A ticket that has passed the checks of the node where it was submitted.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Application {
    pub ticket: Ticket,
    /// The id of each signed ping vector, with its player.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub vectors: Vec<(PlayerId, Uuid)>,
    /// Stands unless this turns out to be a ticket that was sent before.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub refusal: Option<Box<TicketRefusal>>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Report {
    Ranks(Vec<u32>),
    NoShow(Vec<PlayerId>),
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Event {
    /// A ticket became live, and holds its players.
    Opened {
        ticket: Ticket,
        /// The signed ping vectors that it used up.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        vectors: Vec<Uuid>,
    },
    /// A live ticket changed. If it closed, its players are free.
    Changed(Ticket),
    /// A ticket that holds no players was refused, or closed for a new reason.
    Noted(Ticket),
    /// A submit named a ticket that exists.
    Repeated(TicketId),
    /// A match changed, and these live tickets with it.
    Match {
        record: Box<MatchRecord>,
        tickets: Vec<Ticket>,
    },
    Rated {
        record: Box<MatchRecord>,
        by: NodeId,
        ranks: Vec<u32>,
        changes: Vec<RatingChange>,
        season: u32,
    },
    ReportRefused {
        by: NodeId,
        match_id: Uuid,
        reason: ReportRefusal,
    },
    Cooldown(Cooldown),
    Outlook {
        ticket: TicketId,
        estimate: Option<Duration>,
        limit: Limit,
    },
    /// A game server is to be freed. Nobody does that before this commits, so a deposed
    /// coordinator cannot free a server that its successor is using.
    Release(Box<Release>),
    Released(Box<Release>),
}

/// How many wait in a queue.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Depth {
    pub tickets: usize,
    pub players: usize,
}

/// What is unfinished in a queue.
pub(super) struct State {
    pub tickets: Vec<Ticket>,
    pub matches: Vec<MatchRecord>,
    #[cfg_attr(not(feature = "handoff"), expect(dead_code))]
    pub releases: Vec<Release>,
}
