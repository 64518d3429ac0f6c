//! The claim tickets in a game's own save, in their format 2.

use std::{env, fs};

use bevy_wonder::{
    inspect::Inspector,
    prelude::*,
    testing::{TestApp, TestBed},
};
use serde_json::Value;

use crate::{
    bags::{self, Bag, assert_audit_is_clean, load_first_save},
    scene::{PAYLOAD, id},
};

const WISH: &str = "eevee level=1-30 shiny=false";

#[test]
fn the_tickets_that_this_build_writes_open_whole() {
    let saved = write();
    if let Ok(path) = env::var("WONDER_FIXTURE_SAVE") {
        fs::write(path, format!("{saved}\n")).unwrap();
    }
    expect(&saved);
}

#[test]
fn tickets_of_format_2_open_whole() {
    expect(include_str!("2.tickets.json"));
}

fn start(bed: &TestBed) -> TestApp {
    bed.start(|app| {
        let channels = r#"(channels: [(id: "main"), (id: "gts", wishes: true)])"#;
        let trade = TradePlugin::new(Channels::from_ron(channels).unwrap());
        app.add_plugins((trade, bags::plugin()));
    })
}

fn offered() -> Pokemon {
    let mut pokemon = Pokemon::new(id("vulpix"), "vulpix", 12).with_payload(7, PAYLOAD);
    (pokemon.nickname, pokemon.shiny) = (Some("Flabébé's ⚡".into()), true);
    (pokemon.labels, pokemon.aspects) = (vec!["event".into()], vec!["alolan".into()]);
    pokemon
}

/// One ticket has all that format 2 adds, and the other has none of it.
fn write() -> String {
    let app = &mut start(&TestBed::default());
    let ash = load_first_save(app, "ash", "pidgey");
    app.send(TradeRequest::submit(ash, id("pidgey")));
    let mut meta = PlayerMeta::default();
    meta.set("wonder.daily_limit", "3");
    let mut player = app.world_mut().entity_mut(ash);
    player.insert((meta, Bag(vec![offered()])));
    let request = TradeRequest::submit(ash, id("vulpix")).in_channel(id("gts"));
    app.send(request.wanting(id(WISH)));
    serde_json::to_string_pretty(app.world().get::<Tickets>(ash).unwrap()).unwrap()
}

/// The database is new, so all that it learns of the offers comes from the save.
fn expect(saved: &str) {
    let tickets: Tickets = serde_json::from_str(saved).unwrap();
    let json: Value = serde_json::from_str(saved).unwrap();
    assert_eq!(json["format"], 2);
    assert_eq!(serde_json::to_value(&tickets).unwrap(), json);
    // A binary format holds the same JSON as one string.
    let binary = postcard::to_stdvec(saved).unwrap();
    assert_eq!(postcard::from_bytes::<Tickets>(&binary).unwrap(), tickets);

    let bed = TestBed::default();
    bed.clock().advance(std::time::Duration::from_secs(1));
    let app = &mut start(&bed);
    let ash = app.join("ash");
    let save = (Bag(Vec::new()), tickets);
    app.world_mut().entity_mut(ash).insert(save);
    app.settle();
    let mut inspector = Inspector::new(bed.database().clone());
    let player = inspector.player(&id("ash"), bed.clock().now(), 0).unwrap();
    let wishes = Vec::from_iter(player.tickets.into_iter().map(|it| it.wish));
    assert_eq!(wishes, [None, Some(id(WISH))]);
    let limits = player.daily.values().map(|it| it.limit);
    assert_eq!(Vec::from_iter(limits), [Some(3)]);
    assert_eq!(player.cooldowns.len(), 2);

    let misty = load_first_save(app, "misty", "eevee");
    app.send(TradeRequest::submit(misty, id("eevee")).in_channel(id("gts")));
    assert_eq!(app.world().get::<Bag>(misty).unwrap().0, [offered()]);
    assert_eq!(app.world().get::<Bag>(ash).unwrap().0[0].species, "eevee");
    assert_audit_is_clean(app);
}
