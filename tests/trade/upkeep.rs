//! Pools that generate and replace their items, and an admin's clearing of them.

use std::collections::BTreeSet;

use bevy_ecs::prelude::*;
use bevy_wonder::{
    prelude::*,
    testing::TestBed,
    trade::{AdminAction::*, AdminRequest, PoolFilter, PoolId, RemovalReason, TradeEvent},
};

use crate::table::{Table, main_with, player};

fn config(pool: &str) -> String {
    let channel = main_with(r#"pool_id: "p", max_queued_per_player: 99"#);
    format!(r#"{channel} pools: [(id: "p", {pool})]"#)
}

fn pool() -> PoolId {
    "p".parse().unwrap()
}

fn ids(table: &Table) -> BTreeSet<PokemonId> {
    table
        .holdings()
        .pools
        .into_values()
        .flatten()
        .map(|it| it.id)
        .collect()
}

fn removals(table: &Table) -> Vec<RemovalReason> {
    let events = table.recorded.take().into_iter();
    let reasons = events.filter_map(|recorded| match recorded.event {
        TradeEvent::PoolItemRemoved { reason, .. } => Some(reason),
        _ => None,
    });
    reasons.collect()
}

#[test]
fn a_pool_is_filled_to_its_count_once_and_again_when_it_falls_short() {
    let mut table = Table::new(&config(
        r#"seeds: ["mew"], generate: (count: 600), max_per_species: 1"#,
    ));
    let (first, species) = (ids(&table), BTreeSet::from_iter(table.pooled()));
    assert_eq!(
        (first.len(), species.len(), species.contains("mew")),
        (600, 600, true)
    );
    table.restart();
    assert_eq!(ids(&table), first);
    table
        .administer(RemoveFromPool(first.first().unwrap().clone()))
        .unwrap();
    assert_eq!(
        (ids(&table).len(), ids(&table).intersection(&first).count()),
        (600, 599)
    );
    table.assert_audit_is_clean();
}

#[test]
fn forty_magikarp_leave_three() {
    let mut table = Table::new(&config(
        r#"generate: (count: 20, blocked_species: ["magikarp"]), max_per_species: 3"#,
    ));
    let ash = table.join("ash");
    let requests = [(); 40].map(|()| TradeRequest::submit(ash, table.give(ash, "magikarp")));
    table.world_mut().write_message_batch(requests);
    table.settle();
    let magikarp =
        |all: Vec<String>| (all.len(), all.iter().filter(|it| *it == "magikarp").count());
    assert_eq!(magikarp(table.pooled()), (20, 3));
    let (received, drawn_again) = magikarp(table.has("ash"));
    assert_eq!(received, 40);
    assert_eq!(
        removals(&table),
        vec![RemovalReason::TooMany; 37 - drawn_again]
    );
    table.assert_audit_is_clean();
}

#[test]
fn a_new_limit_keeps_the_oldest_of_a_species_and_its_forms() {
    let seeds = r#"seeds: ["vulpix", "vulpixalola", "vulpix-alola"]"#;
    let mut table = Table::new(&config(seeds));
    table.reload(&config(&format!(
        r#"{seeds}, generate: (count: 1, species: ["abra"]), max_per_species: 1"#
    )));
    // No species has room for a second replacement.
    assert_eq!(table.pooled(), ["abra", "vulpix"]);
}

#[test]
fn old_items_are_replaced_on_time_across_a_restart() {
    let mut table = Table::new(&config(
        r#"generate: (count: 3, species: ["abra"]), max_age_seconds: 100"#,
    ));
    table.wait(50);
    table.offer("ash", "pidgey");
    let before = ids(&table);
    table.restart();
    table.wait(49);
    assert_eq!(ids(&table), before);
    table.wait(1);
    assert_eq!(
        (removals(&table), table.pooled()),
        (
            vec![RemovalReason::TooOld; 2],
            ["abra", "abra", "pidgey"].map(String::from).into()
        )
    );
    table.wait(50);
    assert_eq!(table.pooled(), ["abra"; 3]);
    table.assert_audit_is_clean();
}

#[derive(Resource)]
struct Broken;

/// A game without players, which cannot make Pokemon while it is broken.
struct Factory;

impl PokemonStorage for Factory {
    fn find(&self, _: &World, _: Entity, _: &PokemonId) -> Option<Held> {
        None
    }

    fn take(&self, _: &mut World, _: Entity, _: &PokemonId) {}

    fn put(&self, _: &mut World, _: Entity, _: &Outcome) -> Result<(), PutError> {
        Err(PutError::NoRoom)
    }

    fn create(&self, world: &World, seed: Pokemon) -> Result<Pokemon, String> {
        world
            .get_resource::<Broken>()
            .map_or(Ok(seed), |_| Err("out of order".into()))
    }
}

#[test]
fn nothing_is_destroyed_while_the_game_cannot_replace_it() {
    let mut table = Table::on(
        &TestBed::default(),
        &config("generate: (count: 2), max_age_seconds: 100"),
        |app| {
            app.add_plugins(TradeStoragePlugin::without_saves(Factory));
        },
    );
    let before = ids(&table);
    table.insert_resource(Broken).world();
    table.wait(500);
    assert_eq!((before.len(), &ids(&table)), (2, &before));
    table.world_mut().remove_resource::<Broken>();
    table.wait(60);
    assert_eq!(
        (ids(&table).len(), ids(&table).is_disjoint(&before)),
        (2, true)
    );
}

#[test]
fn a_pool_is_cleared_by_species_label_or_depositor_after_a_dry_run() {
    let mut table = Table::new(&config(r#"seeds: ["ditto"]"#));
    table.offer("ash", "pidgey");
    for seed in [
        "magikarp",
        "magikarp",
        "magikarp shiny",
        "mewtwo",
        "vulpix-alola",
    ] {
        table.administer(AddToPool(pool(), seed.into())).unwrap();
    }
    let filter = |set: fn(&mut PoolFilter)| {
        let mut filter = PoolFilter::default();
        set(&mut filter);
        filter
    };
    let misspelt = filter(|it| it.species = Some("magicarp".into()));
    assert!(
        table
            .administer(ClearPool(pool(), misspelt))
            .unwrap_err()
            .contains(r#"did you mean "magikarp"?"#)
    );
    for (filter, summary) in [
        (
            filter(|it| it.species = Some("Magikarp".into())),
            "3 of 6 Pokemon from pool `p`: 3 magikarp (1 shiny)",
        ),
        (
            filter(|it| it.label = Some("legendary".into())),
            "1 of 3 Pokemon from pool `p`: 1 mewtwo",
        ),
        (
            filter(|it| it.depositor = Some(player("ash"))),
            "1 of 2 Pokemon from pool `p`: 1 pidgey",
        ),
        (
            PoolFilter::default(),
            "1 of 1 Pokemon from pool `p`: 1 vulpix-alola",
        ),
    ] {
        assert_eq!(
            table.administer(PreviewClearPool(pool(), filter.clone())),
            Ok(format!("would remove {summary}"))
        );
        assert_eq!(
            table.administer(ClearPool(pool(), filter)),
            Ok(format!("removed {summary}"))
        );
    }
    assert!(table.pooled().is_empty());
    table.assert_audit_is_clean();
}

#[test]
fn a_clearing_covers_what_was_added_just_before_it() {
    let mut table = Table::new(&config(r#"seeds: ["ditto"]"#));
    let actions = [
        AddToPool(pool(), "abra".into()),
        ClearPool(pool(), PoolFilter::default()),
    ];
    table
        .world_mut()
        .write_message_batch(actions.map(|it| AdminRequest::new("oak", it)));
    table.settle();
    assert!(table.pooled().is_empty());
}
