//! Where the bundled game layer puts a Pokemon, and which one it keeps.

use bevy_wonder::prelude::*;

use crate::table::{Table, main_with};

#[test]
fn offers_that_come_back_have_their_slots_again_even_after_a_restart() {
    let mut table = Table::new(&main_with("max_queued_per_player: 9"));
    let ash = table.join("ash");
    let all = [
        "abra", "eevee", "mew", "onix", "seel", "zubat", "ditto", "gastly",
    ];
    let ids = all.map(|species| table.give(ash, species));
    for index in [1, 6, 0, 3] {
        table.send(TradeRequest::submit(ash, ids[index].clone()));
    }
    assert_eq!(table.has("ash"), ["mew", "seel", "zubat", "gastly"]);
    table.restart();
    table.ask("ash", TradeRequest::cancel);
    assert_eq!(table.has("ash"), all);
}

#[test]
fn an_offer_that_comes_back_to_a_full_party_goes_to_the_pc() {
    let mut table = Table::new(&main_with(""));
    table.offer("ash", "mew");
    let ash = table.join("ash");
    for _ in 0..6 {
        table.give(ash, "zubat");
    }
    table.ask("ash", TradeRequest::cancel);
    assert_eq!(table.trainer("ash").pc()[0].species, "mew");
}

#[test]
fn a_party_keeps_one_pokemon_that_has_hatched() {
    let egg = "togepi aspect=egg";
    for (others, offer, refusals) in [
        (&[egg][..], "abra", &["last_in_party"][..]),
        (&[], egg, &["last_in_party"]),
        (&["abra"], egg, &[]),
        (&[egg], egg, &[]),
        (&[egg, "onix"], "abra", &[]),
    ] {
        let mut table = Table::new(&format!("keep_one_in_party: true, {}", main_with("")));
        let ash = table.join("ash");
        for other in others {
            table.give(ash, other);
        }
        table.offer("ash", offer);
        assert_eq!(table.refusals(), refusals, "{offer} beside {others:?}");
    }
}
