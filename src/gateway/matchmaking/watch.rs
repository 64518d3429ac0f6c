//! Looks tickets and matches up, and holds a request until one is in the state that it waits for.
//!
//! Every read goes through a round, so it sees all that any node has answered before.

use std::{
    mem,
    sync::Arc,
    time::{Duration, Instant},
};

use bevy_ecs::prelude::*;
use foldhash::HashMap;
use uuid::Uuid;

use super::polls::Polls;
use crate::{
    gateway::{
        problem::Problem,
        state::Gateway,
        waiters::{Reply, Waiters},
    },
    matchmaking::{
        ReportRefusal, ReportRefused, Ticket, TicketId, TicketStatus,
        remote::{self, Feed, FeedItem, MatchState, Subject, TicketState, Update},
    },
};

/// The most tickets that one tick finds idle, so that a back end's outage makes no long tick.
const IDLE_PER_TICK: usize = 512;

/// `None` if there is no such ticket.
pub(super) type TicketAnswer = Option<TicketState>;
pub(super) type MatchAnswer = Result<Arc<MatchState>, ReportRefusal>;

struct Condition<T> {
    is_met: Box<dyn Fn(&T) -> bool + Send + Sync>,
    /// A look-up can be answered ahead of events that it has seen, and those are no news.
    after_revision: u32,
    /// Whether the request has sent a report, whose refusal then ends its wait.
    has_reported: bool,
}

impl<T> Condition<T> {
    fn new(is_met: impl Fn(&T) -> bool + Send + Sync + 'static) -> Self {
        Self {
            is_met: Box::new(is_met),
            after_revision: 0,
            has_reported: false,
        }
    }

    fn is_met_by(&self, revision: u32, state: &T) -> bool {
        revision > self.after_revision && (self.is_met)(state)
    }
}

/// A request whose look-up is under way.
enum Watcher {
    Ticket(Condition<Ticket>, Reply<TicketAnswer>),
    Match(Condition<MatchState>, Reply<MatchAnswer>),
}

#[derive(Resource, Default)]
pub(super) struct Watchers {
    look_ups_sent: u64,
    looking_up: HashMap<u64, Watcher>,
    tickets: Waiters<TicketId, TicketAnswer, Condition<Ticket>>,
    matches: Waiters<Uuid, MatchAnswer, Condition<MatchState>>,
}

/// The ticket as it stands. It counts as asking for it.
pub(super) async fn find_ticket(
    gateway: &Gateway,
    subject: Subject,
) -> Result<TicketAnswer, Problem> {
    (gateway.ask(|world, reply| ticket(world, subject, |_| true, reply))).await
}

/// The match as it stands.
pub(super) async fn find_match(gateway: &Gateway, id: Uuid) -> Result<MatchAnswer, Problem> {
    (gateway.ask(move |world, reply| game(world, id, |_| true, reply))).await
}

/// Replies with the ticket once it `is_done`, which may be at once. It counts as asking for it.
pub(super) fn ticket(
    world: &mut World,
    subject: Subject,
    is_done: impl Fn(&Ticket) -> bool + Send + Sync + 'static,
    reply: Reply<TicketAnswer>,
) {
    let watcher = Watcher::Ticket(Condition::new(is_done), reply);
    look_up(world, subject, Some(watcher));
}

/// Counts as asking for a ticket, without an answer.
pub(super) fn keep_alive(world: &mut World, id: TicketId) {
    look_up(world, Subject::Ticket(id, None), None);
}

/// Replies with the match once it `is_done`, which may be at once.
pub(super) fn game(
    world: &mut World,
    id: Uuid,
    is_done: impl Fn(&MatchState) -> bool + Send + Sync + 'static,
    reply: Reply<MatchAnswer>,
) {
    let watcher = Watcher::Match(Condition::new(is_done), reply);
    look_up(world, Subject::Match(id), Some(watcher));
}

/// Has those who wait for a match see it as it stands. A report that changes nothing makes no event.
pub(super) fn refresh_match(world: &mut World, id: Uuid) {
    look_up(world, Subject::Match(id), None);
}

/// Replies to a request that is sending a report in this tick, once the match `is_done` or the
/// report is refused.
pub(super) fn report(
    world: &mut World,
    id: Uuid,
    is_done: impl Fn(&MatchState) -> bool + Send + Sync + 'static,
    reply: Reply<MatchAnswer>,
) {
    let condition = Condition {
        has_reported: true,
        ..Condition::new(is_done)
    };
    let mut watchers = world.resource_mut::<Watchers>();
    watchers.matches.add_with(id, condition, reply);
}

fn look_up(world: &mut World, subject: Subject, watcher: Option<Watcher>) {
    let mut watchers = world.resource_mut::<Watchers>();
    watchers.look_ups_sent += 1;
    let number = watchers.look_ups_sent;
    watchers.looking_up.extend(watcher.map(|it| (number, it)));
    remote::look_up(world, number, subject);
}

impl Watchers {
    fn take_update(&mut self, update: &Update) {
        match update {
            Update::Ticket(state) => self.tickets.answer_if(
                state.ticket.id(),
                |it| it.is_met_by(state.revision(), &state.ticket),
                || Some(state.clone()),
            ),
            Update::Match(state) => self.matches.answer_if(
                &state.game().id,
                |it| it.is_met_by(state.revision(), state),
                || Ok(state.clone()),
            ),
        }
    }

    fn take_look_up(&mut self, number: u64, found: Option<Update>) {
        match (self.looking_up.remove(&number), found) {
            (Some(Watcher::Ticket(mut condition, reply)), Some(Update::Ticket(state))) => {
                if (condition.is_met)(&state.ticket) {
                    return reply.send(Some(state));
                }
                condition.after_revision = state.revision();
                (self.tickets).add_with(state.ticket.id().clone(), condition, reply);
            }
            (Some(Watcher::Match(mut condition, reply)), Some(Update::Match(state))) => {
                if (condition.is_met)(&state) {
                    return reply.send(Ok(state));
                }
                condition.after_revision = state.revision();
                self.matches.add_with(state.game().id, condition, reply);
            }
            (Some(Watcher::Ticket(_, reply)), _) => reply.send(None),
            (Some(Watcher::Match(_, reply)), _) => reply.send(Err(ReportRefusal::UnknownMatch)),
            (None, Some(update)) => self.take_update(&update),
            (None, None) => {}
        }
    }
}

pub(super) fn answer_watchers(
    mut commands: Commands,
    mut feed: ResMut<Feed>,
    mut watchers: ResMut<Watchers>,
    mut polls: ResMut<Polls>,
) {
    for item in mem::take(&mut feed.0) {
        match item {
            FeedItem::Update(update) => {
                if let Update::Ticket(TicketState { ticket, .. }) = &update {
                    match ticket.status() {
                        // Its node has gone, or has not been asked, but this one has been.
                        TicketStatus::Paused { .. } if polls.contains(ticket.id()) => {
                            let id = ticket.id().clone();
                            commands.queue(|world: &mut World| keep_alive(world, id));
                        }
                        status if !status.is_live() => polls.forget(ticket.id()),
                        _ => {}
                    }
                }
                watchers.take_update(&update);
            }
            FeedItem::LookedUp(number, found) => {
                if let Some(Update::Ticket(TicketState { ticket, .. })) = &found
                    && ticket.status().is_live()
                {
                    polls.note(ticket.id());
                }
                watchers.take_look_up(number, found);
            }
        }
    }
}

pub(super) fn take_refusal(refused: On<ReportRefused>, mut watchers: ResMut<Watchers>) {
    let answer = || Err(refused.reason.clone());
    (watchers.matches).answer_if(&refused.match_id, |it| it.has_reported, answer);
}

pub(super) fn abandon_idle_tickets(
    mut commands: Commands,
    (gateway, watchers): (Res<Gateway>, Res<Watchers>),
    mut polls: ResMut<Polls>,
) {
    let idle = Duration::from_secs(gateway.limits.ticket_idle_seconds.get().into());
    let (now, is_serving) = (Instant::now(), gateway.check_ready().is_ok());
    for _ in 0..IDLE_PER_TICK {
        let Some(id) = polls.pop_idle(idle, now) else {
            return;
        };
        // A caller who is being held is still asking, and in an outage nobody can ask.
        if watchers.tickets.is_awaited(&id) || !is_serving {
            polls.note(&id);
        } else {
            commands.queue(move |world: &mut World| remote::abandon(world, &id));
        }
    }
}
