//! What the gateway needs in order to serve players who have no entity on any node.

use std::sync::Arc;

use bevy_ecs::prelude::*;

use super::{follow, live_tickets::LiveTickets};
pub(crate) use crate::matchmaking::update::{
    LookUp, MatchState, Stage, Subject, TicketState, Update,
};
use crate::{
    Node, StoreError,
    handoff::TokenMinter,
    matchmaking::{
        Assigned, QueueId, SubmitTicket, Ticket, TicketId,
        event::Event,
        handoff,
        protocol::{Question, Request},
        queue_links::QueueLinks,
        stored::STREAM,
    },
    store::{Logged, Transaction},
};

/// What has come from the stream since the gateway last emptied this, in order. It is filled only
/// where the gateway has added it.
#[derive(Resource, Default)]
pub(crate) struct Feed(pub Vec<FeedItem>);

pub(crate) enum FeedItem {
    Update(Update),
    /// The answer to a [`look_up`].
    LookedUp(LookUp, Option<Update>),
}

/// Submits a polled ticket, and gives it as it was sent.
pub(crate) fn submit(world: &mut World, mut request: SubmitTicket) -> Ticket {
    request.ticket.is_polled = true;
    let sent = Ticket(Arc::new(request.ticket.clone()));
    world.trigger(request);
    sent
}

/// Reads the subject as it stands in the database. A live, polled ticket that is found comes to
/// this node, and waits again if it was paused, unless the look-up cancels it.
pub(crate) fn look_up(world: &mut World, look_up: LookUp, subject: Subject) {
    let mut links = world.resource_mut::<QueueLinks>();
    links.driver.ask(Question::LookUp(look_up, subject));
}

/// A [`LongestWaits`](crate::matchmaking::LongestWaits) answers.
pub(crate) fn ask_for_longest_waits(world: &mut World, queue: Option<QueueId>) {
    let mut links = world.resource_mut::<QueueLinks>();
    links.driver.ask(Question::LongestWaits(queue));
}

/// Whether the ticket is a polled one that was last asked for on this node.
pub(crate) fn is_polled_on(ticket: &Ticket, node: &Node) -> bool {
    ticket.0.is_polled && ticket.player_states().all(|it| it.1.node == node.id())
}

/// Has the players of a polled ticket count as away, unless it has gone to another node.
pub(crate) fn abandon(world: &mut World, id: &TicketId) {
    let ticket = world.resource::<LiveTickets>().ticket(id);
    let (Some(ticket), Some(node)) = (ticket, world.resource::<Node>().id()) else {
        return;
    };
    for (player, state) in ticket.player_states() {
        if ticket.0.is_polled && state.node == Some(node) && !state.has_entity {
            let request = Request::Leave {
                ticket: id.clone(),
                player: player.clone(),
                node,
            };
            let mut links = world.resource_mut::<QueueLinks>();
            links.send(ticket.queue(), request);
        }
    }
}

pub(super) fn take_event(world: &mut World, event: &Event) {
    if let Some(mut feed) = world.get_resource_mut::<Feed>() {
        feed.0.extend(Update::all_in(event).map(FeedItem::Update));
    }
}

pub(super) fn take_answer(world: &mut World, look_up: LookUp, found: Option<Update>) {
    if let Some(Update::Ticket(TicketState { ticket, .. })) = &found
        && ticket.status().is_live()
    {
        if look_up.cancels {
            let request = Request::Cancel {
                ticket: ticket.id().clone(),
                offered: ticket.status().match_id(),
            };
            let mut links = world.resource_mut::<QueueLinks>();
            links.send(ticket.queue(), request);
        } else if ticket.0.is_polled {
            follow::resume(world, ticket, |_| true);
        }
    }
    let mut feed = world.resource_mut::<Feed>();
    feed.0.push(FeedItem::LookedUp(look_up, found));
}

/// The number of the stream's last event.
pub(crate) fn last_event(tx: &mut Transaction) -> Result<u64, StoreError> {
    Ok(tx.stream(STREAM)?.head)
}

/// What each of up to `limit` events after number `after` has changed.
pub(crate) fn updates(
    tx: &mut Transaction,
    after: u64,
    limit: usize,
) -> Result<Vec<Logged<Vec<Update>>>, StoreError> {
    let events = tx.events::<Event>(STREAM, after, limit)?.into_iter();
    let updates = events.map(|Logged { number, at, event }| Logged {
        number,
        at,
        event: Update::all_in(&event).collect(),
    });
    Ok(updates.collect())
}

/// What makes the connect tokens, if there is a hand-off.
pub(crate) fn minter(world: &World) -> Option<Arc<dyn TokenMinter>> {
    handoff::minter(world)
}

/// The way in for each of a ticket's players who is playing on a server, with the token still empty.
pub(crate) fn assignments(state: &TicketState) -> Vec<Assigned> {
    let Some(playing) = state.game.as_ref().filter(|it| it.is_playing()) else {
        return Vec::new();
    };
    let (record, ticket) = (&playing.record, &state.ticket);
    let seated = ticket.players().filter(|it| record.game.has_player(it));
    Vec::from_iter(seated.filter_map(|player| handoff::without_token(record, ticket, player)))
}
