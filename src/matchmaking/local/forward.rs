//! Takes the game's requests, and passes each to the queue that it is for.

use std::{mem, sync::Arc};

use bevy_ecs::prelude::*;
use tracing::debug;
use uuid::Uuid;

use super::{
    follow,
    live_tickets::{LiveTickets, Progress},
    submit::submit,
};
use crate::{
    Clock, Node, NodeId, PlayerId, Players, StoreStatus,
    config::ConfigStatus,
    matchmaking::{
        Ending, LeaderboardFound, Queue, QueueId, Queues, RatingFound, ReportRefusal,
        ReportRefused, Ticket, TicketId, TicketStatus,
        ladder::Ladder,
        leaderboard::Listing,
        protocol::{Question, Report, Request},
        queue_links::QueueLinks,
        requests::*,
    },
    notify::{Inbox, notify},
};

/// Nothing is put off to a later tick: the game decides how much it asks for in one.
pub fn take_requests(world: &mut World) {
    let starting = match world.contains_resource::<Queues>() {
        true => {
            *world.resource::<StoreStatus>() == StoreStatus::Connecting
                && world.resource::<QueueLinks>().has_queues()
        }
        false => world.resource::<ConfigStatus>().is_loading(),
    };
    if !starting {
        take_tickets(world);
        take_questions(world);
        take_reports(world);
    }
}

fn take_tickets(world: &mut World) {
    // Requests of two types have no order. A cancel comes first if its ticket is already here, so
    // that it makes room for a submit, and otherwise last, since it may be meant for one.
    let mut cancels = Inbox::<CancelTicket>::take(world);
    let mut submits = mem::take(&mut world.resource_mut::<LiveTickets>().deferred);
    submits.append(&mut Inbox::take(world));
    cancels.retain(|request| !cancel(world, &request.ticket));
    for request in submits {
        submit(world, request);
    }
    for CancelTicket { ticket: id } in cancels {
        if !cancel(world, &id) && !cancel_deferred(world, &id) {
            let (ticket, offered) = (id, None);
            world
                .resource_mut::<QueueLinks>()
                .broadcast(&Request::Cancel { ticket, offered });
        }
    }
    #[cfg(feature = "signed_pings")]
    super::pings::run_checks(world);

    for answer in Inbox::<AnswerReadyCheck>::take(world) {
        let request = Request::AnswerReadyCheck {
            match_id: answer.match_id,
            player: answer.player.clone(),
            accept: answer.accept,
        };
        let ticket = ticket_of(world, &answer.player);
        let mut links = world.resource_mut::<QueueLinks>();
        match ticket {
            // This node may not have heard yet which of its queues has found the match.
            Some(ticket) => ticket
                .queues()
                .for_each(|it| links.send(it, request.clone())),
            None => links.broadcast(&request),
        }
    }
}

/// Cancels a ticket of this node, and tells whether there was one.
fn cancel(world: &mut World, id: &TicketId) -> bool {
    let mut tickets = world.resource_mut::<LiveTickets>();
    let Some(followed) = tickets.by_id.get_mut(id) else {
        return false;
    };
    let ticket = followed.ticket.clone();
    debug!(ticket = %id, "cancelling");
    match mem::replace(&mut followed.progress, Progress::Cancelling) {
        Progress::Checking => follow::close(world, ticket, TicketStatus::Ended(Ending::Cancelled)),
        Progress::Sent => {
            let request = Request::Cancel {
                ticket: id.clone(),
                offered: ticket.status().match_id(),
            };
            world
                .resource_mut::<QueueLinks>()
                .send(ticket.queue(), request);
        }
        Progress::Cancelling => {}
    }
    true
}

fn cancel_deferred(world: &mut World, id: &TicketId) -> bool {
    let deferred = &mut world.resource_mut::<LiveTickets>().into_inner().deferred;
    let Some(request) = deferred.extract_if(.., |it| it.ticket.id == *id).last() else {
        return false;
    };
    let ticket = Ticket(Arc::new(request.ticket));
    follow::close(world, ticket, TicketStatus::Ended(Ending::Cancelled));
    true
}

fn ticket_of(world: &World, player: &PlayerId) -> Option<Ticket> {
    Some(
        world
            .resource::<LiveTickets>()
            .holding(player)?
            .ticket
            .clone(),
    )
}

fn take_questions(world: &mut World) {
    for player in mem::take(&mut world.resource_mut::<LiveTickets>().moved) {
        match ticket_of(world, &player) {
            Some(ticket) if ticket.0.revision == 0 => {}
            Some(ticket) => follow::report_presence(world, &ticket, true, |_| false),
            None if world.resource::<Players>().get(&player).is_none() => {}
            None => ask(world, Question::LiveTicket(player)),
        }
    }
    for FindTicket { player } in Inbox::take(world) {
        ask(world, Question::LatestTicket(player));
    }
    for AskOutlook { ticket: id } in Inbox::take(world) {
        if let Some(ticket) = world.resource::<LiveTickets>().ticket(&id)
            && let Some(by) = world.resource::<Node>().id()
        {
            let mut links = world.resource_mut::<QueueLinks>();
            links.send(ticket.first_queue(), Request::Outlook { ticket: id, by });
        }
    }
    for request in Inbox::<FindRating>::take(world) {
        match world.resource::<QueueLinks>().open(&request.queue) {
            Some(link) => {
                let ladder = Ladder::of(&link.queue, request.role.as_ref());
                ask(world, Question::Rating(request, ladder));
            }
            None => notify(world, RatingFound::new(request, None)),
        }
    }
    for request in Inbox::<FindLeaderboard>::take(world) {
        let link = world.resource::<QueueLinks>().open(&request.queue);
        let board = link.and_then(|link| {
            let ladder = Ladder::of(&link.queue, request.role.as_ref());
            (ladder.is_used_by(&link.queue)).then(|| (ladder, Listing::from(&link.queue.rating)))
        });
        match board {
            Some((ladder, listing)) => ask(world, Question::Leaderboard(request, ladder, listing)),
            None => notify(world, LeaderboardFound::empty(request)),
        }
    }
}

fn ask(world: &mut World, question: Question) {
    world.resource_mut::<QueueLinks>().driver.ask(question);
}

/// A report is never refused for an outage: it waits, here or in the driver.
fn take_reports(world: &mut World) {
    let Some(node) = world.resource::<Node>().id() else {
        return;
    };
    // Leavers come before a result of the same tick, so that it can count against them.
    for it in Inbox::<ReportNoShow>::take(world) {
        let missing = Report::NoShow(it.players, world.resource::<Clock>().now());
        report(world, node, &it.queue, it.match_id, missing);
    }
    for it in Inbox::<StopBackfill>::take(world) {
        report(world, node, &it.queue, it.match_id, Report::StopBackfill);
    }
    for it in Inbox::<ReportLeavers>::take(world) {
        let leavers = Report::Leavers(it.players);
        report(world, node, &it.queue, it.match_id, leavers);
    }
    for it in Inbox::<ReportResult>::take(world) {
        report(world, node, &it.queue, it.match_id, Report::Ranks(it.ranks));
    }
}

fn report(world: &mut World, by: NodeId, queue: &QueueId, match_id: Uuid, report: Report) {
    let reason = match (world.resource::<QueueLinks>().open(queue), &report) {
        (None, _) => ReportRefusal::UnknownQueue,
        (_, Report::Ranks(ranks)) if ranks.len() > Queue::MAX_PLAYERS => ReportRefusal::Ranks,
        (_, Report::NoShow(ids, _) | Report::Leavers(ids)) if ids.len() > Queue::MAX_PLAYERS => {
            ReportRefusal::Players
        }
        (Some(_), _) => {
            let unanswered = &mut world.resource_mut::<LiveTickets>().into_inner().reported;
            unanswered.extend(report.is_final().then_some(match_id));
            let request = Request::Report {
                by,
                match_id,
                report,
            };
            return world.resource_mut::<QueueLinks>().send(queue, request);
        }
    };
    notify(world, ReportRefused { match_id, reason });
}
