//! Serves the requests of this node's players.

use std::{mem, time::Duration};

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::{Time, Virtual};
use tracing::warn;

use super::{
    arrival, cancel, delivery, history,
    open_offers::OpenOffers,
    submit,
    trader::{Phase, Trader},
    worklist::Worklist,
};
use crate::{
    clock::{Alarm, Countdown},
    config::ConfigStatus,
    node::NodeSystems,
    notify::{Inbox, notify},
    player::Player,
    store::StoreStatus,
    trade::{
        ActiveRules, Refusal, Tickets, TradeAction, TradeLink, TradeRefused, TradeRequest,
        listed_offers::ListedOffers, meta::MetaReader,
    },
};

/// How long a request waits for the config, the store or its player's tickets, and how many can.
const MAX_EARLY_WAIT: Duration = Duration::from_secs(10);
const MAX_HELD_REQUESTS: usize = 200_000;

pub(in crate::trade) fn register(app: &mut App) {
    Inbox::<TradeRequest>::add_to(app);
    arrival::register(app);
    history::register(app);
    app.init_resource::<Worklist>()
        .init_resource::<OpenOffers>()
        .init_resource::<MetaReader>()
        .init_resource::<ListedOffers>()
        .add_systems(
            Last,
            refuse_overflow
                .in_set(NodeSystems::Close)
                .ambiguous_with_all(),
        );
}

pub(in crate::trade) fn serve_requests(world: &mut World) {
    let now = world.resource::<TradeLink>().now();
    let new = Inbox::<TradeRequest>::take(world).into_iter();
    let held = mem::take(&mut world.resource_mut::<Worklist>().held);
    let mut still_held = Vec::new();
    for (request, wait) in held
        .into_iter()
        .chain(new.map(|request| (request, Countdown::new(now, MAX_EARLY_WAIT))))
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
            refuse(world, request, reason);
        }
    }
    world.resource_mut::<Worklist>().held = still_held;
}

/// The player is told only "unavailable", so the cause goes to the log, once.
fn warn_of_missing_component(world: &mut World, player: Entity) {
    let lacked = match world.get_entity(player) {
        Ok(entity) if !entity.contains::<Player>() => "Player",
        Ok(entity) if !entity.contains::<Tickets>() => "Tickets",
        _ => return,
    };
    if world.resource_mut::<Worklist>().lacked.insert(lacked) {
        warn!("a trade request was refused, as entity {player} has no `{lacked}` component");
    }
}

/// Nothing else empties the inbox while the fixed tick stands still.
fn refuse_overflow(world: &mut World) {
    if world.resource::<Time<Virtual>>().is_paused() {
        for request in Inbox::<TradeRequest>::take_after(world, MAX_HELD_REQUESTS) {
            refuse(world, request, Refusal::Unavailable);
        }
    }
}

pub(crate) fn refuse(world: &mut World, request: TradeRequest, reason: Refusal) {
    let default_channel = || {
        let rules = ActiveRules::of(world).filter(|_| request.action == TradeAction::Submit)?;
        Some(rules.channel(None)?.config.id.clone())
    };
    let refused = TradeRefused {
        player: request.player,
        action: request.action,
        reason,
        channel: request.channel.or_else(default_channel),
        pokemon: request.pokemon,
        request_id: request.id,
    };
    notify(world, refused);
}

fn serve(world: &mut World, request: &TradeRequest) -> Result<(), Refusal> {
    match request.action {
        TradeAction::Submit => {
            submit::check(world, request).and_then(|offer| submit::open(world, request, offer))
        }
        TradeAction::Cancel => {
            cancel::check(world, request).map(|tickets| cancel::send(world, request, tickets))
        }
        TradeAction::Claim | TradeAction::ClaimAll => delivery::claimable(world, request)
            .map(|tickets| delivery::claim(world, request, tickets)),
    }
}

impl TradeRequest {
    /// Runs this node's checks and changes nothing, as a menu needs to grey out a choice.
    pub fn dry_run(&self, world: &World) -> Result<(), Refusal> {
        match self.action {
            TradeAction::Submit => submit::check(world, self).map(drop),
            TradeAction::Cancel => cancel::check(world, self).map(drop),
            TradeAction::Claim | TradeAction::ClaimAll => {
                delivery::claimable(world, self).map(drop)
            }
        }
    }
}

/// Whether something that the player's requests need is on its way.
fn is_early(world: &World, player: Entity) -> bool {
    let no_rules_yet =
        !world.contains_resource::<ActiveRules>() && world.resource::<ConfigStatus>().is_loading();
    let loading = world
        .get::<Trader>(player)
        .is_none_or(|trader| matches!(trader.phase, Phase::Loading | Phase::Accepted));
    let store_may_answer = matches!(
        world.resource(),
        StoreStatus::Connecting | StoreStatus::Ready
    );
    store_may_answer && world.get::<Player>(player).is_some() && (no_rules_yet || loading)
}
