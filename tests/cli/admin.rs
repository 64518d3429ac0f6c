//! `wonder admin`, against a server that is running.

use std::{process::Stdio, thread, time::Duration};

use bevy_ecs::entity::Entity;
use bevy_time::{Fixed, Time, Virtual};
use bevy_wonder::{prelude::*, testing::TestApp, trade::TradeRecorded};
use serde_json::json;

use crate::{
    bags,
    shell::{Shell, all, printed},
};

struct Server {
    app: TestApp,
    shell: Shell,
}

impl Server {
    fn start(shell: Shell) -> Self {
        let app = shell.bed().start(|app| {
            // A lease spans several ticks, so no load on the machine outlasts this one.
            let tick = Duration::from_secs(60);
            app.insert_resource(Time::<Fixed>::from_duration(tick))
                .insert_resource(Time::<Virtual>::from_max_delta(tick));
            app.add_plugins((TradePlugin::new(Channels::built_in()), bags::plugin()));
        });
        Self { app, shell }
    }

    fn offer(&mut self, name: &str, species: &str) -> Entity {
        let player = bags::load_first_save(&mut self.app, name, species);
        self.app
            .send(TradeRequest::submit(player, species.parse().unwrap()));
        player
    }

    /// Does an action, and checks that it is on record as oak's and leaves the audit clean.
    #[track_caller]
    fn act(&mut self, action: &str, status: i32) -> String {
        let recorded = self.app.record::<TradeRecorded>();
        let mut command = self.shell.command(&format!("admin {action} --timeout 120"));
        let command = command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        while child.try_wait().unwrap().is_none() {
            thread::sleep(Duration::from_millis(10));
            self.app.settle();
        }
        let said = printed(child.wait_with_output().unwrap(), status);
        let after = recorded.take()[0].number - 1;
        let events = self.shell.json(&format!("events --after {after}"));
        let reports = all(&events, "administered");
        assert!(matches!(reports[..], [only] if only["details"]["request"]["by"] == "oak"));
        bags::assert_audit_is_clean(&mut self.app);
        said
    }
}

#[test]
fn entries_cooldowns_and_channels() {
    let mut server = Server::start(Shell::new());
    server.offer("ash", "abra");
    assert!(server.shell.json("status")[0]["leases"]["trade"]["coordinator"].is_u64());
    server.shell.says("admin queue main", 0, "abra (level 5)");
    server.shell.says("admin stuck", 0, "There are none.");
    assert_eq!(server.act("pause main", 0), "done: paused channel `main`\n");
    server.shell.says("admin stuck", 0, "a partner");
    assert!(
        server
            .act("return abra", 0)
            .contains("returned abra (level 5) to ash")
    );
    assert!(
        server
            .act("return abra", 1)
            .starts_with("nothing was done: ")
    );
    assert!(
        server
            .act("reset-cooldown ash main", 0)
            .contains("ended ash's cooldown")
    );
    assert!(
        server
            .act("resume main --json", 0)
            .contains(r#""outcome":"done""#)
    );
    server.act("reload", 0);
}

#[test]
fn pools() {
    let mut server = Server::start(Shell::new());
    server
        .shell
        .says("admin pool-add main ditto colour=pink", 2, "unknown key");
    server.act("pool-add main ditto level=30 shiny", 0);
    let ditto = server.shell.json("pool")[0]["items"][8]["pokemon"].clone();
    assert_eq!(
        (&ditto["level"], &ditto["shiny"]),
        (&json!(30), &json!(true))
    );
    server.act(&format!("pool-remove {}", ditto["id"].as_str().unwrap()), 0);
    server.act("reseed main", 0);
    assert_eq!(server.shell.json("status")[0]["pools"]["main"], 16);
}

#[test]
fn bans_links_and_clearing_a_pool() {
    let mut server = Server::start(Shell::new());
    server.offer("ash", "abra");
    server.act("link ash ash-alt", 0);
    server.act("ban ash-alt sells Pokemon", 0);
    let ash = &server.shell.json("player ash")[0];
    assert_eq!(
        json!([ash["ban"]["reason"], ash["linked"], ash["tickets"]]),
        json!(["sells Pokemon", ["ash-alt"], []])
    );
    server.shell.says("player ash", 0, "Cooldown in main");
    server.act("unban ash", 0);
    server.act("unlink ash", 0);

    let pool_size = |server: &Server| server.shell.json("status")[0]["pools"]["main"].clone();
    let dry_run = server.act("pool-clear main --label shiny", 0);
    assert!(
        dry_run.contains("would remove 1 of 8") && dry_run.contains("--confirm"),
        "{dry_run}"
    );
    assert_eq!(pool_size(&server), 8);
    server.act("pool-clear main --label shiny --confirm", 0);
    assert_eq!(pool_size(&server), 7);
}

#[test]
fn what_destroys_takes_a_dry_run_and_a_confirmation() {
    let mut server = Server::start(Shell::new());
    server.offer("ash", "abra");
    server.offer("misty", "staryu");
    let gary = server.offer("gary", "eevee");
    server.app.leave(gary);
    server
        .shell
        .says("admin remove-player gary", 0, "lost    eevee");
    server.act("remove-player gary --confirm", 0);

    bags::load_first_save(&mut server.app, "ash", "abra");
    let dry_run = &server.shell.json("admin accept-rollback --all")[0]["write_offs"][0];
    assert_eq!(
        json!([dry_run["copied"], dry_run["lost"]]),
        json!([["abra"], ["staryu"]])
    );
    assert_eq!(
        server.shell.json("status")[0]["rolled_back"],
        json!(["ash"])
    );
    server.act("accept-rollback ash --confirm", 0);
    assert_eq!(server.shell.json("status")[0]["rolled_back"], json!([]));
}

#[test]
fn without_a_coordinator_nothing_is_sent_unless_it_is_meant_for_later() {
    let shell = Shell::new();
    shell.play("show", "--db wonder.db");
    shell.says("admin pause rare", 2, "there is no coordinator");
    let left = &shell.json("admin pause main --later --by elm")[0];
    let ask = format!("admin report {}", left["request"].as_str().unwrap());
    shell.says(&ask, 2, "no coordinator has answered");

    let Server { shell, .. } = &Server::start(shell);
    assert_eq!(shell.json(&ask)[0]["by"], "elm");
    let channels = &shell.json("status")[0]["channels"];
    assert!(channels["main"]["paused"] == true && channels["rare"]["paused"] != true);
    // This server holds the lease, but is not ticking.
    shell.says("admin reload --timeout 0", 2, "do not repeat it");
}

#[test]
fn a_server_that_started_on_a_broken_file_is_shown_and_can_be_reloaded() {
    let shell = Shell::new();
    shell.write("channels.ron", "(colour: 1)");
    let path = shell.path("channels.ron");
    let mut app = shell.bed().start(move |app| {
        // A lease spans several ticks, so no load on the machine outlasts this one.
        let tick = Duration::from_secs(60);
        app.insert_resource(Time::<Fixed>::from_duration(tick))
            .insert_resource(Time::<Virtual>::from_max_delta(tick))
            .add_plugins((TradePlugin::from_asset(&path), bags::plugin()));
    });
    shell.says("status", 0, "has refused");
    shell.says("admin pause main", 2, "run `wonder admin reload`");
    for (text, status, words) in [
        ("(flavour: 1)", 1, "flavour"),
        (r#"(channels: [(id: "main")])"#, 0, "done"),
    ] {
        shell.write("channels.ron", text);
        let mut command = shell.command("admin reload --timeout 120");
        let mut child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        while child.try_wait().unwrap().is_none() {
            thread::sleep(Duration::from_millis(10));
            app.settle();
        }
        assert!(printed(child.wait_with_output().unwrap(), status).contains(words));
    }
    assert_eq!(
        shell.json("status")[0]["nodes"][0]["config_errors"],
        json!([])
    );
}
