//! Seeding, and trades with a pool.

use std::{any::TypeId, collections::BTreeMap};

use bevy_ecs::prelude::*;
use bevy_wonder::{
    prelude::*,
    testing::TestBed,
    trade::{AdminAction, PoolItem},
};

use crate::table::{Table, main_with};

fn with_pool(keys: &str, seeds: &[&str]) -> String {
    let channel = main_with(&format!(r#"pool_id: "p", {keys}"#));
    format!(r#"{channel} pools: [(id: "p", seeds: {seeds:?})]"#)
}

#[test]
fn after_its_wait_an_entry_cycles_the_pool() {
    let mut table = Table::new(&with_pool("pool_wait_seconds: 10", &["ditto"]));
    table.offer("ash", "pidgey");
    table.wait(9);
    assert_eq!(table.queued(), ["pidgey"]);
    table.wait(1);
    assert_eq!(
        (table.has("ash"), table.pooled()),
        (vec!["ditto".into()], vec!["pidgey".into()])
    );

    table.offer("misty", "staryu");
    table.wait(10);
    let depositors: Vec<_> = table
        .delivered
        .take()
        .into_iter()
        .map(|delivery| match &delivery.outcome.cause {
            Cause::PoolTrade { depositor, .. } => depositor.as_ref().map(ToString::to_string),
            other => panic!("{other:?}"),
        })
        .collect();
    assert_eq!(depositors, [None, Some("ash".into())]);
    let world = table.world_mut();
    assert_eq!(
        world
            .query::<&PoolItem>()
            .single(world)
            .unwrap()
            .pokemon()
            .species,
        "staryu"
    );
}

#[test]
fn a_partner_comes_before_the_pool() {
    let mut table = Table::new(&with_pool("", &["ditto"]));
    let requests = [("ash", "pidgey"), ("misty", "staryu")].map(|(name, species)| {
        let player = table.join(name);
        TradeRequest::submit(player, table.give(player, species))
    });
    table.world_mut().write_message_batch(requests);
    table.settle();
    assert_eq!(table.has("ash"), ["staryu"]);
    assert_eq!(table.pooled(), ["ditto"]);
}

#[test]
fn with_an_empty_or_disabled_pool_the_entry_waits_and_can_be_cancelled() {
    let disabled = with_pool("", &["ditto"]).replace("seeds:", "enabled: false, seeds:");
    for config in [with_pool("", &[]), disabled] {
        let mut table = Table::new(&config);
        table.offer("ash", "pidgey");
        table.wait(3600);
        assert_eq!(table.queued(), ["pidgey"]);
        table.ask("ash", TradeRequest::cancel);
        assert_eq!(table.has("ash"), ["pidgey"]);
    }
}

#[test]
fn a_pool_is_seeded_once_and_never_discarded() {
    let mut table = Table::new(&with_pool("", &[]));
    table.reload(&with_pool("", &["abra", "ditto"]));
    table.reload(&with_pool("", &["mew"]));
    table.reload(&main_with(""));
    table.restart();
    table.reload(&with_pool("", &["mew"]));
    assert_eq!(table.pooled(), ["abra", "ditto"]);
}

#[test]
fn a_draw_can_be_narrowed() {
    let many = ["pidgey level=50"; 40];
    for (keys, offer, wanted) in [
        (
            "banding: Rarity, pool_draw: (same_band: true)",
            "mew",
            "celebi",
        ),
        (
            "max_level: 10, pool_draw: (channel_rules: true)",
            "rattata",
            "celebi",
        ),
    ] {
        let mut table = Table::new(&with_pool(keys, &[&many[..], &["celebi"]].concat()));
        table.offer("ash", offer);
        assert_eq!(table.has("ash"), [wanted]);
    }
}

#[test]
fn an_entry_with_nothing_to_draw_waits_for_a_new_item_and_blocks_nobody() {
    let config = with_pool("pool_draw: (not_own: true)", &["ditto"]);
    let mut table = Table::on(&TestBed::default(), &config, |app| {
        app.add_pair_rule(|_, older, _| older.pokemon.species != "spearow");
    });
    table.offer("ash", "pidgey");
    table.offer("ash", "spearow");
    assert_eq!(table.queued(), ["spearow"]);
    table.offer("misty", "staryu");
    assert_eq!(table.has("misty"), ["pidgey"]);
    assert_eq!(table.has("ash"), ["ditto", "staryu"]);
}

#[test]
fn each_item_is_as_likely_as_any_other() {
    let mut drawn = BTreeMap::<String, u32>::new();
    for seed in 0..90 {
        let bed = TestBed::default().with_seed(seed);
        let mut table = Table::on(&bed, &with_pool("", &["abra", "ditto", "zubat"]), |_| {});
        table.offer("ash", "pidgey");
        *drawn.entry(table.has("ash").remove(0)).or_default() += 1;
    }
    assert!(
        drawn.len() == 3 && drawn.values().all(|count| (17..=43).contains(count)),
        "{drawn:?}"
    );
}

#[test]
fn a_stuck_entry_draws_the_first_new_item_that_fits_it() {
    let keys = "banding: Rarity, pool_draw: (same_band: true)";
    let mut table = Table::new(&with_pool(keys, &["ditto"]));
    table.offer("ash", "pidgey shiny");
    table.offer("misty", "staryu");
    table.offer("brock", "onix");
    assert_eq!(table.queued(), ["pidgey"]);
    let add = AdminAction::AddToPool("p".parse().unwrap(), "eevee shiny".into());
    table.administer(add).unwrap();
    assert_eq!(table.has("ash"), ["eevee"]);
    assert_eq!(table.pooled(), ["onix", "pidgey"]);
}

#[test]
fn pool_items_can_be_read_through_reflection() {
    let mut table = Table::new(&with_pool("", &["ditto"]));
    let world = table.world_mut();
    let mut items = world.query_filtered::<EntityRef, With<PoolItem>>();
    let registry = world.resource::<AppTypeRegistry>().read();
    let component = registry.get_type_data::<ReflectComponent>(TypeId::of::<PoolItem>());
    let item = component.unwrap().reflect(items.single(world).unwrap());
    assert!(format!("{:?}", item.unwrap()).contains("ditto"));
}
