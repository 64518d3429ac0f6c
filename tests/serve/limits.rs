//! Bad input, and the limits on callers.

use std::{
    io::{BufRead, BufReader, Write},
    net::TcpStream,
    thread,
};

use serde_json::json;

use crate::service::{API_KEY, Service, Site, eventually, party};

#[test]
fn bad_input_gets_a_problem_that_names_the_cause_and_changes_nothing() {
    let service = Site::new().start();
    let api = &service.api;
    let player =
        |fields: &str| format!(r#"{{"queue":"duel","players":[{{"id":"ash",{fields}}}]}}"#);
    let deep = format!(r#"{{"queue":{}}}"#, "[".repeat(100_000));
    for (body, status, cause) in [
        (String::new(), 422, "queue"),
        ("queue=duel".into(), 400, "JSON object"),
        (r#"["duel",null,[]]"#.into(), 400, "JSON object"),
        (r#"{"queue":"duel""#.into(), 400, "EOF"),
        (deep, 400, "recursion"),
        (player(r#""rtt":{"eu":20}"#), 422, "unknown field `rtt`"),
        (player(r#""rtts":{"eu":"20"}"#), 422, "players[0].rtts"),
        (player(r#""rtts":{"eu":-1}"#), 422, "round trip"),
        (player(r#""mu":NaN"#), 400, "expected value"),
        (player(r#""mu":1e300,"sigma":1"#), 422, "mu"),
        (
            player(r#""platform":"\u001b[2J""#),
            422,
            "control characters",
        ),
    ] {
        let answer = api.call("PUT", "/v1/tickets/1", &body);
        assert_eq!(answer.problem().0, status, "{}", answer.body);
        assert!(
            answer.body["detail"].as_str().unwrap().contains(cause),
            "{}",
            answer.body
        );
    }
    let long = format!("/v1/tickets/{}", "x".repeat(129));
    for path in [
        &long,
        "/v1/tickets/%00",
        "/v1/tickets/%ff",
        "/v1/tickets/1?wait=-1",
        "/v1/tickets/1?wait=NaN",
        "/v1/tickets/1?wait=121",
        "/v1/matches/1",
        "/v1/queues/duel/leaderboard?limit=0",
        "/v1/events?after=latest",
    ] {
        assert_eq!(api.get(path).problem(), (422, "invalid"), "{path}");
    }
    assert_eq!(api.get("/v1/tickets/1").status, 404);

    let saved_on_windows = format!("\u{feff}{:#}\r\n", party("duel", &["ash"]));
    let ticket = api
        .call("PUT", "/v1/tickets/a%2Fb%20%C3%A9", saved_on_windows)
        .ok();
    assert_eq!(ticket["id"], json!("a/b é"));
}

/// Opens a connection, and sends this text and nothing more.
fn send(service: &Service, text: &str) -> TcpStream {
    let mut stream = TcpStream::connect(service.url.trim_start_matches("http://")).unwrap();
    stream.write_all(text.as_bytes()).unwrap();
    stream
}

fn status_line(stream: &TcpStream) -> String {
    let line = BufReader::new(stream).lines().next();
    line.and_then(Result::ok).unwrap_or_default()
}

#[test]
fn a_body_past_the_limit_is_refused_before_it_is_sent() {
    let service = Site::new().start();
    let head = format!("PUT /v1/tickets/1 HTTP/1.1\r\nAuthorization: Bearer {API_KEY}\r\n");
    let stream = send(&service, &format!("{head}Content-Length: 1048577\r\n\r\n"));
    assert_eq!(status_line(&stream), "HTTP/1.1 413 Payload Too Large");
    let players = Vec::from_iter((0..257).map(|it| it.to_string()));
    let players = Vec::from_iter(players.iter().map(String::as_str));
    assert_eq!(
        service
            .api
            .put("/v1/tickets/1", party("duel", &players))
            .status,
        422
    );
}

#[test]
fn a_connection_past_the_limit_is_told_to_come_back() {
    let service = (Site::new().with_file("service.ron", "(limits: (max_connections: 2))")).start();
    let open = [(); 2].map(|()| send(&service, "GET /readyz HTTP/1.1\r\n\r\n"));
    assert!(
        open.iter()
            .all(|it| status_line(it).starts_with("HTTP/1.1"))
    );
    let refused = service.api.call_once("GET", "/v1/queues", "");
    assert_eq!(refused.problem(), (503, "unavailable"));
    assert_eq!(refused.headers["retry-after"], "1");
    drop(open);
    service.api.get("/v1/queues").ok();
}

#[test]
fn a_players_rate_and_open_requests_are_limited() {
    let limits = "(limits: (player_requests_per_second: 1))";
    let service = Site::new().with_file("service.ron", limits).start();
    let ash = service.player("ash");
    let refused = eventually("the rate is passed", || {
        Some(ash.get("/v1/players/ash/ticket")).filter(|it| it.status != 404)
    });
    assert_eq!(refused.problem(), (429, "rate_limited"));
    assert_eq!(service.api.get("/v1/players/ash/ticket").status, 404);

    let service = Site::new().start();
    let ash = service.player("ash");
    service
        .api
        .put("/v1/tickets/a", party("duel", &["ash"]))
        .ok();
    thread::scope(|scope| {
        let held = [(); 9].map(|()| scope.spawn(|| ash.get("/v1/tickets/a?wait=120").status));
        eventually("one is refused", || held.iter().find(|it| it.is_finished()));
        service.api.delete("/v1/tickets/a").ok();
        let mut statuses = held.map(|it| it.join().unwrap());
        statuses.sort_unstable();
        assert_eq!(statuses[7..], [200, 429]);
    });
}

#[test]
fn a_player_can_neither_make_up_metrics_nor_send_a_large_body() {
    let service = Site::new().start();
    let ash = service.player("ash");
    ash.put("/v1/tickets/1", party("duel", &["ash"])).ok();
    for id in ["1", "2"] {
        assert_eq!(
            ash.put(&format!("/v1/tickets/{id}"), party("made-up", &["ash"]))
                .status,
            409
        );
    }
    let metrics = service.api.get("/metrics").ok().to_string();
    assert!(
        metrics.contains("already_queued") && !metrics.contains("made-up"),
        "{metrics}"
    );

    let token = service.api.post("/v1/players/ash/token", json!({})).ok();
    let bearer = format!("Authorization: Bearer {}", token["token"].as_str().unwrap());
    let head = format!("PUT /v1/tickets/1 HTTP/1.1\r\n{bearer}\r\nContent-Length: 32769\r\n\r\n");
    assert_eq!(
        status_line(&send(&service, &head)),
        "HTTP/1.1 413 Payload Too Large"
    );
}
