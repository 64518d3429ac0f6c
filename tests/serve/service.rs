//! Starts `wonder serve`, and calls it.

use std::{
    fs,
    io::{BufRead, BufReader},
    path::Path,
    process::{Child, Command, Stdio},
    sync::Arc,
    thread,
};

use serde_json::{Value, json};
use tempfile::TempDir;

pub use crate::client::{ADMIN_KEY, API_KEY, Answer, Client, eventually};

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
