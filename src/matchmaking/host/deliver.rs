//! Turns committed events and answers into entities and notifications.

use bevy_ecs::prelude::*;

use super::{LiveTickets, Progress, follow};
use crate::{
    PlayerId, Players, Timestamp,
    matchmaking::{
        CallOff, Ending, Match, Outlook, Ticket, TicketId, TicketStatus,
        budget::Budget,
        line::{Line, Tick},
        lines::Lines,
        matches::{MatchRecord, Phase},
        meters,
        notifications::*,
        stream::{Answer, Event, Question},
    },
    notify::notify,
};

pub fn deliver(world: &mut World) {
    Budget::spend_in(world, |world, slice| {
        let tick = *world.resource::<Tick>();
        for index in world.resource::<Lines>().turns() {
            if line(world, index).receive(&tick) {
                ask_again(world, index);
            }
            // Requests go first, so that the store has work while the news is delivered.
            let mut slice = match line(world, index).has_requests() {
                true => slice.least(),
                false => slice.clone(),
            };
            // Until the node knows its number, it cannot tell which events are its own.
            while tick.node.is_some() && slice.step() {
                let line = line(world, index);
                if let Some(logged) = line.events.pop_front() {
                    if line.link.committed(logged.number) {
                        meters::committed(&line.queue.id, &logged.event);
                    }
                    if let Some(lead) = &mut line.lead {
                        lead.committed(&logged.event);
                    }
                    take_event(world, index, logged.event, logged.at);
                } else if let Some(answer) = line.answers.pop_front() {
                    take_answer(world, index, answer);
                } else {
                    break;
                }
            }
        }
    });
}

fn line(world: &mut World, index: usize) -> &mut Line {
    &mut world.resource_mut::<Lines>().into_inner().all[index]
}

/// The node was cut off for longer than history is kept.
fn ask_again(world: &mut World, index: usize) {
    let queue = line(world, index).queue.id.clone();
    let followed = world.resource::<LiveTickets>().by_id.iter();
    let own = followed.filter(|(_, it)| *it.ticket.queue() == queue);
    let mut ids: Vec<_> = own.map(|(id, _)| id.clone()).collect();
    ids.sort_unstable();
    let link = &mut line(world, index).link;
    ids.into_iter()
        .for_each(|id| link.ask(Question::Ticket(id)));
}

fn take_event(world: &mut World, index: usize, event: Event, at: Timestamp) {
    let node = world.resource::<Tick>().node;
    match event {
        Event::Opened { ticket, .. } | Event::Changed(ticket) | Event::Noted(ticket) => {
            follow::adopt(world, &ticket);
        }
        Event::Repeated(id) => {
            let known = world.resource::<LiveTickets>().ticket(&id);
            if known.is_some_and(|ticket| ticket.0.revision == 0) {
                line(world, index).link.ask(Question::Ticket(id));
            }
        }
        Event::Match { record, tickets } => take_match(world, &record, &tickets),
        Event::Rated {
            record,
            by,
            ranks,
            changes,
            ..
        } => {
            let game = record.game;
            if node == Some(by) {
                world
                    .resource_mut::<LiveTickets>()
                    .reported
                    .remove(&game.id);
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
        } => {
            if node == Some(by)
                && world
                    .resource_mut::<LiveTickets>()
                    .reported
                    .remove(&match_id)
            {
                notify(world, ReportRefused { match_id, reason });
            }
        }
        Event::Outlook {
            ticket,
            estimate,
            limit,
        } => take_outlook(world, ticket, Outlook { estimate, limit }, at),
        Event::Cooldown(_) | Event::Release(_) | Event::Released(_) => {}
    }
}

fn take_match(world: &mut World, record: &MatchRecord, tickets: &[Ticket]) {
    let mut concerned = false;
    for ticket in tickets {
        concerned |= follow::adopt(world, ticket);
    }
    let game = record.game.clone();
    match record.phase {
        Phase::Started if concerned => {
            #[cfg(feature = "handoff")]
            for ticket in tickets {
                for (player, standing) in ticket.standings() {
                    if follow::is_here(world, (player, standing)) {
                        crate::matchmaking::handover::assign(world, record, ticket, player);
                    }
                }
            }
            notify(world, MatchFound { game });
        }
        Phase::CalledOff(reason) => {
            if reason == CallOff::NoShow {
                let reported = world
                    .resource_mut::<LiveTickets>()
                    .reported
                    .remove(&game.id);
                concerned = reported || has_player(world, &game);
            }
            if concerned {
                notify(world, MatchCalledOff { game, reason });
            }
        }
        _ => {}
    }
}

fn has_player(world: &World, game: &Match) -> bool {
    let players = world.resource::<Players>();
    game.players().any(|it| players.get(&it.id).is_some())
}

fn take_outlook(world: &mut World, ticket: TicketId, outlook: Outlook, at: Timestamp) {
    if let Some(entity) = world.resource::<LiveTickets>().get(&ticket) {
        if let Ok(mut entity) = world.get_entity_mut(entity) {
            entity.insert(TicketOutlook { outlook, at });
        }
        notify(world, OutlookFound { ticket, outlook });
    }
}

fn take_answer(world: &mut World, index: usize, answer: Answer) {
    match answer {
        Answer::Ticket(id, stored) => {
            let followed = world.resource::<LiveTickets>().by_id.get(&id);
            let sent = followed.filter(|it| it.progress != Progress::Checking);
            match (sent.map(|it| it.ticket.clone()), stored) {
                (Some(_), Some(stored)) => drop(follow::adopt(world, &stored)),
                // It closed so long ago that nobody knows how.
                (Some(known), None) if known.0.revision > 0 => {
                    follow::close(world, known, TicketStatus::Ended(Ending::Disconnected));
                }
                _ => {}
            }
        }
        Answer::Latest {
            player,
            asked,
            ticket,
            record,
        } => take_latest(world, index, player, asked, ticket, record),
        Answer::Rating(player, stored) => {
            let queue = &line(world, index).queue;
            let rating = Some(queue.rating.current(stored.as_ref()));
            let queue = queue.id.clone();
            notify(
                world,
                RatingFound {
                    queue,
                    player,
                    rating,
                },
            );
        }
    }
}

fn take_latest(
    world: &mut World,
    index: usize,
    player: PlayerId,
    asked: bool,
    ticket: Option<Ticket>,
    record: Option<Box<MatchRecord>>,
) {
    if let Some(ticket) = ticket.as_ref().filter(|it| it.status().is_live()) {
        if line(world, index).queue.id == *ticket.queue() {
            follow::resume(world, ticket, asked.then_some(&player));
        } else if let Some(line) = world.resource_mut::<Lines>().get_mut(ticket.queue()) {
            // Only its own queue's answer is in step with the ticket's events.
            return line.link.ask(Question::Latest { player, asked });
        }
    }
    if asked {
        let record = record.filter(|record| record.phase == Phase::Started);
        #[cfg(feature = "handoff")]
        if let (Some(record), Some(ticket)) = (&record, &ticket) {
            crate::matchmaking::handover::assign(world, record, ticket, &player);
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
}
