//! Turns committed events and answers into entities and notifications.

use bevy_ecs::prelude::*;
use uuid::Uuid;

use super::{
    follow,
    live_tickets::{LiveTickets, Progress},
};
use crate::{
    Node, PlayerId, Players, Timestamp,
    matchmaking::{
        CallOff, Ending, Match, Outlook, Ticket, TicketId, TicketRefusal, TicketStatus,
        event::Event,
        match_record::{MatchRecord, Phase},
        notifications::*,
        protocol::{Answer, Question},
        queue_links::QueueLinks,
        rounds::Matchmaking,
    },
    notify::notify,
    stream::{Driver, News},
};

/// It takes the whole world, since the game's observers run as each notification is given.
pub fn deliver(world: &mut World) {
    // Until the node knows its number, it cannot tell which events are its own.
    if world.resource::<Node>().id().is_none() {
        return;
    }
    let mut slice = driver(world).budget.begin();
    while slice.step()
        && let Some(news) = driver(world).next_news()
    {
        match news {
            News::Event(logged) | News::OwnEvent(logged) => {
                take_event(world, logged.event, logged.at)
            }
            News::Answer(answer) => take_answer(world, answer),
            News::Gap => ask_again(world),
        }
    }
    driver(world).budget.end(slice);
}

fn driver(world: &mut World) -> &mut Driver<Matchmaking> {
    &mut world.resource_mut::<QueueLinks>().into_inner().driver
}

/// The node was cut off for longer than history is kept.
fn ask_again(world: &mut World) {
    let mut ids = Vec::from_iter(world.resource::<LiveTickets>().by_id.keys().cloned());
    ids.sort_unstable();
    let driver = driver(world);
    (ids.into_iter()).for_each(|id| driver.ask(Question::Ticket(id)));
}

fn take_event(world: &mut World, event: Event, at: Timestamp) {
    #[cfg(feature = "serve")]
    super::remote::take_event(world, &event);
    let node = world.resource::<Node>().id();
    match event {
        Event::Opened(ticket) | Event::Changed(ticket) => drop(follow::update(world, &ticket)),
        Event::Repeated(id) => {
            let tickets = world.resource_mut::<LiveTickets>().into_inner();
            if let Some(followed) = tickets.by_id.get_mut(&id)
                && followed.ticket.0.revision == 0
            {
                followed.repeated = true;
                driver(world).ask(Question::Ticket(id));
            }
        }
        Event::Match { record, tickets } => take_match(world, &record, &tickets),
        Event::Revised {
            record,
            change,
            tickets,
        } => {
            for ticket in &tickets {
                follow::update(world, ticket);
            }
            #[cfg(feature = "handoff")]
            assign_players_here(world, &record, &tickets);
            let game = record.game;
            notify(world, MatchChanged { game, change });
        }
        Event::Rated {
            record,
            by,
            ranks,
            changes,
            ..
        } => {
            let game = record.game;
            if node == Some(by) {
                close_report(world, game.id);
            }
            if node == Some(by) || has_player(world, &game) {
                notify(
                    world,
                    MatchRated {
                        game,
                        ranks,
                        changes,
                    },
                );
            }
        }
        Event::ReportRefused {
            by,
            match_id,
            reason,
            is_final,
        } => {
            if node == Some(by) && (!is_final || close_report(world, match_id)) {
                notify(world, ReportRefused { match_id, reason });
            }
        }
        Event::Outlook(ticket, outlook) => take_outlook(world, ticket, outlook, at),
        Event::PingsUsed(_)
        | Event::Cooldown(_)
        | Event::CooldownCleared(_)
        | Event::Restricted(_)
        | Event::Explained(..)
        | Event::Release(_)
        | Event::Released(_)
        | Event::RestoredTicket(_)
        | Event::RestoredMatch(_)
        | Event::RestoredLatest(..) => {}
    }
}

/// Tells whether this node was waiting for the answer to a report on the match.
fn close_report(world: &mut World, match_id: Uuid) -> bool {
    let mut tickets = world.resource_mut::<LiveTickets>();
    tickets.reported.remove(&match_id)
}

fn take_match(world: &mut World, record: &MatchRecord, tickets: &[Ticket]) {
    let mut concerned = false;
    for ticket in tickets {
        concerned |= follow::update(world, ticket);
    }
    let game = record.game.clone();
    match record.phase {
        // The match itself goes on, whatever becomes of a backfill.
        _ if record.backfill.is_some() => {}
        Phase::Started if concerned => {
            #[cfg(feature = "handoff")]
            assign_players_here(world, record, tickets);
            notify(world, MatchFound { game });
        }
        Phase::CalledOff(reason) => {
            if reason == CallOff::NoShow {
                concerned = close_report(world, game.id) || has_player(world, &game);
            }
            if concerned {
                notify(world, MatchCalledOff { game, reason });
            }
        }
        _ => {}
    }
}

#[cfg(feature = "handoff")]
fn assign_players_here(world: &mut World, record: &MatchRecord, tickets: &[Ticket]) {
    // The gateway makes the tokens of a polled ticket each time that it is asked for.
    let needs_tokens = |it: &&Ticket| record.placement.server.is_some() && !it.0.is_polled;
    for ticket in tickets.iter().filter(needs_tokens) {
        for (player, state) in ticket.player_states() {
            if follow::is_here(world, (player, state)) {
                crate::matchmaking::handoff::assign(world, record, ticket, player);
            }
        }
    }
}

fn has_player(world: &World, game: &Match) -> bool {
    let players = world.resource::<Players>();
    (game.participants()).any(|it| players.get(&it.player.id).is_some())
}

fn take_outlook(world: &mut World, ticket: TicketId, outlook: Outlook, at: Timestamp) {
    if let Some(entity) = world.resource::<LiveTickets>().get(&ticket) {
        if let Ok(mut entity) = world.get_entity_mut(entity) {
            entity.insert(TicketOutlook { outlook, at });
        }
        notify(world, OutlookFound { ticket, outlook });
    }
}

fn take_answer(world: &mut World, answer: Answer) {
    match answer {
        Answer::Ticket(id, stored) => {
            let followed = world.resource::<LiveTickets>().by_id.get(&id);
            let repeated = followed.is_some_and(|it| it.repeated);
            let sent = followed.filter(|it| it.progress != Progress::Checking);
            match (sent.map(|it| it.ticket.clone()), stored) {
                (Some(_), Some(stored)) => drop(follow::update(world, &stored)),
                // It closed so long ago that nobody knows how.
                (Some(known), None) if known.0.revision > 0 => {
                    follow::close(world, known, TicketStatus::Ended(Ending::Disconnected));
                }
                // The earlier ticket with its id was forgotten between the submit and the question.
                (Some(known), None) if repeated => {
                    follow::refuse(world, known, TicketRefusal::Unavailable);
                }
                _ => {}
            }
        }
        Answer::LiveTicket(ticket) => follow::resume(world, &ticket, |_| false),
        Answer::LatestTicket {
            player,
            ticket,
            record,
        } => take_latest(world, player, ticket, record),
        Answer::Rating(request, stored) => {
            let settings = world.resource::<QueueLinks>().queue(&request.queue);
            let rating = settings.map(|it| it.rating.current(stored.as_ref()));
            notify(world, RatingFound::new(request, rating));
        }
        Answer::Leaderboard(page) => notify(world, page),
        #[cfg(feature = "serve")]
        Answer::LookedUp(look_up, found) => super::remote::take_answer(world, look_up, found),
        #[cfg(feature = "serve")]
        Answer::LongestWaits(found) => world.trigger(found),
        Answer::Later(question) => driver(world).ask(question),
        Answer::Outlook(ticket, outlook, at) => take_outlook(world, ticket, outlook, at),
    }
}

fn take_latest(
    world: &mut World,
    player: PlayerId,
    ticket: Option<Ticket>,
    record: Option<Box<MatchRecord>>,
) {
    if let Some(ticket) = ticket.as_ref().filter(|it| it.status().is_live()) {
        follow::resume(world, ticket, |it| *it == player);
    }
    let record = record.filter(|it| it.phase == Phase::Started && it.game.has_player(&player));
    #[cfg(feature = "handoff")]
    if let (Some(record), Some(ticket)) = (&record, &ticket) {
        crate::matchmaking::handoff::assign(world, record, ticket, &player);
    }
    let game = record.map(|record| record.game);
    notify(
        world,
        TicketFound {
            player,
            ticket,
            game,
        },
    );
}
