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
    link::{Answer, Link, Request},
};
use crate::{Clock, Timestamp};

/// How often the listener is polled. A blocking `accept` could not be stopped.
const POLL: Duration = Duration::from_millis(10);

/// Further callers wait in the listener's backlog.
const MAX_CALLERS: usize = 32;

/// Acknowledges rosters for a game server, on a thread of its own, until it is dropped.
///
/// The desk has the last word on who hosts what. Once it is full it refuses any other match,
/// whatever the coordinators believe. Its methods never wait for the network.
#[derive(Resource, Debug)]
pub struct RosterDesk {
    address: SocketAddr,
    matches: Arc<Matches>,
    stop: Sender<()>,
    thread: Option<JoinHandle<()>>,
}

impl RosterDesk {
    /// Starts listening for coordinators that have the same key.
    pub fn open(key: &SharedKey, config: DeskConfig) -> io::Result<Self> {
        let listener = TcpListener::bind(config.address)?;
        listener.set_nonblocking(true)?;
        let address = listener.local_addr()?;
        let matches = Arc::new(Matches {
            config,
            hosted: Mutex::default(),
        });

        let (stop, stopped) = mpsc::channel();
        let (link, shared) = (Link::new(key), Arc::clone(&matches));
        let thread = thread::Builder::new()
            .name("wonder-desk".into())
            .spawn(move || listen(&listener, &link, &shared, &stopped))?;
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
            .live()
            .iter()
            .map(|hosted| hosted.roster.clone())
            .collect()
    }

    /// Whether this seat is in a match hosted here. Disconnect a client whose seat is not.
    ///
    /// From its first admitted player, a match is kept until it is finished or released.
    #[must_use]
    pub fn admit(&self, seat: &Seat) -> bool {
        let mut matches = self.matches.live();
        let has_seat =
            |hosted: &&mut Hosted| hosted.roster.seat(&seat.player).as_ref() == Some(seat);
        matches
            .iter_mut()
            .find(has_seat)
            .map(|hosted| hosted.lapses = None)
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

fn listen(listener: &TcpListener, link: &Link, matches: &Arc<Matches>, stopped: &Receiver<()>) {
    let mut callers: Vec<JoinHandle<()>> = Vec::new();
    while stopped.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
        callers.retain(|caller| !caller.is_finished());
        while callers.len() < MAX_CALLERS
            && let Ok((stream, peer)) = listener.accept()
        {
            let (link, matches) = (link.clone(), Arc::clone(matches));
            callers.extend(thread::Builder::new().spawn(move || {
                // Some systems pass the listener's mode on to the stream.
                let served = (stream.set_nonblocking(false))
                    .and_then(|()| link.answer(stream, |request| matches.decide(request)));
                if let Err(error) = served {
                    debug!(%peer, %error, "dropped a caller of the roster desk");
                }
            }));
        }
    }
}

#[derive(Debug)]
struct Matches {
    config: DeskConfig,
    hosted: Mutex<Vec<Hosted>>,
}

#[derive(Debug)]
struct Hosted {
    roster: Roster,
    /// None once a player has joined.
    lapses: Option<Timestamp>,
}

impl Matches {
    fn decide(&self, request: Request) -> Answer {
        match request {
            Request::Host(roster) => self.host(roster),
            Request::Release(match_id) => {
                self.remove(match_id);
                Answer::Done
            }
        }
    }

    fn host(&self, roster: Roster) -> Answer {
        let lapses = self.config.clock.now() + self.config.join_window;
        let mut matches = self.live();
        match matches
            .iter()
            .position(|hosted| hosted.roster.match_id == roster.match_id)
        {
            Some(index) if matches[index].roster == roster => {
                matches[index].lapses = matches[index].lapses.and(Some(lapses));
            }
            None if matches.len() < self.config.capacity => {
                matches.push(Hosted {
                    roster,
                    lapses: Some(lapses),
                });
            }
            _ => return Answer::Refused,
        }
        Answer::Done
    }

    fn remove(&self, match_id: Uuid) {
        self.live()
            .retain(|hosted| hosted.roster.match_id != match_id);
    }

    fn live(&self) -> MutexGuard<'_, Vec<Hosted>> {
        let now = self.config.clock.now();
        let mut matches = self.hosted.lock();
        matches.retain(|hosted| hosted.lapses.is_none_or(|lapses| now < lapses));
        matches
    }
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
