//! The bodies, paths, queries and player tokens of requests to a running service.

use std::cell::Cell;

use base64::prelude::*;
use jsonwebtoken::{Algorithm, EncodingKey, crypto::sign};
use proptest::{prelude::*, strategy::Union};

use super::{fuzz, mutation::mutated};
use crate::{
    service::{API_KEY, Answer, Service, duel, party},
    trading::{self, offer},
};

/// `NEW` stands for an id that no request has had, and `MATCH` for a match that has begun.
const BODIES: [(&str, &str); 15] = [
    (
        "PUT /v1/tickets/NEW",
        r#"{"queue":"duel","also_in":["careful"],"avoid":["gary"],"max_party_size":2,
"players":[{"id":"NEW","mu":1500,"sigma":80,"games":3,"rtts":{"eu":20}}]}"#,
    ),
    (
        "PUT /v1/tickets/NEW",
        r#"{"queue":"pairs","same_input_only":true,"players":[{"id":"NEW","input":"pad",
"rtts":{"eu":{"rtt":20,"jitter":2,"loss":0}},"roles":["tank"],"role_mus":{"tank":1400},
"attributes":{"level":7},"tags":{"maps":["docks"],"build":"a"}}]}"#,
    ),
    (
        "PUT /v1/tickets",
        r#"{"tickets":{"NEW":{"queue":"duel","players":[{"id":"NEW","rtts":{"eu":20}}]}}}"#,
    ),
    ("POST /v1/keep-alive", r#"{"tickets":["ash","misty"]}"#),
    (
        "POST /v1/tickets/ash/ready",
        r#"{"accept":true,"player":"ash","match_id":"MATCH"}"#,
    ),
    ("POST /v1/matches/MATCH/result", r#"{"ranks":[1,2]}"#),
    ("POST /v1/matches/MATCH/leavers", r#"{"players":["ash"]}"#),
    (
        "POST /v1/results",
        r#"{"results":{"MATCH":{"ranks":[1,2]}}}"#,
    ),
    (
        "POST /v1/players/ash/token",
        r#"{"seconds":60,"attributes":{"level":5},"tags":{"build":"a"}}"#,
    ),
    (
        "PUT /v1/offers/NEW",
        r#"{"player":"NEW","channel":"pool","pokemon":{"id":"NEW","species":"abra","level":5,
"nickname":"Kay","labels":["event"],"payload":{"version":1,"bytes":"AP8iCg=="}}}"#,
    ),
    (
        "PUT /v1/offers/NEW",
        r#"{"player":"NEW","channel":"gts","wish":"eevee level=10-30","permissions":["vip"],
"meta":{"wonder.cooldown":"5","wonder.daily_limit":"3"},
"pokemon":{"id":"NEW","species":"abra","level":5}}"#,
    ),
    (
        "POST /v1/offer-checks",
        r#"{"player":"ash","channel":"main","pokemon":{"id":"p","species":"abra","level":5}}"#,
    ),
    (
        "PUT /v1/admin/actions/NEW",
        r#"{"by":"oak","action":{"kind":"add_to_pool","pool":"wild","properties":"abra level=9"}}"#,
    ),
    (
        "PUT /v1/admin/actions/NEW",
        r#"{"dry_run":true,"action":{"kind":"clear_pool","pool":"wild","species":"abra"}}"#,
    ),
    (
        "PUT /v1/admin/actions/NEW",
        r#"{"action":{"kind":"ban","player":"NEW","reason":"theft"}}"#,
    ),
];

/// Each has one part, where `{}` is, and a valid value for it.
const PATHS: [(&str, &str); 16] = [
    ("GET /v1/tickets/{}", "ash"),
    ("DELETE /v1/tickets/{}", "ash"),
    ("GET /v1/matches/{}", "MATCH"),
    ("POST /v1/matches/{}/stop-backfill", "MATCH"),
    ("GET /v1/queues/{}/leaderboard", "duel"),
    ("GET /v1/queues/duel/ratings/{}", "ash"),
    ("GET /v1/players/{}/ticket", "ash"),
    ("POST /v1/players/{}/token", "ash"),
    ("GET /v1/players/{}/offers", "ash"),
    ("GET /v1/players/{}/limits", "ash"),
    ("GET /v1/offers/{}", "offer-1"),
    ("POST /v1/offers/{}/cancel", "offer-2"),
    ("GET /v1/channels/{}/offers", "gts"),
    ("GET /v1/admin/players/{}", "ash"),
    ("GET /v1/admin/pools/{}", "wild"),
    ("GET /v1/admin/actions/{}", "MATCH"),
];

/// Nothing here has anything to wait for, so no `wait` holds an answer.
const QUERIES: [(&str, &str); 12] = [
    ("GET /v1/tickets/ash?{}", "wait=5"),
    ("GET /v1/offers/offer-1?{}", "wait=5"),
    ("GET /v1/events?wait=0&{}", "after=1.1.1"),
    ("GET /v1/queues/duel/leaderboard?{}", "skip=0&limit=10"),
    ("GET /v1/queues/duel/leaderboard?{}", "around=ash&role=tank"),
    ("GET /v1/players/ash/history?{}", "skip=0&limit=10"),
    (
        "GET /v1/channels/gts/offers?{}",
        "wish=eevee+level%3D5&limit=9",
    ),
    ("GET /v1/admin/offers?{}", "channel=gts&stuck=false&limit=9"),
    ("GET /v1/admin/players/ash?{}", "last=5&hours=24"),
    ("GET /v1/admin/queues/duel/tickets?{}", "since=0&until=9"),
    ("GET /v1/admin/series?{}", "span=1h&queue=duel&since=9"),
    ("GET /v1/admin/longest-waits?{}", "queue=duel"),
];

/// A service on which `ash` has a match and a trade.
struct Target {
    service: Service,
    match_id: String,
    requests: Cell<u128>,
}

impl Target {
    fn start() -> Self {
        let limits = "(limits: (player_requests_per_second: 1000000))";
        let service = trading::site().with_file("service.ron", limits).start();
        let game = duel(&service.api, ["ash", "misty"]);
        service.api.offer("offer-1", offer("ash", "pool", "pidgey"));
        service.api.result("offer-1");
        Self {
            service,
            match_id: game["id"].as_str().unwrap().into(),
            requests: Cell::new(0),
        }
    }

    /// Sends it with the admin key, and tells whether it succeeded.
    fn send(&self, route: &str, body: &str) -> bool {
        self.requests.update(|count| count + 1);
        let new = uuid::Uuid::from_u128(self.requests.get()).to_string();
        let filled = |text: &str| text.replace("NEW", &new).replace("MATCH", &self.match_id);
        let (method, path) = route.split_once(' ').unwrap();
        is_success(&self.service.admin.call(method, &filled(path), filled(body)))
    }

    /// Whatever got in has been stored so that it can be read back.
    fn assert_is_unharmed(self) {
        let Service { admin, site, .. } = &self.service;
        for path in ["/readyz", "/v1/admin/status", "/v1/events?after=0.0&wait=0"] {
            admin.get(path).ok();
        }
        admin
            .put("/v1/tickets/last", party("pairs", &["last"]))
            .ok();
        assert!(!site.log().contains("panicked"));
    }
}

/// Anything else must be the caller's fault, and a problem document. The client sends a request
/// again after a 503, and fails if that is all it ever gets.
fn is_success(answer: &Answer) -> bool {
    if answer.status >= 300 {
        let (status, code) = answer.problem();
        assert!(
            (400..500).contains(&status) && !code.is_empty(),
            "{answer:?}"
        );
        assert_eq!(answer.body["status"], status);
        assert_ne!(answer.body["detail"].as_str().unwrap(), "");
    }
    answer.status < 300
}

fn requests(
    samples: &[(&'static str, &'static str)],
) -> impl Strategy<Value = (&'static str, String)> + use<> {
    Union::new(samples.iter().map(|it| (Just(it.0), mutated(&[it.1]))))
}

/// Encodes what a URL cannot hold, or what would end this part of it. A stray `%` stays.
fn in_url(route: &str, part: &str) -> String {
    let encoded = part.bytes().map(|byte| match byte {
        _ if byte.is_ascii_alphanumeric() || b"%&=+-._".contains(&byte) => char::from(byte).into(),
        _ => format!("%{byte:02X}"),
    });
    route.replace("{}", &String::from_iter(encoded))
}

#[test]
fn no_body_harms_the_service() {
    let target = Target::start();
    fuzz("HTTP bodies", 150, requests(&BODIES), |(route, body)| {
        target.send(route, &body)
    });
    target.assert_is_unharmed();
}

#[test]
fn no_path_or_query_harms_the_service() {
    let target = Target::start();
    for (parser, samples) in [("HTTP paths", &PATHS[..]), ("HTTP queries", &QUERIES)] {
        fuzz(parser, 80, requests(samples), |(route, part)| {
            target.send(&in_url(route, &part), "")
        });
    }
    target.assert_is_unharmed();
}

/// A token as a back end would sign it, whatever its two parts hold.
fn signed(header: &str, claims: &str) -> String {
    let message = [header, claims].map(|it| BASE64_URL_SAFE_NO_PAD.encode(it));
    let (message, key) = (
        message.join("."),
        EncodingKey::from_secret(API_KEY.as_bytes()),
    );
    let signature = sign(message.as_bytes(), &key, Algorithm::HS256).unwrap();
    format!("{message}.{signature}")
}

#[test]
fn a_token_lets_in_only_the_player_whom_it_names() {
    const HEADER: &str = r#"{"typ":"JWT","alg":"HS256"}"#;
    const CLAIMS: &str =
        r#"{"sub":"ash","exp":99999999999,"nbf":1,"attributes":{"level":5},"tags":{"a":["b"]}}"#;
    let target = Target::start();
    let reads_ashs_ticket = |token: &str| {
        let client = target.service.client(Some(token));
        is_success(&client.get("/v1/tickets/ash"))
    };
    let good = signed(HEADER, CLAIMS);
    assert!(reads_ashs_ticket(&good));

    let parts = prop_oneof![
        1 => (mutated(&[HEADER]), Just(CLAIMS.to_owned())),
        3 => (Just(HEADER.to_owned()), mutated(&[CLAIMS])),
    ];
    fuzz("signed tokens", 100, parts, |(header, claims)| {
        let is_in = reads_ashs_ticket(&signed(&header, &claims));
        if is_in {
            assert!(header.contains(r#""HS256""#));
            assert!(claims.contains(r#""ash""#) && claims.contains(r#""exp""#));
        }
        is_in
    });

    let spoilt = prop_oneof![9 => mutated(&[&good]), 1 => Just(good.clone())];
    fuzz("spoilt tokens", 60, spoilt, |mut token| {
        // A header can carry nothing else.
        token.retain(|it| it.is_ascii_graphic());
        let is_in = reads_ashs_ticket(&token);
        assert_eq!(is_in, token == good);
        is_in
    });
    target.assert_is_unharmed();
}
