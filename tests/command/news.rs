//! What players are told without asking.

use bevy_wonder::{prelude::*, testing::TestBed};

use crate::{bags, chat::Chat};

#[test]
fn a_trade_says_what_was_sent_and_what_came() {
    let mut chat = Chat::new();
    chat.offers("ash", "abra level=3", "main");
    chat.replies.take();
    chat.offers("misty", "vulpix shiny aspect=alolan nickname=Frost", "main");
    let traded = "You traded abra (level 3) for Frost (shiny alolan vulpix, level 1) from misty!";
    assert_eq!(chat.heard("ash"), [traded]);
}

#[test]
fn a_hidden_result_is_hidden_everywhere_until_it_is_claimed() {
    for partner in [None, Some("giovanni")] {
        let mut chat = Chat::new();
        chat.grant("ash", "wonder.admin");
        chat.offers("ash", "abra", "gift");
        partner.map(|name| chat.offers(name, "mew level=7", "gift"));
        chat.wait(10);
        let ash = chat.join("ash");
        let fillers = [(); 7].map(|()| chat.give(ash, "zubat"));
        let mut told = chat.heard("ash");
        assert!(told[1].starts_with("abra (level 1) was traded in gift! Type /wonder claim"));

        chat.restart();
        told.extend(chat.heard("ash"));
        for verb in ["results", "status", "history", "pool", "channels", "claim"] {
            told.extend(chat.types("ash", &format!("/wt {verb}")));
        }
        assert!(
            told.last()
                .unwrap()
                .starts_with("Your party and PC are full.")
        );
        let told = told.join("\n");
        assert!(
            !told.contains("mew") && !told.contains("giovanni"),
            "{told}"
        );

        let ash = chat.join("ash");
        let trainer = chat.world_mut().get_mut::<Trainer>(ash);
        trainer.unwrap().release(&fillers[0]);
        assert!(chat.types("ash", "/wt claim")[0].contains("for mew (level 7) from"));
        assert!(chat.types("ash", "/wt history")[1].contains("for mew (level 7) from"));
    }
}

#[test]
fn a_pool_trade_names_the_depositor() {
    let mut chat = Chat::new();
    for name in ["misty", "ash"] {
        chat.offers(name, "abra", "gift");
        chat.wait(10);
    }
    assert!(chat.types("misty", "/wt claim")[0].ends_with("from the pool!"));
    assert!(chat.types("ash", "/wt claim")[0].ends_with("which misty left in the pool!"));
}

#[test]
fn a_result_without_room_is_told_once_and_listed() {
    let mut chat = Chat::new();
    chat.offers("ash", "abra", "main");
    for _ in 0..7 {
        chat.gets("ash", "zubat");
    }
    chat.replies.take();
    chat.offers("misty", "staryu", "main");
    chat.wait(5);
    let full = "Your party and PC are full. staryu (level 1) will arrive once you make room.";
    assert_eq!(chat.heard("ash"), [full]);
    assert!(
        chat.types("ash", "/wt results")[0].starts_with("staryu (level 1) is waiting for you.")
    );
}

#[test]
fn a_result_that_the_game_cannot_read_is_explained() {
    let mut chat = Chat::on(&TestBed::default(), bags::plugin);
    bags::load_first_save(&mut chat, "glitch", "missingno");
    bags::load_first_save(&mut chat, "ash", "abra");
    chat.types("glitch", "/wt trade missingno");
    let told = chat.types("ash", "/wt trade abra");
    assert!(told[1].starts_with("This server cannot open your result for abra"));
}

#[test]
fn a_return_says_why() {
    type Change = fn(&mut Channels);
    let cases: [(Change, &str); 3] = [
        (|_| {}, "found no partner in time"),
        (
            |config| drop(config.channels.remove(1)),
            "its channel was removed",
        ),
        (
            |config| config.channels[1].min_level = 9,
            "changed. That channel does not take",
        ),
    ];
    for (change, why) in cases {
        let mut chat = Chat::new();
        chat.offers("ash", "abra", "slow");
        change(&mut chat.world_mut().resource_mut());
        chat.wait(600);
        assert!(chat.heard("ash")[1].contains(why), "{why}");
    }
}
