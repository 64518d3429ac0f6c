//! Starts, signals and watches the servers of one test.

use std::{
    env,
    io::{BufRead, BufReader, Write},
    process::{Child, Command, Stdio},
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use bevy_wonder::{
    Clock, Database, Role, StoreError,
    audit::{self, Report},
};
use parking_lot::{Mutex, MutexGuard};

use crate::server::{self, Build, PLAYERS, SEEDS, serve_if_child};

/// Tests take turns: each keeps the machine busy, and one stops the database server.
static TURN: Mutex<()> = Mutex::new(());

/// The servers of one database.
pub struct Fleet {
    url: String,
    /// Each line after `@told` that any of its servers has printed.
    told: Arc<Mutex<Vec<String>>>,
    _turn: MutexGuard<'static, ()>,
}

impl Fleet {
    /// Call this first. A server is this very test in a child process, which goes no further.
    pub fn new(make_database: impl FnOnce() -> String) -> Self {
        Self::of(server::build, make_database)
    }

    /// The same, for servers that `build` makes in place of those that trade.
    pub fn of(build: Build, make_database: impl FnOnce() -> String) -> Self {
        serve_if_child(build);
        Self {
            told: Arc::default(),
            _turn: TURN.lock(),
            url: make_database(),
        }
    }

    pub fn start(&self, role: Role) -> Server {
        let test = thread::current().name().unwrap().to_owned();
        // The shell makes a write past the file size limit fail, instead of ending the process.
        let mut child = Command::new("sh")
            .args(["-c", "trap '' XFSZ; exec \"$@\"", "sh"])
            .arg(env::current_exe().unwrap())
            .args([&test, "--exact", "--include-ignored", "--nocapture"])
            .env("CHILD_DATABASE", &self.url)
            .env("CHILD_ROLE", format!("{role:?}"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let news = Arc::new(Mutex::new(News::default()));
        let (heard, told) = (news.clone(), self.told.clone());
        thread::spawn(move || {
            for line in lines.map_while(Result::ok) {
                match line.rsplit_once('@') {
                    Some((_, "delivered")) => heard.lock().deliveries += 1,
                    Some((_, line)) if let Some(fact) = line.strip_prefix("told ") => {
                        told.lock().push(fact.into());
                    }
                    Some((_, state)) => heard.lock().state = state.into(),
                    None => {}
                }
            }
        });
        Server { child, news }
    }

    #[cfg(all(feature = "postgres", feature = "matchmaking"))]
    pub fn told(&self) -> Vec<String> {
        self.told.lock().clone()
    }

    pub fn database(&self) -> Database {
        self.url.parse().unwrap()
    }

    #[track_caller]
    pub fn audit(&self) -> Report {
        let report = audit::check(&self.database()).unwrap();
        assert_eq!(report.findings, []);
        report
    }

    pub fn prune(&self) {
        // Busy servers can keep SQLite's lock from it for longer than it waits.
        eventually("it is pruned", || {
            match audit::prune(&self.database(), Clock::default().now()) {
                Err(StoreError::Unavailable(_)) => false,
                outcome => outcome.map(|_| true).unwrap(),
            }
        });
    }

    /// Once the faults have stopped, every ticket must be able to end.
    pub fn finish(self) {
        self.audit();
        let mut last = self.start(Role::Local);
        last.order("drain");
        eventually("the players have drained", || last.is("drained"));
        eventually("every ticket has ended", || self.audit().live_tickets == 0);
        last.exit();
        let report = self.audit();
        assert!(
            report.pokemon > SEEDS.len() as u64 && report.saves <= PLAYERS,
            "{report:?}"
        );
        println!("{report:?}");
    }
}

/// A child process. Dropping it is `kill -9`.
pub struct Server {
    child: Child,
    news: Arc<Mutex<News>>,
}

#[derive(Default)]
struct News {
    state: String,
    deliveries: u64,
}

impl Server {
    pub fn is(&self, state: &str) -> bool {
        self.news.lock().state == state
    }

    /// Waits until it has delivered a few more results, or matches.
    #[track_caller]
    pub fn see_it_deliver(&self) {
        let goal = self.news.lock().deliveries + 10;
        eventually("it delivers", || self.news.lock().deliveries >= goal);
    }

    /// Runs a command that takes the process id last.
    pub fn apply(&self, command: &str) {
        let command = format!("{command} {}", self.child.id());
        assert!(
            Command::new("sh")
                .args(["-c", &command])
                .status()
                .unwrap()
                .success()
        );
    }

    pub fn exit(mut self) {
        self.order("exit");
        assert!(self.child.wait().unwrap().success());
    }

    fn order(&mut self, order: &str) {
        writeln!(self.child.stdin.as_ref().unwrap(), "{order}").unwrap();
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        let status = self.child.wait().unwrap();
        let has_crashed = status.code().is_some_and(|code| code != 0);
        assert!(!has_crashed || thread::panicking(), "a server had crashed");
    }
}

pub fn kills() -> usize {
    env::var("WONDER_TEST_KILLS").map_or(6, |kills| kills.parse().unwrap())
}

pub fn sleep_up_to(millis: u64) {
    thread::sleep(Duration::from_micros(rand::random_range(0..millis * 1000)));
}

/// Tells how long it took.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) -> Duration {
    let start = Instant::now();
    while !holds() {
        assert!(
            start.elapsed().as_secs() < 120,
            "it never came true that {what}"
        );
        thread::sleep(Duration::from_millis(10));
    }
    start.elapsed()
}
