//! Who is paired with whom.

use bevy_wonder::{
    prelude::*,
    testing::TestBed,
    trade::{Band, QueueEntry},
};

use crate::table::{Table, channel, main_with};

#[test]
fn two_players_swap_and_each_is_told_which_was_which() {
    let mut table = Table::new(&main_with(""));
    table.offer("ash", "rattata");
    table.offer("misty", "staryu shiny");
    assert_eq!(table.has("ash"), ["staryu"]);
    assert_eq!(table.has("misty"), ["rattata"]);

    let ash = table.join("ash");
    let deliveries = table.delivered.take();
    let outcome = &deliveries
        .iter()
        .find(|delivery| delivery.player == ash)
        .unwrap()
        .outcome;
    assert_eq!((outcome.sent.shiny, outcome.received.shiny), (false, true));
    assert_eq!(outcome.channel, channel("main"));
    assert!(
        matches!(&outcome.cause, Cause::PlayerTrade { partner, .. } if partner.as_str() == "misty")
    );
}

#[test]
fn the_oldest_goes_first_and_nobody_meets_themself() {
    let mut table = Table::new(&format!(
        "max_queued_per_player_per_channel: 5, {}",
        main_with("")
    ));
    for species in ["bulbasaur", "ivysaur", "venusaur"] {
        table.offer("ash", species);
    }
    assert_eq!(table.queued().len(), 3);
    table.offer("misty", "staryu");
    table.offer("brock", "onix");
    assert_eq!(table.has("misty"), ["bulbasaur"]);
    assert_eq!(table.has("brock"), ["ivysaur"]);
    assert_eq!(table.queued(), ["venusaur"]);
}

#[test]
fn offers_of_one_tick_keep_their_order() {
    for names in [["a", "b", "c"], ["c", "b", "a"], ["c", "a", "b"]] {
        let mut table = Table::new(&main_with(""));
        let _joined = ["a", "b", "c"].map(|name| table.join(name));
        let requests = names.map(|name| {
            let player = table.join(name);
            TradeRequest::submit(player, table.give(player, name))
        });
        table.world_mut().write_message_batch(requests);
        table.settle();
        assert_eq!(table.queued(), [names[2]]);
    }
}

#[test]
fn the_order_survives_a_restart() {
    let mut table = Table::new(&format!(
        "max_queued_per_player_per_channel: 5, {}",
        main_with("")
    ));
    for species in ["venusaur", "bulbasaur", "ivysaur"] {
        table.offer("ash", species);
        table.restart();
    }
    table.offer("misty", "staryu");
    assert_eq!(table.has("misty"), ["venusaur"]);
}

#[test]
fn rarity_takes_the_first_band_that_applies() {
    let mut table = Table::new(&main_with("banding: Rarity"));
    for (name, pokemon) in [
        ("a", "mew shiny"),
        ("b", "mewtwo shiny"),
        ("c", "eevee shiny"),
        ("d", "eevee"),
    ] {
        table.offer(name, pokemon);
    }
    let world = table.world_mut();
    let mut bands: Vec<_> = world
        .query::<&QueueEntry>()
        .iter(world)
        .filter_map(QueueEntry::band)
        .collect();
    bands.sort();
    assert_eq!(
        bands,
        [Band::Standard, Band::Shiny, Band::Legendary, Band::Mythical]
    );

    // Those without a partner are older, and block nobody.
    table.offer("e", "pidgey");
    table.offer("f", "pidgey aspect=shiny");
    table.offer("g", "pidgey label=legendary");
    assert_eq!(
        [table.has("e"), table.has("f"), table.has("g")],
        [["eevee"], ["eevee"], ["mewtwo"]]
    );
    assert!(table.trainer("f").party()[0].shiny);
    assert_eq!(table.queued(), ["mew"]);
}

#[test]
fn channels_do_not_mix() {
    let mut table = Table::new(r#"channels: [(id: "main"), (id: "other")]"#);
    table.offer("ash", "pidgey");
    table.offer_in("misty", "staryu", "other");
    assert_eq!(table.queued(), ["pidgey", "staryu"]);
}

#[test]
fn a_vetoed_pair_waits_for_others() {
    let mut table = Table::on(&TestBed::default(), &main_with(""), |app| {
        let person = |player: &PlayerId| player.as_str().trim_end_matches("-alt").to_owned();
        app.add_pair_rule(move |_, a, b| person(a.player) != person(b.player));
    });
    table.offer("ash", "pidgey");
    table.offer("ash-alt", "spearow");
    assert_eq!(table.queued().len(), 2);
    table.offer("misty", "staryu");
    assert_eq!(table.has("ash"), ["staryu"]);
    assert_eq!(table.queued(), ["spearow"]);
}

#[test]
fn an_entry_that_waits_too_long_goes_home() {
    let mut table = Table::new(&main_with("max_wait_seconds: 30, delivery: OnClaim"));
    table.offer("ash", "pidgey");
    table.wait(29);
    assert!(table.has("ash").is_empty());
    table.wait(1);
    assert_eq!(table.has("ash"), ["pidgey"]);
    assert_eq!(table.delivered.take()[0].outcome.cause.code(), "return");
}

#[test]
fn despawning_an_entry_loses_nothing() {
    let mut table = Table::new(&main_with(""));
    table.offer("ash", "pidgey");
    let world = table.world_mut();
    let entry = world
        .query_filtered::<bevy_ecs::entity::Entity, bevy_ecs::query::With<QueueEntry>>()
        .single(world)
        .unwrap();
    world.despawn(entry);
    table.offer("misty", "staryu");
    assert_eq!(table.has("misty"), ["pidgey"]);
}
