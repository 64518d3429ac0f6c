//! Signs a request as version 1 of the Standard Webhooks specification says.

use base64::prelude::*;
use ring::hmac;

use crate::{Timestamp, handoff::SharedKey};

/// The id is a hash of the body, so a request keeps it when any coordinator sends it again.
pub(super) fn headers(key: &SharedKey, body: &str, now: Timestamp) -> [(&'static str, String); 3] {
    let id = format!("msg_{}", &blake3::hash(body.as_bytes()).to_hex()[..32]);
    let seconds = now.as_millis() / 1000;
    let key = hmac::Key::new(hmac::HMAC_SHA256, &key.expose_bytes());
    let signature = hmac::sign(&key, format!("{id}.{seconds}.{body}").as_bytes());
    [
        ("webhook-id", id),
        ("webhook-timestamp", seconds.to_string()),
        (
            "webhook-signature",
            format!("v1,{}", BASE64_STANDARD.encode(signature)),
        ),
    ]
}
