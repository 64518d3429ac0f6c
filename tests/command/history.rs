//! `/wonder history`, and its limits.

use bevy_wonder::prelude::*;

use crate::chat::Chat;

#[test]
fn history_is_paged_newest_first_and_only_ones_own() {
    let mut chat = Chat::new();
    assert_eq!(
        chat.types("ash", "/wt history"),
        ["You have not traded yet."]
    );
    for level in 1..=9 {
        chat.offers("ash", &format!("abra level={level}"), "main");
        chat.offers(&format!("fan{level}"), "zubat", "main");
        let ash = chat.join("ash");
        let mut trainer = chat.world_mut().get_mut::<Trainer>(ash).unwrap();
        let zubat = trainer.party()[0].id.clone();
        trainer.release(&zubat);
        chat.wait(3600);
    }
    let first = chat.types("ash", "/wt history");
    assert_eq!(first.len(), 9);
    assert_eq!(
        first[1],
        "1h 0m ago: abra (level 9) for zubat (level 1) from fan9."
    );
    let last = [
        "Your trades, newest first (page 2 of 2):",
        "9h 0m ago: abra (level 1) for zubat (level 1) from fan1.",
    ];
    assert_eq!(chat.types("ash", "/wt history 2"), last);
    assert_eq!(
        chat.types("ash", &format!("/wt history {}", usize::MAX)),
        last
    );
    assert_eq!(chat.types("fan3", "/wt history").len(), 2);
}

#[test]
fn what_came_back_is_in_the_history_too() {
    let mut chat = Chat::new();
    chat.offers("ash", "abra", "slow");
    chat.offers("ash", "onix", "main");
    chat.types("ash", "/wt cancel main");
    chat.wait(90_000);
    let lines = [
        "1d 0h ago: abra (level 1) was sent back.",
        "1d 1h ago: you took onix (level 1) back.",
    ];
    assert_eq!(chat.types("ash", "/wt history")[1..], lines);
}

#[test]
fn a_flood_gets_five_reads_and_holds_nobody_else_up() {
    let mut chat = Chat::new();
    let (ash, misty) = (chat.join("ash"), chat.join("misty"));
    for player in [ash; 1000].into_iter().chain([misty]) {
        chat.world_mut()
            .trigger(ChatLine::new(player, "/wt history"));
    }
    (0..3).for_each(|_| chat.settle());
    let replies = chat.replies.take();
    let count = |player, key| {
        let wanted = |reply: &&Reply| reply.player == player && reply.key() == key;
        replies.iter().filter(wanted).count()
    };
    assert_eq!(count(ash, "history.none"), 5);
    assert_eq!(count(ash, "error.slow_down"), 995);
    assert_eq!(count(misty, "history.none"), 1);

    chat.leave(ash);
    assert!(chat.types("ash", "/wt history")[0].starts_with("You are asking too fast."));
    chat.wait(2);
    assert_eq!(
        chat.types("ash", "/wt history"),
        ["You have not traded yet."]
    );
}

#[test]
fn a_clock_that_is_set_back_uses_up_nobodys_reads() {
    let mut chat = Chat::new();
    let clock = chat.bed().clock().clone();
    let right = clock.now();
    chat.wait(365 * 86_400);
    chat.types("ash", "/wt history");
    clock.set(right);
    assert_eq!(
        chat.types("ash", "/wt history"),
        ["You have not traded yet."]
    );
}
