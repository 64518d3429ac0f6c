//! The commands that only read a database.

use std::{fs, process::Stdio};

use bevy_wonder::{PlayerId, RegionId, matchmaking::*};
use serde_json::json;

use crate::shell::{Shell, all, printed};

const READERS: [&str; 10] = [
    "status",
    "player ash",
    "report --days 99999",
    "history --player ash",
    "history --pokemon 1",
    "pool",
    "events",
    "admin queue",
    "admin stuck --older-than 0",
    "admin accept-rollback --all",
];

/// Ash's abra went to misty, who is offline, his onix to the pool, and his mew waits.
fn after_some_trades(nickname: &str) -> (Shell, Vec<String>) {
    let shell = Shell::new();
    let script = format!(
        "give misty staryu\nmisty /wt trade 1\nleave misty\nmeta ash wonder.cooldown 0
        give ash abra nickname={nickname}\ngive ash onix nickname={nickname}
        give ash mew nickname={nickname}
        ash /wt trade 1\nash /wt trade 1\nwait 10\nash /wt trade 1 rare"
    );
    let events = shell.play(&script, "--db wonder.db");
    let given = all(&events, "given").into_iter();
    let ids = given.map(|event| event["pokemon"]["id"].as_str().unwrap().to_owned());
    (shell, ids.collect())
}

#[test]
fn no_database_is_ever_created() {
    let shell = Shell::new();
    for command in READERS.into_iter().chain(["admin reload --later"]) {
        shell.says(command, 2, "wonder.db does not exist");
    }
    assert_eq!(fs::read_dir(shell.path(".")).unwrap().count(), 0);
}

#[test]
fn reading_changes_nothing_and_a_nickname_sends_no_control_code() {
    let nickname = "X\x1b[2J\u{9b}\u{7f}\u{202e}";
    let (shell, _) = after_some_trades(nickname);
    let before = fs::read(shell.path("wonder.db")).unwrap();
    let mut printed = String::new();
    for command in READERS {
        printed += &(shell.run(command, 0) + &shell.run(&format!("{command} --json"), 0));
    }
    assert_eq!(fs::read(shell.path("wonder.db")).unwrap(), before);
    assert_eq!(
        fs::read(shell.path("wonder.db-wal")).unwrap_or_default(),
        b""
    );

    shell.write("show.txt", "ash /wt history\nshow");
    printed += &shell.run("play show.txt --db wonder.db", 0);
    assert!(printed.contains(r"X\u{1b}[2J"));
    assert!(!printed.contains(['\x1b', '\u{9b}', '\u{7f}', '\u{202e}']));
    let queued = &shell.json("admin queue")[0]["tickets"][0];
    assert_eq!(queued["offered"]["nickname"], nickname);
}

#[test]
fn history_says_where_each_pokemon_went() {
    let (shell, ids) = after_some_trades("Pal");
    let places = [
        json!({"place": "owned", "player": "ash"}),
        json!({"place": "ready", "player": "misty"}),
        json!({"place": "pooled", "pool": "main"}),
        json!({"place": "queued", "player": "ash", "channel": "rare"}),
    ];
    for (id, place) in ids.iter().zip(places) {
        let trail = &shell.json(&format!("history --pokemon {id}"))[0];
        assert_eq!(trail["places"], json!([place]));
    }
    shell.says(
        &format!("history --pokemon {}", ids[1]),
        0,
        "traded to misty for staryu",
    );
    let trades = &shell.json("history --player ash")[0]["trades"];
    assert_eq!(
        [&trades[0]["cause"], &trades[1]["partner"]],
        ["pool_trade", "misty"]
    );
    shell.says("pool main", 0, &ids[2]);
    shell.says("pool other", 0, "No Pokemon");
}

#[test]
fn a_player_is_shown_with_what_waits_and_the_ids_of_both_pokemon() {
    let (shell, ids) = after_some_trades("Pal");
    let printed = shell.run("player ash", 0);
    assert!(ids.iter().all(|id| printed.contains(id)), "{printed}");
    shell.says("player ash --last 1", 0, "1 more on record");
    shell.says("history --player ash", 0, &ids[3]);
    let waiting = &shell.json("history --player ash")[0]["waiting"];
    assert_eq!(*waiting, shell.json("admin queue")[0]["tickets"]);

    shell.play("give gary eevee\ngary /wt 1 rare", "--db wonder.db");
    shell.says("history --player gary", 0, "These still wait");
}

#[test]
fn the_report_counts_partners_and_species_of_the_last_days() {
    let (shell, _) = after_some_trades("Pal");
    let report = &shell.json("report --days 99999 --top 2")[0];
    let pair = json!({"players": ["ash", "misty"], "direct": 1, "through_pools": 0});
    assert_eq!(
        (&report["trades"], &report["pairs"]),
        (&json!(2), &json!([pair]))
    );
    assert_eq!(report["species"].as_array().unwrap().len(), 2);
    let old = Shell::new();
    old.write("s.txt", "give ash abra\nash /wt 1\nwait 10");
    old.run("play s.txt --db wonder.db --start 2020-01-01T00:00Z", 0);
    assert_eq!(old.json("report")[0]["trades"], 0);
}

#[test]
fn a_hidden_result_takes_reveal() {
    let shell = Shell::new();
    let channel = r#"(id: "main", delivery: OnClaim, pool_id: "p")"#;
    let config = format!(r#"(channels: [{channel}], pools: [(id: "p", seeds: ["mew"])])"#);
    shell.write("channels.ron", config);
    let events = shell.play(
        "give ash abra\nash /wt trade 1",
        "--db wonder.db --assets .",
    );
    assert!(!json!(events).to_string().contains("mew"));
    for command in ["history --player ash", "player ash", "events --last 1"] {
        for format in ["", " --json"] {
            assert!(!shell.run(&format!("{command}{format}"), 0).contains("mew"));
            shell.says(&format!("{command}{format} --reveal"), 0, "mew");
        }
    }
    shell.play("ash /wt claim", "--db wonder.db --assets .");
    shell.says("history --player ash", 0, "for mew");
}

#[test]
fn a_pokemons_trail_does_not_name_the_hidden_result_it_was_traded_for() {
    let shell = Shell::new();
    shell.write(
        "channels.ron",
        r#"(channels: [(id: "main", delivery: OnClaim)])"#,
    );
    let script =
        "give ash abra\ngive gary mew\nash /wt trade 1\ngary /wt trade 1\ngary /wt claim\nshow";
    let state = shell
        .play(script, "--db wonder.db --assets .")
        .pop()
        .unwrap();
    let abra = state["players"]["gary"]["party"][0]["id"].as_str().unwrap();
    assert!(
        !shell
            .run(&format!("history --pokemon {abra}"), 0)
            .contains("mew")
    );
    shell.says(&format!("history --pokemon {abra} --reveal"), 0, "mew");
}

#[test]
fn status_covers_trading_and_matchmaking() {
    let (shell, _) = after_some_trades("Pal");
    let mut server = shell.bed().start(|app| {
        app.add_plugins(MatchmakingPlugin::new(Queues::built_in()));
    });
    let mut player = Member::with_stored_rating(PlayerId::new("ash").unwrap());
    player.rtts = [(RegionId::new("eu").unwrap(), 24.0)].into_iter().collect();
    let (ticket, queue) = (TicketId::new("t").unwrap(), QueueId::new("duel").unwrap());
    server.send(SubmitTicket::new(ticket, queue, Party::new([player])));

    let status = &shell.json("status")[0];
    assert_eq!(
        status["queues"]["duel"],
        json!({"tickets": 1, "players": 1})
    );
    assert_eq!(status["leases"]["match/duel"]["epoch"], 1);
    assert_eq!(status["leases"]["trade"]["coordinator"], json!(null));
    assert_eq!(status["channels"]["main"]["ready"], 1);
    assert_eq!(status["channels"]["rare"]["queued"], 1);
    assert_eq!(status["pools"]["main"], 8);
    shell.says("status", 0, "match/duel");
}

#[test]
fn events_are_followed_as_they_are_committed() {
    let (shell, _) = after_some_trades("Pal");
    let events = shell.json("events");
    assert!(
        (1..)
            .zip(&events)
            .all(|(number, event)| event["number"] == number)
    );
    assert_eq!(shell.json("events --after 2"), events[2..]);
    assert!(
        shell
            .json(&format!("events --after {}", u64::MAX))
            .is_empty()
    );

    let mut follower = shell.start("events --follow --last 1");
    assert_eq!(follower.next("queued"), *events.last().unwrap());
    shell.play("give brock geodude\nbrock /wt trade 1", "--db wonder.db");
    assert_eq!(follower.next("queued")["details"]["player"], "brock");
}

#[test]
fn pruned_events_are_owned_up_to_and_history_outlasts_them() {
    let (shell, _) = after_some_trades("Pal");
    shell.run("prune --keep-days 0", 0);
    shell.says("events", 0, "were pruned");
    shell.says("history --player ash", 0, "traded to misty");
}

#[test]
fn a_reader_that_has_gone_is_no_error() {
    let (shell, _) = after_some_trades("Pal");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = shell.command("events").stdout(Stdio::from(writer)).output();
    assert_eq!(printed(output.unwrap(), 0), "");
}
