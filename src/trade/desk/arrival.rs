//! Recovery, which is the normal way in: a loaded save is compared with the store's records.

use std::{collections::BTreeMap, mem};

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use tracing::warn;

use super::{
    Desk,
    receipt::{Gate, SharedGate, release},
    standing::{Deposits, Phase, Standing},
    submit::OpenOffers,
};
use crate::{
    clock::Clock,
    notify::notify,
    player::Player,
    store::StoreStatus,
    trade::{
        Request, SaveMark, SaveRejected, Storage, Tickets, TradeLink, TradeReady, WaitingResult,
        records::{Live, Pardon},
        stream::{Answer, Question, Visit},
        ticket::Ticket,
    },
};

pub(super) fn register(app: &mut App) {
    app.add_observer(arrive::<Player>)
        .add_observer(arrive::<Tickets>)
        .add_observer(depart::<Player>)
        .add_observer(depart::<Tickets>);
}

fn arrive<C: Component>(
    insert: On<Insert<C>>,
    players: Query<(&Player, &Tickets)>,
    mut desk: ResMut<Desk>,
    mut commands: Commands,
) {
    let entity = insert.entity;
    let Ok((Player(player), tickets)) = players.get(entity) else {
        return;
    };
    desk.visits += 1;
    desk.arrived.insert(entity);
    commands.entity(entity).try_insert(Standing {
        player: player.clone(),
        visit: Visit {
            entity,
            number: desk.visits,
        },
        phase: Phase::Loading,
        was_current: false,
        gate: Gate::new(
            player.clone(),
            tickets.loaded_revision(),
            desk.returned.clone(),
        ),
        deposits: Deposits::default(),
        cooldowns: BTreeMap::new(),
    });
}

fn depart<C: Component>(remove: On<Remove<C>>, mut desk: ResMut<Desk>, mut commands: Commands) {
    desk.arrived.remove(&remove.entity);
    commands.entity(remove.entity).try_remove::<Standing>();
}

/// Asks about each new arrival. In an outage they wait here, where one who leaves costs nothing.
pub(in crate::trade) fn welcome(world: &mut World) {
    if !matches!(
        world.resource(),
        StoreStatus::Connecting | StoreStatus::Ready
    ) {
        return;
    }
    for entity in mem::take(&mut world.resource_mut::<Desk>().arrived) {
        if let (Some(standing), Some(tickets)) = (world.get::<Standing>(entity), world.get(entity))
        {
            let question = Question {
                visit: standing.visit,
                save: SaveMark::new(standing.player.clone(), tickets),
            };
            world.resource_mut::<TradeLink>().ask(question);
        }
    }
}

/// Reads every player's records again, after events were missed.
pub(in crate::trade) fn ask_again(world: &mut World) {
    let players: Vec<_> = world
        .query_filtered::<Entity, With<Standing>>()
        .iter(world)
        .collect();
    for player in players {
        ask_again_about(world, player);
    }
}

pub(super) fn ask_again_about(world: &mut World, player: Entity) {
    let mut desk = world.resource_mut::<Desk>();
    desk.arrived.insert(player);
    desk.visits += 1;
    let number = desk.visits;
    if let Some(mut standing) = world.get_mut::<Standing>(player) {
        // An answer that is already on its way may be too old.
        (standing.phase, standing.visit.number) = (Phase::Loading, number);
    }
}

pub(in crate::trade) fn adopt(world: &mut World, answer: Answer) -> Option<()> {
    let entity = answer.visit.entity;
    let standing = world
        .get::<Standing>(entity)
        .filter(|standing| standing.visit == answer.visit)?;
    let save = SaveMark::new(standing.player.clone(), world.get(entity)?);
    let highest = answer.highest_revision;
    let was_current = standing.was_current;
    let accepted = answer.accepted.as_ref();
    let accepted = accepted.filter(|accepted| accepted.covers(save.revision, highest));
    if Storage::is_unsaved(world) {
        restore_tickets(world, &answer);
    } else if let Some(accepted) = accepted {
        return write_accepted_save(world, entity, accepted.new_revision());
    } else if answer.pardon
        == Some(Pardon {
            revision: save.revision,
            highest,
        })
    {
        world.get_mut::<Tickets>(entity)?.raise_past(highest);
    } else if save.revision < highest {
        if !was_current && (answer.rollback.as_ref() != Some(&save) || answer.unsettled) {
            warn!(
                "{} has a save of revision {}, but has traded from revision {highest}: it is \
                 an old one, or its `Tickets` were not loaded",
                save.player, save.revision
            );
            world
                .resource_mut::<TradeLink>()
                .send(Request::RolledBack(save));
        }
        world.get_mut::<Standing>(entity)?.phase = Phase::RolledBack;
        notify(world, SaveRejected { player: entity });
        return None;
    } else if answer.rollback.is_some() || (answer.unsettled && highest > 0) {
        world
            .resource_mut::<TradeLink>()
            .send(Request::SaveRestored(save.player));
    }
    resume(world, answer)
}

/// Has the game write a save that an admin accepted. The player waits until it is written off.
fn write_accepted_save(world: &mut World, player: Entity, revision: u64) -> Option<()> {
    let mut tickets = world.get_mut::<Tickets>(player)?;
    if tickets.revision() < revision {
        tickets.raise_past(revision - 1);
    }
    let tickets = tickets.clone();
    let mut standing = world.get_mut::<Standing>(player)?;
    standing.phase = Phase::Accepted;
    let gate = standing.gate.clone();
    gate.lock().accepted = Some(revision);
    release_when_saved(world, player, &gate, &tickets);
    Some(())
}

fn release_when_saved(world: &mut World, player: Entity, gate: &SharedGate, tickets: &Tickets) {
    world.resource_mut::<Desk>().unsaved.insert(player);
    if gate.lock().is_durable(tickets) {
        release(gate, tickets, &mut world.resource_mut());
    }
}

/// For a game without saves. Revisions start from the time, above those of any earlier visit.
fn restore_tickets(world: &mut World, answer: &Answer) -> Option<()> {
    let microseconds = world
        .resource::<Clock>()
        .now()
        .as_millis()
        .saturating_mul(1000);
    let redeemed = &world.resource::<Desk>().redeemed;
    let open = answer
        .live
        .iter()
        .filter(|live| !redeemed.contains(&live.ticket()));
    let open: Vec<_> = open.map(Ticket::from).collect();
    let mut tickets = world.get_mut::<Tickets>(answer.visit.entity)?;
    if tickets.revision() == 0 {
        open.into_iter().for_each(|ticket| tickets.insert(ticket));
    }
    tickets.raise_past(answer.highest_revision.max(microseconds));
    Some(())
}

/// Submits what the save lists and the store lacks, and settles what the save has redeemed.
fn resume(world: &mut World, answer: Answer) -> Option<()> {
    let (player, now) = (answer.visit.entity, world.resource::<Clock>().now());
    let mut tickets = world.get_mut::<Tickets>(player)?;
    answer
        .ended
        .iter()
        .for_each(|ticket| tickets.remove(*ticket));
    let tickets = tickets.clone();

    let mut standing = world.get_mut::<Standing>(player)?;
    let stale = mem::take(&mut standing.deposits);
    standing.phase = Phase::Current;
    // A request that is still unread may prove a later revision.
    standing.was_current |= !answer.unsettled;
    standing.cooldowns = answer
        .cooldowns
        .into_iter()
        .map(|row| (row.channel.clone(), row.countdown().corrected(now)))
        .collect();
    let gate = standing.gate.clone();
    let mut live: BTreeMap<_, _> = answer
        .live
        .into_iter()
        .map(|live| (live.ticket(), live))
        .collect();
    for ticket in tickets.iter() {
        match live.remove(&ticket.id) {
            Some(Live::Ready(outcome)) => standing.deposits.add_result(outcome),
            Some(Live::Queued(offer)) => standing.expect(ticket.clone(), Some(offer), now),
            None => {
                gate.lock().submit.insert(ticket.id);
                standing.expect(ticket.clone(), None, now);
            }
        }
    }
    gate.lock()
        .settle
        .extend(live.values().map(|live| (live.ticket(), live.revision())));
    let results: Vec<_> = standing
        .deposits
        .results
        .values()
        .map(|outcome| WaitingResult::of(outcome))
        .collect();
    let open: Vec<_> = standing
        .deposits
        .undecided
        .values()
        .map(|open| (open.ticket.clone(), open.accepted.is_some()))
        .collect();

    let mut offers = world.resource_mut::<OpenOffers>();
    offers.forget(&stale);
    open.iter()
        .for_each(|(ticket, accepted)| offers.insert(ticket, *accepted));
    world.resource_mut::<Desk>().due.insert(player);
    release_when_saved(world, player, &gate, &tickets);
    for result in results {
        notify(world, TradeReady { player, result });
    }
    Some(())
}
