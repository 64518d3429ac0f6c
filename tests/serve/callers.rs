//! Who may call what.

use std::fs;

use jsonwebtoken::{Algorithm, EncodingKey, Header, get_current_timestamp};
use serde_json::{Value, json};

use crate::service::{ADMIN_KEY, API_KEY, Site, duel, party};

fn sign(algorithm: Algorithm, key: &str, claims: Value) -> String {
    let key = EncodingKey::from_secret(key.as_bytes());
    jsonwebtoken::encode(&Header::new(algorithm), &claims, &key).unwrap()
}

/// It goes by the OpenAPI document, so a new route is tried without being named here.
#[test]
fn every_route_needs_a_key_that_is_strong_enough() {
    const OPEN: [&str; 2] = ["/healthz", "/readyz"];
    const FOR_PLAYERS: [&str; 3] = [
        "/v1/tickets/{id}",
        "/v1/tickets/{id}/ready",
        "/v1/players/{id}/ticket",
    ];

    let service = Site::new().start();
    let (nobody, stranger) = (service.client(None), service.client(Some("a-guess")));
    let document = nobody.get("/openapi.json").ok();
    let paths = document["paths"].as_object().unwrap();
    assert!(paths.len() > 15);
    for (index, (template, methods)) in paths.iter().enumerate() {
        let (path, player) = (
            template.replace(['{', '}'], ""),
            service.player(&index.to_string()),
        );
        for method in methods
            .as_object()
            .unwrap()
            .keys()
            .map(|it| it.to_uppercase())
        {
            let status = |client: &crate::service::Client| client.call(&method, &path, "{}").status;
            if OPEN.contains(&&*path) {
                assert_eq!(status(&nobody), 200);
                continue;
            }
            assert_eq!(
                [status(&nobody), status(&stranger)],
                [401; 2],
                "{method} {path}"
            );
            if !FOR_PLAYERS.contains(&template.as_str()) {
                assert_eq!(status(&player), 403, "{method} {path}");
            }
            if path.starts_with("/v1/admin/") {
                assert_eq!(status(&service.api), 403, "{method} {path}");
            }
        }
    }
    assert_eq!(nobody.get("/v1/nothing").problem(), (401, "unauthorized"));
    assert_eq!(
        service.api.get("/v1/nothing").problem(),
        (404, "unknown_route")
    );
    assert_eq!(
        service.api.delete("/v1/queues").problem(),
        (405, "method_not_allowed")
    );
    service.admin.get("/v1/queues").ok();
}

#[test]
fn a_player_token_neither_sees_nor_touches_anothers_ticket() {
    let service = Site::new().start();
    let (api, gary) = (&service.api, service.player("gary"));
    api.put("/v1/tickets/a", party("careful", &["ash"])).ok();
    api.put("/v1/tickets/m?wait=120", party("careful", &["misty"]))
        .ok();
    for answer in [
        gary.get("/v1/tickets/a"),
        gary.get("/v1/tickets/a?wait=120"),
        gary.delete("/v1/tickets/a"),
        gary.post("/v1/tickets/a/ready", json!({"accept": false})),
    ] {
        assert_eq!(answer.problem(), (404, "unknown_ticket"));
    }
    for answer in [
        gary.post(
            "/v1/tickets/a/ready",
            json!({"accept": false, "player": "ash"}),
        ),
        gary.put("/v1/tickets/a", party("careful", &["ash"])),
        gary.put("/v1/tickets/g", party("pairs", &["gary", "brock"])),
        gary.get("/v1/players/ash/ticket"),
    ] {
        assert_eq!(answer.problem(), (403, "forbidden"));
    }
    assert_eq!(
        gary.put("/v1/tickets/a", party("careful", &["gary"]))
            .problem(),
        (409, "id_taken")
    );
    assert_eq!(api.get("/v1/tickets/a").ok()["status"], "ready_check");

    duel(api, ["gary", "brock"]);
    let game = gary.get("/v1/tickets/gary").ok()["match"].take();
    for seat in game["teams"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| &it["players"][0])
    {
        let is_own = seat["id"] == "gary";
        assert_eq!(
            [seat["ticket"].is_string(), seat["mu"].is_number()],
            [is_own; 2],
            "{seat}"
        );
    }
}

#[test]
fn a_player_token_states_no_rating_and_takes_attributes_and_tags_from_its_claims() {
    let queues = r#"(queues: [(id: "duel", teams: 2, team_size: 1, regions: ["eu"],
        require: [Same(key: "build"), Within(key: "level", limit: 10)])])"#;
    let service = Site::new().with_file("queues.ron", queues).start();
    let claims = json!({"attributes": {"level": 5}, "tags": {"build": "1.8"}});
    let made = service.api.post("/v1/players/ash/token", claims).ok();
    let ash = service.client(made["token"].as_str());
    let with = |key: &str, value: Value| {
        let mut body = party("duel", &["ash"]);
        body["players"][0][key] = value;
        body
    };
    for (key, value) in [
        ("mu", json!(9000)),
        ("sigma", json!(1)),
        ("games", json!(50)),
        ("role_mus", json!({"tank": 9000})),
        ("attributes", json!({"level": 99})),
    ] {
        assert_eq!(
            ash.put("/v1/tickets/a", with(key, value)).problem(),
            (403, "forbidden")
        );
    }
    ash.put("/v1/tickets/a", with("tags", json!({"build": "modded"})))
        .ok();
    let misty = json!({"id": "misty", "attributes": {"level": 7}, "tags": {"build": "1.8"}});
    let body = json!({"queue": "duel", "players": [misty]});
    assert_eq!(
        service.api.put("/v1/tickets/m?wait=120", body).ok()["status"],
        "matched"
    );
}

#[test]
fn the_back_end_can_sign_a_token_itself_and_nobody_else_can() {
    use Algorithm::{HS256, HS512};

    let service = Site::new().start();
    let status = |token: &str| {
        service
            .client(Some(token))
            .get("/v1/players/ash/ticket")
            .status
    };
    let (past, future) = (get_current_timestamp() - 60, get_current_timestamp() + 3600);
    let valid = json!({"sub": "ash", "exp": future as f64 + 0.5, "iat": past, "iss": "studio"});
    assert_eq!(status(&sign(HS256, API_KEY, valid.clone())), 404);
    // Its header is {"alg":"none"}.
    let claims = sign(HS256, API_KEY, valid.clone())
        .split('.')
        .nth(1)
        .unwrap()
        .to_owned();
    for token in [
        format!("eyJhbGciOiJub25lIn0.{claims}."),
        sign(HS256, "another key", valid.clone()),
        sign(HS512, API_KEY, valid),
        sign(HS256, API_KEY, json!({"sub": "ash", "exp": past})),
        sign(
            HS256,
            API_KEY,
            json!({"sub": "ash", "exp": future, "nbf": future}),
        ),
        sign(
            HS256,
            API_KEY,
            json!({"sub": "ash", "exp": future, "aud": "a game server"}),
        ),
        sign(HS256, API_KEY, json!({"sub": "ash"})),
        sign(HS256, API_KEY, json!({"sub": "", "exp": future})),
    ] {
        assert_eq!(status(&token), 401, "{token}");
    }
    let log = service.site.log();
    assert!(
        !log.contains(API_KEY) && !log.contains(ADMIN_KEY) && !log.contains(&claims),
        "{log}"
    );
}

#[test]
fn keys_that_are_not_set_are_made_once_and_kept_from_other_users() {
    let site = Site::new();
    let start = || {
        site.start_with(|it| {
            _ = it
                .env_remove("WONDER_API_KEY")
                .env_remove("WONDER_ADMIN_KEY")
        })
    };
    drop(start());
    let file = site.path().join("wonder.db.keys");
    let text = fs::read_to_string(&file).unwrap();
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
    let service = start();
    assert_eq!(text.lines().count(), 2);
    for (_, key) in text.lines().map(|line| line.split_once('=').unwrap()) {
        service.client(Some(key)).get("/v1/queues").ok();
        assert!(!site.log().contains(key));
    }
    assert!(site.log().contains("wonder.db.keys"));
}
