//! An HTTP client for one webhook, which keeps the webhook's token from `ureq`.
//!
//! `ureq` logs the URL and every byte of a request at the trace level, and some of its errors quote
//! the URL. So it is given a placeholder path, and a transport beneath it writes the real request
//! line. That transport also knows whether a request has left, and so whether it is safe to repeat.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use serde_json::Value;
use ureq::{
    Agent, Body, Error,
    http::Response,
    tls::RootCerts,
    unversioned::{
        resolver::Resolver,
        transport::{
            Buffers, ConnectionDetails, Connector, DefaultConnector, NextTimeout, Transport,
        },
    },
};

use super::webhook::Webhook;
use crate::http_client;

const TIMEOUT: Duration = Duration::from_secs(10);
/// Discord may block a client whose user agent is not of this form.
const USER_AGENT: &str = concat!("DiscordBot (bevy_wonder, ", env!("CARGO_PKG_VERSION"), ")");
const PLACEHOLDER_PATH: &str = "/webhook";

pub(super) struct Client {
    agent: Agent,
    placeholder_url: String,
    request_left: Arc<AtomicBool>,
}

/// Why a request got no response. The error is safe to log.
#[derive(Debug)]
pub(super) enum RequestError {
    /// The lookup, the connection or the TLS handshake failed, so nothing was posted.
    NotSent(Error),
    /// The request has left, so the message may have been posted.
    Unanswered(Error),
}

impl Client {
    pub fn new(webhook: &Webhook, resolver: impl Resolver) -> Self {
        let mut config = http_client::config(RootCerts::WebPki, None)
            .user_agent(USER_AGENT)
            .timeout_connect(Some(TIMEOUT / 2))
            .timeout_global(Some(TIMEOUT));
        if webhook.is_loopback {
            config = config.proxy(None);
        }
        let request_left = Arc::default();
        let connector = DefaultConnector::new().chain(WebhookConnector {
            webhook: webhook.clone(),
            request_left: Arc::clone(&request_left),
        });
        Self {
            agent: Agent::with_parts(config.build(), connector, resolver),
            placeholder_url: format!("{}{PLACEHOLDER_PATH}", webhook.origin),
            request_left,
        }
    }

    pub fn post(&mut self, body: &Value) -> Result<Response<Body>, RequestError> {
        self.request_left.store(false, Ordering::Relaxed);
        let response = self.agent.post(&self.placeholder_url).send_json(body);
        response.map_err(|error| match self.request_left.load(Ordering::Relaxed) {
            true => RequestError::Unanswered(error),
            false => RequestError::NotSent(error),
        })
    }
}

/// Wraps each of `ureq`'s connections in a [`WebhookTransport`].
#[derive(Debug)]
struct WebhookConnector {
    webhook: Webhook,
    request_left: Arc<AtomicBool>,
}

impl Connector<Box<dyn Transport>> for WebhookConnector {
    type Out = WebhookTransport;

    fn connect(
        &self,
        _: &ConnectionDetails,
        connection: Option<Box<dyn Transport>>,
    ) -> Result<Option<WebhookTransport>, Error> {
        Ok(connection.map(|connection| WebhookTransport {
            connection,
            webhook: self.webhook.clone(),
            request_left: Arc::clone(&self.request_left),
        }))
    }
}

/// Replaces the placeholder in a request line with the webhook's target, before encryption.
#[derive(Debug)]
struct WebhookTransport {
    connection: Box<dyn Transport>,
    webhook: Webhook,
    request_left: Arc<AtomicBool>,
}

impl Transport for WebhookTransport {
    fn transmit_output(&mut self, length: usize, timeout: NextTimeout) -> Result<(), Error> {
        let output = self.connection.buffers().output();
        let placeholder = format!("POST {PLACEHOLDER_PATH} ");
        let Some(rest) = output[..length].strip_prefix(placeholder.as_bytes()) else {
            return self.connection.transmit_output(length, timeout);
        };
        let head = [b"POST ", self.webhook.secret_target.as_bytes(), b" ", rest].concat();
        self.request_left.store(true, Ordering::Relaxed);
        for chunk in head.chunks(output.len()) {
            self.connection.buffers().output()[..chunk.len()].copy_from_slice(chunk);
            self.connection.transmit_output(chunk.len(), timeout)?;
        }
        Ok(())
    }

    fn buffers(&mut self) -> &mut dyn Buffers {
        self.connection.buffers()
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, Error> {
        self.connection.await_input(timeout)
    }

    fn is_open(&mut self) -> bool {
        self.connection.is_open()
    }

    fn is_tls(&self) -> bool {
        self.connection.is_tls()
    }
}
