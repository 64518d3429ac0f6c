//! The order of the coordinator's systems within a tick.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;

use super::{
    admin,
    components::{Cooldown, Group, MemberOf, Members, PoolItem, QueueEntry},
    cooldown, fallback, pairing, recheck, requests, seeding,
    state::Coordinator,
    write_off,
};
use crate::trade::{TradeLink, TradeSystems};

pub(in crate::trade) fn register(app: &mut App) {
    let has_intake = |link: Res<TradeLink>| !link.intake.is_empty();
    // A cancel that came with its offer must win, also when the budget spreads the two over ticks.
    let no_cancel_waits = |link: Res<TradeLink>| !link.intake.has_cancels();
    // These come last, so that no settle can follow the write-off of its ticket.
    let write_offs = (write_off::finish_rollbacks, admin::carry_out_requests);
    let intake = (
        requests::note_loaded_saves,
        requests::decide_submits,
        requests::decide_cancels_and_settles,
        (write_offs.chain()).run_if(|link: Res<TradeLink>| !link.intake.has_reports()),
    );
    let validation = (
        fallback::correct_waits,
        recheck::begin,
        recheck::advance,
        seeding::seed_new_pools,
        intake.chain().run_if(has_intake),
    );
    let fallback = (
        fallback::trade_with_pools
            .run_if(recheck::is_done)
            .run_if(no_cancel_waits),
        fallback::return_overdue,
    );
    let systems = (
        ((cooldown::correct, cooldown::expire).chain()).in_set(TradeSystems::CooldownExpiry),
        validation.chain().in_set(TradeSystems::Validation),
        (pairing::pair
            .run_if(recheck::is_done)
            .run_if(no_cancel_waits))
        .in_set(TradeSystems::Pairing),
        fallback.chain().in_set(TradeSystems::PoolFallback),
    );
    app.register_type::<QueueEntry>()
        .register_type::<Cooldown>()
        .register_type::<PoolItem>()
        .register_type::<Group>()
        .register_type::<MemberOf>()
        .register_type::<Members>()
        .add_systems(FixedUpdate, systems.run_if(resource_exists::<Coordinator>));
}
