//! Compares each loaded save with the store's records. This is also all that recovery takes.

use std::{collections::BTreeMap, mem};

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use tracing::warn;

use super::{
    by_channel::ByChannel,
    open_offers::OpenOffers,
    save_progress::{SaveProgress, SharedProgress, report_saved},
    trader::{Deposits, Phase, Trader},
    worklist::Worklist,
};
use crate::{
    clock::Clock,
    notify::notify,
    player::Player,
    store::StoreStatus,
    trade::{
        Request, SaveMark, SaveRejected, Storage, Tickets, TradeLink, TradeReady, WaitingResult,
        protocol::{Arrival, ArrivalRecords, Question, Visit},
        records::{Live, OldAcceptance},
        ticket::ClaimTicket,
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
    mut worklist: ResMut<Worklist>,
    mut commands: Commands,
) {
    let entity = insert.entity;
    let Ok((Player(player), tickets)) = players.get(entity) else {
        return;
    };
    worklist.visits += 1;
    worklist.arrived.insert(entity);
    commands.entity(entity).try_insert(Trader {
        player: player.clone(),
        visit: Visit {
            entity,
            number: worklist.visits,
        },
        phase: Phase::Loading,
        was_current: false,
        progress: SaveProgress::new(
            player.clone(),
            tickets.loaded_revision(),
            worklist.returned.clone(),
        ),
        deposits: Deposits::default(),
        cooldowns: ByChannel::default(),
        daily: ByChannel::default(),
        is_banned: false,
        request_ids: BTreeMap::new(),
    });
}

fn depart<C: Component>(
    remove: On<Remove<C>>,
    mut worklist: ResMut<Worklist>,
    mut commands: Commands,
) {
    worklist.arrived.remove(&remove.entity);
    commands.entity(remove.entity).try_remove::<Trader>();
}

/// Asks about each new arrival. In an outage they wait here, where one who leaves costs nothing.
pub(in crate::trade) fn ask_about_arrivals(
    status: Res<StoreStatus>,
    mut worklist: ResMut<Worklist>,
    mut link: ResMut<TradeLink>,
    players: Query<(&Trader, &Tickets)>,
) {
    if matches!(*status, StoreStatus::Connecting | StoreStatus::Ready) {
        let arrived = mem::take(&mut worklist.arrived).into_iter();
        for (trader, tickets) in arrived.flat_map(|player| players.get(player)) {
            let (visit, save) = (trader.visit, SaveMark::new(trader.player.clone(), tickets));
            link.ask(Question::Records(Arrival { visit, save }));
        }
    }
}

/// Reads every player's records and the listed offers again, after events were missed.
pub(in crate::trade) fn ask_again(world: &mut World) {
    world.resource_mut::<Worklist>().listed_offers_due = true;
    let players: Vec<_> = world
        .query_filtered::<Entity, With<Trader>>()
        .iter(world)
        .collect();
    for player in players {
        ask_again_about(world, player);
    }
}

pub(super) fn ask_again_about(world: &mut World, player: Entity) {
    let mut worklist = world.resource_mut::<Worklist>();
    worklist.arrived.insert(player);
    worklist.visits += 1;
    let number = worklist.visits;
    if let Some(mut trader) = world.get_mut::<Trader>(player) {
        // An answer that is already on its way may be too old.
        (trader.phase, trader.visit.number) = (Phase::Loading, number);
    }
}

/// Compares a player's save with what the store has on record about them.
pub(in crate::trade) fn apply_records(world: &mut World, answer: ArrivalRecords) -> Option<()> {
    let entity = answer.visit.entity;
    let trader = world
        .get::<Trader>(entity)
        .filter(|trader| trader.visit == answer.visit)?;
    let save = SaveMark::new(trader.player.clone(), world.get(entity)?);
    let highest = answer.highest_revision;
    let was_current = trader.was_current;
    let accepted = answer.accepted.as_ref();
    let accepted = accepted.filter(|accepted| accepted.covers(save.revision, highest));
    if Storage::is_unsaved(world) {
        restore_tickets(world, &answer);
    } else if let Some(accepted) = accepted {
        return write_accepted_save(world, entity, accepted.new_revision());
    } else if answer.old_acceptance
        == Some(OldAcceptance {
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
        world.get_mut::<Trader>(entity)?.phase = Phase::RolledBack;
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
    let mut trader = world.get_mut::<Trader>(player)?;
    trader.phase = Phase::Accepted;
    let progress = trader.progress.clone();
    progress.lock().accepted = Some(revision);
    report_when_saved(world, player, &progress, &tickets);
    Some(())
}

fn report_when_saved(
    world: &mut World,
    player: Entity,
    progress: &SharedProgress,
    tickets: &Tickets,
) {
    world.resource_mut::<Worklist>().unsaved.insert(player);
    if progress.lock().is_durable(tickets) {
        report_saved(progress, tickets, &mut world.resource_mut());
    }
}

/// For a game without saves. Revisions start from the time, above those of any earlier visit.
fn restore_tickets(world: &mut World, answer: &ArrivalRecords) -> Option<()> {
    let microseconds = world
        .resource::<Clock>()
        .now()
        .as_millis()
        .saturating_mul(1000);
    let redeemed = &world.resource::<Worklist>().redeemed;
    let open = answer
        .live
        .iter()
        .filter(|live| !redeemed.contains(&live.ticket()));
    let open: Vec<_> = open.map(|live| ClaimTicket::from(live).into()).collect();
    let mut tickets = world.get_mut::<Tickets>(answer.visit.entity)?;
    if tickets.revision() == 0 {
        open.into_iter().for_each(|ticket| tickets.insert(ticket));
    }
    tickets.raise_past(answer.highest_revision.max(microseconds));
    Some(())
}

/// Submits what the save lists and the store lacks, and settles what the save has redeemed.
fn resume(world: &mut World, answer: ArrivalRecords) -> Option<()> {
    let (player, now) = (answer.visit.entity, world.resource::<Clock>().now());
    let mut tickets = world.get_mut::<Tickets>(player)?;
    answer
        .ended
        .iter()
        .for_each(|ticket| tickets.remove(*ticket));
    let tickets = tickets.clone();

    let mut trader = world.get_mut::<Trader>(player)?;
    let stale = mem::take(&mut trader.deposits);
    trader.phase = Phase::Current;
    // A request that is still unread may prove a later revision.
    trader.was_current |= !answer.unsettled;
    trader.cooldowns = answer
        .cooldowns
        .into_iter()
        .map(|row| (row.channel.clone(), row.countdown().corrected(now)))
        .collect();
    let tallies = answer.tallies.into_iter();
    trader.daily = tallies
        .filter_map(|it| Some((it.channel, it.counts.today?)))
        .collect();
    trader.is_banned = answer.is_banned;
    let progress = trader.progress.clone();
    let mut live: BTreeMap<_, _> = answer
        .live
        .into_iter()
        .map(|live| (live.ticket(), live))
        .collect();
    for ticket in tickets.iter() {
        match live.remove(&ticket.id) {
            Some(Live::Ready(outcome)) => trader.deposits.add_result(outcome),
            Some(Live::Queued(offer)) => trader.expect(ticket.clone(), Some(offer), now),
            None => {
                progress.lock().submit.insert(ticket.id);
                trader.expect(ticket.clone(), None, now);
            }
        }
    }
    progress
        .lock()
        .settle
        .extend(live.values().map(|live| (live.ticket(), live.revision())));
    let results: Vec<_> = trader
        .deposits
        .results
        .values()
        .map(|outcome| WaitingResult::of(outcome))
        .collect();
    let open: Vec<_> = trader
        .deposits
        .undecided
        .values()
        .map(|open| (open.ticket.clone(), open.accepted.is_some()))
        .collect();

    let mut offers = world.resource_mut::<OpenOffers>();
    offers.forget(stale.open_tickets());
    open.iter()
        .for_each(|(ticket, accepted)| offers.insert(ticket, *accepted));
    world.resource_mut::<Worklist>().due.insert(player);
    report_when_saved(world, player, &progress, &tickets);
    for result in results {
        notify(world, TradeReady { player, result });
    }
    Some(())
}
