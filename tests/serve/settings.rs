//! What the service reads from its folder and its environment, and how it starts and stops.

use std::{
    fs,
    io::{BufRead, BufReader},
    process::{Command, Stdio},
    time::Duration,
};

use base64::prelude::*;
use bevy_wonder::{Clock, beacon::*};
use serde_json::json;

use crate::service::{API_KEY, Site, duel, party};

/// What a service says as it refuses to start.
fn refusal(site: &Site, change: impl FnOnce(&mut Command) -> &mut Command) -> String {
    let mut command = site.wonder();
    command.args(["serve", "--assets", "assets", "--listen", "127.0.0.1:0"]);
    let mut process = change(command.stdout(Stdio::piped()).stderr(Stdio::piped()))
        .spawn()
        .unwrap();
    if BufReader::new(process.stdout.take().unwrap())
        .lines()
        .next()
        .is_some()
    {
        process.kill().unwrap();
    }
    let output = process.wait_with_output().unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(2), "{said}");
    said
}

#[test]
fn a_broken_or_misnamed_file_stops_the_start() {
    for (name, text, message) in [
        (
            "service.ron",
            "(\nlimit: ())",
            "service.ron:2:1: unknown key `limit`",
        ),
        ("species.ron", "(\nspecies: 3)", "species.ron:2:"),
        (
            "announcements.ron",
            "",
            "announcements.ron: the file is empty",
        ),
        ("Services.ron", "()", "did you mean to call it service.ron?"),
    ] {
        let site = Site::new().with_file(name, text);
        let said = refusal(&site, |it| it);
        assert!(said.contains(message), "{said}");
        assert!(!site.path().join("wonder.db").exists());
    }
}

#[test]
fn a_file_that_is_no_database_stops_the_start() {
    let site = Site::new();
    fs::write(
        &site.database,
        "not a database, but long enough to be taken for one".repeat(9),
    )
    .unwrap();
    assert!(refusal(&site, |it| it).contains("wonder.db"));
}

#[test]
fn a_secret_that_is_missing_or_wrong_is_named_and_never_shown() {
    let text = r#"(handoff: (webhook: (url: "http://127.0.0.1:1")))"#;
    let site = Site::new().with_file("service.ron", text);
    let [key, other] = [1, 2].map(|byte| BASE64_STANDARD.encode([byte; 32]));
    let (shared, webhook) = (
        ("WONDER_SHARED_KEY", &*key),
        ("WONDER_WEBHOOK_KEY", &*other),
    );
    for (variables, message) in [
        (vec![], "needs a key in WONDER_SHARED_KEY"),
        (vec![shared], "needs a key in WONDER_WEBHOOK_KEY"),
        (vec![shared, (webhook.0, &key)], "must differ"),
        (
            vec![(shared.0, "s3cret")],
            "WONDER_SHARED_KEY: a shared key is 32 bytes",
        ),
        (
            vec![("WONDER_SHARED_KEY_FILE", "s3cret")],
            "cannot read the file",
        ),
        (vec![shared, ("WONDER_SHARED_KEY_FILE", "a")], "not both"),
        (
            vec![shared, webhook, ("WONDER_DISCORD_WEBHOOKS", "s3cret")],
            "WONDER_DISCORD_WEBHOOKS, number 1",
        ),
    ] {
        let said = refusal(&site, |it| it.envs(variables));
        assert!(said.contains(message), "{said}");
        assert!(!said.contains("s3cret") && !said.contains(&key), "{said}");
    }
}

#[test]
fn the_files_of_init_pass_and_are_all_read() {
    let site = Site::new();
    assert!(
        site.wonder()
            .args(["init", "assets"])
            .output()
            .unwrap()
            .status
            .success()
    );
    fs::write(site.path().join("api.key"), format!("{API_KEY}\n")).unwrap();
    let service = site.with_file("maps.ron", "").start_with(|command| {
        command
            .env_remove("WONDER_API_KEY")
            .env("WONDER_API_KEY_FILE", "api.key");
    });
    duel(&service.api, ["ash", "misty"]);
    let metrics = service.api.get("/metrics").ok().to_string();
    assert!(
        metrics.contains("wonder_match_wait_seconds_bucket"),
        "{metrics}"
    );
    let log = service.site.log();
    for name in ["channels", "species", "announcements", "queues"] {
        assert!(log.contains(&format!("loaded {name}.ron")), "{log}");
    }
    assert!(log.contains(r#""maps.ron" is not read"#), "{log}");
}

#[test]
fn a_folder_without_queues_has_no_matchmaking() {
    let site = Site::new();
    fs::remove_file(site.path().join("assets/queues.ron")).unwrap();
    let service = site.start_with(|command| _ = command.env("WONDER_LOG_LEVEL", "WARN"));
    assert_eq!(
        service.api.get("/v1/queues").problem(),
        (404, "unknown_route")
    );
    assert!(!site.log().contains("INFO"));
}

#[test]
fn signed_pings_are_checked_with_the_listed_key() {
    let (platform, device) = (PlatformKey::generate(), DeviceKey::generate());
    let queues = r#"(queues: [(id: "duel", teams: 2, team_size: 1, signed_pings: true)])"#;
    let settings = format!(
        r#"(signed_pings: (platform_keys: ["{}"], max_lifetime_seconds: 3600))"#,
        platform.public()
    );
    let site = Site::new().with_file("queues.ron", queues);
    let service = site.with_file("service.ron", &settings).start();
    let submit = |player: &str, platform: &PlatformKey| {
        let expires = Clock::default().now() + Duration::from_mins(30);
        let certificate = platform.certify(player.parse().unwrap(), &device.public(), expires);
        let pings = PingVector::from_iter([("eu".parse().unwrap(), Ping::new(24.0, 1.0, 0.0))]);
        let signed = BASE64_STANDARD.encode(device.sign(&certificate, &pings, expires));
        let mut ticket = party("duel", &[]);
        ticket["players"] = json!([{"id": player, "signed_pings": signed}]);
        service.api.put(&format!("/v1/tickets/{player}"), ticket)
    };
    assert_eq!(submit("ash", &platform).ok()["status"], "waiting");
    let forged = submit("gary", &PlatformKey::generate());
    assert_eq!(forged.problem().0, 409);
}

#[cfg(feature = "wasm")]
#[test]
fn a_queues_rule_is_run_from_the_folder() {
    let queues = r#"(queues: [
        (id: "duel", teams: 2, team_size: 1, rules: (module: "placement.wat", on_failure: Hold)),
    ])"#;
    let site = (Site::new().with_file("queues.ron", queues)).with_file(
        "placement.wat",
        include_str!("../../examples/rules/placement.wat"),
    );
    // Without its rule, this queue would match nobody.
    duel(&site.start().api, ["ash", "misty"]);
}

#[test]
fn discord_hears_of_an_offer_in_the_folders_words() {
    let discord = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let url = format!("http://{}/api/webhooks/1/t0ken", discord.server_addr());
    let texts = r#"(on_submit: [(discord: "{player} is trading")])"#;
    let site = Site::new().with_file("announcements.ron", texts);
    let service = site.start_with(|command| {
        command.envs([
            ("WONDER_DISCORD_WEBHOOKS", &*url),
            ("WONDER_LOG_LEVEL", "debug"),
        ]);
    });
    let pokemon = json!({"id": "p1", "species": "pidgey", "level": 5});
    let offer = json!({"player": "ash", "channel": "main", "pokemon": pokemon});
    service.api.put("/v1/offers/ash-1", offer).ok();

    let post = discord.recv_timeout(Duration::from_secs(120));
    let mut post = post.unwrap().expect("a post");
    let body: serde_json::Value = serde_json::from_reader(post.as_reader()).unwrap();
    assert_eq!(body["content"], "ash is trading");
    assert!(!site.log().contains("t0ken"));
}

#[cfg(unix)]
#[test]
fn sigterm_gives_the_leases_up_and_is_no_failure() {
    let mut service = Site::new().start();
    duel(&service.api, ["ash", "misty"]);
    let pid = service.process.id().to_string();
    assert!(Command::new("kill").arg(pid).status().unwrap().success());
    assert!(service.process.wait().unwrap().success());
    let status = service
        .site
        .wonder()
        .args(["status", "--json"])
        .output()
        .unwrap();
    let status: serde_json::Value = serde_json::from_slice(&status.stdout).unwrap();
    assert_eq!(status["leases"]["match/duel"]["epoch"], 1, "{status}");
    let mut leases = status["leases"].as_object().unwrap().values();
    assert!(leases.all(|it| it["coordinator"].is_null()), "{status}");
}
