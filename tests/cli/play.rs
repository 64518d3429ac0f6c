//! `wonder play`.

use std::fs;

use serde_json::{Value, json};

use crate::shell::{Shell, all};

const POOL_TRADE: &str = "give ash abra level=9\nash /wonder trade 1\nwait 10\nshow\n";

fn species(list: &Value) -> Vec<&str> {
    let list = list.as_array().unwrap().iter();
    Vec::from_iter(list.map(|pokemon| pokemon["species"].as_str().unwrap()))
}

#[test]
fn the_state_has_every_list_of_every_player_online_or_not() {
    let script = "join brock\n".to_owned()
        + &"give ash zubat\n".repeat(7)
        + "give ash abra level=9 shiny nickname=Zed
        ash /wonder trade pc:2 main
        leave ash
        give misty staryu
        give misty mew
        misty /wonder trade 1
        misty /wonder trade 1 rare
        show";
    let state = Shell::new().play(&script, "").pop().unwrap();
    let [ash, brock, misty] = ["ash", "brock", "misty"].map(|name| &state["players"][name]);
    assert_eq!(
        *brock,
        json!({"party": [], "pc": [], "queued": [], "ready": []})
    );
    assert_eq!(
        (species(&ash["party"]).len(), species(&ash["pc"]).len()),
        (6, 1)
    );
    assert_eq!(species(&ash["ready"]), ["staryu"]);
    assert_eq!(species(&misty["queued"]), ["mew"]);
    let abra = ["level", "shiny", "nickname"].map(|key| &misty["party"][0][key]);
    assert_eq!(json!(abra), json!([9, true, "Zed"]));
    assert_eq!(species(&state["pools"]["main"]).len(), 8);
}

#[test]
fn a_restart_keeps_cooldowns_meta_grants_and_absences() {
    let script = "give ash abra
        meta ash wonder.cooldown.rare 30
        grant ash wonder.admin
        leave misty
        restart
        ash /wonder trade 1 rare
        ash /wonder cancel
        wait 20
        restart
        ash /wonder trade 1 rare
        ash /wonder admin reset-cooldown ash
        ash /wonder trade 1 rare
        misty /wonder status
        brock /wonder admin reload";
    let events = Shell::new().play(script, "");
    let refused = all(&events, "refused").into_iter();
    let refused = refused.map(|event| [&event["player"], &event["reason"], &event["seconds_left"]]);
    let expected = json!([["ash", "cooldown", 10.0], ["brock", "no_permission", null]]);
    assert_eq!(json!(Vec::from_iter(refused)), expected);
    assert_eq!(all(&events, "queued").len(), 2);
    assert_eq!(all(&events, "skipped").len(), 1);
}

#[test]
fn a_second_run_on_a_database_goes_on_from_its_time() {
    let shell = Shell::new();
    shell.play(&format!("wait 100000\n{POOL_TRADE}"), "--db w.db");
    assert!(!shell.path("w.db-wal").exists());
    let events = shell.play("ash /wonder trade 1", "--db w.db");
    assert_eq!(all(&events, "refused")[0]["seconds_left"], 50.0);
    shell.run("audit --db w.db", 0);
}

#[test]
fn a_seed_repeats_a_run_however_the_script_was_saved() {
    let shell = Shell::new();
    let plain = shell.play(POOL_TRADE, "--seed 7");
    assert_eq!(all(&plain, "delivered")[0]["cause"], "pool_trade");
    let windows = format!("\u{feff}{}", POOL_TRADE.replace('\n', " \r\n\r\n"));
    let utf16 = Vec::from_iter(windows.encode_utf16().flat_map(u16::to_le_bytes));
    for bytes in [
        windows.into_bytes(),
        utf16,
        POOL_TRADE.replace('\n', "\r").into(),
    ] {
        shell.write("saved.txt", bytes);
        assert_eq!(shell.json("play saved.txt --seed 7"), plain);
    }
}

#[test]
fn a_line_that_cannot_be_read_ends_a_script_with_its_number() {
    let shell = Shell::new();
    for line in [
        "dance",
        "give ash abra colour=red",
        "wait soon",
        "ash /trade 1",
    ] {
        shell.write("s.txt", format!("give ash onix\n\n{line}\ngive ash seel"));
        let printed = shell.run("play s.txt", 2);
        assert!(
            printed.contains("onix") && printed.contains("s.txt: line 3: "),
            "{printed}"
        );
        assert!(!printed.contains("seel"));
    }
}

#[test]
fn a_bad_start_is_explained_and_harms_no_file() {
    let shell = Shell::new();
    shell.write("s.txt", "show");
    shell.write("channels.ron", "(channels: [");
    shell.write("notes.db", "not a database, but somebody's notes");
    shell.says("play absent.txt", 2, "absent.txt");
    shell.says("play s.txt --assets .", 2, "channels.ron:1:");
    shell.says("play s.txt --db notes.db", 2, "damaged");
    assert!(
        fs::read(shell.path("notes.db"))
            .unwrap()
            .ends_with(b"notes")
    );
}

#[test]
fn a_person_can_mistype_reload_and_wait_on_the_real_clock() {
    let shell = Shell::new();
    let with =
        |keys| format!(r#"(channels: [(id: "main", {keys})], pools: [(id: "p", seeds: ["mew"])])"#);
    shell.write("channels.ron", with("min_level: 5"));
    shell.write("replies.ron", r#"{"refused.level": "Zu klein."}"#);
    let mut console = shell.start("play --assets .");
    console.types(&format!("{}ash /wonder help", " ".repeat(20_000)));
    console.types("dance\ngrant ash wonder.admin\ngive ash abra\nash /wonder trade 1");
    assert_eq!(console.next("reply")["text"], "Zu klein.");

    shell.write("channels.ron", "(");
    console.types("reload");
    assert_eq!(console.next("reply")["key"], "admin.config_error");
    shell.write(
        "channels.ron",
        with(r#"pool_id: "p", pool_wait_seconds: 0.2"#),
    );
    console.types("reload\nash /wonder trade 1");
    assert_eq!(console.next("delivered")["received"]["species"], "mew");
    assert!(console.ends_well());
}

#[test]
fn a_workers_line_waits_for_the_coordinator_in_another_process() {
    let shell = Shell::new();
    let mut coordinator = shell.start("play --db w.db --role orchestrator");
    coordinator.types("give misty staryu\nmisty /wonder trade 1 rare");
    coordinator.next("queued");
    let script = "give ash abra\nash /wonder trade 1 rare\nshow";
    let state = shell.play(script, "--db w.db --role worker").pop().unwrap();
    assert_eq!(species(&state["players"]["ash"]["party"]), ["staryu"]);
    assert_eq!(coordinator.next("delivered")["partner"], "ash");
}

#[test]
#[cfg(feature = "wasm")]
fn a_channels_module_is_found_in_the_asset_folder() {
    let shell = Shell::new();
    shell.write(
        "bands.wat",
        include_str!("../../examples/rules/level_bands.wat"),
    );
    shell.write(
        "channels.ron",
        r#"(channels: [(id: "main", rule: (module: "bands.wat"))])"#,
    );
    let script = "give ash abra level=11\ngive misty seel level=55\ngive brock onix level=12
        ash /wt trade 1\nmisty /wt trade 1\nbrock /wt trade 1\nshow";
    let state = shell.play(script, "--assets .").pop().unwrap();
    assert_eq!(species(&state["players"]["ash"]["party"]), ["onix"]);
}

#[test]
fn the_community_example_plays_as_the_manual_says() {
    let config = include_str!("../../examples/community/channels.ron");
    let page = include_str!("../../docs/configuration.md");
    let (_, section) = page.split_once("## A busy server").unwrap();
    let script = section.split("```text").nth(1).unwrap().split("```").next();
    let shell = Shell::new();
    shell.write("channels.ron", config);
    let events = shell.play(script.unwrap(), "--assets . --start 2027-03-05T17:59+01:00");
    let refused = all(&events, "refused");
    assert!(
        matches!(refused[..], [only] if only["reason"] == "channel_closed" && only["seconds_left"] == 60.0)
    );
    let delivered = all(&events, "delivered").into_iter();
    let causes = Vec::from_iter(delivered.map(|event| &event["cause"]));
    assert_eq!(causes, ["pool_trade", "player_trade", "player_trade"]);
}
