//! `want` and `/wonder search`.

use bevy_wonder::{PlayerNames, prelude::*, testing::TestBed};

use crate::chat::{Chat, party};

const CHANNELS: &str = r#"(channels: [
    (id: "main"),
    (id: "gts", wishes: true, cooldown_seconds: 0, max_queued_per_player: 20),
    (id: "vip", wishes: true, permission: "wonder.vip"),
])"#;

#[test]
fn a_wish_is_shown_found_and_met() {
    let mut chat = Chat::with(CHANNELS);
    chat.offers("ash", "abra", "gts WANT eevee level=10-30");
    assert_eq!(
        chat.heard("ash"),
        ["abra (level 1) is waiting in gts for eevee level=10-30."]
    );
    assert!(chat.types("ash", "/wt status")[0].ends_with("Wanted: eevee level=10-30."));
    let found = "ash offers abra (level 1) in gts (gts), and wants eevee level=10-30.";
    assert_eq!(chat.types("misty", "/wt search Abra")[1..], [found]);
    assert_eq!(
        chat.types("misty", "/wt search abra shiny"),
        ["Nobody offers that right now."]
    );

    chat.offers("misty", "eevee level=9", "gts");
    chat.offers("misty", "eevee level=10", "gts want abra");
    assert_eq!(
        chat.heard("ash"),
        ["You traded abra (level 1) for eevee (level 10) from misty!"]
    );
}

#[test]
fn a_wish_that_cannot_be_read_names_its_fix_and_nothing_moves() {
    let mut chat = Chat::with(CHANNELS);
    chat.gets("ash", "abra");
    for (rest, words) in [
        ("gts want", "name a species"),
        ("gts want eevie", r#"did you mean "eevee"?"#),
        ("gts want eevee level=30-10", "write level=10-30"),
        ("gts eevee", "Type it like this"),
        ("want eevee", "wishes"),
    ] {
        let told = chat.types("ash", &format!("/wt 1 {rest}"));
        assert!(
            matches!(&told[..], [only] if only.contains(words)),
            "{rest}: {told:?}"
        );
    }
    assert!(chat.types("ash", "/wt status")[0].starts_with("You have nothing in trade."));
    assert!(chat.types("ash", "/wt search eevie")[0].contains("did you mean"));
}

#[test]
fn a_search_has_pages_keeps_to_the_players_channels_and_is_rationed() {
    let mut chat = Chat::with(CHANNELS);
    chat.grant("ash", "wonder.vip");
    for channel in ["gts"; 9].into_iter().chain(["vip", "main"]) {
        chat.offers("ash", "abra", channel);
    }
    let last = "ash offers abra (level 1) in gts (gts), and wants anything.";
    for line in ["/wt search 2", "/wt search abra 2"] {
        assert_eq!(
            chat.types("misty", line),
            ["9 on offer, oldest first (page 2 of 2):", last]
        );
    }
    let answers = [(); 6].map(|()| chat.types("ash", "/wt search").remove(0));
    assert!(answers[4].starts_with("10 on offer") && answers[5].contains("too fast"));
}

#[test]
fn help_mentions_wishes_only_where_there_are_some() {
    for (mut chat, has_wishes) in [(Chat::with(CHANNELS), true), (Chat::new(), false)] {
        let help = chat.types("ash", "/wt").concat();
        assert_eq!(
            [" want ", "/wonder search"].map(|it| help.contains(it)),
            [has_wishes; 2]
        );
    }
}

#[test]
fn other_players_are_called_by_name_and_the_name_stays_text() {
    let mut chat = Chat::start(&TestBed::default(), CHANNELS, |app| {
        let name = |_: &_, id: &PlayerId| (id.as_str() == "7").then(|| "Misty\n{sent}".into());
        app.add_plugins((party(), CommandPlugin::default()))
            .insert_resource(PlayerNames::new(name));
    });
    chat.offers("7", "staryu", "gts");
    assert!(chat.types("ash", "/wt search")[1].starts_with(r"Misty\n{sent} offers"));
    chat.offers("ash", "abra", "gts");
    assert!(chat.heard("ash")[1].ends_with(r"from Misty\n{sent}!"));
    assert!(chat.types("ash", "/wt history")[1].ends_with(r"from Misty\n{sent}."));
    assert!(chat.types("7", "/wt history")[1].ends_with("from ash."));
}
