//! Calls a gateway.

use std::{
    thread,
    time::{Duration, Instant},
};

use serde_json::Value;
use ureq::{Agent, Body, http};

pub const API_KEY: &str = "api-key-of-the-tests-only";
pub const ADMIN_KEY: &str = "admin-key-of-the-tests-only";

#[derive(Clone)]
pub struct Client {
    url: String,
    bearer: Option<String>,
    agent: Agent,
}

impl Client {
    pub fn new(url: &str, bearer: Option<&str>) -> Self {
        let config = Agent::config_builder()
            .http_status_as_error(false)
            // The server may close a connection whose request it has refused unread.
            .max_idle_connections(0)
            .proxy(None);
        Self {
            url: url.into(),
            bearer: bearer.map(Into::into),
            agent: config
                .timeout_global(Some(Duration::from_secs(180)))
                .build()
                .into(),
        }
    }

    pub fn get(&self, path: &str) -> Answer {
        self.call("GET", path, "")
    }

    pub fn put(&self, path: &str, body: Value) -> Answer {
        self.call("PUT", path, body.to_string())
    }

    pub fn post(&self, path: &str, body: Value) -> Answer {
        self.call("POST", path, body.to_string())
    }

    pub fn delete(&self, path: &str) -> Answer {
        self.call("DELETE", path, "")
    }

    /// Like any careful caller, it sends a request again after a 503, which a slow machine can cause.
    pub fn call(&self, method: &str, path: &str, body: impl AsRef<[u8]>) -> Answer {
        eventually(&format!("{method} {path} is served"), || {
            Some(self.call_once(method, path, &body)).filter(|it| it.status != 503)
        })
    }

    pub fn call_once(&self, method: &str, path: &str, body: impl AsRef<[u8]>) -> Answer {
        let (head, mut body) = self.open(method, path, &[], body.as_ref()).into_parts();
        let text = body.read_to_string().unwrap();
        Answer {
            status: head.status.as_u16(),
            headers: head.headers,
            body: serde_json::from_str(&text).unwrap_or(Value::String(text)),
        }
    }

    /// Sends a request, and gives the answer before its body is read.
    pub fn open(
        &self,
        method: &str,
        path: &str,
        headers: &[(&str, &str)],
        body: &[u8],
    ) -> http::Response<Body> {
        let mut request = http::Request::builder()
            .method(method)
            .uri(self.url.clone() + path);
        for (name, value) in headers {
            request = request.header(*name, *value);
        }
        if let Some(bearer) = &self.bearer {
            request = request.header("authorization", format!("Bearer {bearer}"));
        }
        match method {
            "GET" | "DELETE" => self.agent.run(request.body(()).unwrap()).unwrap(),
            _ => self.agent.run(request.body(body).unwrap()).unwrap(),
        }
    }
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: http::HeaderMap,
    /// A body that is not JSON is one string.
    pub body: Value,
}

impl Answer {
    /// The body of a success.
    #[track_caller]
    pub fn ok(self) -> Value {
        assert_eq!(self.status, 200, "{}", self.body);
        self.body
    }

    /// The status and the `code` of a problem document.
    #[track_caller]
    pub fn problem(&self) -> (u16, &str) {
        assert_eq!(
            self.headers["content-type"], "application/problem+json",
            "{}",
            self.body
        );
        (self.status, self.body["code"].as_str().unwrap())
    }
}

/// Tries again until `attempt` gives something. The time allowed only ends a test that has failed.
#[track_caller]
pub fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(120);
    loop {
        if let Some(found) = attempt() {
            return found;
        }
        assert!(Instant::now() < deadline, "it never came true that {what}");
        thread::sleep(Duration::from_millis(50));
    }
}
