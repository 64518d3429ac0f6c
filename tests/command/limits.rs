//! What players and admins are told of opening hours, daily limits, bans and links.

use crate::chat::Chat;

/// The clock starts on a Thursday, at 01:00 in Paris.
const CHANNELS: &str = r#"(
    time_zone: "Europe/Paris",
    day_starts: "04:00",
    channels: [
        (id: "main", daily_limit: 1, cooldown_seconds: 0, pool_id: "p", pool_wait_seconds: 10),
        (id: "night", open: ["Thu 02:00 - 03:30"]),
    ],
    pools: [(id: "p", seeds: ["magikarp", "magikarp shiny", "mr-mime"])],
)"#;

fn with_admin() -> Chat {
    let mut chat = Chat::with(CHANNELS);
    chat.grant("oak", "wonder.admin");
    chat
}

#[test]
fn a_channel_says_when_it_opens_and_closes() {
    let mut chat = Chat::with(CHANNELS);
    assert_eq!(
        chat.types("ash", "/wt channels")[1],
        "night (night): opens in 1h 0m."
    );
    assert!(chat.types("ash", "/wt 1 night")[0].ends_with("in 1h 0m."));
    chat.wait(3600);
    assert!(chat.types("ash", "/wt channels")[1].ends_with("It closes in 1h 30m."));
}

#[test]
fn the_offers_left_today_are_shown() {
    let mut chat = Chat::with(CHANNELS);
    let left = |count| format!("Offers left in main: {count}. The next day starts in 3h 0m.");
    assert_eq!(chat.types("ash", "/wt status")[1], left(1));
    chat.offers("ash", "abra", "main");
    chat.offers("misty", "staryu", "main");
    assert_eq!(chat.types("ash", "/wt status")[1], left(0));
    assert!(chat.types("ash", "/wt 1")[0].ends_with("in 3h 0m."));
}

#[test]
fn an_admin_links_bans_and_looks_up_players() {
    let mut chat = with_admin();
    let abra = chat.offers("ash", "abra", "main");
    let staryu = chat.offers("misty", "staryu", "main");
    for command in ["link ash \"ash alt\"", "ban ash sells Pokemon"] {
        assert!(chat.types("oak", &format!("/wt admin {command}"))[0].starts_with("Done"));
    }
    let overview = [
        "Offers of ash: 0 open, 1 on record.",
        "Banned by oak 0s ago: sells Pokemon",
        "One person with: ash alt.",
        "Offers today in main: 1 of 1.",
        &format!(
            "0s ago in main: abra (level 1), id {abra}, went to misty for staryu (level 1), id {staryu}."
        ),
    ];
    assert_eq!(chat.types("oak", "/wt admin player ash"), overview);
    let report = [
        "Trades in the last 30d: 1.",
        "ash and misty: 1 direct, 0 through a pool.",
        "abra: 1 traded.",
        "staryu: 1 traded.",
    ];
    assert_eq!(chat.types("oak", "/wt admin report"), report);

    let told = chat.types("ash alt", "/wt status").remove(0);
    assert!(told.contains("banned") && !told.contains("sells"), "{told}");
    chat.types("oak", "/wt admin unban ash");
    chat.types("oak", "/wt admin unlink ash");
    assert_eq!(chat.types("oak", "/wt admin player ash").len(), 3);
}

#[test]
fn a_pool_is_cleared_only_after_confirm() {
    let mut chat = with_admin();
    for (filter, left) in [
        ("species=magikarp LABEL=shiny", 2),
        ("species=\"Mr. Mime\"", 1),
        ("", 0),
    ] {
        let command = format!("/wt admin pool-clear p {filter}");
        let dry_run = chat.types("oak", &command);
        assert!(
            dry_run[0].starts_with("This would remove 1 of"),
            "{dry_run:?}"
        );
        assert!(dry_run[1].starts_with("Nothing has changed yet."));
        assert!(chat.types("oak", &format!("{command} confirm"))[0].starts_with("Done"));
        assert!(chat.types("oak", "/wt pool")[0].contains(&format!("holds {left} ")));
    }
}
