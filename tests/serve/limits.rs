//! Bad input, and the limits on callers.

use serde_json::json;

use crate::service::{Site, party};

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
