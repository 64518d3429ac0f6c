//! The event stream.

use std::io::{BufRead, BufReader};

use serde_json::{Value, json};

use crate::service::{Client, Site, duel, eventually, party};

#[derive(Clone, Debug)]
pub struct Event {
    pub id: String,
    pub name: String,
    pub data: Value,
}

impl PartialEq for Event {
    /// An id also tells how far the other domain had been read, which differs between streams.
    fn eq(&self, other: &Self) -> bool {
        (&self.name, &self.data) == (&other.name, &other.data)
    }
}

/// Opens the stream. Its first item has only the id of the place where it starts.
pub fn follow(client: &Client, last_id: Option<&str>) -> impl Iterator<Item = Event> + use<> {
    let headers = Vec::from_iter(last_id.map(|id| ("last-event-id", id)));
    let response = eventually("the stream opens", || {
        Some(client.open("GET", "/v1/events", &headers, b"")).filter(|it| it.status() != 503)
    });
    assert_eq!(response.headers()["content-type"], "text/event-stream");
    let mut lines = BufReader::new(response.into_body().into_reader()).lines();
    std::iter::from_fn(move || {
        let (mut id, mut name, mut data) = Default::default();
        loop {
            let line = lines.next()?.ok()?;
            match line.split_once(": ") {
                Some(("id", value)) => id = value.to_owned(),
                Some(("event", value)) => name = value.to_owned(),
                Some(("data", value)) => data = serde_json::from_str(value).ok()?,
                _ if line.is_empty() && !String::is_empty(&id) => {
                    return Some(Event { id, name, data });
                }
                _ => {}
            }
        }
    })
}

fn summary(event: &Event) -> String {
    format!("{} {}", event.name, event.data["status"].as_str().unwrap())
}

#[test]
fn a_stream_tells_a_match_and_goes_on_from_any_of_its_events() {
    let service = Site::new().start();
    let mut stream = follow(&service.api, None);
    let start = stream.next().unwrap();
    let game = duel(&service.api, ["ash", "misty"]);
    let path = format!("/v1/matches/{}/result", game["id"].as_str().unwrap());
    let rated = service.api.post(&path, json!({"ranks": [1, 2]})).ok();

    let events = Vec::from_iter(stream.take(6));
    let expected = "ticket waiting, ticket waiting, match playing, ticket matched, ticket matched, match finished";
    assert_eq!(
        Vec::from_iter(events.iter().map(summary)).join(", "),
        expected
    );
    assert_eq!([&events[2].data, &events[5].data], [&game, &rated]);
    for (seen, last) in [&start].into_iter().chain(&events[..5]).enumerate() {
        let rest = follow(&service.api, Some(&last.id)).skip(1).take(6 - seen);
        assert_eq!(Vec::from_iter(rest), events[seen..]);
    }
}

#[test]
fn with_a_wait_the_answer_ends() {
    let service = Site::new().start();
    let text = service.api.get("/v1/events?wait=0").ok();
    assert!(text.as_str().unwrap().starts_with("id: 0."), "{text}");
    service
        .api
        .put("/v1/tickets/1", party("duel", &["ash"]))
        .ok();
    let text = service.api.get("/v1/events?after=0.0&wait=120").ok();
    assert!(text.as_str().unwrap().contains("event: ticket"), "{text}");
}

#[test]
fn an_id_that_the_database_has_never_given_is_told_as_a_gap() {
    let service = Site::new().start();
    let gap = follow(&service.api, Some("9000.0")).nth(1).unwrap();
    assert_eq!(
        (&*gap.name, &gap.data),
        ("gap", &json!({"domain": "matchmaking"}))
    );
}

#[cfg(feature = "postgres")]
#[test]
#[ignore = "needs WONDER_TEST_POSTGRES"]
fn two_nodes_serve_one_client_in_turn_and_its_stream_outlives_either() {
    let site = Site::on_postgres();
    let mut nodes = vec![site.start(), site.start()];
    let mut stream = follow(&nodes[0].api, None);
    let start = stream.next().unwrap();
    let mut turn = 0;
    let mut play = |nodes: &[crate::service::Service], round: usize| {
        let mut api = || {
            turn += 1;
            &nodes[turn % nodes.len()].api
        };
        let [gone, own, other] =
            ["gone", "ash", "misty"].map(|it| format!("/v1/tickets/{it}-{round}"));
        api().put(&gone, party("duel", &["ash"])).ok();
        assert_eq!(api().get(&gone).ok()["status"], "waiting");
        assert_eq!(api().delete(&gone).ok()["status"], "ended");
        api().put(&own, party("duel", &["ash"])).ok();
        api().put(&other, party("duel", &["misty"])).ok();
        let game = api().get(&format!("{own}?wait=120")).ok()["match"].take();
        let result = format!("/v1/matches/{}/result", game["id"].as_str().unwrap());
        let rated = api().post(&result, json!({"ranks": [1, 1]})).ok();
        assert_eq!(api().post(&result, json!({"ranks": [1, 1]})).ok(), rated);
        assert_eq!(
            api().get("/v1/queues/duel/ratings/ash").ok()["games"],
            round
        );
    };
    (1..=3).for_each(|round| play(&nodes, round));
    let mut seen = Vec::from_iter(stream.by_ref().take(4));

    drop(nodes.remove(0));
    seen.extend(stream);
    (4..=5).for_each(|round| play(&nodes, round));
    let is_result = |it: &&Event| it.data["status"] == "finished";
    let mut rest = follow(&nodes[0].api, Some(&seen.last().unwrap().id)).skip(1);
    while seen.iter().filter(is_result).count() < 5 {
        seen.push(rest.next().unwrap());
    }
    let whole = follow(&nodes[0].api, Some(&start.id))
        .skip(1)
        .take(seen.len());
    assert_eq!(seen, Vec::from_iter(whole));
    assert_eq!(
        seen.iter()
            .filter(|it| it.data["status"] == "matched")
            .count(),
        10
    );
    assert!(seen.iter().all(|it| it.name != "gap"));
}
