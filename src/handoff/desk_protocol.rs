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

/// This is enough for a roster of a thousand players with the longest ids.
const MAX_FRAME_BYTES: usize = 256 * 1024;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Request {
    Host(Roster),
    Release(Uuid),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Response {
    Done,
    Refused,
}

/// Either side of the protocol: its key, and how long it lets a whole exchange take.
#[derive(Clone, Debug)]
pub(super) struct DeskProtocol {
    key: SharedKey,
    pub(super) timeout: Duration,
}

impl DeskProtocol {
    pub(super) fn new(key: &SharedKey) -> Self {
        // The shared key itself is netcode's cipher key, so the MAC gets one of its own.
        let key = blake3::derive_key("bevy_wonder roster desk 1", &key.expose_bytes());
        Self {
            key: key.into(),
            timeout: Duration::from_secs(3),
        }
    }

    /// Sends one request from the coordinator to a server's desk, and waits for the response.
    pub(super) fn request(
        &self,
        server: &GameServer,
        request: &Request,
    ) -> Result<(), AllocationError> {
        if server.desk == GameServer::NO_ADDRESS {
            let cause = format!("the game server {:?} has no desk", server.name);
            return Err(AllocationError::Misconfigured(cause));
        }
        match self.send_and_receive(server.desk, request) {
            Ok(Response::Done) => Ok(()),
            Ok(Response::Refused) => Err(AllocationError::RosterRefused),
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

    /// Reads one request at the desk, and sends the response that `respond` gives.
    pub(super) fn serve(
        &self,
        stream: TcpStream,
        respond: impl FnOnce(Request) -> Response,
    ) -> io::Result<()> {
        let mut stream = AuthenticatedStream::open(self, stream, Instant::now())?;
        let request = stream.receive()?;
        stream.send(&respond(request))
    }

    fn send_and_receive(&self, desk: SocketAddr, request: &Request) -> io::Result<Response> {
        let started = Instant::now();
        let stream = TcpStream::connect_timeout(&desk, self.timeout)?;
        let mut stream = AuthenticatedStream::open(self, stream, started)?;
        stream.send(request)?;
        stream.receive()
    }
}

/// A connection whose two sides have exchanged nonces.
struct AuthenticatedStream<'a> {
    key: &'a SharedKey,
    stream: DeadlineStream,
    our_nonce: [u8; 16],
    their_nonce: [u8; 16],
}

impl<'a> AuthenticatedStream<'a> {
    fn open(protocol: &'a DeskProtocol, stream: TcpStream, started: Instant) -> io::Result<Self> {
        stream.set_nodelay(true)?;
        let mut stream = DeadlineStream {
            stream,
            started,
            timeout: protocol.timeout,
        };
        let (our_nonce, mut their_nonce): ([u8; 16], _) = (rand::random(), [0; 16]);
        stream.write_all(&our_nonce)?;
        stream.read_exact(&mut their_nonce)?;
        // With equal nonces, a frame that is sent back would pass as the other side's.
        if our_nonce == their_nonce {
            return Err(invalid("the peer only echoes"));
        }
        Ok(Self {
            key: &protocol.key,
            stream,
            our_nonce,
            their_nonce,
        })
    }

    fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        let json = serde_json::to_vec(message)?;
        let length = (checked_length(json.len())? as u32).to_le_bytes();
        let mac = self.mac([self.our_nonce, self.their_nonce], &json);
        self.stream
            .write_all(&[&length[..], &json, mac.as_bytes()].concat())
    }

    fn receive<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        let (mut length, mut mac) = ([0; 4], [0; 32]);
        self.stream.read_exact(&mut length)?;
        let mut json = vec![0; checked_length(u32::from_le_bytes(length) as usize)?];
        self.stream.read_exact(&mut json)?;
        self.stream.read_exact(&mut mac)?;
        // A `Hash` compares in constant time.
        if self.mac([self.their_nonce, self.our_nonce], &json) != mac {
            return Err(invalid("the message was not sealed with the shared key"));
        }
        Ok(serde_json::from_slice(&json)?)
    }

    /// The sender's nonce comes first, so a frame's MAC is valid in only one direction.
    fn mac(&self, nonces: [[u8; 16]; 2], json: &[u8]) -> blake3::Hash {
        let mut hasher = blake3::Hasher::new_keyed(&self.key.expose_bytes());
        hasher.update(nonces.as_flattened()).update(json).finalize()
    }
}

fn checked_length(length: usize) -> io::Result<usize> {
    (length <= MAX_FRAME_BYTES)
        .then_some(length)
        .ok_or_else(|| invalid("the message is over 256 KiB"))
}

fn invalid(why: &str) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, why)
}

/// A stream with one deadline for all its reads and writes, so a slow peer cannot keep it open.
struct DeadlineStream {
    stream: TcpStream,
    started: Instant,
    timeout: Duration,
}

impl DeadlineStream {
    fn time_left(&self) -> io::Result<Duration> {
        let time_left = self.timeout.saturating_sub(self.started.elapsed());
        (!time_left.is_zero())
            .then_some(time_left)
            .ok_or(ErrorKind::TimedOut.into())
    }
}

impl Read for DeadlineStream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.stream.set_read_timeout(Some(self.time_left()?))?;
        self.stream.read(buffer)
    }
}

impl Write for DeadlineStream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.stream.set_write_timeout(Some(self.time_left()?))?;
        self.stream.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream.flush()
    }
}
