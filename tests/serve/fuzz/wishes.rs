//! Wishes as players type them, and as saves hold them.

use std::cell::RefCell;

use bevy_wonder::{Species, prelude::*, testing::TestBed, trade::Wish};

use super::{assert_is_one_line, fuzz, mutation::mutated};

const WISHES: [&str; 6] = [
    "eevee",
    "eevee level=10-30 shiny=false",
    "shiny Mr. Mime lvl=50+",
    "\"Alolan Vulpix\" aspect=alolan label=event",
    "porygon 2 level=7",
    "mymod:sparkit label=\"very rare\"",
];

#[test]
fn an_accepted_wish_can_be_stored_and_names_its_own_species() {
    let species = Species::default();
    fuzz("wishes", 1500, mutated(&WISHES), |text| {
        let wish = text.parse::<Wish>();
        let Ok(wish) = wish.inspect_err(|why| assert_is_one_line(&why.to_string())) else {
            return false;
        };
        assert_is_one_line(&wish.to_string());
        let json = serde_json::to_string(&wish).unwrap();
        assert_eq!(serde_json::from_str::<Wish>(&json).unwrap(), wish);
        let ron = ron::to_string(&wish).unwrap();
        assert_eq!(ron::from_str::<Wish>(&ron).unwrap(), wish);

        if let Err(why) = wish.check(&species) {
            assert_is_one_line(&why.to_string());
        } else if wish.to_string() == wish.species() {
            let wanted = Pokemon::new(1.into(), wish.species(), 5);
            assert!(wish.accepts(&wanted, &species));
        }
        assert!(!wish.accepts(&Pokemon::new(1.into(), "snorlax", 20), &species));
        true
    });
}

#[test]
fn a_wish_in_chat_is_queued_as_it_reads_or_moves_nothing() {
    let mut app = TestBed::default().start(|app| {
        let channels = r#"(channels: [(id: "gts", wishes: true, cooldown_seconds: 0)])"#;
        let trade = TradePlugin::new(Channels::from_ron(channels).unwrap());
        app.add_plugins((trade, PartyPlugin::default(), CommandPlugin::default()));
    });
    let (replies, queued) = (app.record::<Reply>(), app.record::<TradeQueued>());
    let ash = app.join("ash");
    app.give(ash, "abra");
    let app = RefCell::new(app);
    fuzz("wishes in chat", 60, mutated(&WISHES), |text| {
        let app = &mut *app.borrow_mut();
        app.send(ChatLine::new(ash, format!("/wt 1 gts want {text}")));
        let (told, offer) = (replies.take(), queued.take().pop());
        assert!(!told.is_empty());
        told.iter().for_each(|it| assert_is_one_line(&it.text));
        if let Some(queued) = &offer {
            let wish = queued.offer.wish.as_ref().unwrap();
            assert_eq!(wish.check(&Species::default()), Ok(()));
            app.send(TradeRequest::cancel(ash));
            replies.take();
        }
        assert_eq!(app.world().get::<Trainer>(ash).unwrap().party().len(), 1);
        offer.is_some()
    });
}

#[test]
fn accepted_tickets_are_saved_again_as_they_were_read() {
    let save: serde_json::Value =
        serde_json::from_str(include_str!("../../formats/2.tickets.json")).unwrap();
    let saves = mutated(&[&save.to_string()]);
    fuzz("saved tickets", 600, saves, |text| {
        let Ok(tickets) = serde_json::from_str::<Tickets>(&text) else {
            return false;
        };
        let ron = ron::to_string(&tickets).unwrap();
        assert_eq!(ron::from_str::<Tickets>(&ron).unwrap(), tickets);
        let binary = postcard::to_stdvec(&tickets).unwrap();
        assert_eq!(postcard::from_bytes::<Tickets>(&binary).unwrap(), tickets);
        true
    });
}
