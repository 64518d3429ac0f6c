//! Posts as to Discord's own host, through a mock resolver and to a server on loopback.

use std::{
    io::{self, Read},
    net::{SocketAddr, TcpListener},
    sync::atomic::{AtomicBool, Ordering},
};

use tiny_http::{Request, Server};
use ureq::{
    config::Config,
    http::Uri,
    unversioned::{
        resolver::{ResolvedSocketAddrs, Resolver},
        transport::NextTimeout,
    },
};

use super::*;
use crate::announce::Webhook;

#[derive(Debug)]
struct MockResolver {
    address: SocketAddr,
    fails_next: AtomicBool,
}

impl Resolver for MockResolver {
    fn resolve(
        &self,
        _: &Uri,
        _: &Config,
        _: NextTimeout,
    ) -> Result<ResolvedSocketAddrs, ureq::Error> {
        if self.fails_next.swap(false, Ordering::Relaxed) {
            // `ureq`'s own resolver passes on the system's error like this, not as `HostNotFound`.
            return Err(io::Error::other("failed to lookup address information").into());
        }
        let mut addresses = self.empty();
        addresses.push(self.address);
        Ok(addresses)
    }
}

/// A poster that sends `address` the request that a copied URL would send to Discord.
fn poster(scheme: &str, address: SocketAddr, first_lookup_fails: bool) -> Poster {
    let copied: Webhook = "https://discord.com/api/webhooks/1/t0ken".parse().unwrap();
    let webhook = Webhook {
        secret_target: copied.secret_target,
        ..format!("{scheme}://{address}").parse().unwrap()
    };
    let resolver = MockResolver {
        address,
        fails_next: first_lookup_fails.into(),
    };
    Poster::new(1, Client::new(&webhook, resolver))
}

/// What happens inside Discord when a post arrives.
#[derive(Clone, Copy)]
enum Event {
    Saves,
    FailsToSave,
    LimitsFor(Duration),
}

/// Answers as Discord's API reference says.
fn answer(request: &Request, event: Event) -> (u16, Value) {
    let mut headers = request.headers().iter();
    let user_agent = headers.find(|header| header.field.equiv("user-agent"));
    if !user_agent.is_some_and(|header| header.value.as_str().starts_with("DiscordBot (")) {
        return (403, Value::Null);
    }
    let (path, query) = request.url().split_once('?').unwrap_or((request.url(), ""));
    let units_per_second = match path {
        "/api/v10/webhooks/1/t0ken" => 1.0,
        "/api/webhooks/1/t0ken" => 1000.0,
        _ => return (404, Value::Null),
    };
    match event {
        Event::LimitsFor(time) => {
            let retry_after = time.as_secs_f64() * units_per_second;
            (429, json!({ "retry_after": retry_after }))
        }
        _ if query != "wait=true" => (204, Value::Null),
        Event::Saves => (200, json!({ "id": "2" })),
        Event::FailsToSave => (500, Value::Null),
    }
}

/// Starts a server that answers one post for each event.
fn discord<const N: usize>(events: [Event; N]) -> SocketAddr {
    let server = Server::http("127.0.0.1:0").unwrap();
    let address = server.server_addr().to_ip().unwrap();
    thread::spawn(move || {
        for (event, request) in events.into_iter().zip(server.incoming_requests()) {
            let (status, body) = answer(&request, event);
            let response = tiny_http::Response::from_string(body.to_string());
            request.respond(response.with_status_code(status)).unwrap();
        }
    });
    address
}

/// Starts a server that hangs up on each client once it has heard from it.
fn hanging_up() -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            _ = stream.read_exact(&mut [0]);
        }
    });
    address
}

#[test]
fn only_a_message_that_discord_saved_counts_as_posted() {
    let mut poster = poster("http", discord([Event::Saves, Event::FailsToSave]), false);
    assert_eq!(poster.post_with_retries("ash"), PostResult::Posted);
    assert_eq!(
        poster.post_with_retries("misty"),
        PostResult::Failed("status 500 Internal Server Error".into())
    );
}

#[test]
fn a_rate_limit_lasts_as_long_as_discord_means() {
    let limit = Duration::from_secs(60);
    let mut poster = poster("http", discord([Event::LimitsFor(limit)]), false);
    let before = Instant::now();
    assert_eq!(poster.post(&json!({})), PostResult::RateLimited);
    assert!((before + limit..=Instant::now() + limit).contains(&poster.next_request_at));
}

#[test]
fn a_failed_lookup_is_tried_again() {
    let mut poster = poster("http", discord([Event::Saves]), true);
    assert_eq!(poster.post_with_retries("ash"), PostResult::Posted);
}

#[test]
fn a_broken_connection_is_tried_again_only_if_the_request_had_not_left() {
    let during_handshake = poster("https", hanging_up(), false).post(&json!({}));
    assert!(matches!(during_handshake, PostResult::Unavailable(_)));
    let during_request = poster("http", hanging_up(), false).post(&json!({}));
    assert!(matches!(during_request, PostResult::Failed(_)));
}
