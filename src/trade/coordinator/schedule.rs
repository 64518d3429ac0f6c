//! The order of the coordinator's systems within a tick.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;

use super::{
    admin,
    components::{Cooldown, Group, MemberOf, Members, PoolItem, QueueEntry, Tally},
    cooldown, draws, pairing, recheck, remote, requests, seeding,
    state::Coordinator,
    tally, upkeep, waits, write_off,
};
use crate::{
    node::Node,
    trade::{TradeLink, TradeSystems},
};

pub(in crate::trade) fn register(app: &mut App) {
    let has_intake = |link: Res<TradeLink>| !link.intake.is_empty();
    // The lease can arrive an update before the number that new Pokemon and tickets take their ids from.
    let has_number = |node: Res<Node>| node.id().is_some();
    // These come last, so that no settle can follow the write-off of its ticket.
    let write_offs = (write_off::finish_rollbacks, admin::carry_out_requests);
    let intake = (
        requests::note_loaded_saves,
        requests::decide_submits,
        requests::decide_cancels_and_settles,
        remote::decide_requests.run_if(has_number),
        (write_offs.chain()).run_if(|link: Res<TradeLink>| link.intake.of_players() == 0),
    );
    let validation = (
        waits::correct,
        recheck::begin,
        recheck::advance,
        seeding::seed_new_pools.run_if(has_number),
        intake.chain().run_if(has_intake),
    );
    let fallback = (
        draws::trade_with_pools.run_if(may_match),
        upkeep::keep_pools_up.run_if(has_number),
        waits::return_overdue,
        waits::await_openings,
    );
    let systems = (
        ((cooldown::correct, cooldown::expire, tally::end_days).chain())
            .in_set(TradeSystems::CooldownExpiry),
        validation.chain().in_set(TradeSystems::Validation),
        (pairing::pair.run_if(may_match)).in_set(TradeSystems::Pairing),
        fallback.chain().in_set(TradeSystems::PoolFallback),
    );
    app.register_type::<QueueEntry>()
        .register_type::<Cooldown>()
        .register_type::<Tally>()
        .register_type::<PoolItem>()
        .register_type::<Group>()
        .register_type::<MemberOf>()
        .register_type::<Members>()
        .add_systems(FixedUpdate, systems.run_if(resource_exists::<Coordinator>));
}

/// Nothing is matched during a recheck. Nor is it while a cancel waits: one that came with its offer
/// must win, also when the budget spreads the two over ticks.
fn may_match(coordinator: Option<Res<Coordinator>>, link: Res<TradeLink>) -> bool {
    coordinator.is_some_and(|it| it.recheck.left.is_empty()) && !link.intake.has_cancels()
}
