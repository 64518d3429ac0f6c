//! Results, no-shows, leavers and ratings over HTTP.

use std::thread;

use serde_json::{Value, json};

use crate::service::{Site, duel, party};

fn path_of(game: &Value) -> String {
    format!("/v1/matches/{}", game["id"].as_str().unwrap())
}

#[test]
fn a_result_moves_the_ratings_once_however_often_it_is_sent() {
    let service = Site::new().start();
    let api = &service.api;
    let game = duel(api, ["ash", "misty"]);
    let (path, result) = (path_of(&game), path_of(&game) + "/result");
    assert_eq!(
        api.post(&result, json!({"ranks": [1]})).problem(),
        (409, "ranks")
    );

    let answers = thread::scope(|scope| {
        let held = scope.spawn(|| api.get(&format!("{path}?wait=120")).ok());
        let report = || scope.spawn(|| api.post(&result, json!({"ranks": [1, 2]})).ok());
        [report(), report(), held].map(|it| it.join().unwrap())
    });
    // This is how Godot writes whole numbers.
    let rated = api.post(&result, json!({"ranks": [1.0, 2.0]})).ok();
    assert!(answers.iter().all(|it| *it == rated), "{answers:?}");
    let other = api.post(&result, json!({"ranks": [2, 1]}));
    assert_eq!(other.problem(), (409, "already_reported"));

    let won = &rated["changes"][0];
    let winner = game["teams"][0]["players"][0]["id"].as_str().unwrap();
    assert_eq!(won["player"], winner);
    assert!(won["after"]["mu"].as_f64() > won["before"]["mu"].as_f64());
    assert_eq!(won["after"]["games"], 1);
    assert_eq!(
        api.get(&format!("/v1/queues/duel/ratings/{winner}")).ok(),
        won["after"]
    );

    let first = api.get("/v1/queues/duel/leaderboard?limit=1").ok();
    assert_eq!([&first["total"], &first["next"]], [2, 1]);
    assert_eq!(first["players"][0]["player"], winner);
    assert_eq!(first["players"][0]["mu"], won["after"]["mu"]);
    let last = api.get("/v1/queues/duel/leaderboard?skip=1").ok();
    assert_eq!(
        (&last["players"][0]["rank"], &last["next"]),
        (&json!(2), &Value::Null)
    );
    for unknown in ["/v1/queues/none/leaderboard", "/v1/queues/none/ratings/ash"] {
        assert_eq!(api.get(unknown).problem(), (404, "unknown_queue"));
    }
    let unknown = format!("/v1/matches/{}/result", bevy_wonder::Uuid::max());
    assert_eq!(
        api.post(&unknown, json!({"ranks": [1, 2]})).problem(),
        (404, "unknown_match")
    );
}

#[test]
fn after_a_no_show_the_other_ticket_waits_again() {
    let service = Site::new().start();
    let api = &service.api;
    let path = path_of(&duel(api, ["ash", "misty"])) + "/no-show";
    assert_eq!(
        api.post(&path, json!({"players": ["brock"]})).problem(),
        (409, "players")
    );
    for _ in 0..2 {
        assert_eq!(
            api.post(&path, json!({"players": ["misty"]})).ok()["reason"],
            "no_show"
        );
    }
    assert_eq!(api.get("/v1/tickets/ash").ok()["status"], "waiting");
    assert_eq!(api.get("/v1/tickets/misty").ok()["reason"], "no_show");
}

#[test]
fn a_leavers_seat_goes_to_a_newcomer_until_backfill_is_stopped() {
    let service = Site::new().start();
    let api = &service.api;
    api.put("/v1/tickets/1", party("pairs", &["ash", "misty"]))
        .ok();
    let ticket = api
        .put(
            "/v1/tickets/2?wait=120",
            party("pairs", &["jessie", "james"]),
        )
        .ok();
    let path = path_of(&ticket["match"]);
    for _ in 0..2 {
        let game = api
            .post(&format!("{path}/leavers"), json!({"players": ["james"]}))
            .ok();
        assert_eq!(game["leavers"], json!(["james"]));
    }
    let newcomer = api
        .put("/v1/tickets/3?wait=120", party("pairs", &["meowth"]))
        .ok();
    assert_eq!(path_of(&newcomer["match"]), path);
    assert!(newcomer["match"]["open_until"].is_u64());
    for _ in 0..2 {
        assert!(api.post(&format!("{path}/stop-backfill"), json!({})).ok()["open_until"].is_null());
    }
}
