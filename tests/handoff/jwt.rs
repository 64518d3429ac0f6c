use std::time::Duration;

use base64::prelude::*;
use bevy_wonder::{Clock, Timestamp, handoff::*};
use serde_json::{Value, json};

use crate::{eu, key, seat};

#[test]
fn a_token_names_the_seat_and_the_server_and_is_signed_with_the_key() {
    let minter = JwtMinter::new(&key())
        .with_clock(Clock::manual(Timestamp::from_millis(1_700_000_000_400)))
        .with_lifetime(Duration::from_secs(90));
    let server = GameServer::without_desk("eu-1", eu(), "wss://eu-1.example/play");
    let token = minter.mint(&seat(1, "brock"), &server).unwrap();
    assert_eq!(format!("{token:?}"), "Token(..)");

    let text = token.expose_text();
    assert_eq!(text.as_bytes(), token.expose_bytes());
    let parts: Vec<_> = text.split('.').collect();
    let json = |part| -> Value {
        serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(part).unwrap()).unwrap()
    };
    assert_eq!(json(parts[0]), json!({ "typ": "JWT", "alg": "HS256" }));
    let match_id = "00000000-0000-0000-0000-000000000001";
    assert_eq!(
        json(parts[1]),
        json!({ "sub": "brock", "aud": "eu-1", "match_id": match_id, "team": 1, "exp": 1_700_000_091 })
    );
    // Python's `hmac` gives this for the same header, claims and key.
    assert_eq!(parts[2..], ["MW_U0yACR8qKOzBRD29KF5ij-liOuz0Bb0Tk5DATuCE"]);
}
