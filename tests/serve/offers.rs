//! An offer's way from its `PUT` to its settling.

use std::thread;

use serde_json::{Value, json};

use crate::{
    events::follow,
    service::{Client, eventually},
    trading::{CHANNELS, offer, site, story, with},
};

fn unsettled(api: &Client, player: &str) -> Vec<String> {
    let list = api.get(&format!("/v1/players/{player}/offers")).ok();
    list["offers"]
        .as_array()
        .unwrap()
        .iter()
        .map(story)
        .collect()
}

#[test]
fn two_players_trade_and_each_pokemon_arrives_whole() {
    let service = site().start();
    let (api, stream) = (&service.api, follow(&service.api, None));
    let sparky = json!({
        "id": "p1", "species": "Pikachu", "level": 12, "shiny": true, "nickname": "\u{0}ピカ\n",
        "labels": ["starter"], "aspects": ["female"], "tradeable": true,
        "payload": {"version": 3, "bytes": "AP8QgA=="},
    });
    let queued = api.offer(
        "ash-1",
        with(offer("ash", "main", "_"), "pokemon", sparky.clone()),
    );
    assert_eq!(unsettled(api, "ash"), ["queued"]);
    assert_eq!(api.get("/v1/offers/ash-1?wait=0.05").ok(), queued);
    assert_eq!(api.step("ash-1", "settle").problem(), (409, "not_ready"));

    let ashs = thread::scope(|scope| {
        let waiting = scope.spawn(|| api.result("ash-1"));
        api.offer("misty%2F1", offer("misty", "MAIN", "staryu"));
        waiting.join().unwrap()
    });
    assert_eq!(
        (story(&ashs), &ashs["partner"]),
        ("ready player_trade staryu".into(), &json!("misty"))
    );
    let mistys = api.result("misty%2F1");
    assert_eq!(
        (&mistys["id"], &mistys["received"]),
        (&json!("misty/1"), &sparky)
    );
    assert_eq!(api.step("ash-1", "cancel").ok(), ashs);

    assert_eq!(
        story(&api.step("ash-1", "settle").ok()),
        "settled player_trade staryu"
    );
    assert_eq!(unsettled(api, "ash"), [""; 0]);
    assert_eq!(unsettled(api, "misty"), ["ready player_trade p1"]);
    let events = stream.filter(|it| it.name == "offer" && it.data["id"] == "ash-1");
    let events = Vec::from_iter(events.take(3).map(|it| it.data));
    assert_eq!(
        (&events[0], &events[1], &*story(&events[2])),
        (&queued, &ashs, "settled")
    );
}

#[test]
fn a_repeat_is_safe_for_ever_and_another_body_changes_nothing() {
    let site = site();
    let body = with(
        offer("ash", "free", "abra"),
        "pokemon.payload",
        json!({"bytes": "AA=="}),
    );
    let others = [
        ("player", json!("misty")),
        ("channel", json!("main")),
        ("wish", json!("eevee")),
        ("pokemon.id", json!("other")),
        ("pokemon.level", json!(6)),
        ("pokemon.payload.bytes", json!("AQ==")),
    ];
    let assert_stays = |api: &Client, expected: &str| {
        for (path, value) in others.clone() {
            let answer = api.put("/v1/offers/1", with(body.clone(), path, value));
            let is_held =
                !expected.starts_with("settled") && !["player", "pokemon.id"].contains(&path);
            let code = if is_held { "offer_changed" } else { "id_taken" };
            assert_eq!(answer.problem(), (409, code), "{path}");
        }
        let promoted = with(body.clone(), "permissions", json!(["wonder.vip"]));
        assert_eq!(story(&api.offer("1", promoted)), expected);
    };
    let service = site.start();
    thread::scope(|scope| {
        (0..4).for_each(|_| drop(scope.spawn(|| service.api.offer("1", body.clone()))))
    });
    assert_stays(&service.api, "queued");
    service.api.step("1", "cancel").ok();
    assert_stays(&service.api, "ready cancel abra");
    let settled = service.api.step("1", "settle").ok();
    assert_eq!(settled["received"]["payload"], Value::Null);
    assert_stays(&service.api, "settled cancel abra");

    drop(service);
    assert!(
        site.shell("prune --keep-days 0 --history")
            .contains("pruned 1 finished")
    );
    let service = site.start();
    assert_stays(&service.api, "settled");
    for step in ["cancel", "claim", "settle"] {
        assert_eq!(story(&service.api.step("1", step).ok()), "settled");
    }
    assert_eq!(unsettled(&service.api, "ash"), [""; 0]);
    let findings = site.findings(r#"{"player": "ash", "pokemon": ["abra"]}"#);
    assert!(findings.is_empty(), "{findings:?}");
}

#[test]
fn a_cancel_that_overtakes_its_offer_keeps_it_from_being_traded() {
    let site = site().with_file(
        "channels.ron",
        &CHANNELS.replacen('(', "(allow_cancel_queued: false,", 1),
    );
    let service = site.start();
    let api = &service.api;
    api.offer("waits", offer("misty", "main", "staryu"));
    assert_eq!(
        api.step("waits", "cancel").problem(),
        (409, "cancel_disabled")
    );

    for _ in 0..2 {
        let early = api.step("late", "cancel");
        assert_eq!(
            (early.status, early.body),
            (202, json!({"id": "late", "status": "withdrawn"}))
        );
    }
    assert_eq!(api.get("/v1/offers/late").problem(), (404, "unknown_offer"));
    assert_eq!(
        story(&api.offer("late", offer("ash", "main", "abra"))),
        "ready cancel abra"
    );
    assert_eq!(unsettled(api, "misty"), ["queued"]);
    assert_eq!(
        api.get("/v1/players/ash/limits").ok()["cooldowns"],
        json!({})
    );
    site.shell("audit");
}

#[test]
fn a_refused_offer_is_ready_with_its_own_pokemon_as_the_dry_run_foretold() {
    let service = site().start();
    let api = &service.api;
    api.offer("waits", offer("misty", "main", "staryu"));
    api.offer(
        "cools",
        with(
            offer("brock", "vip", "onix"),
            "permissions",
            json!(["Wonder.VIP"]),
        ),
    );
    api.step("cools", "cancel").ok();
    let abra = || offer("ash", "main", "abra");
    let cases = [
        ("unknown_channel", offer("ash", "nowhere", "abra")),
        ("no_permission", offer("ash", "vip", "abra")),
        ("too_many_queued", offer("misty", "main", "abra")),
        (
            "daily_limit",
            with(abra(), "meta", json!({"wonder.daily_limit": "0"})),
        ),
        (
            "cooldown",
            with(
                offer("brock", "vip", "abra"),
                "permissions",
                json!(["wonder.vip"]),
            ),
        ),
        (
            "too_large",
            with(abra(), "pokemon.nickname", json!("a".repeat(257))),
        ),
        (
            "untradeable",
            with(abra(), "pokemon.tradeable", json!(false)),
        ),
        ("duplicate", offer("ash", "free", "staryu")),
        ("wishes_disabled", with(abra(), "wish", json!("eevee"))),
        (
            "wish",
            with(offer("ash", "gts", "abra"), "wish", json!("eevee level=x")),
        ),
        ("level", with(abra(), "pokemon.level", json!(51))),
    ];
    for (reason, body) in cases {
        let check = api.post("/v1/offer-checks", body.clone()).ok();
        assert_eq!(
            (&check["ok"], &check["reason"]),
            (&json!(false), &json!(reason))
        );
        let refused = api.offer(reason, body.clone());
        let own = body["pokemon"]["id"].as_str().unwrap();
        assert_eq!(story(&refused), format!("ready refusal {reason} {own}"));
        assert_eq!(
            refused["until"].is_u64(),
            ["cooldown", "daily_limit"].contains(&reason)
        );
    }
    assert_eq!(
        api.post("/v1/offer-checks", abra()).ok(),
        json!({"ok": true})
    );
    assert_eq!(unsettled(api, "misty")[0], "queued");
}

#[test]
fn bad_input_gets_a_problem_and_records_nothing() {
    let service = site().start();
    let (api, abra) = (&service.api, || offer("ash", "main", "abra"));
    let wrong = [
        ("player", json!("")),
        ("player", json!("a\nb")),
        ("channel", Value::Null),
        ("pokemon.id", json!("a".repeat(129))),
        ("pokemon.level", json!(-1)),
        ("pokemon.level", json!(1u64 << 32)),
        ("pokemon.shiney", json!(true)),
        ("pokemon.payload", json!({"bytes": "not base64"})),
        ("meta", json!({"wonder.cooldown": 5})),
    ];
    for (path, value) in wrong {
        let body = with(abra(), path, value);
        assert_eq!(
            api.post("/v1/offer-checks", body.clone()).problem(),
            (422, "invalid"),
            "{path}"
        );
        let answer = api.put("/v1/offers/1", body);
        assert_eq!(answer.problem(), (422, "invalid"), "{path}");
        assert!(
            answer.body["detail"].as_str().unwrap().contains(path),
            "{answer:?}"
        );
    }
    assert_eq!(api.call("PUT", "/v1/offers/1", "{").problem().0, 400);
    assert_eq!(api.put("/v1/offers/%00", abra()).problem().0, 422);
    assert_eq!(
        api.get("/v1/players/ash/history?limit=101").problem().0,
        422
    );
    for step in ["claim", "settle"] {
        assert_eq!(api.step("1", step).problem(), (404, "unknown_offer"));
    }
    let player = service.player("ash");
    assert_eq!(player.put("/v1/offers/1", abra()).problem().0, 403);
    assert_eq!(player.get("/v1/players/ash/offers").problem().0, 403);
    assert_eq!(service.client(None).step("1", "cancel").problem().0, 401);
    assert_eq!(story(&api.offer("1", abra())), "queued");
}

#[test]
fn a_hidden_result_is_shown_nowhere_until_it_is_claimed() {
    let site = site();
    let service = site.start();
    let stream = follow(&service.api, None);
    service.api.offer("1", offer("ash", "secret", "abra"));
    assert_eq!(service.api.step("1", "claim").problem(), (409, "not_ready"));
    service.api.offer("2", offer("misty", "secret", "staryu"));
    let event = stream
        .map(|it| it.data)
        .find(|it| it["id"] == "1" && it["status"] == "ready");
    let views = [
        event.unwrap(),
        service.api.result("1"),
        service.api.offer("1", offer("ash", "secret", "abra")),
        service.api.step("1", "cancel").ok(),
        service.api.get("/v1/players/ash/offers").ok(),
        service.api.get("/v1/players/ash/history").ok(),
    ];
    for view in views.map(|it| it.to_string()) {
        assert!(
            view.contains(r#""hidden":true"#)
                && !view.contains("staryu")
                && !view.contains("misty"),
            "{view}"
        );
    }
    assert_eq!(
        service.api.step("1", "settle").problem(),
        (409, "not_claimed")
    );
    let claimed = service.api.step("1", "claim").ok();
    assert_eq!(story(&claimed), "ready player_trade staryu");
    let state = |player: &str| {
        let record = service
            .admin
            .get(&format!("/v1/admin/players/{player}"))
            .ok();
        record["trading"]["offers"][0]["status"].clone()
    };
    assert_eq!([state("ash"), state("misty")], ["ready", "unclaimed"]);

    drop(service);
    let service = site.start();
    assert_eq!(service.api.result("1"), claimed);
    assert_eq!(service.api.result("2")["hidden"], true);
    service.api.step("1", "settle").ok();
    assert_eq!(
        service.api.get("/v1/players/ash/history").ok()["offers"][0]["partner"],
        "misty"
    );
}

#[test]
fn pools_are_seeded_without_a_storage_plugin() {
    let service = site().start();
    service.api.offer("1", offer("ash", "pool", "abra"));
    let seed = service.api.result("1")["received"].take();
    // The payload is {"nature":"timid"}.
    let payload = json!({"version": 0, "bytes": "eyJuYXR1cmUiOiJ0aW1pZCJ9"});
    assert_eq!(
        [&seed["species"], &seed["level"], &seed["payload"]],
        [&json!("ditto"), &json!(7), &payload]
    );
    service.api.offer("2", offer("misty", "pool", "staryu"));
    let drawn = service.api.result("2");
    assert_eq!(
        (story(&drawn), &drawn["depositor"]),
        ("ready pool_trade abra".into(), &json!("ash"))
    );
    assert!(!service.site.log().contains("TradeStoragePlugin"));
}

#[test]
fn menus_have_channels_wishes_limits_and_history() {
    let service = site().start();
    let api = &service.api;
    let wishing = |player, species, wish| with(offer(player, "gts", species), "wish", json!(wish));
    api.offer("1", wishing("ash", "abra", "eevee level=1-10"));
    api.offer("2", wishing("misty", "staryu", "mew"));
    let search = |query: &str| api.get(&format!("/v1/channels/gts/offers?{query}"));
    // An offer is answered from the database, which can be a tick ahead of the lists.
    eventually("both are listed", || {
        (search("").ok()["total"] == 2).then_some(())
    });
    let second = search("skip=1&limit=1").ok();
    assert_eq!(
        (&second["total"], &second["offers"][0]["wish"]),
        (&json!(2), &json!("mew"))
    );
    let found = search("wish=abra+level%3D5").ok();
    assert_eq!(
        (&found["total"], &found["offers"][0]["player"]),
        (&json!(1), &json!("ash"))
    );
    assert_eq!(search("wish=abbra").problem(), (409, "wish"));
    assert_eq!(
        api.get("/v1/channels/main/offers").problem(),
        (409, "wishes_disabled")
    );
    assert_eq!(
        api.get("/v1/channels/none/offers").problem(),
        (404, "unknown_channel")
    );
    let gts = api.get("/v1/channels").ok()["channels"][4].take();
    assert_eq!(
        [&gts["id"], &gts["depth"], &gts["open"]],
        [&json!("gts"), &json!(2), &json!(true)]
    );
    assert_eq!(
        story(&api.offer("3", wishing("gary", "eevee", "abra"))),
        "ready player_trade abra"
    );

    let waiting = api.offer(
        "4",
        with(
            offer("ash", "main", "zubat"),
            "meta",
            json!({"wonder.cooldown": "9000"}),
        ),
    );
    let limits = api.get("/v1/players/ash/limits").ok();
    assert_eq!(
        limits["cooldowns"]["main"],
        waiting["queued_at"].as_u64().unwrap() + 9_000_000
    );
    api.step("4", "cancel").ok();
    api.step("4", "settle").ok();
    let page = |query: &str| api.get(&format!("/v1/players/ash/history?{query}")).ok();
    let (newest, older) = (page("limit=1"), page("skip=1"));
    assert_eq!(
        [
            &newest["total"],
            &newest["offers"][0]["id"],
            &newest["offers"][0]["settled"]
        ],
        [&json!(2), &json!("4"), &json!(true)]
    );
    assert_eq!(
        (story(&older["offers"][0]), &older["offers"][0]["settled"]),
        ("player_trade eevee".into(), &json!(false))
    );
}

#[test]
fn the_audit_and_the_admin_know_these_offers() {
    let site = site();
    let service = site.start();
    let api = &service.api;
    api.offer("1", offer("ash", "free", "abra"));
    api.offer("2", offer("misty", "free", "staryu"));
    api.offer("3", offer("ash", "free", "zubat"));
    let findings = |ash: Value, offers: Value| {
        let ash = json!({"player": "ash", "pokemon": ash, "offers": offers});
        let misty =
            json!({"player": "misty", "pokemon": [], "offers": {"2": "staryu", "unsent": "seel"}});
        let found = site.findings(&format!("{ash}\n{misty}"));
        Vec::from_iter(
            found
                .iter()
                .map(|it| format!("{} {}", it["finding"], it["pokemon"]).replace('"', "")),
        )
    };
    assert_eq!(
        findings(json!([]), json!({"1": "abra", "3": "zubat"})),
        [""; 0]
    );
    assert_eq!(findings(json!(["staryu"]), json!({"3": "zubat"})), [""; 0]);
    assert_eq!(findings(json!([]), json!({"3": "zubat"})), ["lost staryu"]);
    assert_eq!(
        findings(json!(["abra", "staryu", "seel"]), json!({"3": "zubat"})),
        ["copied abra", "copied seel"]
    );
    assert_eq!(findings(json!(["staryu"]), json!({})), ["stranded zubat"]);

    assert!(site.shell("admin queue --json").contains(r#""offer":"3""#));
    site.shell("admin return zubat --later");
    assert_eq!(story(&api.result("3")), "ready return admin zubat");
    site.shell("admin remove-player ash --confirm --later");
    eventually("ash is removed", || {
        unsettled(api, "ash").is_empty().then_some(())
    });
    assert_eq!(api.result("3")["status"], "settled");
    assert_eq!(findings(json!([]), json!({})), [""; 0]);
}

#[cfg(feature = "postgres")]
#[test]
#[ignore = "needs WONDER_TEST_POSTGRES"]
fn any_node_takes_any_step() {
    let site = crate::service::Site::on_postgres().with_file("channels.ron", CHANNELS);
    let worker = site.start_with(|command| _ = command.args(["--role", "worker"]));
    let nodes = [site.start(), worker];
    let [first, second] = nodes.each_ref().map(|node| &node.api);
    // Each id is sent to both nodes at once, with two different offers.
    for id in ["1", "2", "3", "4", "5", "6"] {
        let put = |api: &Client, species: &str| {
            api.put(
                &format!("/v1/offers/{id}"),
                offer("gary", "free", &format!("{species}{id}")),
            )
            .status
        };
        let mut statuses = thread::scope(|scope| {
            let other = scope.spawn(|| put(second, "eevee"));
            [put(first, "rattata"), other.join().unwrap()]
        });
        statuses.sort_unstable();
        assert_eq!(statuses, [200, 409]);
    }
    assert_eq!(unsettled(second, "gary"), ["queued"; 6]);

    assert_eq!(second.step("late", "cancel").status, 202);
    assert_eq!(
        story(&first.offer("late", offer("ash", "free", "zubat"))),
        "ready cancel zubat"
    );
    second.offer("ash", offer("ash", "secret", "abra"));
    thread::scope(|scope| {
        let waiting = scope.spawn(|| second.result("ash"));
        first.offer("misty", offer("misty", "secret", "staryu"));
        assert_eq!(story(&waiting.join().unwrap()), "ready player_trade");
    });
    second.step("ash", "claim").ok();
    assert_eq!(story(&first.result("ash")), "ready player_trade staryu");
    second.step("ash", "settle").ok();
    assert_eq!(
        first.offer("ash", offer("ash", "secret", "abra"))["status"],
        "settled"
    );
    site.shell("audit");
}
