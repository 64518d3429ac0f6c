//! A ticket's life over HTTP.

use serde_json::{Value, json};

use crate::{
    events::follow,
    service::{Client, Service, Site, duel, eventually, party},
};

#[test]
fn a_ticket_waits_with_an_outlook_and_is_then_matched() {
    let service = Site::new().start();
    let api = &service.api;
    let ticket = api.put("/v1/tickets/a-1", party("duel", &["ash"])).ok();
    assert_eq!(ticket["status"], "waiting");
    assert_eq!(ticket["players"], json!(["ash"]));

    let held = eventually("it has an outlook", || {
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
    let repeat = |api: &Client| {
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

#[test]
fn a_batch_answers_for_each_ticket_and_each_result() {
    let service = Site::new().start();
    let api = &service.api;
    let mut tickets = json!({"a": party("duel", &["ash"]), "m": party("duel", &["misty"]), "x": party("duel", &[])});
    let malformed = api.put("/v1/tickets", json!({"tickets": tickets}));
    assert_eq!(malformed.problem(), (422, "invalid"));
    assert!(
        malformed.body["detail"]
            .as_str()
            .unwrap()
            .starts_with("x: ")
    );
    assert_eq!(api.get("/v1/tickets/a").status, 404);

    tickets["x"] = party("nowhere", &["gary"]);
    let answer = eventually("all are answered", || {
        let answer = api.put("/v1/tickets", json!({"tickets": tickets})).ok();
        (answer["tickets"].as_object().unwrap().len() == 2).then_some(answer)
    });
    assert_eq!(answer["problems"]["x"]["code"], "unknown_queue");
    let id = api.get("/v1/tickets/a?wait=120").ok()["match_id"].take();
    let (id, unknown) = (id.as_str().unwrap(), &bevy_wonder::Uuid::max().to_string());
    let results = json!({"results": {id: {"ranks": [1, 2]}, unknown: {"ranks": [1, 2]}}});
    let answer = eventually("both are answered", || {
        let answer = api.post("/v1/results", results.clone()).ok();
        (answer["problems"][unknown]["code"] == "unknown_match" && answer["problems"][id].is_null())
            .then_some(answer)
    });
    assert_eq!(
        answer["matches"][id]["changes"].as_array().unwrap().len(),
        2
    );
}

fn impatient_site(grace_seconds: u32) -> Site {
    let queues = format!(
        r#"(queues: [(id: "duel", teams: 2, team_size: 1, regions: ["eu"], grace_seconds: {grace_seconds})])"#
    );
    Site::new()
        .with_file("queues.ron", &queues)
        .with_file("service.ron", "(limits: (ticket_idle_seconds: 1))")
}

/// The event stream shows a ticket without asking for it.
fn statuses(service: &Service) -> impl Iterator<Item = Value> + use<> {
    let events = follow(&service.api, Some("0.0")).filter(|it| it.name == "ticket");
    events.map(|mut it| it.data["status"].take())
}

#[test]
fn a_ticket_that_nobody_asks_for_is_paused_and_then_ended() {
    let service = impatient_site(1).start();
    service
        .api
        .put("/v1/tickets/a", party("duel", &["ash"]))
        .ok();
    assert_eq!(
        Vec::from_iter(statuses(&service).take(3)),
        ["waiting", "paused", "ended"]
    );
    assert_eq!(
        service.api.get("/v1/tickets/a").ok()["reason"],
        "disconnected"
    );
}

#[test]
fn asking_again_has_a_ticket_wait_on_even_after_a_restart() {
    let site = impatient_site(600);
    let service = site.start();
    let since = service
        .api
        .put("/v1/tickets/a", party("duel", &["ash"]))
        .ok()["since"]
        .take();
    let mut seen = statuses(&service);
    assert!(seen.any(|status| status == "paused"));
    // A stranger's attempt is not asking.
    assert_eq!(service.player("gary").get("/v1/tickets/a").status, 404);
    assert_eq!(service.api.get("/v1/tickets/a").ok()["status"], "paused");
    assert_eq!(seen.next().unwrap(), "waiting");
    assert_eq!(seen.next().unwrap(), "paused");
    service
        .api
        .post("/v1/keep-alive", json!({"tickets": ["a", "unknown"]}))
        .ok();
    assert_eq!(seen.next().unwrap(), "waiting");

    drop(service);
    let service = site.start();
    let api = &service.api;
    std::thread::scope(|scope| {
        let held = scope.spawn(|| api.get("/v1/tickets/a?wait=120").ok());
        // A held request counts as asking for as long as it lasts.
        std::thread::sleep(std::time::Duration::from_secs(3));
        api.put("/v1/tickets/m?wait=120", party("duel", &["misty"]))
            .ok();
        let ticket = held.join().unwrap();
        assert_eq!(
            (&ticket["status"], &ticket["since"]),
            (&json!("matched"), &since)
        );
    });
}

#[test]
fn cancelling_a_paused_ticket_does_not_have_it_wait_first() {
    let service = impatient_site(600).start();
    service
        .api
        .put("/v1/tickets/a", party("duel", &["ash"]))
        .ok();
    let mut seen = statuses(&service);
    assert!(seen.any(|status| status == "paused"));
    service.api.delete("/v1/tickets/a").ok();
    assert_eq!(seen.next().unwrap(), "ended");
}

#[test]
fn a_ticket_that_a_no_show_has_opened_again_is_paused_too() {
    let service = impatient_site(600).start();
    let api = &service.api;
    let game = std::thread::scope(|scope| {
        scope.spawn(|| {
            api.put("/v1/tickets/m?wait=120", party("duel", &["misty"]))
                .ok()
        });
        api.put("/v1/tickets/a?wait=120", party("duel", &["ash"]))
            .ok()["match_id"]
            .take()
    });
    let path = format!("/v1/matches/{}/no-show", game.as_str().unwrap());
    api.post(&path, json!({"players": ["misty"]})).ok();
    assert!(
        statuses(&service)
            .skip_while(|it| it != "ended")
            .any(|it| it == "paused")
    );
}
