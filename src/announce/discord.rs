//! Discord webhooks: the tick's end.

mod courier;

use std::{
    fmt,
    net::IpAddr,
    str::FromStr,
    sync::{
        atomic::{AtomicBool, Ordering},
        mpsc::{self, SyncSender, TrySendError},
    },
    thread,
};

use bevy_ecs::prelude::*;
use metrics::counter;
use tracing::warn;
use ureq::http::Uri;

use self::courier::Courier;
use super::template::Template;

/// How many announcements may wait for one webhook. Later ones are dropped.
const QUEUE: usize = 256;

/// The URL of a Discord webhook. Whoever has it can post, so `Debug` shows nothing of it.
///
/// It parses from an `https://` URL, or from an `http://` one with a loopback address.
#[derive(Clone)]
pub struct Webhook(Uri);

impl Webhook {
    fn is_loopback(&self) -> bool {
        let host = self.0.host().unwrap_or_default().trim_matches(['[', ']']);
        host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    }
}

impl FromStr for Webhook {
    type Err = InvalidWebhook;

    fn from_str(url: &str) -> Result<Self, InvalidWebhook> {
        let url = url.trim_start_matches('\u{feff}').trim();
        let webhook = Self(url.parse().map_err(|_| InvalidWebhook)?);
        match webhook.0.scheme_str() {
            Some("https") => Ok(webhook),
            Some("http") if webhook.is_loopback() => Ok(webhook),
            _ => Err(InvalidWebhook),
        }
    }
}

impl fmt::Debug for Webhook {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Webhook").finish_non_exhaustive()
    }
}

/// A text is not a [`Webhook`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a webhook is an https:// URL, as Discord's \"Copy Webhook URL\" gives it")]
#[non_exhaustive]
pub struct InvalidWebhook;

/// A queue and a thread for each webhook, so that one that is slow holds up no other.
#[derive(Resource)]
pub(super) struct Outbox {
    queues: Vec<SyncSender<String>>,
    warned: AtomicBool,
}

impl Outbox {
    pub fn open(webhooks: &[Webhook]) -> Self {
        let start = |(number, webhook): (usize, &Webhook)| {
            let (queue, lines) = mpsc::sync_channel(QUEUE);
            let courier = Courier::new(number, webhook.clone());
            let thread = thread::Builder::new().name("wonder discord".into());
            thread
                .spawn(move || courier.run(&lines))
                .expect("a thread can be started");
            queue
        };
        Self {
            queues: (1..).zip(webhooks).map(start).collect(),
            warned: AtomicBool::new(false),
        }
    }
}

/// Never waits.
pub(super) fn post(outbox: &Outbox, template: &Template, value: impl Fn(&str) -> String) {
    for queue in &outbox.queues {
        let Err(error) = queue.try_send(template.fill(|name| escape(&value(name)))) else {
            continue;
        };
        count("dropped", 1);
        if matches!(error, TrySendError::Full(_)) && !outbox.warned.swap(true, Ordering::Relaxed) {
            warn!("Discord cannot keep up, so announcements are dropped; this is said only once");
        }
    }
}

/// Markdown, links and mentions are all made of ASCII punctuation, which a backslash turns into text.
fn escape(text: &str) -> String {
    let escaped = |it: char| {
        it.is_ascii_punctuation()
            .then_some('\\')
            .into_iter()
            .chain([it])
    };
    text.chars().flat_map(escaped).collect()
}

fn count(outcome: &'static str, announcements: u64) {
    counter!("wonder_discord_announcements_total", "outcome" => outcome).increment(announcements);
}
