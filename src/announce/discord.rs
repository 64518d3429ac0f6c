//! Queues announcements for Discord webhooks, so that the tick never waits for the network.

mod client;
mod poster;
mod webhook;

use std::{
    convert::Infallible,
    sync::{
        atomic::{AtomicBool, Ordering},
        mpsc::{self, Receiver, RecvTimeoutError, SyncSender, TrySendError},
    },
    thread,
    time::Duration,
};

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use parking_lot::Mutex;
use tracing::warn;
use ureq::unversioned::resolver::DefaultResolver;

pub use self::webhook::{InvalidWebhook, Webhook};
use self::{
    client::Client,
    poster::{Poster, count_announcements},
};
use super::template::Template;
use crate::node::NodeSystems;

/// How many announcements may wait for one webhook. Later ones are dropped.
const MAX_QUEUED: usize = 256;
/// How long an App that exits waits for its queued announcements to be posted.
const EXIT_TIMEOUT: Duration = Duration::from_secs(3);

pub(super) fn build(app: &mut App, webhooks: &[Webhook]) {
    app.insert_resource(Outbox::start(webhooks)).add_systems(
        Last,
        // The store goes first, since saves and the lease matter more than announcements.
        flush
            .run_if(on_message::<AppExit>)
            .after(NodeSystems::Store)
            .ambiguous_with_all(),
    );
}

/// A queue and a thread for each webhook, so that a slow webhook holds up no other.
#[derive(Resource)]
pub(super) struct Outbox {
    queues: Vec<SyncSender<String>>,
    /// Each thread holds a sender of this channel, so it disconnects when all of them have ended.
    threads_running: Mutex<Receiver<Infallible>>,
    warned_of_full_queue: AtomicBool,
}

impl Outbox {
    fn start(webhooks: &[Webhook]) -> Self {
        let (running, threads_running) = mpsc::channel();
        let start_thread = |(number, webhook): (usize, &Webhook)| {
            let (queue, lines) = mpsc::sync_channel(MAX_QUEUED);
            let poster = Poster::new(number, Client::new(webhook, DefaultResolver::default()));
            let running = running.clone();
            thread::Builder::new()
                .name("wonder discord".into())
                .spawn(move || {
                    poster.run(&lines);
                    drop(running);
                })
                .expect("a thread can be started");
            queue
        };
        Self {
            queues: (1..).zip(webhooks).map(start_thread).collect(),
            threads_running: Mutex::new(threads_running),
            warned_of_full_queue: AtomicBool::new(false),
        }
    }

    /// Queues the filled-in text for every webhook. It drops the text where a queue is full.
    pub fn post(&self, template: &Template, value: impl Fn(&str) -> String) {
        for queue in &self.queues {
            let Err(error) = queue.try_send(template.fill(|name| escape(&value(name)))) else {
                continue;
            };
            count_announcements("dropped", 1);
            if matches!(error, TrySendError::Full(_))
                && !self.warned_of_full_queue.swap(true, Ordering::Relaxed)
            {
                warn!(
                    "Discord cannot keep up, so announcements are dropped; this is said only once"
                );
            }
        }
    }
}

/// Closes the queues and waits for the threads, each of which ends once its queue is empty.
fn flush(mut outbox: ResMut<Outbox>) {
    outbox.queues.clear();
    let ended = outbox.threads_running.get_mut().recv_timeout(EXIT_TIMEOUT);
    if ended == Err(RecvTimeoutError::Timeout) {
        warn!("exiting before Discord has taken every announcement");
    }
}

/// Markdown, links and mentions are all made of ASCII punctuation, which a backslash turns into
/// text.
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if character.is_ascii_punctuation() {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}
