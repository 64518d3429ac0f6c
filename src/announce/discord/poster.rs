//! Posts queued lines to one webhook, within Discord's limits on length and rate.

use std::{
    sync::mpsc::Receiver,
    thread,
    time::{Duration, Instant},
};

use metrics::counter;
use serde_json::{Value, json};
use tracing::{error, info, warn};
use ureq::{Body, http::Response};

use super::client::{Client, RequestError};

/// The most characters in a message. They are counted in UTF-16, which never gives too few.
const MAX_CONTENT: usize = 2000;
const MAX_RESPONSE_BYTES: u64 = 1 << 16;
const SUPPRESS_EMBEDS: u32 = 1 << 2;

/// Keeps far below Discord's global 50 requests a second, whatever its headers say.
const MIN_PAUSE: Duration = Duration::from_millis(100);
/// The pause after a failure, and after a rate limit that does not say how long it lasts.
const DEFAULT_PAUSE: Duration = Duration::from_secs(1);
const MAX_PAUSE: Duration = Duration::from_secs(86_400);
const MAX_ATTEMPTS: usize = 4;

pub(super) struct Poster {
    /// The log names a webhook by this number, because its URL is a secret.
    webhook_number: usize,
    client: Client,
    next_request_at: Instant,
    is_failing: bool,
}

#[derive(Debug, PartialEq)]
enum PostResult {
    Posted,
    RateLimited,
    /// The message was certainly not posted, so it can be sent again.
    Unavailable(String),
    /// The message was refused or may have been posted, so it is not sent again.
    Failed(String),
    /// The webhook is deleted or forbidden. Discord bans a client that keeps calling it.
    Revoked,
}

impl Poster {
    pub fn new(webhook_number: usize, client: Client) -> Self {
        Self {
            webhook_number,
            client,
            next_request_at: Instant::now(),
            is_failing: false,
        }
    }

    /// Runs until the queue is closed and empty, or the webhook is revoked. Lines that wait
    /// together share a message.
    pub fn run(mut self, queue: &Receiver<String>) {
        let mut left_over = None;
        while let Some(first) = left_over.take().or_else(|| queue.recv().ok()) {
            // Lines that arrive during the pause can still join this message.
            self.wait_for_rate_limit();
            let (mut content, mut lines) = (shortened(first), 1);
            for line in queue.try_iter() {
                if length(&content) + 1 + length(&line) > MAX_CONTENT {
                    left_over = Some(line);
                    break;
                }
                content.extend(["\n", &line]);
                lines += 1;
            }

            let result = self.post_with_retries(&content);
            match result {
                PostResult::Posted => count_announcements("sent", lines),
                _ => count_announcements("failed", lines),
            }
            self.log_change(&result);
            if result == PostResult::Revoked {
                let unsent = left_over.into_iter().chain(queue.try_iter());
                return count_announcements("dropped", unsent.count() as u64);
            }
        }
    }

    fn post_with_retries(&mut self, content: &str) -> PostResult {
        let body = json!({
            "content": content,
            "allowed_mentions": { "parse": [] },
            "flags": SUPPRESS_EMBEDS,
        });
        let mut attempts = 1;
        loop {
            let result = self.post(&body);
            let can_retry = matches!(result, PostResult::RateLimited | PostResult::Unavailable(_));
            if !can_retry || attempts == MAX_ATTEMPTS {
                return result;
            }
            attempts += 1;
        }
    }

    fn post(&mut self, body: &Value) -> PostResult {
        self.wait_for_rate_limit();
        let (result, pause) = match self.client.post(body) {
            Ok(response) => read_response(response),
            Err(RequestError::NotSent(error)) => {
                (PostResult::Unavailable(error.to_string()), DEFAULT_PAUSE)
            }
            Err(RequestError::Unanswered(error)) => {
                (PostResult::Failed(error.to_string()), DEFAULT_PAUSE)
            }
        };
        self.next_request_at = Instant::now() + pause.clamp(MIN_PAUSE, MAX_PAUSE);
        result
    }

    fn wait_for_rate_limit(&self) {
        thread::sleep(
            self.next_request_at
                .saturating_duration_since(Instant::now()),
        );
    }

    /// Logs only a change between working and failing, so that an outage does not flood the log.
    fn log_change(&mut self, result: &PostResult) {
        let webhook = self.webhook_number;
        match result {
            PostResult::Revoked => error!(
                webhook,
                "Discord does not know or accept the webhook; it is not used again until a restart"
            ),
            PostResult::Posted if self.is_failing => {
                info!(webhook, "Discord takes announcements again");
            }
            PostResult::RateLimited if !self.is_failing => {
                warn!(webhook, "Discord keeps limiting the rate");
            }
            PostResult::Unavailable(why) | PostResult::Failed(why) if !self.is_failing => {
                warn!(webhook, "cannot post to Discord: {why}");
            }
            _ => {}
        }
        self.is_failing = *result != PostResult::Posted;
    }
}

pub(super) fn count_announcements(outcome: &'static str, announcements: u64) {
    counter!("wonder_discord_announcements_total", "outcome" => outcome).increment(announcements);
}

/// Returns what became of the message, and how long to pause before the next request.
fn read_response(mut response: Response<Body>) -> (PostResult, Duration) {
    let body = response.body_mut().with_config().limit(MAX_RESPONSE_BYTES);
    let body: Value = body.read_json().unwrap_or_default();
    let header =
        |name| -> Option<f64> { response.headers().get(name)?.to_str().ok()?.parse().ok() };
    let duration = |seconds: Option<f64>| {
        let duration = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        duration.unwrap_or(DEFAULT_PAUSE)
    };
    let until_limit_resets = match header("x-ratelimit-remaining") {
        Some(0.0) => duration(header("x-ratelimit-reset-after")),
        _ => Duration::ZERO,
    };
    let status = || format!("status {}", response.status());
    let (result, pause) = match response.status().as_u16() {
        200..300 => (PostResult::Posted, Duration::ZERO),
        429 => {
            let seconds = body["retry_after"].as_f64().or(header("retry-after"));
            (PostResult::RateLimited, duration(seconds))
        }
        401 | 403 | 404 => (PostResult::Revoked, Duration::ZERO),
        502 | 503 => (PostResult::Unavailable(status()), DEFAULT_PAUSE),
        _ => (PostResult::Failed(status()), DEFAULT_PAUSE),
    };
    (result, pause.max(until_limit_resets))
}

fn length(text: &str) -> usize {
    text.encode_utf16().count()
}

/// Cuts a line that is too long for one message, and ends it with an ellipsis.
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

#[cfg(test)]
mod tests;
