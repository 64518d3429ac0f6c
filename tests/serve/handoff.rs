//! Each allocator, set up from `service.ron` alone.

#[path = "../support/agones.rs"]
#[allow(dead_code, reason = "its faults are for the allocator's own tests")]
mod agones;

use std::{fs, time::Duration};

use base64::prelude::*;
use bevy_renet::netcode::ConnectToken;
use bevy_wonder::handoff::{DeskConfig, Roster, RosterDesk, SharedKey};
use jsonwebtoken::{DecodingKey, Validation};
use ring::hmac;
use serde_json::{Value, json};
use tiny_http::{Response, Server};

use crate::service::{Client, Service, Site, duel, eventually, party};

const SHARED_KEY: [u8; 32] = [1; 32];
const WEBHOOK_KEY: [u8; 32] = [2; 32];

/// One key comes from a file and the other from the environment itself.
fn start(site: Site, handoff: &str) -> Service {
    let text = format!("(handoff: ({handoff}, timeout_seconds: 120, time_limit_seconds: 600))");
    let key_file = format!("{}\r\n", BASE64_STANDARD.encode(SHARED_KEY));
    fs::write(site.path().join("shared.key"), key_file).unwrap();
    site.with_file("service.ron", &text).start_with(|command| {
        command
            .args(["--log-level", "debug"])
            .env("WONDER_SHARED_KEY_FILE", "shared.key")
            .env("WONDER_WEBHOOK_KEY", BASE64_STANDARD.encode(WEBHOOK_KEY));
    })
}

/// The address and the token of the player whose ticket has their name.
fn connection(api: &Client, player: &str) -> [String; 2] {
    let ticket = api.get(&format!("/v1/tickets/{player}?wait=120")).ok();
    assert_eq!(ticket["connections"][0]["player"], player, "{ticket}");
    ["address", "token"].map(|it| ticket["connections"][0][it].as_str().unwrap().into())
}

fn claims(token: &str, server: &str) -> Value {
    let mut validation = Validation::default();
    validation.set_audience(&[server]);
    let key = DecodingKey::from_secret(&SHARED_KEY);
    jsonwebtoken::decode(token, &key, &validation)
        .unwrap()
        .claims
}

/// Checks the next request's signature, replies to it, and gives its `data`.
fn answer(backend: &Server, kind: &str, reply: &str) -> Value {
    let request = backend.recv_timeout(Duration::from_secs(120));
    let mut request = request.unwrap().expect("a request");
    let body = std::io::read_to_string(request.as_reader()).unwrap();
    let [id, seconds, signature] =
        ["webhook-id", "webhook-timestamp", "webhook-signature"].map(|name| {
            let mut headers = request.headers().iter();
            headers
                .find(|it| it.field.equiv(name))
                .unwrap()
                .value
                .to_string()
        });
    let key = hmac::Key::new(hmac::HMAC_SHA256, &WEBHOOK_KEY);
    let expected = hmac::sign(&key, format!("{id}.{seconds}.{body}").as_bytes());
    assert_eq!(
        signature,
        format!("v1,{}", BASE64_STANDARD.encode(expected))
    );
    request.respond(Response::from_string(reply)).unwrap();

    let mut body: Value = serde_json::from_str(&body).unwrap();
    assert_eq!(body["type"], kind);
    body["data"].take()
}

#[test]
fn a_webhook_hosts_a_match_takes_a_newcomer_and_is_told_of_the_end() {
    let backend = Server::http("127.0.0.1:0").unwrap();
    let url = format!("http://{}/", backend.server_addr());
    let service = start(Site::new(), &format!("webhook: (url: {url:?})"));
    let api = &service.api;
    let queue = |player: &str| {
        api.put(&format!("/v1/tickets/{player}"), party("pairs", &[player]))
            .ok()
    };
    for player in ["ash", "misty", "brock", "gary"] {
        queue(player);
    }

    let reply = r#"{"name": "eu-7", "address": "wss://eu-7.example/play"}"#;
    let first = answer(&backend, "match.allocate", reply);
    let match_id = first["roster"]["match_id"].as_str().unwrap();
    let [address, token] = connection(api, "ash");
    assert_eq!(address, "wss://eu-7.example/play");
    let ash = claims(&token, "eu-7");
    assert_eq!([&ash["sub"], &ash["match_id"]], ["ash", match_id]);

    let report = |what, body| {
        api.post(&format!("/v1/matches/{match_id}/{what}"), body)
            .ok()
    };
    report("leavers", json!({"players": ["ash"]}));
    queue("dawn");
    let update = answer(&backend, "match.update", "");
    let roster: Roster = serde_json::from_value(update["roster"].clone()).unwrap();
    assert_eq!(roster.seat(&"ash".parse().unwrap()), None);
    assert_eq!(
        roster.seat(&"dawn".parse().unwrap()).unwrap().team,
        ash["team"]
    );
    assert_eq!(
        claims(&connection(api, "dawn")[1], "eu-7")["team"],
        ash["team"]
    );

    report("result", json!({"ranks": [1, 2]}));
    let release = answer(&backend, "match.release", "");
    assert_eq!(
        [&release["match_id"], &release["server"]["name"]],
        [match_id, "eu-7"]
    );

    let log = service.site.log();
    let keys = [SHARED_KEY, WEBHOOK_KEY].map(|key| BASE64_STANDARD.encode(key));
    assert!(log.contains("DEBUG"), "{log}");
    assert!(
        keys.iter().chain([&token]).all(|it| !log.contains(it)),
        "{log}"
    );
}

#[test]
fn agones_gives_a_match_to_a_server_of_its_build_in_an_annotation() {
    let cluster = agones::Service::start();
    for (index, build) in ["1.8", "1.9"].into_iter().enumerate() {
        cluster.add_pod("arena", cluster.address);
        cluster.state.lock().pods[index]
            .labels
            .insert("game/build".into(), build.into());
    }
    let (certificate, key) = cluster.authority.issue();
    let queues =
        r#"(queues: [(id: "duel", teams: 2, team_size: 1, require: [Shared(key: "build")])])"#;
    let site = (Site::new().with_file("queues.ron", queues))
        .with_file("ca.crt", &cluster.authority.pem())
        .with_file("client.crt", &certificate.pem())
        .with_file("client.key", &key.serialize_pem());
    let handoff = format!(
        r#"agones: (clusters: [(
            region: "eu", endpoint: "https://{}", namespace: "games",
            authority_file: "ca.crt", certificate_file: "client.crt", key_file: "client.key",
            labels: {{"agones.dev/fleet": "arena"}}, labels_from_tags: {{"game/build": "build"}},
        )])"#,
        cluster.address
    );
    let service = start(site, &handoff);
    for player in ["ash", "misty"] {
        let mut ticket = party("duel", &[player]);
        ticket["players"][0]["tags"] = json!({"build": "1.9"});
        service
            .api
            .put(&format!("/v1/tickets/{player}"), ticket)
            .ok();
    }
    let [address, token] = connection(&service.api, "ash");
    assert_eq!(address, "127.0.0.1:7001");

    let annotation = |name: &str| cluster.state.lock().pods[1].annotations[name].clone();
    let roster = annotation("bevy-wonder/roster");
    let roster: Roster = serde_json::from_str(roster.as_str().unwrap()).unwrap();
    assert_eq!(roster.chosen["build"], "1.9");
    assert_eq!(
        claims(&token, "arena-1")["match_id"],
        json!(roster.match_id)
    );

    let path = format!("/v1/matches/{}/result", roster.match_id);
    service.api.post(&path, json!({"ranks": [1, 2]})).ok();
    eventually("the server is released", || {
        (annotation("bevy-wonder/status") == "released").then_some(())
    });
}

#[test]
fn a_fleet_tells_its_desk_and_gives_netcode_tokens() {
    let desk = RosterDesk::open(&SharedKey::from(SHARED_KEY), DeskConfig::default()).unwrap();
    let handoff = format!(
        r#"fleet: (servers: [(name: "eu-1", region: "eu", address: "127.0.0.1:7000", desk: "{}")]),
        tokens: (format: Netcode, protocol_id: 7, lifetime_seconds: 90)"#,
        desk.address()
    );
    let service = start(Site::new(), &handoff);
    let game = duel(&service.api, ["ash", "misty"]);
    assert_eq!(json!(desk.rosters()[0].match_id), game["id"]);

    let [address, token] = connection(&service.api, "ash");
    assert_eq!(address, "127.0.0.1:7000");
    let token = ConnectToken::read(&mut &BASE64_STANDARD.decode(token).unwrap()[..]).unwrap();
    assert_eq!(token.protocol_id, 7);
    assert_eq!(token.expire_timestamp - token.create_timestamp, 90);
}
