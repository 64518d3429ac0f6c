//! The operator's commands, against servers that make matches and do not trade.

use std::{process::Stdio, thread, time::Duration};

use bevy_time::{Fixed, Time, Virtual};
use bevy_wonder::{prelude::*, testing::TestApp};
use serde_json::json;

use crate::shell::{Shell, printed};

const QUEUES: &str = r#"(queues: [(id: "duel", teams: 2, team_size: 1, regions: ["eu"])])"#;

fn start(shell: &Shell, file: &str, role: Role) -> TestApp {
    let path = shell.path(file);
    shell.bed().with_role(role).start(move |app| {
        // A lease spans several ticks, so no load on the machine outlasts this one.
        let tick = Duration::from_secs(60);
        app.insert_resource(Time::<Fixed>::from_duration(tick))
            .insert_resource(Time::<Virtual>::from_max_delta(tick))
            .add_plugins(MatchmakingPlugin::from_asset(&path));
        #[cfg(feature = "wasm")]
        app.add_plugins(bevy_wonder::rules::RulesPlugin);
    })
}

/// Runs `wonder admin` while the nodes tick.
#[track_caller]
fn admin(shell: &Shell, nodes: &mut [&mut TestApp], arguments: &str, status: i32) -> String {
    let mut command = shell.command(&format!("admin {arguments} --timeout 120"));
    let command = command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    while child.try_wait().unwrap().is_none() {
        thread::sleep(Duration::from_millis(10));
        bevy_wonder::testing::settle(nodes);
    }
    printed(child.wait_with_output().unwrap(), status)
}

fn submit(app: &mut TestApp, name: &str, mu: f64) {
    let party = Party::new([Member::new(name.parse().unwrap(), mu, 50.0)]);
    app.send(SubmitTicket::new(
        name.parse().unwrap(),
        "duel".parse().unwrap(),
        party,
    ));
}

#[test]
fn an_operator_sees_why_a_player_waits_and_acts() {
    let shell = Shell::new();
    shell.write("queues.ron", QUEUES);
    let mut app = start(&shell, "queues.ron", Role::Local);
    submit(&mut app, "ash", 1500.0);
    let mut says = |arguments: &str, status, words: &str| {
        let said = admin(&shell, &mut [&mut app], arguments, status);
        assert!(said.contains(words), "{said}");
    };
    says("tickets duel", 0, "ash     duel    ash      waiting");
    says("why ash", 0, "In duel, too few players are waiting");
    says("pause duel", 2, "use `pause-queue`");
    says("pause-queue duel", 0, "done: paused queue `duel`");
    says("why ash --json", 0, r#""reason":"queue_paused""#);
    says("drain-region eu --by elm", 0, "drained region `eu`");
    shell.says("status", 0, "The region eu was drained by elm");
    assert_eq!(
        shell.json("status")[0]["paused_queues"]["duel"]["by"],
        "oak"
    );
    says("resume-queue duel", 0, "resumed");
    says("restore-region eu", 0, "restored");
    says("clear-cooldown ash", 1, "nothing was done: ash has no");
    shell.says("player ash", 0, "`wonder admin why ash`");
    says("cancel-ticket ash", 0, "cancelled ticket `ash`");
    let ticket = &shell.json("player ash")[0]["matchmaking"]["tickets"][0];
    assert_eq!(ticket["explanation"], "cancelled after 0s");
}

#[test]
fn a_reload_reaches_every_node_and_names_each_that_refuses_its_queues() {
    let shell = Shell::new();
    shell.write("first.ron", "(queues: [");
    shell.write("second.ron", QUEUES);
    let mut first = start(&shell, "first.ron", Role::Orchestrator);
    let mut second = start(&shell, "second.ron", Role::Worker);
    let nodes = &mut [&mut first, &mut second];
    shell.says("status", 0, "Node 1 has refused");
    assert!(admin(&shell, nodes, "pause-queue duel", 2).contains("run `wonder admin reload`"));

    shell.write("first.ron", QUEUES);
    shell.write("second.ron", "(colour: 1)");
    let said = admin(&shell, nodes, "reload", 1);
    assert!(
        said.contains("node 2 refuses")
            && said.contains("second.ron:1")
            && !said.contains("node 1"),
        "{said}"
    );
    admin(&shell, nodes, "pause-queue duel", 0);

    shell.write("second.ron", QUEUES);
    admin(&shell, nodes, "reload", 0);
    let worker = json!({"id": 2, "role": "worker", "config_errors": [], "rules": []});
    assert_eq!(shell.json("status")[0]["nodes"][1], worker);
    second.world_mut().write_message(bevy_app::AppExit::Success);
    second.update();
    assert_eq!(
        shell.json("status")[0]["nodes"].as_array().unwrap().len(),
        1
    );
}

#[cfg(feature = "wasm")]
#[test]
fn the_status_and_a_reload_tell_of_a_queues_rule_and_of_a_broken_one() {
    const RULE: &str = include_str!("../../examples/rules/placement.wat");
    let shell = Shell::new();
    shell.write("queues.ron", QUEUES);
    shell.write("fair.wat", "(module");
    let mut app = start(&shell, "queues.ron", Role::Local);
    let nodes = &mut [&mut app];
    shell.write("unfair.wat", RULE);
    shell.says(
        "rules publish unfair.wat --force",
        0,
        "No config names any module",
    );

    let rules = format!("rules: (module: {:?}), regions", shell.path("fair.wat"));
    shell.write("queues.ron", QUEUES.replace("regions", &rules));
    assert!(admin(&shell, nodes, "reload", 1).contains("fair.wat: "));
    shell.says("status", 0, "fair.wat (NOT LOADED)");

    shell.write("fair.wat", RULE);
    admin(&shell, nodes, "reload", 0);
    shell.says("status", 0, "fair.wat (file, ");
    shell.says(
        "rules publish unfair.wat --force",
        0,
        "The names in use, for --name, are: fair",
    );
    assert!(
        !shell
            .run("rules publish fair.wat --force", 0)
            .contains("warning")
    );
    app.advance(Duration::from_secs(1));
    assert_eq!(shell.json("status")[0]["queue_rules"]["duel"]["version"], 1);
}

#[test]
fn real_tickets_are_exported_and_two_configs_are_compared_on_them() {
    let shell = Shell::new();
    shell.write("queues.ron", QUEUES);
    shell.write(
        "narrow.ron",
        QUEUES.replace("regions", "skill_window: 50, regions"),
    );
    let mut app = start(&shell, "queues.ron", Role::Local);
    for (name, mu) in [("ash", 1500.0), ("gary", 2900.0), ("misty", 1600.0)] {
        submit(&mut app, name, mu);
    }
    app.send(CancelTicket::new("gary".parse().unwrap()));
    shell.says("export --queue dual", 2, "it has: duel");
    shell.says(
        "export --queue duel --since 2h --until 1h",
        0,
        "no ticket on record",
    );
    shell.says("export --queue duel --until 2h", 2, "must be before");
    shell.write("real.jsonl", shell.run("export --queue duel", 0));

    let compare = "match --queues queues.ron --queue duel --compare narrow.ron real.jsonl";
    let table = shell.run(&format!("{compare} --report both.html"), 0);
    let rows = Vec::from_iter(
        table
            .lines()
            .map(|it| Vec::from_iter(it.split_whitespace()).join(" ")),
    );
    for row in [
        "B: duel of narrow.ron",
        "Tickets matched 2 of 3 0 of 3 -2",
        "Tickets timed out 0 2 +2",
        "Tickets cancelled 1 1 +0",
        "Rating spread, mean 100.00 - -",
    ] {
        assert!(rows.iter().any(|it| it == row), "{row}: {table}");
    }
    let page = std::fs::read_to_string(shell.path("both.html")).unwrap();
    assert!(page.contains("<th>Tickets timed out<td>0<td>2<td>+2"));
    shell.says(
        &format!("{compare} --report narrow.ron"),
        2,
        "would overwrite",
    );
}
