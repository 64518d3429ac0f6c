//! Webhooks, against a server on loopback that plays Discord.

use std::{
    io::{self, Write},
    sync::{
        Mutex,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use bevy_app::AppExit;
use bevy_wonder::{
    announce::{AnnouncePlugin, Webhook},
    prelude::*,
    testing::TestBed,
};
use serde_json::{Value, json};
use tiny_http::{Header, Request, Response, Server};

use crate::{
    announcements, orchestrators, settle_both,
    table::{Table, main_with},
};

const SECRET: &str = "t0ken";
const BY_PLAYER: &str = r#"on_submit: [(discord: "{player}")]"#;
const PATIENCE: Duration = Duration::from_secs(30);
const EXIT_TIMEOUT: Duration = Duration::from_secs(3);

struct Discord(Server);

/// A post that has not been answered yet.
struct Post {
    body: Value,
    request: Request,
}

impl Discord {
    fn start() -> Self {
        Self(Server::http("127.0.0.1:0").unwrap())
    }

    fn node(&self, bed: &TestBed, rules: &str) -> Table {
        let url = format!("http://{}/api/webhooks/1/{SECRET}", self.0.server_addr());
        let (rules, webhook) = (announcements(rules), url.parse::<Webhook>().unwrap());
        Table::on(bed, &main_with(""), move |app| {
            app.add_plugins(AnnouncePlugin::new(rules.clone()).with_discord([webhook.clone()]));
        })
    }

    fn next(&self) -> Post {
        let mut request = self.0.recv_timeout(PATIENCE).unwrap().expect("a post");
        let body = serde_json::from_reader(request.as_reader()).unwrap();
        Post { body, request }
    }

    /// A post would normally come well within this time.
    fn is_quiet(&self) -> bool {
        self.0
            .recv_timeout(Duration::from_millis(400))
            .unwrap()
            .is_none()
    }
}

impl Post {
    fn accept(self) -> String {
        self.answer(204, &[], "")
    }

    /// Returns the post's text.
    fn answer(self, status: u16, headers: &[&str], body: &str) -> String {
        let mut response = Response::from_string(body).with_status_code(status);
        for header in headers {
            response.add_header(header.parse::<Header>().unwrap());
        }
        self.request.respond(response).unwrap();
        self.body["content"].as_str().unwrap().to_owned()
    }
}

#[test]
fn players_text_stays_text() {
    let discord = Discord::start();
    let rules = r#"on_submit: [(discord: "**{player}** {pokemon}")]"#;
    let mut table = discord.node(&TestBed::default(), rules);
    table.offer(
        "<@&1>",
        r#"zubat level=2 nickname="@everyone ||[a](b)||*\""#,
    );

    let post = discord.next();
    assert_eq!(post.request.url(), format!("/api/webhooks/1/{SECRET}"));
    let content = r"**\<\@\&1\>** \@everyone \|\|\[a\]\(b\)\|\|\*\\ \(zubat\, level 2\)";
    let expected = json!({ "content": content, "allowed_mentions": { "parse": [] }, "flags": 4 });
    assert_eq!(post.body, expected);
}

#[test]
fn a_cluster_posts_once_also_across_a_takeover() {
    let (discord, bed) = (Discord::start(), orchestrators());
    let (mut first, mut second) = (discord.node(&bed, BY_PLAYER), discord.node(&bed, BY_PLAYER));
    second.offer("ash", "zubat");
    settle_both(&mut first, &mut second);
    assert_eq!(discord.next().accept(), "ash");

    // The second node sees the lease run out, and then the first commits once more after all.
    let misty = first.join("misty");
    let zubat = first.give(misty, "zubat");
    bed.clock().advance(Duration::from_secs(60));
    second.update();
    first.send(TradeRequest::submit(misty, zubat));
    assert_eq!(discord.next().accept(), "misty");
    drop(first);
    bed.clock().advance(Duration::from_secs(60));

    second.offer("brock", "zubat");
    assert_eq!(discord.next().accept(), "brock");
    assert!(discord.is_quiet());
}

#[test]
fn rate_limits_are_waited_out() {
    let discord = Discord::start();
    let mut table = discord.node(&TestBed::default(), BY_PLAYER);
    table.offer("ash", "zubat");
    let first = discord.next();
    table.offer("misty", "zubat");

    // Load can only lengthen these waits.
    let limited = Instant::now();
    first.answer(429, &["Retry-After: 1"], r#"{"retry_after": 0.4}"#);
    let again = discord.next();
    assert!(limited.elapsed() >= Duration::from_millis(400));

    let exhausted = Instant::now();
    let headers = ["X-RateLimit-Remaining: 0", "X-RateLimit-Reset-After: 0.4"];
    assert_eq!(again.answer(204, &headers, ""), "ash");
    assert_eq!(discord.next().accept(), "misty");
    assert!(exhausted.elapsed() >= Duration::from_millis(400));
}

#[test]
fn a_stalled_endpoint_holds_up_no_trade_and_its_queue_is_bounded() {
    let discord = Discord::start();
    let mut table = discord.node(&TestBed::default(), BY_PLAYER);
    let crowd = (0..300).map(|number| Player(format!("trainer{number:03}").parse().unwrap()));
    let crowd = Vec::from_iter(table.world_mut().spawn_batch(crowd));
    table.offer("ash", "zubat");
    let stalled = discord.next();
    for (number, player) in (0_u64..).zip(crowd) {
        let (world, zubat) = (table.world_mut(), Pokemon::new(number.into(), "zubat", 5));
        world
            .get_mut::<Trainer>(player)
            .unwrap()
            .give(zubat)
            .unwrap();
        world.write_message(TradeRequest::submit(player, number.into()));
    }
    table.settle();
    assert_eq!(table.delivered.take().len(), 300);

    stalled.accept();
    let posts = [discord.next().accept(), discord.next().accept()];
    assert_eq!(posts.each_ref().map(|post| post.lines().count()), [181, 75]);
    assert_eq!(posts[0].len(), 1990);
    assert!(discord.is_quiet());
}

#[test]
fn a_long_line_is_cut_to_discords_limit() {
    let discord = Discord::start();
    let rules = format!(r#"on_submit: [(discord: "{}")]"#, "🎉".repeat(1001));
    discord
        .node(&TestBed::default(), &rules)
        .offer("ash", "zubat");
    assert_eq!(discord.next().accept(), "🎉".repeat(999) + "…");
}

#[test]
fn only_what_surely_failed_is_sent_again() {
    let discord = Discord::start();
    let mut table = discord.node(&TestBed::default(), BY_PLAYER);
    table.offer("ash", "zubat");
    assert_eq!(discord.next().answer(503, &[], ""), "ash");
    assert_eq!(discord.next().answer(504, &[], ""), "ash");
    table.offer("misty", "zubat");
    assert_eq!(discord.next().accept(), "misty");
}

#[test]
fn an_exit_waits_for_queued_posts() {
    let discord = Discord::start();
    let mut table = discord.node(&TestBed::default(), BY_PLAYER);
    table.offer("ash", "zubat");
    let first = discord.next();
    table.offer("misty", "zubat");

    let last_arrived = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| {
            first.accept();
            let last = discord.next();
            last_arrived.store(true, Ordering::SeqCst);
            assert_eq!(last.accept(), "misty");
        });
        let started = Instant::now();
        exit(&mut table);
        assert!(last_arrived.load(Ordering::SeqCst) || started.elapsed() >= EXIT_TIMEOUT);
    });
}

#[test]
fn an_exit_does_not_wait_out_a_long_rate_limit() {
    let discord = Discord::start();
    let mut table = discord.node(&TestBed::default(), BY_PLAYER);
    table.offer("ash", "zubat");
    discord.next().answer(429, &[], r#"{"retry_after": 600}"#);
    exit(&mut table);
    assert!(discord.is_quiet(), "the exit lasted until the retry");
}

fn exit(table: &mut Table) {
    table.world_mut().write_message(AppExit::Success);
    table.update();
}

#[test]
fn a_deleted_webhook_is_left_alone_and_its_url_reaches_no_log() {
    record_every_log();
    let discord = Discord::start();
    let mut table = discord.node(&TestBed::default(), BY_PLAYER);
    table.offer("ash", "zubat");
    discord
        .next()
        .answer(404, &[], r#"{"message": "Unknown Webhook"}"#);

    let logged = || String::from_utf8(LOG.lock().unwrap().clone()).unwrap();
    let started = Instant::now();
    while !logged().contains("it is not used again") {
        assert!(started.elapsed() < PATIENCE);
        thread::sleep(Duration::from_millis(10));
    }
    table.offer("misty", "zubat");
    assert!(discord.is_quiet());
    assert!(logged().contains("POST http://127.0.0.1:"));
    assert!(!logged().contains(SECRET));
    // `ureq` also dumps each request in rows of 16 bytes, which could split the token.
    assert!(!logged().contains("POST /api"));
}

#[test]
fn a_url_is_checked_and_never_shown() {
    let parse = |url: &str| format!("{:?}", url.parse::<Webhook>());
    assert_eq!(
        parse("\u{feff} https://discord.example/t0ken\r\n"),
        "Ok(Webhook(..))"
    );
    for url in [
        "http://discord.example/t0ken",
        "discord.example/t0ken",
        "https:// t0ken",
        "",
    ] {
        assert_eq!(parse(url), "Err(InvalidWebhook)");
    }
}

static LOG: Mutex<Vec<u8>> = Mutex::new(Vec::new());

/// Records `tracing` at the trace level, and `ureq` through a `log` logger that bypasses `tracing`.
fn record_every_log() {
    struct Sink;
    impl Write for Sink {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            LOG.lock().unwrap().write(bytes)
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    impl log::Log for Sink {
        fn enabled(&self, _: &log::Metadata) -> bool {
            true
        }
        fn log(&self, record: &log::Record) {
            if record.target().starts_with("ureq") {
                writeln!(LOG.lock().unwrap(), "{}", record.args()).unwrap();
            }
        }
        fn flush(&self) {}
    }

    let subscriber = tracing_subscriber::fmt().with_max_level(tracing::Level::TRACE);
    subscriber.with_writer(|| Sink).init();
    log::set_logger(&Sink).unwrap();
    log::set_max_level(log::LevelFilter::Trace);
}
