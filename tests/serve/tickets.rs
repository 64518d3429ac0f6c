//! A ticket's life over HTTP.

use serde_json::json;

use crate::service::{Site, duel, party};

#[test]
fn a_ticket_waits_with_an_outlook_and_is_then_matched() {
    let service = Site::new().start();
    let api = &service.api;
    let ticket = api.put("/v1/tickets/a-1", party("duel", &["ash"])).ok();
    assert_eq!(ticket["status"], "waiting");
    assert_eq!(ticket["players"], json!(["ash"]));

    let held = crate::service::eventually("it has an outlook", || {
        Some(api.get("/v1/tickets/a-1?wait=0.1").ok()).filter(|it| it["outlook"].is_object())
    });
    assert_eq!(held["outlook"]["limit"], "players");
    let queues = api.get("/v1/queues").ok();
    assert_eq!(
        queues["queues"][1],
        json!({"id": "duel", "tickets": 1, "players": 1})
    );

    let other = api
        .put("/v1/tickets/m-1?wait=120", party("duel", &["misty"]))
        .ok();
    let own = api.get("/v1/tickets/a-1").ok();
    assert_eq!(own["status"], "matched");
    assert_eq!(own["match"], other["match"]);
    assert_eq!(own["match"]["region"], "eu");
    assert_eq!(own["match"]["teams"].as_array().unwrap().len(), 2);
    assert_eq!(api.get("/v1/players/ash/ticket").ok(), own);
}

#[test]
fn a_repeated_submit_gives_the_same_ticket_whatever_has_happened_since() {
    let site = Site::new();
    let service = site.start();
    let game = duel(&service.api, ["ash", "misty"]);
    service
        .api
        .put("/v1/tickets/later", party("careful", &["ash"]))
        .ok();
    let repeat = |api: &crate::service::Client| {
        let again = api.put("/v1/tickets/ash", party("duel", &["ash"])).ok();
        assert_eq!(again["match"], game);
    };
    repeat(&service.api);
    drop(service);
    repeat(&site.start().api);
}

#[test]
fn a_refusal_names_its_cause() {
    let service = Site::new().start();
    let api = &service.api;
    api.put("/v1/tickets/1", party("duel", &["ash"])).ok();
    let far = json!({"queue": "duel", "players": [{"id": "may", "rtts": {"eu": 5000}}]});
    let unsure = json!({"queue": "duel", "players": [{"id": "may", "mu": 1500}]});
    for (id, body, expected) in [
        ("1", party("duel", &["misty"]), (409, "id_taken")),
        ("2", party("careful", &["ash"]), (409, "already_queued")),
        ("3", party("nowhere", &["misty"]), (409, "unknown_queue")),
        ("4", party("duel", &["misty", "brock"]), (409, "party")),
        ("5", far, (409, "party")),
        ("6", unsure, (409, "party")),
        ("7", party("duel", &[]), (422, "invalid")),
    ] {
        assert_eq!(
            api.put(&format!("/v1/tickets/{id}"), body).problem(),
            expected,
            "{id}"
        );
    }
    assert_eq!(api.get("/v1/tickets/1").ok()["players"], json!(["ash"]));
    assert_eq!(api.get("/v1/tickets/3").problem(), (404, "unknown_ticket"));
}

#[test]
fn a_cancel_can_be_repeated_and_leaves_a_match_alone() {
    let service = Site::new().start();
    let api = &service.api;
    api.put("/v1/tickets/1", party("duel", &["ash"])).ok();
    for _ in 0..2 {
        let ticket = api.delete("/v1/tickets/1").ok();
        assert_eq!(
            [&ticket["status"], &ticket["reason"]],
            ["ended", "cancelled"]
        );
    }
    assert_eq!(
        api.delete("/v1/tickets/2").problem(),
        (404, "unknown_ticket")
    );
    duel(api, ["ash", "misty"]);
    assert_eq!(api.delete("/v1/tickets/ash").ok()["status"], "matched");
}

#[test]
fn a_ready_check_ends_a_wait_and_takes_each_answer_any_number_of_times() {
    let service = Site::new().start();
    let players = ["ash", "misty"].map(|id| (id, service.player(id)));
    for (id, client) in &players {
        client
            .put(&format!("/v1/tickets/{id}"), party("careful", &[id]))
            .ok();
    }
    for (id, client) in &players {
        let offered = client.get(&format!("/v1/tickets/{id}?wait=120")).ok();
        assert_eq!(offered["status"], "ready_check");
        assert!(
            offered["match"].is_null(),
            "the teams are hidden, so that nobody dodges"
        );
        let path = format!("/v1/tickets/{id}/ready");
        let stale = json!({"accept": true, "match_id": bevy_wonder::Uuid::max()});
        assert_eq!(client.post(&path, stale).problem(), (409, "no_ready_check"));
        for _ in 0..2 {
            let answered = client.post(&path, json!({"accept": true})).ok();
            assert_eq!(answered["match_id"], offered["match_id"]);
        }
    }
    assert_eq!(
        service.api.get("/v1/tickets/ash?wait=120").ok()["status"],
        "matched"
    );
}

#[test]
fn declining_ends_the_ticket_and_earns_a_cooldown() {
    let service = Site::new().start();
    let api = &service.api;
    api.put("/v1/tickets/a", party("careful", &["ash"])).ok();
    let early = api.post("/v1/tickets/a/ready", json!({"accept": true}));
    assert_eq!(early.problem(), (409, "no_ready_check"));
    api.put("/v1/tickets/m?wait=120", party("careful", &["misty"]))
        .ok();
    for _ in 0..2 {
        let declined = api
            .post("/v1/tickets/m/ready", json!({"accept": false}))
            .ok();
        assert_eq!(declined["reason"], "declined");
    }
    assert_eq!(api.get("/v1/tickets/a").ok()["status"], "waiting");
    let refused = api.put("/v1/tickets/m-2", party("careful", &["misty"]));
    assert_eq!(refused.problem(), (409, "cooldown"));
    assert!(refused.body["until"].is_u64());
}
