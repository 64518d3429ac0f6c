//! A trade channel with a module.

use std::time::Duration;

use bevy_wonder::{prelude::*, testing::TestBed, trade::QueueEntry};

use crate::{node::*, support::*};

const FALL_BACK: &str = r#"rule: (module: "bands.wat")"#;
const HOLD: &str = r#"rule: (module: "bands.wat", on_failure: Hold)"#;

fn config(keys: &str, pools: &str) -> Channels {
    let ron =
        format!(r#"(channels: [(id: "main", cooldown_seconds: 0, {keys})], pools: [{pools}])"#);
    Channels::from_ron(ron).unwrap()
}

fn start_with(bed: &TestBed, channels: Channels, module: &str) -> Server {
    Server::start(bed, &[("bands.wat", module)], move |app| {
        app.add_plugins((TradePlugin::new(channels.clone()), PartyPlugin::default()));
    })
}

fn start(keys: &str, module: &str) -> Server {
    start_with(&TestBed::default(), config(keys, ""), module)
}

/// Loops for ever on level 13, and otherwise accepts.
fn superstitious() -> String {
    let unlucky = "(i32.eq (local.get $level) (i32.const 13))";
    judging("", &format!("(if {unlucky} (then {LOOP})) (i32.const -1)"))
}

fn one_band_a_level() -> String {
    judging("", "(local.get $level)")
}

impl Server {
    fn offer(&mut self, name: &str, properties: &str) {
        let player = self.app.join(name);
        let pokemon = self.app.give(player, properties);
        self.app.send(TradeRequest::submit(player, pokemon));
    }

    fn party(&mut self, name: &str) -> Vec<String> {
        let player = self.app.join(name);
        let party = self.app.world().get::<Trainer>(player).unwrap().party();
        party
            .iter()
            .map(|pokemon| pokemon.species.clone())
            .collect()
    }

    fn entries(&mut self) -> usize {
        let world = self.app.world_mut();
        world.query::<&QueueEntry>().iter(world).count()
    }
}

#[test]
fn the_module_refuses_and_bands() {
    let mut server = start(FALL_BACK, LEVEL_BANDS);
    let refused = server.app.record::<TradeRefused>();
    server.offer("gary", "rattata level=2");
    assert_eq!(
        refused.take()[0].reason.to_string(),
        "Raise it to level 5 first."
    );
    server.offer("ash", "pikachu level=12");
    server.offer("brock", "onix level=40");
    server.offer("misty", "staryu level=19");
    let parties = ["gary", "ash", "misty"].map(|name| server.party(name));
    assert_eq!(parties, [["rattata"], ["staryu"], ["pikachu"]]);
    assert_eq!((server.entries(), server.failures().len()), (1, 0));
}

#[test]
fn a_swap_judges_the_waiting_again() {
    let mut server = start(FALL_BACK, &one_band_a_level());
    server.offer("gary", "rattata level=2");
    server.offer("ash", "pikachu level=12");
    server.offer("misty", "staryu level=19");
    assert_eq!(server.entries(), 3);
    server.save("bands.wat", LEVEL_BANDS);
    let parties = ["gary", "ash", "misty"].map(|name| server.party(name));
    assert_eq!(parties, [["rattata"], ["staryu"], ["pikachu"]]);
}

#[test]
fn a_failure_falls_back_and_is_told_once() {
    let mut server = start(FALL_BACK, &superstitious());
    server.offer("ash", "pikachu level=13");
    server.offer("misty", "staryu level=13");
    assert_eq!(server.party("ash"), ["staryu"]);
    assert_eq!(server.failures(), ["call_fuel"]);
}

#[test]
fn a_held_offer_waits_for_a_better_module_while_others_trade() {
    let mut server = start(HOLD, &superstitious());
    for (name, offer) in [("ash", "pikachu level=13"), ("misty", "staryu level=13")] {
        server.offer(name, offer);
    }
    server.offer("brock", "onix level=40");
    server.offer("gary", "eevee level=7");
    assert_eq!(
        (server.entries(), server.party("gary")),
        (2, vec!["onix".into()])
    );
    server.app.restart();
    assert_eq!(server.entries(), 2);
    server.save("bands.wat", LEVEL_BANDS);
    assert_eq!(server.party("ash"), ["staryu"]);
}

#[test]
fn without_a_good_module_the_policy_applies_and_can_be_changed() {
    // The second is valid, but for a queue.
    for (module, cause) in [("(module", "invalid"), (PLACEMENT, "export")] {
        let mut server = start(HOLD, module);
        server.offer("ash", "pikachu level=12");
        server.offer("brock", "onix level=40");
        assert_eq!((server.entries(), server.failures()), (2, vec![cause]));
        server.app.insert_resource(config(FALL_BACK, ""));
        server.app.settle();
        assert_eq!(server.party("ash"), ["onix"]);
    }
}

#[test]
fn the_last_good_module_stays_until_the_rule_is_removed() {
    let mut server = start(FALL_BACK, LEVEL_BANDS);
    server.offer("ash", "pikachu level=12");
    server.offer("brock", "onix level=40");
    server.save("bands.wat", "(module");
    server.reload();
    server.delete("bands.wat");
    server
        .app
        .insert_resource(config(r#"rule: (module: "unpublished")"#, ""));
    server.app.settle();
    assert_eq!(server.failures(), ["invalid", "unreadable", "unreadable"]);
    assert_eq!(server.entries(), 2);
    server.app.insert_resource(config("", ""));
    server.app.settle();
    assert_eq!(server.party("ash"), ["onix"]);
}

#[test]
fn a_path_that_names_no_asset_is_reported() {
    for path in [
        "../bands.wat",
        "",
        "bands.ron",
        "a#b://c.wat",
        r"\0.wat",
        "/",
    ] {
        let server = start(&format!(r#"rule: (module: "{path}")"#), LEVEL_BANDS);
        assert_eq!(server.failures(), ["unreadable"], "{path}");
    }
}

#[test]
fn nothing_is_traded_before_the_module_has_loaded() {
    let bed = TestBed::default();
    let mut server = start_with(&bed, config(r#"rule: (module: "bands")"#, ""), "");
    publish(&bed, "bands", LEVEL_BANDS);
    server.app.advance(Duration::from_secs(1));
    server.offer("ash", "pikachu level=12");
    server.offer("brock", "onix level=40");
    server.app.restart();
    assert_eq!(server.entries(), 2);
}

#[test]
fn a_tick_s_budget_puts_work_off_and_loses_none() {
    // Ten endless loops use up one tick's fuel, and the item that fits is hidden among forty.
    let level = "(local.get $level)";
    let slow = judging(
        "",
        &format!("(if (i32.gt_u {level} (i32.const 50)) (then {LOOP})) {level}"),
    );
    let seeds: String = (51..=90)
        .map(|level| format!(r#""zubat level={level}","#))
        .collect();
    let pool = format!(r#"(id: "pool", seeds: [{seeds} "ditto level=12"])"#);
    let keys = format!(r#"{HOLD}, pool_id: "pool", pool_draw: (same_band: true)"#);
    let mut server = start_with(&TestBed::default(), config(&keys, &pool), &slow);
    server.offer("ash", "pikachu level=12");
    server.app.advance(Duration::from_secs(1));
    assert_eq!(server.party("ash"), ["ditto"]);
}
