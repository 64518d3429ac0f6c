//! What each player's command does and says.

use bevy_wonder::{prelude::*, testing::TestBed};

use crate::{
    bags::{self, BrokenDisk},
    chat::{Chat, party},
};

#[test]
fn a_pokemon_is_named_by_party_slot_pc_slot_or_id() {
    for (choice, level) in [("1", 1), ("6", 6), ("PC:1", 7), ("", 3)] {
        let mut chat = Chat::new();
        let ids = [1, 2, 3, 4, 5, 6, 7].map(|n| chat.gets("ash", &format!("abra level={n}")));
        let choice = if choice.is_empty() {
            ids[2].as_str()
        } else {
            choice
        };
        let queued = format!("abra (level {level}) is waiting for a partner in Wonder Trade.");
        assert_eq!(chat.types("ash", &format!("/wt trade {choice}")), [queued]);
    }
}

#[test]
fn a_slot_alone_is_an_offer_but_no_other_word_is() {
    let mut chat = Chat::new();
    chat.gets("ash", "abra");
    let onix = chat.gets("ash", "onix");
    assert!(chat.types("ash", &format!("/wt {onix}"))[0].starts_with("There is no command"));
    assert_eq!(
        chat.types("ash", "/wt 2 slow"),
        ["onix (level 1) is waiting for a partner in slow."]
    );
}

#[test]
fn a_slot_sent_twice_in_one_frame_never_takes_the_pokemon_that_moved_up() {
    let mut chat = Chat::new();
    let ash = chat.join("ash");
    chat.give(ash, "rattata");
    chat.give(ash, "charizard");
    chat.world_mut().trigger(ChatLine::new(ash, "/wt trade 1"));
    chat.send(ChatLine::new(ash, "/wt trade 1"));
    let party = chat.world().get::<Trainer>(ash).unwrap().party();
    assert!(matches!(party, [only] if only.species == "charizard"));
}

#[test]
fn an_empty_slot_is_refused_after_the_checks_that_come_first() {
    let mut chat = Chat::new();
    assert!(chat.types("ash", "/wt trade 4")[0].starts_with("You have no such Pokemon."));
    assert!(chat.types("ash", "/wt trade 4 nope")[0].starts_with("There is no such channel."));
    chat.offers("ash", "abra", "slow");
    let cooldown = "You can trade in that channel again in 2m 5s.";
    assert_eq!(chat.types("ash", "/wt trade 4 SLOW"), [cooldown]);
}

#[test]
fn a_command_typed_while_the_save_loads_waits_for_it() {
    let mut chat = Chat::new();
    chat.gets("ash", "abra");
    chat.restart_cold();
    let ash = chat.world_mut().spawn(Player("ash".parse().unwrap())).id();
    chat.send(ChatLine::new(ash, "/wonder trade 1"));
    let queued = "abra (level 1) is waiting for a partner in Wonder Trade.";
    assert_eq!(chat.heard("ash"), [queued]);
}

#[test]
fn a_save_that_never_loads_is_owned_up_to() {
    let mut chat = Chat::on(&TestBed::default(), bags::plugin);
    assert!(chat.types("ash", "/wonder results").is_empty());
    chat.wait(10);
    assert_eq!(chat.heard("ash"), ["Your trades are still loading."]);
}

#[test]
fn cancel_takes_a_channel_an_id_or_everything() {
    let mut chat = Chat::new();
    let abra = chat.offers("ash", "abra", "main");
    for (species, channel) in [("zubat", "main"), ("onix", "slow"), ("seel", "gift")] {
        chat.offers("ash", species, channel);
    }
    let took = |species| format!("You took {species} (level 1) back.");
    let nothing = ["You have nothing waiting that can be cancelled."];
    assert_eq!(chat.types("ash", "/wt cancel vip"), nothing);
    assert_eq!(chat.types("gary", &format!("/wt cancel {abra}")), nothing);
    assert_eq!(
        chat.types("ash", &format!("/wt cancel {abra}")),
        [took("abra")]
    );
    assert_eq!(chat.types("ash", "/wt cancel Slow"), [took("onix")]);
    assert_eq!(
        chat.types("ash", "/wt cancel"),
        [took("zubat"), took("seel")]
    );
}

#[test]
fn claim_takes_one_and_claimall_the_rest() {
    let mut chat = Chat::new();
    for species in ["abra", "zubat", "onix"] {
        chat.offers("ash", species, "gift");
        chat.offers("misty", "staryu", "gift");
    }
    let traded =
        |species| format!("You traded {species} (level 1) for staryu (level 1) from misty!");
    assert_eq!(chat.types("ash", "/wt results").len(), 3);
    assert_eq!(
        chat.types("ash", "/wt claim main"),
        ["You have nothing to claim."]
    );
    assert_eq!(chat.types("ash", "/wt claim"), [traded("abra")]);
    assert_eq!(
        chat.types("ash", "/wt claimall"),
        [traded("zubat"), traded("onix")]
    );
    assert_eq!(
        chat.types("ash", "/wt results"),
        ["No results are waiting for you."]
    );
}

#[test]
fn status_shows_offers_and_cooldowns() {
    let mut chat = Chat::new();
    assert!(chat.types("ash", "/wt status")[0].starts_with("You have nothing in trade."));
    let id = chat.offers("ash", "abra", "slow");
    chat.wait(100);
    let waiting = format!("abra (level 1) has waited 1m 40s in slow. Its id is {id}.");
    let cooldown = "You can trade in slow again in 25s.";
    assert_eq!(chat.types("ash", "/wt status"), [&waiting, cooldown]);
}

#[test]
fn status_tells_of_an_overdue_save_and_of_a_rollback() {
    let mut chat = Chat::on(&TestBed::default(), bags::plugin);
    bags::load_first_save(&mut chat, "ash", "abra");
    chat.insert_resource(BrokenDisk);
    chat.types("ash", "/wt trade abra");
    chat.wait(6);
    let status = chat.types("ash", "/wt status");
    assert!(status[0].starts_with("Your game is slow to save."));
    assert!(status[1].starts_with("abra (level 5) is on its way to Wonder Trade."));

    chat.world_mut().remove_resource::<BrokenDisk>();
    chat.wait(2);
    chat.replies.take();
    bags::load_first_save(&mut chat, "ash", "abra");
    let locked = ["Your save is older than your last trade, so trading is locked. Ask an admin."];
    assert_eq!(chat.heard("ash"), locked);
    assert_eq!(chat.types("ash", "/wt status"), locked);
    assert_eq!(chat.types("ash", "/wt results"), locked);
}

#[test]
fn status_tells_when_nobody_matches() {
    let mut chat = Chat::on(&TestBed::default().with_role(Role::Worker), party);
    assert!(chat.types("ash", "/wt status")[0].starts_with("No server is matching"));
}

#[test]
#[cfg(feature = "sqlite")]
fn an_outage_is_told_at_once() {
    let folder = tempfile::tempdir().unwrap();
    let database = Database::sqlite(folder.path().join("absent/wonder.db"));
    let mut chat = Chat::on(&TestBed::default().with_database(database), party);
    for (line, reply) in [
        ("/wt status", "The trade database cannot be reached."),
        ("/wt results", "The trade database cannot be reached."),
        ("/wt history", "The records cannot be read right now."),
        ("/wt trade 1", "Trading is unavailable right now."),
    ] {
        assert!(chat.types("ash", line)[0].starts_with(reply), "{line}");
    }
}

#[test]
fn channels_and_pools_are_listed() {
    let mut chat = Chat::new();
    chat.offers("misty", "staryu", "main");
    let listed = [
        "Wonder Trade (main): levels 1 to 100, 1 waiting.",
        "slow (slow): like for like by rarity, levels 1 to 100, 0 waiting.",
        "gift (gift): levels 1 to 100, 0 waiting.",
        "vip (vip): you do not have permission.",
        "off (off): closed for now.",
    ];
    assert_eq!(chat.types("ash", "/wt channels"), listed);
    chat.grant("ash", "wonder.vip");
    assert!(chat.types("ash", "/wt channels")[3].ends_with("0 waiting."));

    let size = "The pool of gift holds 1 Pokemon. You trade with it after 10s without a partner.";
    assert_eq!(chat.types("ash", "/wt pool"), [size]);
    assert_eq!(
        chat.types("ash", "/wt pool main"),
        ["Wonder Trade has no pool."]
    );
    assert!(chat.types("ash", "/wt pool nope")[0].starts_with("There is no such channel."));
}

#[test]
fn other_chat_is_ignored_and_mistakes_are_explained() {
    let mut chat = Chat::new();
    assert!(chat.types("ash", "/wonderful day").is_empty());
    let unknown = r#"There is no command "d\u{1b}". Type /wonder help to list them."#;
    assert_eq!(chat.types("ash", "/wt d\x1b"), [unknown]);
    let usage = "Type it like this: /wonder trade 1-6|pc:N|ID [CHANNEL]";
    assert_eq!(chat.types("ash", "/wt trade"), [usage]);
    let help = chat.types("ash", "/wondertrade");
    assert_eq!(help[3], "/wonder claimall - collect all of your results");
    assert!(!help.concat().contains("admin"));
}

#[test]
fn a_line_of_a_player_who_has_left_is_dropped() {
    let mut chat = Chat::new();
    let ash = chat.join("ash");
    chat.leave(ash);
    for line in ["/wt status", "/wt history", "/wt nonsense"] {
        chat.send(ChatLine::new(ash, line));
    }
    assert!(chat.replies.take().is_empty());
}
