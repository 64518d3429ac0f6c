//! The gateway's callers: this same program, started again as a child process.

use std::{
    collections::VecDeque,
    env,
    net::SocketAddr,
    ops::Range,
    process::{self, Child, Command},
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::net::TcpStream;

use crate::{
    measure::TICK,
    server::{MATCHES_IN_PLAY, PlayerMaker},
};

pub const API_KEY: &str = "the-api-key";
/// This ends a child whose parent was killed.
const LIFETIME: Duration = Duration::from_secs(110);
const JOB_VARIABLE: &str = "WONDER_BENCH_CLIENTS";

#[derive(Serialize, Deserialize)]
pub enum Job {
    /// Tickets arrive at random among the points, wait for their matches, and get results.
    Play {
        rate: f64,
        points: u64,
        style: Style,
    },
    /// One client submits a ticket on each point, and waits.
    Wait(Range<u64>),
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Style {
    /// A back end sends tickets and results in batches, and learns of matches from the event stream.
    Batches,
    /// Each ticket has a connection, and one request that is held until its match.
    HeldPut,
    /// Each ticket has a connection, and waits in a second request.
    PutThenGet,
}

/// The child process. Dropping this kills it.
pub struct Clients(Child);

impl Clients {
    pub fn start(address: SocketAddr, job: Job) -> Self {
        let mut command = Command::new(env::current_exe().unwrap());
        command.env(JOB_VARIABLE, json!([address, job]).to_string());
        Self(command.spawn().unwrap())
    }
}

impl Drop for Clients {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

/// In the child process, this does the job and never returns.
pub fn run_if_asked() {
    let Ok(job) = env::var(JOB_VARIABLE) else {
        return;
    };
    let (address, job) = serde_json::from_str(&job).unwrap();
    if let Job::Play {
        rate,
        points,
        style: Style::Batches,
    } = job
    {
        crate::http_batches::play(address, API_KEY, rate, points, LIFETIME);
        process::exit(0);
    }
    let game = Arc::new(Game {
        address,
        idle: Mutex::default(),
        in_play: Mutex::default(),
        players: Mutex::new(PlayerMaker::new()),
    });
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    runtime.enable_all().build().unwrap().block_on(async {
        let (start, mut arrived) = (Instant::now(), 0);
        while start.elapsed() < LIFETIME {
            let (rate, most) = match &job {
                Job::Play { rate, .. } => (*rate, u64::MAX),
                Job::Wait(points) => (2000.0, points.end - points.start),
            };
            let due = most.min((start.elapsed().as_secs_f64() * rate) as u64);
            for number in std::mem::replace(&mut arrived, due)..due {
                tokio::spawn(match &job {
                    Job::Play { points, style, .. } => {
                        game.clone().play(rand::random_range(..*points), *style)
                    }
                    Job::Wait(points) => {
                        game.clone().play(points.start + number, Style::PutThenGet)
                    }
                });
            }
            tokio::time::sleep(TICK / 16).await;
        }
    });
    process::exit(0);
}

struct Game {
    address: SocketAddr,
    /// The connections that are kept open between requests.
    idle: Mutex<Vec<TcpStream>>,
    /// The paths of the matches that have no result yet.
    in_play: Mutex<VecDeque<String>>,
    players: Mutex<PlayerMaker>,
}

impl Game {
    async fn play(self: Arc<Self>, point: u64, style: Style) {
        let (id, player) = self.players.lock().make(point);
        let body = format!(
            r#"{{"queue":"duel","players":[{}]}}"#,
            serde_json::to_string(&player).unwrap()
        );
        let (path, held) = (
            format!("/v1/tickets/{id}"),
            format!("/v1/tickets/{id}?wait=120"),
        );
        let ticket = if style == Style::HeldPut {
            self.call("PUT", &held, &body).await
        } else {
            self.call("PUT", &path, &body).await;
            self.call("GET", &held, "").await
        };
        let ticket: Value = serde_json::from_slice(&ticket).unwrap();
        let game = &ticket["match"];
        if game["teams"][0]["players"][0]["ticket"] != id.as_str() {
            return;
        }
        let oldest = {
            let mut in_play = self.in_play.lock();
            in_play.push_back(format!(
                "/v1/matches/{}/result",
                game["id"].as_str().unwrap()
            ));
            let is_full = in_play.len() > MATCHES_IN_PLAY;
            in_play.pop_front_if(|_| is_full)
        };
        if let Some(path) = oldest {
            self.call("POST", &path, r#"{"ranks":[1,2]}"#).await;
        }
    }

    /// Gives the body of the answer. A general client would take more of the machine than the server.
    async fn call(&self, method: &str, path: &str, body: &str) -> Vec<u8> {
        let idle = self.idle.lock().pop();
        let stream = match idle {
            Some(stream) => stream,
            None => TcpStream::connect(self.address).await.unwrap(),
        };
        let request = format!(
            "{method} {path} HTTP/1.1\r\nHost: {}\r\nAuthorization: Bearer {API_KEY}\r\n\
             Content-Type: application/json\r\nContent-Length: {}\r\n\r\n{body}",
            self.address,
            body.len()
        );
        stream.writable().await.unwrap();
        assert_eq!(stream.try_write(request.as_bytes()).unwrap(), request.len());
        let mut answer = vec![0; 4096];
        // An answer is written at once, and on loopback it arrives at once.
        let length = loop {
            stream.readable().await.unwrap();
            if let Ok(length) = stream.try_read(&mut answer) {
                break length;
            }
        };
        let answer = str::from_utf8(&answer[..length]).unwrap();
        assert!(answer.starts_with("HTTP/1.1 200"), "{answer}");
        self.idle.lock().push(stream);
        answer.split_once("\r\n\r\n").unwrap().1.into()
    }
}
