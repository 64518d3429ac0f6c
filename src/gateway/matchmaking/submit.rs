//! Sends a ticket to its queue, and waits to hear whether it got in.

use bevy_ecs::prelude::*;

use super::{polls::Polls, watch};
use crate::{
    gateway::{problem::Problem, state::Gateway, waiters::Waiters},
    matchmaking::{
        SubmitTicket, Ticket, TicketChanged, TicketId, TicketRefusal, TicketStatus,
        remote::{self, Subject, TicketState},
    },
};

/// Each waits with the ticket that it sent, since another party may be trying the same id.
pub(super) type Submits = Waiters<TicketId, Ticket, Ticket>;

pub(super) async fn submit(
    gateway: &Gateway,
    request: SubmitTicket,
) -> Result<TicketState, Problem> {
    let mut ticket = send(gateway, request.clone()).await?;
    match ticket.status() {
        TicketStatus::Refused(TicketRefusal::Unavailable | TicketRefusal::IdTaken) => {}
        // This node refuses some tickets by itself, without reading the database. A repeat of one
        // that got in must give that one, and a player may just have cancelled on another node.
        TicketStatus::Refused(_) | TicketStatus::Matched { .. } => {
            let subject = Subject::Ticket(ticket.id().clone(), ticket.players().next().cloned());
            match watch::find_ticket(gateway, subject).await? {
                Some(stored) if stored.ticket.repeats(&ticket) => return accepted(stored),
                Some(_) => return Err(problem(&TicketRefusal::IdTaken)),
                None => ticket = send(gateway, request).await?,
            }
        }
        _ => {}
    }
    accepted(TicketState { ticket, game: None })
}

async fn send(gateway: &Gateway, request: SubmitTicket) -> Result<Ticket, Problem> {
    let sent = gateway.ask(|world, reply| {
        let ticket = remote::submit(world, request);
        let mut submits = world.resource_mut::<Submits>();
        submits.add_with(ticket.id().clone(), ticket, reply);
    });
    sent.await
}

fn accepted(state: TicketState) -> Result<TicketState, Problem> {
    match state.ticket.status() {
        TicketStatus::Refused(refusal) => Err(problem(refusal)),
        _ => Ok(state),
    }
}

fn problem(refusal: &TicketRefusal) -> Problem {
    match refusal {
        TicketRefusal::Unavailable => Problem::unavailable(refusal),
        TicketRefusal::Cooldown(_, until) => {
            Problem::conflict(refusal.code(), refusal).until(*until)
        }
        _ => Problem::conflict(refusal.code(), refusal),
    }
}

pub(super) fn answer_submits(
    mut changes: MessageReader<TicketChanged>,
    mut submits: ResMut<Submits>,
    mut polls: ResMut<Polls>,
) {
    for TicketChanged { ticket, .. } in changes.read() {
        let id = ticket.id();
        if ticket.status().is_live() && submits.is_awaited(id) {
            polls.note(id);
        }
        submits.answer_if(id, |sent| sent.repeats(ticket), || ticket.clone());
    }
}
