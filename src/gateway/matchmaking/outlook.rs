//! Asks the search what a waiting ticket can expect.

use std::time::Duration;

use bevy_ecs::prelude::*;

use crate::{
    Clock,
    gateway::{
        state::Gateway,
        waiters::{Reply, Waiters},
    },
    matchmaking::{
        AskOutlook, LiveTickets, Outlook, OutlookFound, TicketChanged, TicketId, TicketOutlook,
    },
};

/// An outlook costs the search far more than a request costs the gateway, so one serves this long.
const FRESH_FOR: Duration = Duration::from_secs(3);
/// A queue that has no coordinator gives none, and the ticket is then shown without.
const LONGEST_WAIT: Duration = Duration::from_secs(2);

pub(super) type Outlooks = Waiters<TicketId, Option<Outlook>>;

pub(super) async fn find(gateway: &Gateway, id: TicketId) -> Option<Outlook> {
    let asked = gateway.ask_within(LONGEST_WAIT, |world, reply| ask(world, id, reply));
    asked.await.ok()??
}

fn ask(world: &mut World, id: TicketId, reply: Reply<Option<Outlook>>) {
    let Some(entity) = world.resource::<LiveTickets>().get(&id) else {
        return reply.send(None);
    };
    let now = world.resource::<Clock>().now();
    match world.get::<TicketOutlook>(entity) {
        Some(last) if (last.at..last.at + FRESH_FOR).contains(&now) => {
            reply.send(Some(last.outlook));
        }
        _ => {
            let mut outlooks = world.resource_mut::<Outlooks>();
            let is_asked = outlooks.is_awaited(&id);
            outlooks.add(id.clone(), reply);
            if !is_asked {
                world.trigger(AskOutlook::new(id));
            }
        }
    }
}

pub(super) fn answer_outlooks(
    mut found: MessageReader<OutlookFound>,
    mut changes: MessageReader<TicketChanged>,
    mut outlooks: ResMut<Outlooks>,
) {
    for found in found.read() {
        outlooks.answer(&found.ticket, &Some(found.outlook));
    }
    // A ticket that has stopped waiting gets no outlook.
    for changed in changes.read() {
        outlooks.answer(changed.ticket.id(), &None);
    }
}
