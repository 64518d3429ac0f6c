//! Simulated players who trade. They call the gateway, as a game's back end does.

use std::{
    thread,
    time::{Duration, Instant},
};

use bevy_wonder::PlayerId;
use rand::{random_bool, random_range};
use serde_json::{Value, json};
use ureq::{Agent, AsSendBody, http::Request};

use super::{names, parties};

pub const CHANNELS_RON: &str = r#"(
    channels: [
        (id: "main", name: "Wonder Trade", cooldown_seconds: 10),
        (id: "rare", name: "Rare Trade", cooldown_seconds: 10, banding: Rarity),
        (id: "wild", name: "Wild Trade", cooldown_seconds: 10, pool_id: "wild", pool_wait_seconds: 2),
        (id: "johto", name: "Johto Swap", cooldown_seconds: 10, banding: Labels(["gen2", "baby"])),
    ],
    pools: [(id: "wild", generate: (count: 40, blocked_labels: ["legendary", "mythical"]))],
)
"#;

/// Each channel, as often as it is chosen, and what is offered there.
const OFFERS: [(&str, &[&str]); 8] = {
    const COMMON: &[&str] = &[
        "pidgey", "zubat", "eevee", "abra", "magikarp", "bidoof", "ralts", "gible", "wooloo",
    ];
    const RARE: &[&str] = &["dratini", "larvitar", "bagon", "beldum", "zapdos", "mew"];
    let (main, wild, rare) = (("main", COMMON), ("wild", COMMON), ("rare", RARE));
    let johto: &[&str] = &["totodile", "mareep", "wooper", "riolu", "eevee"];
    [main, main, main, main, wild, wild, rare, ("johto", johto)]
};

/// One player in this many trades too.
const ONE_IN: usize = 12;
const BETWEEN_TURNS: Duration = Duration::from_millis(120);
const COOLDOWN: Duration = Duration::from_secs(11);

struct Trader {
    id: PlayerId,
    /// The id of their offer that is not settled.
    offer: Option<String>,
    away_until: Instant,
}

struct Backend {
    agent: Agent,
    origin: String,
    key: String,
    offers_made: u64,
}

/// Starts a thread that ends with the process.
pub fn start(origin: String, key: String) {
    let config = Agent::config_builder().proxy(None);
    let mut backend = Backend {
        agent: config
            .timeout_global(Some(Duration::from_secs(15)))
            .build()
            .into(),
        origin,
        key,
        offers_made: 0,
    };
    let numbers = (0..parties::player_count()).rev().step_by(ONE_IN);
    let mut traders = Vec::from_iter(numbers.map(|number| Trader {
        id: names::player(number),
        offer: None,
        away_until: Instant::now(),
    }));
    thread::spawn(move || {
        loop {
            let chosen = random_range(..traders.len());
            // A call that fails is made again in a later turn, or was a refusal.
            traders[chosen].take_turn(&mut backend).ok();
            thread::sleep(BETWEEN_TURNS);
        }
    });
}

impl Trader {
    fn take_turn(&mut self, backend: &mut Backend) -> anyhow::Result<()> {
        if Instant::now() < self.away_until {
            return Ok(());
        }
        let Some(offer) = &self.offer else {
            return self.make_offer(backend);
        };
        if backend.call("GET", offer, ())?["status"] == "ready" {
            backend.call("POST", &format!("{offer}/settle"), "")?;
            self.offer = None;
        }
        Ok(())
    }

    fn make_offer(&mut self, backend: &mut Backend) -> anyhow::Result<()> {
        backend.offers_made += 1;
        let number = backend.offers_made;
        let (channel, species) = OFFERS[random_range(..OFFERS.len())];
        let pokemon = json!({
            "id": format!("demo-pokemon-{number}"),
            "species": species[random_range(..species.len())],
            "level": random_range(3..60),
            "shiny": random_bool(0.08),
        });
        let offer = format!("demo-{number}");
        let body = json!({ "player": self.id, "channel": channel, "pokemon": pokemon });
        backend.call("PUT", &offer, body.to_string())?;
        // A few log off for a while, and leave their result uncollected.
        self.away_until = Instant::now() + COOLDOWN * if random_bool(0.05) { 10 } else { 1 };
        self.offer = Some(offer);
        Ok(())
    }
}

impl Backend {
    fn call(&self, method: &str, offer: &str, body: impl AsSendBody) -> anyhow::Result<Value> {
        let request = Request::builder()
            .method(method)
            .uri(format!("{}/v1/offers/{offer}", self.origin))
            .header("Authorization", format!("Bearer {}", self.key))
            .body(body)?;
        Ok(self.agent.run(request)?.body_mut().read_json()?)
    }
}
