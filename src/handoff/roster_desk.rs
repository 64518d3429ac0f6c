//! The game server's side: takes rosters, and says who may join.

use std::{
    io,
    net::{Ipv4Addr, SocketAddr, TcpListener},
    sync::{
        Arc,
        mpsc::{self, Receiver, RecvTimeoutError, Sender},
    },
    thread::{self, JoinHandle},
    time::Duration,
};

use bevy_ecs::prelude::*;
use parking_lot::{Mutex, MutexGuard};
use tracing::debug;
use uuid::Uuid;

use super::{
    Roster, Seat, SharedKey,
    desk_protocol::{DeskProtocol, Request, Response},
};
use crate::{Clock, Timestamp};

/// How often the listener is polled. A blocking `accept` could not be stopped.
const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// Further connections wait in the listener's backlog.
const MAX_CONNECTIONS: usize = 32;

/// Acknowledges rosters for a game server, on a thread of its own, until it is dropped.
///
/// The desk alone decides which matches its server hosts. Once it is full it refuses any other
/// match, even one that holds a lease. Its methods never wait for the network.
#[derive(Resource, Debug)]
pub struct RosterDesk {
    address: SocketAddr,
    matches: Arc<HostedMatches>,
    stop: Sender<()>,
    thread: Option<JoinHandle<()>>,
}

impl RosterDesk {
    /// Starts listening for coordinators that have the same key.
    pub fn open(key: &SharedKey, config: DeskConfig) -> io::Result<Self> {
        let listener = TcpListener::bind(config.address)?;
        listener.set_nonblocking(true)?;
        let address = listener.local_addr()?;
        let matches = Arc::new(HostedMatches {
            config,
            hosted: Mutex::default(),
        });

        let (stop, stopped) = mpsc::channel();
        let (protocol, shared) = (DeskProtocol::new(key), Arc::clone(&matches));
        let thread = thread::Builder::new()
            .name("wonder-desk".into())
            .spawn(move || listen(&listener, &protocol, &shared, &stopped))?;
        Ok(Self {
            address,
            matches,
            stop,
            thread: Some(thread),
        })
    }

    /// Where it listens, with the port that the system chose.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The matches hosted now, oldest first. One leaves the list when it is finished, when the
    /// matchmaker releases it, or when nobody joined it in time.
    pub fn rosters(&self) -> Vec<Roster> {
        self.matches
            .lock_unexpired()
            .iter()
            .map(|hosted| hosted.roster.clone())
            .collect()
    }

    /// Whether this seat is in a match hosted here. Disconnect a client whose seat is not.
    ///
    /// From its first admitted player, a match is kept until it is finished or released.
    #[must_use]
    pub fn admit(&self, seat: &Seat) -> bool {
        let mut matches = self.matches.lock_unexpired();
        let has_seat =
            |hosted: &&mut HostedMatch| hosted.roster.seat(&seat.player).as_ref() == Some(seat);
        matches
            .iter_mut()
            .find(has_seat)
            .map(|hosted| hosted.join_deadline = None)
            .is_some()
    }

    /// Ends a match, which makes room for another.
    pub fn finish(&self, match_id: Uuid) {
        self.matches.remove(match_id);
    }
}

impl Drop for RosterDesk {
    fn drop(&mut self) {
        _ = self.stop.send(());
        _ = self.thread.take().map(JoinHandle::join);
    }
}

fn listen(
    listener: &TcpListener,
    protocol: &DeskProtocol,
    matches: &Arc<HostedMatches>,
    stopped: &Receiver<()>,
) {
    let mut connections: Vec<JoinHandle<()>> = Vec::new();
    while stopped.recv_timeout(POLL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
        connections.retain(|thread| !thread.is_finished());
        while connections.len() < MAX_CONNECTIONS
            && let Ok((stream, peer)) = listener.accept()
        {
            let (protocol, matches) = (protocol.clone(), Arc::clone(matches));
            connections.extend(thread::Builder::new().spawn(move || {
                // Some systems pass the listener's mode on to the stream.
                let served = (stream.set_nonblocking(false))
                    .and_then(|()| protocol.serve(stream, |request| matches.respond(request)));
                if let Err(error) = served {
                    debug!(%peer, %error, "dropped a caller of the roster desk");
                }
            }));
        }
    }
}

#[derive(Debug)]
struct HostedMatches {
    config: DeskConfig,
    hosted: Mutex<Vec<HostedMatch>>,
}

#[derive(Debug)]
struct HostedMatch {
    roster: Roster,
    /// The match is dropped at this time. It is `None` once a player has joined.
    join_deadline: Option<Timestamp>,
}

impl HostedMatches {
    fn respond(&self, request: Request) -> Response {
        match request {
            Request::Host(roster) => self.host(roster),
            Request::Release(match_id) => {
                self.remove(match_id);
                Response::Done
            }
        }
    }

    /// A repeated roster is accepted again, and gives its players a new join window. A backfill's
    /// roster replaces an older one, and never brings back a match that is over.
    fn host(&self, roster: Roster) -> Response {
        let join_deadline = self.config.clock.now() + self.config.join_window;
        let mut matches = self.lock_unexpired();
        match matches
            .iter()
            .position(|hosted| hosted.roster.match_id == roster.match_id)
        {
            Some(index) if may_replace(&matches[index].roster, &roster) => {
                matches[index].roster = roster;
                matches[index].join_deadline =
                    matches[index].join_deadline.and(Some(join_deadline));
            }
            None if roster.revision == 0 && matches.len() < self.config.capacity => {
                matches.push(HostedMatch {
                    roster,
                    join_deadline: Some(join_deadline),
                });
            }
            _ => return Response::Refused,
        }
        Response::Done
    }

    fn remove(&self, match_id: Uuid) {
        self.lock_unexpired()
            .retain(|hosted| hosted.roster.match_id != match_id);
    }

    fn lock_unexpired(&self) -> MutexGuard<'_, Vec<HostedMatch>> {
        let now = self.config.clock.now();
        let mut matches = self.hosted.lock();
        matches.retain(|hosted| {
            hosted
                .join_deadline
                .is_none_or(|join_deadline| now < join_deadline)
        });
        matches
    }
}

/// A backfill that is tried again has the same revision, and lacks whoever has left meanwhile.
fn may_replace(old: &Roster, new: &Roster) -> bool {
    old == new || new.revision >= old.revision.max(1)
}

/// How a [`RosterDesk`] runs.
#[derive(Clone, Debug)]
pub struct DeskConfig {
    address: SocketAddr,
    capacity: usize,
    join_window: Duration,
    clock: Clock,
}

impl DeskConfig {
    /// Listens here, in place of a free port on loopback.
    pub fn with_address(self, address: SocketAddr) -> Self {
        Self { address, ..self }
    }

    /// Hosts this many matches at once, in place of one.
    pub fn with_capacity(self, capacity: usize) -> Self {
        Self { capacity, ..self }
    }

    /// Drops a match that nobody has joined after this long, in place of two minutes.
    pub fn with_join_window(self, join_window: Duration) -> Self {
        Self {
            join_window,
            ..self
        }
    }

    /// Reads the time from this clock, in place of the system's.
    pub fn with_clock(self, clock: Clock) -> Self {
        Self { clock, ..self }
    }
}

impl Default for DeskConfig {
    fn default() -> Self {
        Self {
            address: (Ipv4Addr::LOCALHOST, 0).into(),
            capacity: 1,
            join_window: Duration::from_secs(120),
            clock: Clock::default(),
        }
    }
}
