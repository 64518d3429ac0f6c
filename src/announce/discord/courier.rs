//! Posts to one webhook, on a thread of its own and within Discord's limits.

use std::{
    io::ErrorKind,
    sync::{Arc, mpsc::Receiver},
    thread,
    time::Duration,
};

use serde_json::{Value, json};
use tracing::{Dispatch, dispatcher, error, info, warn};
use ureq::{Agent, Body, Timeout, http::Response, tls::TlsConfig};

use super::{Webhook, count};

/// The most characters in a message. They are counted in UTF-16, which never gives too few.
const MAX_CONTENT: usize = 2000;
const SUPPRESS_EMBEDS: u32 = 1 << 2;

/// Keeps far below Discord's global 50 requests a second, whatever its headers say.
const MIN_GAP: Duration = Duration::from_millis(100);
/// The pause after a failure, and after a rate limit that names none.
const REST: Duration = Duration::from_secs(1);
const MAX_PAUSE: Duration = Duration::from_secs(86_400);
const TIMEOUT: Duration = Duration::from_secs(10);
const ATTEMPTS: usize = 4;

pub(super) struct Courier {
    /// What the log calls the webhook.
    number: usize,
    webhook: Webhook,
    agent: Agent,
    failing: bool,
}

enum Reply {
    Sent,
    Limited,
    /// It surely was not posted.
    Unreached(String),
    /// It was refused, or may have been posted, so it is not sent again.
    Lost(String),
    /// Discord bans those who keep calling such a webhook.
    Revoked,
}

impl Courier {
    pub fn new(number: usize, webhook: Webhook) -> Self {
        #[allow(
            deprecated,
            reason = "ring has no post-quantum key exchange, but is what sqlx links too"
        )]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let tls = TlsConfig::builder().unversioned_rustls_crypto_provider(provider);
        let mut config = Agent::config_builder()
            .tls_config(tls.build())
            .timeout_connect(Some(TIMEOUT / 2))
            .timeout_global(Some(TIMEOUT))
            .http_status_as_error(false)
            .max_redirects(0);
        if webhook.is_loopback() {
            config = config.proxy(None);
        }
        Self {
            number,
            webhook,
            agent: config.build().new_agent(),
            failing: false,
        }
    }

    /// Ends with the App, or with the webhook. Lines that have piled up share a message.
    pub fn run(mut self, queue: &Receiver<String>) {
        let mut left_over = None;
        while let Some(first) = left_over.take().or_else(|| queue.recv().ok()) {
            let (mut content, mut lines) = (shortened(first), 1);
            for line in queue.try_iter() {
                if length(&content) + 1 + length(&line) > MAX_CONTENT {
                    left_over = Some(line);
                    break;
                }
                content.extend(["\n", &line]);
                lines += 1;
            }
            let reply = self.deliver(&content);
            count(
                if matches!(reply, Reply::Sent) {
                    "sent"
                } else {
                    "failed"
                },
                lines,
            );
            self.report(&reply);
            if let Reply::Revoked = reply {
                return;
            }
        }
    }

    fn deliver(&self, content: &str) -> Reply {
        let body = json!({
            "content": content,
            "allowed_mentions": { "parse": [] },
            "flags": SUPPRESS_EMBEDS,
        });
        let mut attempts = 1;
        loop {
            // At the trace level `ureq` logs the whole URL, so this call has no subscriber.
            let (reply, pause) = dispatcher::with_default(&Dispatch::none(), || self.send(&body));
            thread::sleep(pause.clamp(MIN_GAP, MAX_PAUSE));
            if attempts == ATTEMPTS || !matches!(reply, Reply::Limited | Reply::Unreached(_)) {
                return reply;
            }
            attempts += 1;
        }
    }

    /// Also tells how long to wait before the next request.
    fn send(&self, body: &Value) -> (Reply, Duration) {
        match self.agent.post(&self.webhook.0).send_json(body) {
            Ok(response) => read(response),
            Err(error) => (failure(error), REST),
        }
    }

    /// Logs only a change between working and failing.
    fn report(&mut self, reply: &Reply) {
        let webhook = self.number;
        match reply {
            Reply::Revoked => error!(
                webhook,
                "Discord does not know or accept the webhook; it is not used again until a restart"
            ),
            Reply::Sent if self.failing => info!(webhook, "Discord takes announcements again"),
            Reply::Limited if !self.failing => warn!(webhook, "Discord keeps limiting the rate"),
            Reply::Unreached(why) | Reply::Lost(why) if !self.failing => {
                warn!(webhook, "cannot post to Discord: {why}");
            }
            _ => {}
        }
        self.failing = !matches!(reply, Reply::Sent);
    }
}

fn read(mut response: Response<Body>) -> (Reply, Duration) {
    let body = response.body_mut().with_config().limit(1 << 16);
    let body: Value = body.read_json().unwrap_or_default();
    let header = |name| {
        response
            .headers()
            .get(name)?
            .to_str()
            .ok()?
            .parse::<f64>()
            .ok()
    };
    let duration = |seconds: Option<f64>| {
        let duration = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        duration.unwrap_or(REST)
    };
    let bucket = match header("x-ratelimit-remaining") {
        Some(0.0) => duration(header("x-ratelimit-reset-after")),
        _ => Duration::ZERO,
    };
    let status = || format!("status {}", response.status());
    let (reply, pause) = match response.status().as_u16() {
        200..300 => (Reply::Sent, Duration::ZERO),
        429 => {
            let seconds = body["retry_after"].as_f64().or(header("retry-after"));
            (Reply::Limited, duration(seconds))
        }
        401 | 403 | 404 => (Reply::Revoked, Duration::ZERO),
        502 | 503 => (Reply::Unreached(status()), REST),
        _ => (Reply::Lost(status()), REST),
    };
    (reply, pause.max(bucket))
}

/// Some of these errors quote the URL, so only those that cannot are shown.
fn failure(error: ureq::Error) -> Reply {
    use ureq::Error::*;
    match error {
        HostNotFound
        | ConnectionFailed
        | Timeout(self::Timeout::Resolve | self::Timeout::Connect) => {
            Reply::Unreached(error.to_string())
        }
        Io(cause) if cause.kind() == ErrorKind::ConnectionRefused => {
            Reply::Unreached(cause.to_string())
        }
        Io(_) | Timeout(_) | Tls(_) | Rustls(_) => Reply::Lost(error.to_string()),
        _ => Reply::Lost("the request failed".into()),
    }
}

fn length(text: &str) -> usize {
    text.encode_utf16().count()
}

fn shortened(line: String) -> String {
    if length(&line) <= MAX_CONTENT {
        return line;
    }
    let mut used = 0;
    let fits = |character: &char| {
        used += character.len_utf16();
        used < MAX_CONTENT
    };
    line.chars().take_while(fits).chain(['…']).collect()
}
