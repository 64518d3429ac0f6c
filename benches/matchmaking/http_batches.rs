//! A back end that calls the gateway in batches, and follows its event stream.

use std::{
    collections::{BTreeMap, VecDeque},
    io::{BufRead, BufReader},
    net::SocketAddr,
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use bevy_wonder::{Uuid, matchmaking::Member};
use serde::{Deserialize, Serialize};
use serde_json::json;
use ureq::{Agent, http::Request};

use crate::server::{MATCHES_IN_PLAY, PlayerMaker};

const MAX_BATCH: usize = 1000;

#[derive(Serialize)]
struct Ticket {
    queue: &'static str,
    players: [Member; 1],
}

#[derive(Deserialize)]
struct Match {
    id: Uuid,
    status: String,
}

/// Each request has all that has come up while the one before it was under way.
pub fn play(address: SocketAddr, key: &'static str, rate: f64, points: u64, length: Duration) {
    let agent: Agent = Agent::config_builder().proxy(None).build().into();
    let call = move |method: &str, path: &str, body: Vec<u8>| {
        let request = Request::builder()
            .method(method)
            .uri(format!("http://{address}{path}"));
        let request = request.header("authorization", format!("Bearer {key}"));
        let answer = match method {
            "GET" => agent.run(request.body(()).unwrap()),
            _ => agent.run(request.body(body).unwrap()),
        };
        answer.unwrap().into_body()
    };

    let (finished, unreported) = mpsc::channel();
    let events = BufReader::new(call("GET", "/v1/events", Vec::new()).into_reader());
    thread::spawn(move || {
        let (mut lines, mut in_play) = (events.lines().map_while(Result::ok), VecDeque::new());
        while lines.any(|line| line == "event: match") {
            let data = lines.nth(1).unwrap();
            let game: Match = serde_json::from_str(&data["data:".len()..]).unwrap();
            in_play.extend((game.status == "playing").then_some(game.id));
            if in_play.len() > MATCHES_IN_PLAY {
                finished.send(in_play.pop_front().unwrap()).unwrap();
            }
        }
    });
    let report = call.clone();
    thread::spawn(move || {
        for first in &unreported {
            let ids = [first]
                .into_iter()
                .chain(unreported.try_iter())
                .take(MAX_BATCH);
            let results = BTreeMap::from_iter(ids.map(|id| (id, json!({"ranks": [1, 2]}))));
            let body = json!({"results": results}).to_string();
            report("POST", "/v1/results", body.into())
                .read_to_vec()
                .unwrap();
        }
    });

    let (start, mut players, mut arrived) = (Instant::now(), PlayerMaker::new(), 0);
    while start.elapsed() < length {
        let due = ((start.elapsed().as_secs_f64() * rate) as usize).min(arrived + MAX_BATCH);
        let tickets = (std::mem::replace(&mut arrived, due)..due).map(|_| {
            let (id, player) = players.make(rand::random_range(..points));
            (
                id,
                Ticket {
                    queue: "duel",
                    players: [player],
                },
            )
        });
        let body = BTreeMap::from([("tickets", BTreeMap::from_iter(tickets))]);
        call("PUT", "/v1/tickets", serde_json::to_vec(&body).unwrap())
            .read_to_vec()
            .unwrap();
    }
}
