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
    Node,
    gateway::{
        problem::Problem,
        state::Gateway,
        waiters::{Reply, Waiters},
    },
    matchmaking::{
        ReportRefusal, ReportRefused, Ticket, TicketId, TicketStatus,
        remote::{self, Feed, FeedItem, LookUp, MatchState, Subject, TicketState, Update},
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
    /// Whether a refusal of a report on the match ends the wait. Any of the match's requests may
    /// have sent that report.
    is_own_refusal: fn(&ReportRefusal) -> bool,
}

impl<T> Condition<T> {
    fn new(is_met: impl Fn(&T) -> bool + Send + Sync + 'static) -> Self {
        Self {
            is_met: Box::new(is_met),
            after_revision: 0,
            is_own_refusal: |_| false,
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

/// Cancels the ticket, and replies once it is closed. A paused one is not offered a match meanwhile.
pub(super) fn cancel(world: &mut World, subject: Subject, reply: Reply<TicketAnswer>) {
    let is_closed = Condition::new(|it: &Ticket| !it.status().is_live());
    let watcher = Some(Watcher::Ticket(is_closed, reply));
    let (number, cancels) = (world.resource_mut::<Watchers>().register(watcher), true);
    remote::look_up(world, LookUp { number, cancels }, subject);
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
    is_own_refusal: fn(&ReportRefusal) -> bool,
    reply: Reply<MatchAnswer>,
) {
    let condition = Condition {
        is_own_refusal,
        ..Condition::new(is_done)
    };
    let mut watchers = world.resource_mut::<Watchers>();
    watchers.matches.add_with(id, condition, reply);
}

fn look_up(world: &mut World, subject: Subject, watcher: Option<Watcher>) {
    let (number, cancels) = (world.resource_mut::<Watchers>().register(watcher), false);
    remote::look_up(world, LookUp { number, cancels }, subject);
}

impl Watchers {
    /// Gives the number of a new look-up, whose answer goes to the watcher.
    fn register(&mut self, watcher: Option<Watcher>) -> u64 {
        self.look_ups_sent += 1;
        let number = self.look_ups_sent;
        self.looking_up.extend(watcher.map(|it| (number, it)));
        number
    }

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
    node: Res<Node>,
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
                        // Its caller hung up before the answer, or a no-show has opened it again.
                        // Without a poll it would never be paused.
                        _ if remote::is_polled_on(ticket, &node)
                            && !polls.contains(ticket.id()) =>
                        {
                            polls.note(ticket.id());
                        }
                        _ => {}
                    }
                }
                watchers.take_update(&update);
            }
            FeedItem::LookedUp(LookUp { number, cancels }, found) => {
                if let Some(Update::Ticket(TicketState { ticket, .. })) = &found
                    && ticket.status().is_live()
                    && !cancels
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
    (watchers.matches).answer_if(
        &refused.match_id,
        |it| (it.is_own_refusal)(&refused.reason),
        answer,
    );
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
