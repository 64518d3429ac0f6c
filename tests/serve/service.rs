//! Starts `wonder serve`, and calls it.

use std::{
    fs,
    io::{BufRead, BufReader},
    path::Path,
    process::{Child, Command, Stdio},
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use serde_json::{Value, json};
use tempfile::TempDir;
use ureq::{Agent, Body, http};

pub const API_KEY: &str = "api-key-of-the-tests-only";
pub const ADMIN_KEY: &str = "admin-key-of-the-tests-only";

/// In `duel` two equal players are matched at once, and `careful` has a ready check.
const QUEUES: &str = r#"(queues: [
    (id: "duel", teams: 2, team_size: 1, regions: ["eu"], rating: (leaderboard_games: 1)),
    (id: "careful", teams: 2, team_size: 1, regions: ["eu"], ready_check_seconds: 120),
    (id: "pairs", teams: 2, team_size: 2, regions: ["eu"], backfill_seconds: 600),
])"#;

#[cfg(feature = "postgres")]
static POSTGRES: tokio::sync::RwLock<()> = tokio::sync::RwLock::const_new(());

/// A folder with config files and a database, which any number of services can be started on.
#[derive(Clone)]
pub struct Site {
    folder: Arc<TempDir>,
    pub database: String,
    _share_of_postgres: Option<Arc<dyn Send + Sync>>,
}

impl Site {
    /// SQLite, the built-in channels and a few small queues.
    pub fn new() -> Self {
        let folder = Arc::new(tempfile::tempdir().unwrap());
        let database = folder.path().join("wonder.db").display().to_string();
        fs::create_dir(folder.path().join("assets")).unwrap();
        (Self {
            folder,
            database,
            _share_of_postgres: None,
        })
        .with_file("channels.ron", include_str!("../../assets/channels.ron"))
        .with_file("queues.ron", QUEUES)
    }

    /// The same on a PostgreSQL schema of its own.
    #[cfg(feature = "postgres")]
    pub fn on_postgres() -> Self {
        Self::on_new_schema(POSTGRES.blocking_read())
    }

    /// The same for a test that stops the database server, which no other may then be using.
    #[cfg(feature = "postgres")]
    pub fn alone_on_postgres() -> Self {
        Self::on_new_schema(POSTGRES.blocking_write())
    }

    #[cfg(feature = "postgres")]
    fn on_new_schema(share: impl Send + Sync + 'static) -> Self {
        Self {
            database: crate::schema::new_schema(),
            _share_of_postgres: Some(Arc::new(share)),
            ..Self::new()
        }
    }

    pub fn with_file(self, name: &str, text: &str) -> Self {
        fs::write(self.path().join("assets").join(name), text).unwrap();
        self
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// `wonder`, to be run in this folder with this database and the keys.
    pub fn wonder(&self) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_wonder"));
        command
            .current_dir(self.path())
            .env("WONDER_DB", &self.database);
        command.envs([("WONDER_API_KEY", API_KEY), ("WONDER_ADMIN_KEY", ADMIN_KEY)]);
        command
    }

    pub fn start(&self) -> Service {
        self.start_with(|_| ())
    }

    /// Starts a service whose command has been changed, and waits until it is ready.
    pub fn start_with(&self, change: impl FnOnce(&mut Command)) -> Service {
        let mut command = self.wonder();
        command.args(["serve", "--assets", "assets", "--listen", "127.0.0.1:0"]);
        let log = fs::File::options()
            .create(true)
            .append(true)
            .open(self.path().join("log"));
        change(command.stdout(Stdio::piped()).stderr(log.unwrap()));
        let mut process = command.spawn().unwrap();
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
        let url = lines.find_map(|it| Some(it.ok()?.strip_prefix("listening on ")?.to_owned()));
        let url = url.unwrap_or_else(|| panic!("the service did not start:\n{}", self.log()));
        Service {
            api: Client::new(&url, Some(API_KEY)),
            admin: Client::new(&url, Some(ADMIN_KEY)),
            site: self.clone(),
            process,
            url,
        }
    }

    /// What the services of this site have written to standard error.
    pub fn log(&self) -> String {
        fs::read_to_string(self.path().join("log")).unwrap()
    }
}

/// A running `wonder serve`. Dropping it kills it.
pub struct Service {
    pub url: String,
    /// Calls it with the API key.
    pub api: Client,
    /// Calls it with the admin key.
    pub admin: Client,
    pub site: Site,
    pub process: Child,
}

impl Service {
    pub fn client(&self, bearer: Option<&str>) -> Client {
        Client::new(&self.url, bearer)
    }

    /// Calls it with a token of this player.
    pub fn player(&self, id: &str) -> Client {
        let made = self.api.post(&format!("/v1/players/{id}/token"), json!({}));
        self.client(made.ok()["token"].as_str())
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
        if thread::panicking() {
            eprintln!("the service's log:\n{}", self.site.log());
        }
    }
}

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

/// The body of a ticket whose players have their stored ratings.
pub fn party(queue: &str, players: &[&str]) -> Value {
    let players = players
        .iter()
        .map(|id| json!({"id": id, "rtts": {"eu": 20}}));
    json!({"queue": queue, "players": Value::from_iter(players)})
}

/// Matches two players in `duel`, under tickets with their names, and gives the match.
pub fn duel(api: &Client, players: [&str; 2]) -> Value {
    for player in players {
        api.put(&format!("/v1/tickets/{player}"), party("duel", &[player]))
            .ok();
    }
    let ticket = api
        .get(&format!("/v1/tickets/{}?wait=120", players[0]))
        .ok();
    assert_eq!(ticket["status"], "matched", "{ticket}");
    ticket["match"].clone()
}
