//! The section `signed_pings`.

use serde::{Deserialize, Deserializer, de};

use super::seconds::{Seconds, apply};
use crate::{
    beacon::{PingVerifier, PublicKey},
    config::{Problem, place},
};

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SignedPings {
    platform_keys: Vec<ListedKey>,
    max_lifetime_seconds: Option<Seconds>,
}

#[derive(Clone, Debug, PartialEq)]
struct ListedKey(PublicKey);

impl<'de> Deserialize<'de> for ListedKey {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let key = String::deserialize(from)?.parse();
        key.map(Self).map_err(de::Error::custom)
    }
}

impl SignedPings {
    pub fn validate(&self) -> Result<(), Problem> {
        if self.platform_keys.is_empty() {
            let message = "list at least one key, as `wonder keys public FILE` prints it";
            return Err(Problem::new(
                place!["signed_pings", "platform_keys"],
                message,
            ));
        }
        Ok(())
    }

    pub fn verifier(&self) -> PingVerifier {
        let verifier = PingVerifier::new(self.platform_keys.iter().map(|key| key.0.clone()));
        apply(
            verifier,
            self.max_lifetime_seconds,
            PingVerifier::with_max_lifetime,
        )
    }
}
