//! What the tests of trading share.

use std::fs;

use serde_json::{Value, json};

use crate::service::{Answer, Client, Site};

/// `pool` trades with its one seed at once.
pub const CHANNELS: &str = r#"(
    seed_keys: ["nature"],
    channels: [
        (id: "main", max_level: 50, daily_limit: 5),
        (id: "free", cooldown_seconds: 0, max_queued_per_player: 50),
        (id: "pool", cooldown_seconds: 0, pool_id: "wild"),
        (id: "secret", cooldown_seconds: 0, delivery: OnClaim),
        (id: "gts", cooldown_seconds: 0, wishes: true),
        (id: "vip", permission: "wonder.vip", cooldown_seconds: 9000),
    ],
    pools: [(id: "wild", seeds: ["ditto level=7 nature=timid"])],
)"#;

pub fn site() -> Site {
    Site::new().with_file("channels.ron", CHANNELS)
}

/// The body of an offer of a Pokemon whose id is its species.
pub fn offer(player: &str, channel: &str, species: &str) -> Value {
    let pokemon = json!({"id": species, "species": species, "level": 5});
    json!({"player": player, "channel": channel, "pokemon": pokemon})
}

/// The body with one more or another value, at a path such as `pokemon.level`.
pub fn with(mut body: Value, path: &str, value: Value) -> Value {
    *path.split('.').fold(&mut body, |at, key| &mut at[key]) = value;
    body
}

/// Such as `ready player_trade abra`.
pub fn story(offer: &Value) -> String {
    let parts = [
        &offer["status"],
        &offer["cause"],
        &offer["reason"],
        &offer["received"]["id"],
    ];
    Vec::from_iter(parts.into_iter().filter_map(Value::as_str)).join(" ")
}

impl Client {
    #[track_caller]
    pub fn offer(&self, id: &str, body: Value) -> Value {
        self.put(&format!("/v1/offers/{id}"), body).ok()
    }

    /// Sends a cancel, a claim or a settle.
    pub fn step(&self, id: &str, step: &str) -> Answer {
        self.call("POST", &format!("/v1/offers/{id}/{step}"), "")
    }

    #[track_caller]
    pub fn result(&self, id: &str) -> Value {
        self.get(&format!("/v1/offers/{id}?wait=120")).ok()
    }
}

impl Site {
    /// Runs `wonder`, which must succeed, and gives what it printed.
    #[track_caller]
    pub fn shell(&self, arguments: &str) -> String {
        let output = self.wonder().args(arguments.split(' ')).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// The findings of `wonder audit`, given these lines of holdings.
    pub fn findings(&self, holdings: &str) -> Vec<Value> {
        fs::write(self.path().join("holdings.jsonl"), holdings).unwrap();
        let audit = ["audit", "--json", "--holdings", "holdings.jsonl"];
        let output = self.wonder().args(audit).output().unwrap();
        let report: Value =
            serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
        report["findings"].as_array().unwrap().clone()
    }
}
