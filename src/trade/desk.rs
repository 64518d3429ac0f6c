//! The player's end of a trade, which every node runs for the players who are on it.

mod arrival;
mod cancel;
mod cooldown;
mod delivery;
mod news;
mod receipt;
mod standing;
mod submit;
mod view;

use std::{collections::BTreeSet, mem, time::Duration};

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::{Time, Virtual};
use foldhash::HashSet;
use tracing::warn;

pub(super) use self::{
    arrival::{adopt, ask_again, welcome},
    cooldown::correct_cooldowns,
    delivery::deliver,
    news::hear,
    receipt::{ask_for_saves, collect_receipts},
};
pub use self::{
    receipt::Receipt,
    view::{TraderStatus, Trading, WaitingOffer},
};
use self::{
    receipt::Returned,
    standing::{Phase, Standing},
    submit::OpenOffers,
};
use super::{
    notification::TradeRefused,
    refusal::Refusal,
    request::{TradeAction, TradeRequest},
    rulebook::Rulebook,
    ticket::{ClaimTicketId, Tickets},
};
use crate::{
    clock::{Alarm, Clock, Countdown, Timestamp},
    config::ConfigStatus,
    node::NodeSystems,
    notify::{Inbox, notify},
    player::{Player, Players},
    store::StoreStatus,
};

/// How long a request waits for the config, the store or its player's tickets, and how many can.
const PATIENCE: Duration = Duration::from_secs(10);
const MAX_HELD_REQUESTS: usize = 200_000;

/// How soon a failed save or a blocked delivery is tried again.
const RETRY: Duration = Duration::from_secs(1);

pub(super) fn register(app: &mut App) {
    Inbox::<TradeRequest>::add_to(app);
    arrival::register(app);
    app.init_resource::<Desk>()
        .init_resource::<OpenOffers>()
        .add_systems(
            Last,
            refuse_overflow
                .in_set(NodeSystems::Close)
                .ambiguous_with_all(),
        );
}

/// Lists the players who need something, so that a tick costs nothing for the rest.
#[derive(Resource, Default)]
struct Desk {
    visits: u64,
    /// Their records must be asked for.
    arrived: BTreeSet<Entity>,
    /// Their tickets have changed since their last confirmed save.
    unsaved: BTreeSet<Entity>,
    /// They have results to be handed over now.
    due: BTreeSet<Entity>,
    /// They have results that could not be handed over, to be tried again at `next_retry`.
    blocked: BTreeSet<Entity>,
    next_retry: Timestamp,
    /// Requests that came too early, each with its wait.
    held: Vec<(TradeRequest, Countdown)>,
    returned: Returned,
    /// In a game without saves: tickets that were redeemed here, until their claims are committed.
    redeemed: HashSet<ClaimTicketId>,
    /// Unusable meta values that the operator has been told of.
    bad_meta: HashSet<(String, String)>,
    /// Components that the developer has been told a player lacked.
    lacked: HashSet<&'static str>,
}

pub(super) fn serve_requests(world: &mut World) {
    let now = world.resource::<Clock>().now();
    let new = Inbox::<TradeRequest>::take(world).into_iter();
    let held = mem::take(&mut world.resource_mut::<Desk>().held);
    let mut still_held = Vec::new();
    for (request, wait) in held
        .into_iter()
        .chain(new.map(|request| (request, Countdown::new(now, PATIENCE))))
    {
        let wait = wait.corrected(now);
        if is_early(world, request.player)
            && !wait.is_over(now)
            && still_held.len() < MAX_HELD_REQUESTS
        {
            world.resource_mut::<Alarm>().set(wait.ends_at());
            still_held.push((request, wait));
        } else if let Err(reason) = serve(world, &request) {
            warn_of_missing_component(world, request.player);
            refuse(world, request.player, request.action, reason);
        }
    }
    world.resource_mut::<Desk>().held = still_held;
}

/// The player hears only "unavailable", so the cause goes to the log, once.
fn warn_of_missing_component(world: &mut World, player: Entity) {
    let lacked = match world.get_entity(player) {
        Ok(entity) if !entity.contains::<Player>() => "Player",
        Ok(entity) if !entity.contains::<Tickets>() => "Tickets",
        _ => return,
    };
    if world.resource_mut::<Desk>().lacked.insert(lacked) {
        warn!("a trade request was refused, as entity {player} has no `{lacked}` component");
    }
}

/// Nothing else empties the inbox while the fixed tick stands still.
fn refuse_overflow(world: &mut World) {
    if world.resource::<Time<Virtual>>().is_paused() {
        for request in Inbox::<TradeRequest>::take_after(world, MAX_HELD_REQUESTS) {
            refuse(world, request.player, request.action, Refusal::Unavailable);
        }
    }
}

fn refuse(world: &mut World, player: Entity, action: TradeAction, reason: Refusal) {
    notify(
        world,
        TradeRefused {
            player,
            action,
            reason,
        },
    );
}

fn serve(world: &mut World, request: &TradeRequest) -> Result<(), Refusal> {
    match request.action {
        TradeAction::Submit => submit::check(world, request)
            .and_then(|offer| submit::open(world, request.player, offer)),
        TradeAction::Cancel => cancel::check(world, request)
            .map(|tickets| cancel::send(world, request.player, tickets)),
        TradeAction::Claim | TradeAction::ClaimAll => delivery::claimable(world, request)
            .map(|tickets| delivery::claim(world, request, tickets)),
    }
}

pub(super) fn dry_run(world: &World, request: &TradeRequest) -> Result<(), Refusal> {
    match request.action {
        TradeAction::Submit => submit::check(world, request).map(drop),
        TradeAction::Cancel => cancel::check(world, request).map(drop),
        TradeAction::Claim | TradeAction::ClaimAll => delivery::claimable(world, request).map(drop),
    }
}

/// Whether something that the player's requests need is on its way.
fn is_early(world: &World, player: Entity) -> bool {
    let no_rules_yet =
        !world.contains_resource::<Rulebook>() && world.resource::<ConfigStatus>().is_loading();
    let loading = world
        .get::<Standing>(player)
        .is_none_or(|standing| matches!(standing.phase, Phase::Loading | Phase::Accepted));
    let hopeful = matches!(
        world.resource(),
        StoreStatus::Connecting | StoreStatus::Ready
    );
    hopeful && world.get::<Player>(player).is_some() && (no_rules_yet || loading)
}

/// The standing of a player who may trade.
fn standing(world: &World, player: Entity) -> Result<&Standing, Refusal> {
    let standing = world.get::<Standing>(player).ok_or(Refusal::Unavailable)?;
    // Of two entities for one player, only the later hears of events.
    let followed = world.resource::<Players>().get(&standing.player) == Some(player);
    match standing.phase {
        Phase::Current if followed => Ok(standing),
        Phase::Current | Phase::Loading | Phase::Accepted => Err(Refusal::Unavailable),
        Phase::RolledBack => Err(Refusal::RolledBack),
    }
}
