//! Offers that wait for `/wonder confirm`.

use bevy_wonder::prelude::*;

use crate::chat::Chat;

const QUESTION: &str = "Send shiny abra (level 1) to main? Type /wonder confirm within 30s.";
const QUEUED: &str = "shiny abra (level 1) is waiting for a partner in main.";
const NOTHING: &str = "There is nothing to confirm.";

/// Ash has a shiny abra and an onix, and has just been asked about the abra.
fn asked() -> (Chat, [PokemonId; 2]) {
    let mut chat = Chat::with(r#"(channels: [(id: "main", confirm: ["shiny", "mythical"])])"#);
    let ids = ["abra shiny", "onix"].map(|properties| chat.gets("ash", properties));
    assert_eq!(chat.types("ash", "/wt 1"), [QUESTION]);
    (chat, ids)
}

#[test]
fn the_pokemon_that_was_named_is_sent_once_even_if_it_has_moved() {
    let (mut chat, [abra, onix]) = asked();
    let ash = chat.join("ash");
    assert!(
        chat.world_mut()
            .get_mut::<Trainer>(ash)
            .unwrap()
            .swap(&abra, &onix)
    );
    chat.wait(29);
    assert_eq!(chat.types("ash", "/wt confirm"), [QUEUED]);
    assert_eq!(chat.types("ash", "/wt confirm"), [NOTHING]);
}

#[test]
fn it_lapses_after_thirty_seconds() {
    let (mut chat, _) = asked();
    chat.wait(30);
    assert!(chat.types("ash", "/wt confirm")[0].starts_with("That was too late"));
    assert!(chat.types("ash", "/wt status")[0].starts_with("You have nothing in trade."));
}

#[test]
fn any_command_ends_it_but_other_chat_does_not() {
    for (line, answer) in [
        ("/wt status", NOTHING),
        ("/wt confrim", NOTHING),
        ("yes!", QUEUED),
    ] {
        let (mut chat, _) = asked();
        chat.types("ash", line);
        assert_eq!(chat.types("misty", "/wt confirm"), [NOTHING]);
        assert_eq!(chat.types("ash", "/wt confirm"), [answer]);
    }
}

#[test]
fn a_plain_offer_and_one_that_would_be_refused_are_not_asked_about() {
    let (mut chat, _) = asked();
    assert!(chat.types("ash", "/wt 2")[0].starts_with("onix (level 1) is waiting"));
    let refused = chat.record::<TradeRefused>();
    assert!(chat.types("ash", "/wt 1")[0].starts_with("You already have"));
    assert_eq!(refused.take()[0].reason, Refusal::TooManyQueued);
    assert_eq!(chat.types("ash", "/wt confirm"), [NOTHING]);
}
