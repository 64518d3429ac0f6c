use std::{collections::BTreeMap, thread, time::Duration};

use base64::prelude::*;
use bevy_wonder::{
    Clock, Timestamp,
    handoff::{AllocationError::*, *},
};
use ring::hmac;
use serde_json::{Value, json};
use tiny_http::{Response, Server};

use crate::{eu, key, roster, roster_on_build};

const MATCH: &str = "00000000-0000-0000-0000-000000000001";

/// A game's back end on loopback, and an allocator that calls it.
struct Backend {
    server: Server,
    allocator: WebhookAllocator,
    clock: Clock,
}

struct Received {
    headers: BTreeMap<String, String>,
    body: String,
}

impl Received {
    fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }
}

impl Backend {
    fn start() -> Self {
        let server = Server::http("127.0.0.1:0").unwrap();
        let url = format!("http://{}/matches?code=s3cret", server.server_addr());
        let clock = Clock::manual(Timestamp::from_millis(1_700_000_000_999));
        let allocator = WebhookAllocator::new(&url, &key()).unwrap();
        let allocator = allocator.with_timeout(Duration::from_secs(30));
        Self {
            server,
            allocator: allocator.with_clock(clock.clone()),
            clock,
        }
    }

    /// Makes a call of the allocator, and answers the request that it sends.
    fn answer<T: Send>(
        &self,
        status: u16,
        reply: &str,
        call: impl FnOnce(&WebhookAllocator) -> T + Send,
    ) -> (T, Received) {
        thread::scope(|scope| {
            let call = scope.spawn(|| call(&self.allocator));
            let request = self.server.recv_timeout(Duration::from_secs(30));
            let mut request = request.unwrap().expect("a request");
            assert_eq!(request.url(), "/matches?code=s3cret");
            let headers = request.headers().iter();
            let received = Received {
                headers: headers
                    .map(|it| (it.field.to_string(), it.value.to_string()))
                    .collect(),
                body: std::io::read_to_string(request.as_reader()).unwrap(),
            };
            _ = request.respond(Response::from_string(reply).with_status_code(status));
            (call.join().unwrap(), received)
        })
    }

    fn allocate(&self, status: u16, reply: &str) -> Result<GameServer, AllocationError> {
        self.answer(status, reply, |it| it.allocate(&roster(1), &eu(), &[]))
            .0
    }
}

#[test]
fn the_back_end_is_told_of_the_match_its_newcomers_and_its_end() {
    let backend = Backend::start();
    let mut game = roster_on_build(1, "1.8");
    game.roles.insert("ash".parse().unwrap(), "tank".into());
    let reply = r#"{"name": "eu-1", "address": "eu-1.example:7000"}"#;
    let (server, request) = backend.answer(200, reply, |it| it.allocate(&game, &eu(), &[]));
    let roster = json!({
        "match_id": MATCH,
        "queue": "doubles",
        "teams": [["ash", "misty"], ["brock", "gary"]],
        "revision": 0,
        "sides": [],
        "roles": { "ash": "tank" },
        "empty_seats": [],
        "chosen": { "build": "1.8" },
        "tags": {},
    });
    let data = json!({ "region": "eu", "roster": roster });
    assert_eq!(
        request.json(),
        json!({ "type": "match.allocate", "data": data })
    );
    assert_eq!(request.headers["content-type"], "application/json");

    // The coordinator stores the server before it goes on. Nothing answers a second request here.
    let stored = serde_json::to_string(&server.unwrap()).unwrap();
    let server: GameServer = serde_json::from_str(&stored).unwrap();
    backend.allocator.confirm(&game, &server).unwrap();

    game.revision = 4;
    let listing = json!({ "name": "eu-1", "region": "eu", "address": "eu-1.example:7000" });
    let (result, request) = backend.answer(204, "", |it| it.confirm(&game, &server));
    let data = json!({ "server": listing, "roster": game });
    assert_eq!(
        request.json(),
        json!({ "type": "match.update", "data": data })
    );
    assert_eq!(result, Ok(()));
    let (result, _) = backend.answer(409, "", |it| it.confirm(&game, &server));
    assert_eq!(result, Err(RosterRefused));

    let (result, request) = backend.answer(200, "OK", |it| it.release(game.match_id, &server));
    let data = json!({ "server": listing, "match_id": MATCH });
    assert_eq!(
        request.json(),
        json!({ "type": "match.release", "data": data })
    );
    assert_eq!(result, Ok(()));
    let (result, _) = backend.answer(500, "", |it| it.release(game.match_id, &server));
    assert!(matches!(result, Err(Unavailable(_))));
}

#[test]
fn a_repeated_request_keeps_its_id_and_is_signed_again() {
    let backend = Backend::start();
    let send = |match_id, region: &str| {
        let allocate =
            |it: &WebhookAllocator| it.allocate(&roster(match_id), &region.parse().unwrap(), &[]);
        let Received { headers, body } = backend.answer(429, "", allocate).1;
        let [id, seconds] = ["webhook-id", "webhook-timestamp"].map(|it| headers[it].clone());
        let signature = headers["webhook-signature"].strip_prefix("v1,").unwrap();
        hmac::verify(
            &hmac::Key::new(hmac::HMAC_SHA256, &key().expose_bytes()),
            format!("{id}.{seconds}.{body}").as_bytes(),
            &BASE64_STANDARD.decode(signature).unwrap(),
        )
        .unwrap();
        (id, seconds)
    };
    let (id, seconds) = send(1, "eu");
    assert_eq!(seconds, "1700000000");
    backend.clock.advance(Duration::from_secs(2));
    assert_eq!(send(1, "eu"), (id.clone(), "1700000002".into()));
    assert_ne!(send(1, "us").0, id);
    assert_ne!(send(2, "eu").0, id);
}

#[test]
fn an_address_is_any_text_with_or_without_a_port() {
    let backend = Backend::start();
    for (reply, address) in [
        (r#"{"address": "127.0.0.1:7000"}"#, "127.0.0.1:7000"),
        (
            r#"{"address": "eu.example", "port": 7000, "cost": 3}"#,
            "eu.example:7000",
        ),
        (
            r#"{"address": "::1", "port": 7000, "name": null}"#,
            "[::1]:7000",
        ),
        (
            "\u{feff}{\"address\": \"wss://eu.example/7\"}\r\n",
            "wss://eu.example/7",
        ),
    ] {
        let server = backend.allocate(201, reply).unwrap();
        assert_eq!([server.address_text(), server.name], [address; 2]);
    }
}

#[test]
fn a_reply_without_a_usable_address_gives_no_server() {
    let backend = Backend::start();
    let long = json!({ "address": "x".repeat(513) }).to_string();
    let huge = format!(r#"{{"address": "a"}}{}"#, " ".repeat(1 << 20));
    for (reply, cause) in [
        ("<html>", "expected value"),
        (r#"{"ip": "127.0.0.1"}"#, "missing field `address`"),
        (r#"{"address": " "}"#, "`address` must have"),
        (r#"{"address": "a", "name": "a\u001b"}"#, "`name` must have"),
        (r#"{"address": "a", "port": 0}"#, "nonzero"),
        (&long, "`address` must have"),
        (&huge, "limit"),
    ] {
        let result = backend.allocate(200, reply);
        assert!(
            matches!(&result, Err(Unavailable(text)) if text.contains(cause)),
            "{result:?}"
        );
    }
}

#[test]
fn each_status_has_its_meaning() {
    let backend = Backend::start();
    let said = |status: &str| format!(r"the webhook answered {status}: no\nway");
    for (status, error) in [
        (429, NoCapacity),
        (422, UnknownRegion),
        (504, TimedOut),
        (503, Unavailable(said("503 Service Unavailable"))),
        (401, Misconfigured(said("401 Unauthorized"))),
        (308, Misconfigured(said("308 Permanent Redirect"))),
    ] {
        assert_eq!(backend.allocate(status, "no\nway\n"), Err(error));
    }
    let silent = backend.allocator.with_timeout(Duration::from_millis(50));
    assert_eq!(silent.allocate(&roster(1), &eu(), &[]), Err(TimedOut));
}

#[test]
fn a_wrong_setup_is_named_at_once_and_no_secret_is_shown() {
    for url in [
        "",
        "127.0.0.1:1",
        "ftp://127.0.0.1",
        "http://a:b@127.0.0.1",
        "http://127.0.0.1:x",
        "http://:1",
    ] {
        let error = WebhookAllocator::new(url, &key()).err();
        assert_eq!(error, Some(InvalidWebhookAllocator::Url), "{url}");
    }
    let Backend { allocator, .. } = Backend::start();
    assert_eq!(
        format!("{allocator:?}"),
        r#"WebhookAllocator { host: "127.0.0.1", .. }"#
    );
    let error = allocator.with_authority(b"key").err();
    assert_eq!(error, Some(InvalidWebhookAllocator::Authority));

    let prefixed: SharedKey = format!("whsec_{}", key().expose_text()).parse().unwrap();
    assert_eq!(prefixed.expose_bytes(), key().expose_bytes());
}
