//! Offers that say what they want.

use bevy_wonder::{prelude::*, trade::Wish};

use crate::table::{Table, main_with, settle};

fn gts() -> String {
    main_with("wishes: true, max_queued_per_player: 9")
}

fn wish(table: &mut Table, name: &str, offer: &str, wanted: &str) {
    let player = table.join(name);
    let pokemon = table.give(player, offer);
    table.send(TradeRequest::submit(player, pokemon).wanting(wanted.parse().unwrap()));
}

/// Each entry that a search finds, as its owner and its wish.
fn search(table: &mut Table, text: &str) -> Vec<String> {
    let query: Wish = text.parse().unwrap();
    table.read(|trading| {
        let found = trading.search(&query);
        found
            .map(|it| format!("{}: {}", it.player, it.wish.as_ref().unwrap()))
            .collect()
    })
}

#[test]
fn two_entries_meet_only_if_each_satisfies_the_others_wish() {
    let mut table = Table::new(&gts());
    wish(&mut table, "ash", "pikachu", "eevee level=10-30");
    wish(&mut table, "misty", "eevee level=31", "pikachu");
    wish(&mut table, "brock", "eevee level=20", "pikachu shiny");
    table.offer("gary", "eevee level=9");
    table.restart();
    assert_eq!(table.queued().len(), 4);
    wish(&mut table, "may", "eevee level=30", "pikachu");
    assert_eq!(
        [table.has("ash"), table.has("may")],
        [["eevee"], ["pikachu"]]
    );
    table.assert_audit_is_clean();
}

#[test]
fn an_entry_without_a_wish_takes_anything_and_the_oldest_goes_first() {
    let mut table = Table::new(&gts());
    wish(&mut table, "ash", "pikachu", "vulpix");
    wish(&mut table, "misty", "staryu", "alolan vulpix");
    table.offer("gary", "vulpix-alola");
    assert_eq!(table.has("gary"), ["pikachu"]);
    table.offer("brock", "onix");
    wish(&mut table, "may", "torchic", "onix");
    assert_eq!(
        (table.has("brock"), table.queued()),
        (vec!["torchic".into()], vec!["staryu".into()])
    );
}

#[test]
fn nobody_meets_their_own_wish_and_no_pool_does() {
    let channel = main_with(r#"wishes: true, max_queued_per_player: 2, pool_id: "p""#);
    let mut table = Table::new(&(channel + r#"pools: [(id: "p", seeds: ["eevee"])]"#));
    wish(&mut table, "ash", "pikachu", "eevee");
    wish(&mut table, "ash", "eevee", "pikachu");
    table.wait(3600);
    assert_eq!(table.queued().len(), 2);
}

#[test]
fn a_wish_that_cannot_be_met_is_refused_and_nothing_moves() {
    let mut table = Table::new(&gts());
    wish(&mut table, "ash", "pikachu", "eevie");
    let reason = table.refused.take().remove(0).reason;
    assert!(
        reason.to_string().contains(r#"did you mean "eevee"?"#),
        "{reason}"
    );
    assert!(table.delivered.take().is_empty());

    wish(&mut table, "misty", "staryu", "eevee");
    table.reload(&main_with(""));
    assert_eq!(table.has("misty"), ["staryu"]);
    wish(&mut table, "brock", "onix", "eevee");
    assert_eq!(table.refusals(), ["wishes_disabled"]);
}

#[test]
fn every_node_can_search_the_entries() {
    let mut lead = Table::new(&gts());
    wish(&mut lead, "ash", "eevee level=5", "mew");
    let mut worker = lead.worker(&gts());
    wish(&mut worker, "misty", "eevee level=40", "lapras");
    wish(&mut lead, "brock", "onix", "mew");
    settle([&mut lead, &mut worker]);
    for table in [&mut lead, &mut worker] {
        assert_eq!(search(table, "Eevee"), ["ash: mew", "misty: lapras"]);
        assert_eq!(search(table, "eevee level=10+"), ["misty: lapras"]);
    }
    lead.ask("ash", TradeRequest::cancel);
    worker.settle();
    assert_eq!(search(&mut worker, "eevee"), ["misty: lapras"]);
}

#[test]
fn only_a_save_with_a_wish_needs_the_newer_format() {
    let mut table = Table::new(&gts());
    let ash = table.join("ash");
    let saved = |table: &Table| {
        let tickets = table.world().get::<Tickets>(ash).unwrap();
        let text = ron::to_string(tickets).unwrap();
        assert_eq!(&ron::from_str::<Tickets>(&text).unwrap(), tickets);
        serde_json::to_value(tickets).unwrap()["format"].as_u64()
    };
    table.offer("ash", "pidgey");
    assert_eq!(saved(&table), Some(1));
    wish(&mut table, "ash", "pikachu", "eevee level=10-30");
    assert_eq!(saved(&table), Some(2));
}
