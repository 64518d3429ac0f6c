//! The authenticated exchange between a coordinator and a game server's desk, over TCP.
//!
//! Each side sends a nonce, then the coordinator sends one frame and the desk answers with one. A
//! frame is a length, JSON, and a MAC that also covers both nonces and the direction. So a recorded
//! frame is good for no other connection, and the two clocks need not agree.

use std::{
    io::{self, ErrorKind, Read, Write},
    net::{SocketAddr, TcpStream},
    time::{Duration, Instant},
};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use uuid::Uuid;

use super::{AllocationError, GameServer, Roster, SharedKey};

/// Room for a thousand players with the longest ids.
const MAX_FRAME_BYTES: usize = 256 * 1024;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Request {
    Host(Roster),
    Release(Uuid),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Answer {
    Done,
    Refused,
}

/// One end's key, and how long it lets a whole exchange take.
#[derive(Clone, Debug)]
pub(super) struct Link {
    key: SharedKey,
    pub(super) timeout: Duration,
}

impl Link {
    pub(super) fn new(key: &SharedKey) -> Self {
        // The shared key itself is netcode's cipher key, so the MAC gets one of its own.
        let key = blake3::derive_key("bevy_wonder roster desk 1", &key.expose_bytes());
        Self {
            key: key.into(),
            timeout: Duration::from_secs(3),
        }
    }

    /// The coordinator's end.
    pub(super) fn ask(
        &self,
        server: &GameServer,
        request: &Request,
    ) -> Result<(), AllocationError> {
        match self.exchange(server.desk, request) {
            Ok(Answer::Done) => Ok(()),
            Ok(Answer::Refused) => Err(AllocationError::RosterRefused),
            Err(error) => Err(match error.kind() {
                ErrorKind::TimedOut | ErrorKind::WouldBlock => AllocationError::TimedOut,
                ErrorKind::UnexpectedEof => AllocationError::Unavailable(format!(
                    "the desk at {} hung up; does it have the same shared key?",
                    server.desk
                )),
                _ => AllocationError::Unavailable(format!("the desk at {}: {error}", server.desk)),
            }),
        }
    }

    /// The desk's end.
    pub(super) fn answer(
        &self,
        stream: TcpStream,
        decide: impl FnOnce(Request) -> Answer,
    ) -> io::Result<()> {
        let mut session = Session::open(self, stream, Instant::now())?;
        let request = session.receive()?;
        session.send(&decide(request))
    }

    fn exchange(&self, desk: SocketAddr, request: &Request) -> io::Result<Answer> {
        let started = Instant::now();
        let stream = TcpStream::connect_timeout(&desk, self.timeout)?;
        let mut session = Session::open(self, stream, started)?;
        session.send(request)?;
        session.receive()
    }
}

struct Session<'a> {
    key: &'a SharedKey,
    stream: Timed,
    ours: [u8; 16],
    theirs: [u8; 16],
}

impl<'a> Session<'a> {
    fn open(link: &'a Link, stream: TcpStream, started: Instant) -> io::Result<Self> {
        stream.set_nodelay(true)?;
        let mut stream = Timed {
            stream,
            started,
            timeout: link.timeout,
        };
        let (ours, mut theirs): ([u8; 16], _) = (rand::random(), [0; 16]);
        stream.write_all(&ours)?;
        stream.read_exact(&mut theirs)?;
        if ours == theirs {
            return Err(invalid("the peer only echoes"));
        }
        Ok(Self {
            key: &link.key,
            stream,
            ours,
            theirs,
        })
    }

    fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        let json = serde_json::to_vec(message)?;
        let length = (bounded(json.len())? as u32).to_le_bytes();
        let mac = self.mac([self.ours, self.theirs], &json);
        self.stream
            .write_all(&[&length[..], &json, mac.as_bytes()].concat())
    }

    fn receive<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        let (mut length, mut mac) = ([0; 4], [0; 32]);
        self.stream.read_exact(&mut length)?;
        let mut json = vec![0; bounded(u32::from_le_bytes(length) as usize)?];
        self.stream.read_exact(&mut json)?;
        self.stream.read_exact(&mut mac)?;
        // A `Hash` compares in constant time.
        if self.mac([self.theirs, self.ours], &json) != mac {
            return Err(invalid("the message was not sealed with the shared key"));
        }
        Ok(serde_json::from_slice(&json)?)
    }

    /// The sender's nonce comes first, which is what tells the directions apart.
    fn mac(&self, nonces: [[u8; 16]; 2], json: &[u8]) -> blake3::Hash {
        let mut hasher = blake3::Hasher::new_keyed(&self.key.expose_bytes());
        hasher.update(nonces.as_flattened()).update(json).finalize()
    }
}

fn bounded(length: usize) -> io::Result<usize> {
    (length <= MAX_FRAME_BYTES)
        .then_some(length)
        .ok_or_else(|| invalid("the message is over 256 KiB"))
}

fn invalid(why: &str) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, why)
}

/// A stream with one deadline for all its reads and writes, so a trickle cannot keep it open.
struct Timed {
    stream: TcpStream,
    started: Instant,
    timeout: Duration,
}

impl Timed {
    fn left(&self) -> io::Result<Duration> {
        let left = self.timeout.saturating_sub(self.started.elapsed());
        (!left.is_zero())
            .then_some(left)
            .ok_or(ErrorKind::TimedOut.into())
    }
}

impl Read for Timed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.stream.set_read_timeout(Some(self.left()?))?;
        self.stream.read(buffer)
    }
}

impl Write for Timed {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.stream.set_write_timeout(Some(self.left()?))?;
        self.stream.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream.flush()
    }
}
