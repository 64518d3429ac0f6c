//! The operator's routes.

use serde_json::{Value, json};

use crate::{
    service::{Answer, Client, Site, duel, eventually, party},
    trading::offer,
};

fn path(number: u128) -> String {
    format!("/v1/admin/actions/{}", uuid::Uuid::from_u128(number))
}

fn act(admin: &Client, number: u128, action: Value) -> Answer {
    send(admin, number, json!({"by": "oak", "action": action}))
}

/// On a starved machine a lease can lapse for a moment.
fn send(admin: &Client, number: u128, body: Value) -> Answer {
    eventually("a coordinator takes it", || {
        Some(admin.put(&path(number), body.clone()))
            .filter(|it| it.body["code"] != "no_coordinator")
    })
}

fn status(admin: &Client) -> Value {
    admin.get("/v1/admin/status").ok()
}

fn with_id<'a>(list: &'a Value, id: &str) -> &'a Value {
    list.as_array()
        .unwrap()
        .iter()
        .find(|it| it["id"] == id)
        .unwrap()
}

#[test]
fn an_operator_finds_why_a_player_waits_and_acts_on_matchmaking() {
    let service = Site::new().start();
    let (api, admin) = (&service.api, &service.admin);
    let game = duel(api, ["ash", "misty"]);
    let result = format!("/v1/matches/{}/result", game["id"].as_str().unwrap());
    api.post(&result, json!({"ranks": [1, 2]})).ok();
    api.put("/v1/tickets/again", party("duel", &["ash"])).ok();
    let reason = || {
        eventually("the coordinator explains", || {
            let mut wait = admin.get("/v1/admin/players/ash/wait").ok();
            Some(wait["queues"][0]["reason"].take()).filter(|it| it != "no_coordinator")
        })
    };
    assert_eq!(reason(), "players");

    let pause = json!({"kind": "pause_queue", "queue": "duel"});
    for _ in 0..2 {
        assert_eq!(act(admin, 1, pause.clone()).ok()["outcome"], "done");
    }
    assert_eq!(act(admin, 2, pause).problem(), (409, "action_refused"));
    assert_eq!(admin.get(&path(2)).ok()["outcome"], "refused");
    assert_eq!(admin.get(&path(3)).problem(), (404, "unknown_action"));
    assert_eq!(
        act(admin, 1, json!({"kind": "reload"})).problem(),
        (409, "id_taken")
    );
    assert_eq!(reason(), "queue_paused");
    let refused = api.put("/v1/tickets/gary", party("duel", &["gary"]));
    assert_eq!(refused.problem(), (409, "queue_paused"));

    act(admin, 3, json!({"kind": "drain_region", "region": "eu"})).ok();
    let seen = status(admin);
    let queue = with_id(&seen["queues"], "duel");
    assert_eq!(
        json!([queue["paused"]["by"], queue["tickets"]]),
        json!(["oak", 1])
    );
    assert_eq!(with_id(&seen["drained_regions"], "eu")["by"], "oak");

    act(
        admin,
        4,
        json!({"kind": "cancel_ticket", "ticket": "again"}),
    )
    .ok();
    let tickets = &admin.get("/v1/admin/players/ash").ok()["matchmaking"]["tickets"];
    assert_eq!(tickets[0]["reason"], "cancelled");
    let played = &tickets[1]["match"];
    assert_eq!(
        json!([played["id"], played["ranks"], played["round_trip_millis"]]),
        json!([game["id"], [1, 2], 20.0])
    );

    let file = admin.get("/v1/admin/queues/duel/tickets").ok();
    assert_eq!(file.as_str().unwrap().lines().count(), 4, "{file}");
    assert_eq!(admin.get("/v1/admin/queues/duel/tickets?until=5").ok(), "");
    assert_eq!(admin.get("/v1/admin/queues/dual/tickets").problem().0, 404);
}

#[test]
fn an_operator_finds_a_pokemon_and_destroys_only_after_a_dry_run() {
    let channels = r#"(channels: [(id: "main"), (id: "wild", pool_id: "p")], pools: [(id: "p", seeds: ["ditto", "eevee"])])"#;
    let service = Site::new().with_file("channels.ron", channels).start();
    let admin = &service.admin;
    service.api.offer("o1", offer("ash", "main", "abra"));
    let trading = || admin.get("/v1/admin/players/ash").ok()["trading"].clone();
    let open = &trading()["offers"][0];
    assert_eq!(
        json!([open["offer"], open["explanation"]]),
        json!(["o1", "abra (level 5) waits in main for a partner"])
    );
    assert_eq!(
        admin.get("/v1/admin/offers?channel=main").ok()["offers"][0],
        *open
    );
    assert_eq!(admin.get("/v1/admin/offers?stuck=true").ok()["total"], 0);

    let dry_run = |number, action| send(admin, number, json!({"dry_run": true, "action": action}));
    let found = dry_run(1, json!({"kind": "remove_player", "player": "ash"})).ok();
    assert_eq!(found["write_offs"][0]["lost"], json!(["abra"]));
    let ban = json!({"kind": "ban", "player": "ash", "reason": "<b>sells</b>"});
    assert_eq!(dry_run(1, ban.clone()).problem(), (409, "no_dry_run"));
    assert_eq!(trading()["offers"][0], *open);
    act(admin, 1, ban).ok();
    let banned = trading();
    assert_eq!(banned["ban"]["reason"], "<b>sells</b>");
    assert_eq!(banned["trades"][0]["received"]["id"], "abra");

    let clear = json!({"kind": "clear_pool", "pool": "p", "species": "ditto"});
    let pool_size = || admin.get("/v1/admin/pools/p?limit=1").ok()["total"].clone();
    assert_eq!(dry_run(2, clear.clone()).ok()["outcome"], "dry_run");
    assert_eq!(pool_size(), 2);
    assert_eq!(act(admin, 2, clear.clone()).problem(), (409, "id_taken"));
    act(admin, 3, clear).ok();
    assert_eq!(pool_size(), 1);
    assert_eq!(with_id(&status(admin)["channels"], "wild")["pool"], "p");
}

#[test]
fn a_reload_tells_of_a_broken_file_and_the_status_keeps_showing_it() {
    let service = Site::new().start();
    let admin = &service.admin;
    let node = admin.get("/v1/admin/node").ok();
    assert_eq!(node["store"], "ready");
    eventually("the node is listed", || {
        (status(admin)["nodes"][0]["id"] == node["id"]).then_some(())
    });

    let site = service.site.clone().with_file("queues.ron", "(queues: [");
    let refused = act(admin, 1, json!({"kind": "reload"}));
    assert_eq!(refused.problem(), (409, "action_refused"));
    let error = eventually("the node is listed", || {
        Some(
            status(admin)["nodes"][0]["config_errors"][0]
                .as_str()?
                .to_owned(),
        )
    });
    assert!(error.contains("queues.ron:1:"), "{error}");

    site.with_file(
        "queues.ron",
        r#"(queues: [(id: "new", teams: 2, team_size: 1)])"#,
    );
    act(admin, 2, json!({"kind": "reload"})).ok();
    assert_eq!(with_id(&status(admin)["queues"], "new")["tickets"], 0);
}

#[test]
fn an_action_that_breaks_its_schema_is_not_sent() {
    let service = Site::new().start();
    for action in [
        json!({"kind": "explode"}),
        json!({"kind": "pause_queue"}),
        json!({"kind": "clear_pool", "pool": "main", "specie": "ditto"}),
        json!({"kind": "reload", "node": 1}),
        json!({"kind": "ban", "player": "ash", "reason": "x".repeat(1025)}),
    ] {
        assert_eq!(act(&service.admin, 1, action).problem(), (422, "invalid"));
    }
    assert_eq!(service.admin.get(&path(1)).problem().0, 404);
    let schemas = &service.admin.get("/openapi.json").ok()["components"]["schemas"];
    let kinds = schemas["ActionBody"]["properties"]["action"]["oneOf"].as_array();
    assert!(
        kinds
            .unwrap()
            .iter()
            .all(|kind| kind["additionalProperties"] == false)
    );
}

#[test]
#[cfg(feature = "postgres")]
#[ignore = "needs WONDER_TEST_POSTGRES"]
fn what_is_done_through_one_node_holds_on_another_on_postgres() {
    let site = Site::on_postgres();
    let start = || site.start_with(|it| _ = it.args(["--role", "orchestrator"]));
    let (first, second) = (start(), start());
    first
        .api
        .put("/v1/tickets/ash", party("duel", &["ash"]))
        .ok();
    act(
        &second.admin,
        1,
        json!({"kind": "drain_region", "region": "eu"}),
    )
    .ok();
    act(&second.admin, 2, json!({"kind": "reload"})).ok();
    drop(first);
    second
        .api
        .put("/v1/tickets/misty", party("duel", &["misty"]))
        .ok();
    eventually("the new coordinator knows of the drain", || {
        let wait = second.admin.get("/v1/admin/players/misty/wait").ok();
        (wait["queues"][0]["reason"] == "regions_drained").then_some(())
    });
    let file = second.admin.get("/v1/admin/queues/duel/tickets").ok();
    assert!(file.as_str().unwrap().contains("misty"), "{file}");
}
