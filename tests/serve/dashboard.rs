//! The routes behind the dashboard's plots. tests/browser has the page itself.

use serde_json::{Value, json};

use crate::service::{Service, Site, eventually};

fn queue(service: &Service, player: &str, queue: &str, mu: u32, round_trip: u32) {
    let players = json!([{"id": player, "mu": mu, "sigma": 50, "rtts": {"eu": round_trip}}]);
    let body = json!({"queue": queue, "players": players});
    service.api.put(&format!("/v1/tickets/{player}"), body).ok();
}

fn figures<'a>(summaries: &'a Value, id: &str) -> Option<&'a Value> {
    let summary = summaries.as_array()?.iter().find(|it| it["id"] == id)?;
    Some(&summary["figures"])
}

#[test]
fn a_node_shows_what_other_nodes_have_matched_and_traded_once() {
    let site = Site::new();
    let matching = site.start_with(|it| _ = it.args(["--role", "orchestrator"]));
    let watching = site.start_with(|it| _ = it.args(["--role", "worker"]));
    // Once this is answered, the worker follows the stream.
    watching.admin.get("/v1/admin/longest-waits").ok();
    queue(&matching, "ash", "duel", 1500, 20);
    queue(&matching, "misty", "duel", 1508, 30);
    for player in ["ash", "misty"] {
        let pokemon = json!({"id": player, "species": "abra", "level": 5});
        let offer = json!({"player": player, "channel": "rare", "pokemon": pokemon});
        watching
            .api
            .put(&format!("/v1/offers/{player}"), offer)
            .ok();
    }

    for node in [&watching, &matching] {
        let series = eventually("the match and the trade are counted", || {
            let series = node.admin.get("/v1/admin/series?span=1h&queue=duel").ok();
            figures(&series["channels"], "rare")?["median_wait_seconds"].as_f64()?;
            figures(&series["queues"], "duel")?["median_wait_seconds"].as_f64()?;
            Some(series)
        });
        let duel = figures(&series["queues"], "duel").unwrap();
        assert_eq!([&duel["mean_spread"], &duel["mean_team_gap"]], [8.0, 8.0]);
        assert_eq!(duel["tickets_per_minute"], duel["matched_per_minute"]);
        let region = json!({
            "id": "eu",
            "players": 2,
            "mean_round_trip_millis": 25.0,
            "highest_round_trip_millis": 30.0,
        });
        assert_eq!(series["regions"], json!([region]));
        let rare = figures(&series["channels"], "rare").unwrap();
        assert_eq!(rare["offers_per_minute"], duel["tickets_per_minute"]);
        assert_eq!(
            rare["traded_with_player_per_minute"],
            rare["offers_per_minute"]
        );
        assert!(figures(&series["queues"], "pairs").unwrap()["mean_spread"].is_null());
    }
    let other_queue = watching.admin.get("/v1/admin/series?queue=pairs").ok();
    assert_eq!(other_queue["regions"], json!([]));
}

#[test]
fn the_longest_waits_come_oldest_first_from_one_queue_or_all() {
    let service = Site::new().start();
    // They are too far apart to be matched.
    let players = Vec::from_iter((10..22).map(|number| format!("p{number}")));
    for (player, mu) in players.iter().zip((1000..).step_by(1000)) {
        queue(
            &service,
            player,
            if mu == 3000 { "duel" } else { "pairs" },
            mu,
            20,
        );
    }
    let oldest = |query: &str| {
        let answer = service
            .admin
            .get(&format!("/v1/admin/longest-waits{query}"))
            .ok();
        Value::from_iter(
            answer["tickets"]
                .as_array()
                .unwrap()
                .iter()
                .map(|it| it["id"].clone()),
        )
    };
    assert_eq!(oldest(""), json!(players[..10]));
    assert_eq!(oldest("?queue=duel"), json!(["p12"]));
    assert_eq!(oldest("?queue=unknown"), json!([]));
}
