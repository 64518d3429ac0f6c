//! The beacon: echoes probes on a thread of its own.

use std::{
    io,
    net::{IpAddr, Ipv4Addr, SocketAddr, UdpSocket},
    num::NonZeroU32,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
        mpsc::{self, Receiver},
    },
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use super::packet::{PACKET_BYTES, Packet};
use crate::rate_limiter::RateLimiter;

/// How long an idle beacon takes to notice that it was dropped.
const STOP_CHECK_INTERVAL: Duration = Duration::from_millis(50);

/// The most echoes held back at once. Further probes are lost, as on a full link.
const MAX_DELAYED: usize = 4096;

/// Answers a [`Prober`](super::Prober) over UDP until it is dropped.
///
/// It ignores whatever is not a probe and its answer is no larger than the probe, so it cannot
/// amplify a flood.
#[derive(Debug)]
pub struct Beacon {
    address: SocketAddr,
    stop: Arc<AtomicBool>,
    threads: Vec<JoinHandle<()>>,
}

impl Beacon {
    /// Binds the socket and starts answering.
    pub fn start(config: BeaconConfig) -> io::Result<Self> {
        let socket = Arc::new(UdpSocket::bind(config.address)?);
        socket.set_read_timeout(Some(STOP_CHECK_INTERVAL))?;
        let mut beacon = Self {
            address: socket.local_addr()?,
            stop: Arc::default(),
            threads: Vec::new(),
        };

        let limiter = RateLimiter::new(config.probes_per_second);
        if config.delay.is_zero() {
            beacon.spawn(move |stop| listen(&socket, limiter, stop, |echo| echo.send(&socket)))?;
        } else {
            let (delay_queue, delayed) = mpsc::sync_channel(MAX_DELAYED);
            let sender = Arc::clone(&socket);
            beacon.spawn(move |stop| send_delayed(&sender, delayed, config.delay, stop))?;
            beacon.spawn(move |stop| {
                listen(&socket, limiter, stop, |echo| {
                    _ = delay_queue.try_send(echo)
                })
            })?;
        }
        Ok(beacon)
    }

    /// Where it listens, with the port that the system chose.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    fn spawn(&mut self, work: impl FnOnce(&AtomicBool) + Send + 'static) -> io::Result<()> {
        let stop = Arc::clone(&self.stop);
        let thread = thread::Builder::new().name("wonder-beacon".into());
        self.threads.push(thread.spawn(move || work(&stop))?);
        Ok(())
    }
}

impl Drop for Beacon {
    fn drop(&mut self) {
        self.stop.store(true, Ordering::Relaxed);
        for thread in self.threads.drain(..) {
            _ = thread.join();
        }
    }
}

fn listen(socket: &UdpSocket, mut limiter: RateLimiter, stop: &AtomicBool, answer: impl Fn(Echo)) {
    let started = Instant::now();
    // The buffer has one byte more than a probe, so a longer datagram is not cut down to one.
    let mut buffer = [0; PACKET_BYTES + 1];
    while !stop.load(Ordering::Relaxed) {
        // An error is either the read time-out or a problem with one peer, so the loop goes on.
        if let Ok((length, source)) = socket.recv_from(&mut buffer)
            && let Some(nonce) = Packet::Probe.read(&buffer[..length])
            && let received_at = Instant::now()
            && limiter.allows(source_network(source.ip()), received_at - started)
        {
            answer(Echo {
                source,
                nonce,
                received_at,
            });
        }
    }
}

/// An IPv6 address counts as its /64 network, because one subscriber can send from all of it.
fn source_network(source: IpAddr) -> IpAddr {
    match source.to_canonical() {
        IpAddr::V6(address) => IpAddr::V6((address.to_bits() >> 64 << 64).into()),
        address => address,
    }
}

fn send_delayed(socket: &UdpSocket, delayed: Receiver<Echo>, delay: Duration, stop: &AtomicBool) {
    for echo in delayed {
        while let Some(left) = delay.checked_sub(echo.received_at.elapsed()) {
            if stop.load(Ordering::Relaxed) {
                return;
            }
            thread::sleep(left.min(STOP_CHECK_INTERVAL));
        }
        echo.send(socket);
    }
}

struct Echo {
    source: SocketAddr,
    nonce: u64,
    received_at: Instant,
}

impl Echo {
    fn send(self, socket: &UdpSocket) {
        // An echo that cannot be sent is lost, and the prober counts it as packet loss.
        _ = socket.send_to(&Packet::Echo.write(self.nonce), self.source);
    }
}

/// How a [`Beacon`] runs.
#[derive(Clone, Debug)]
pub struct BeaconConfig {
    address: SocketAddr,
    probes_per_second: NonZeroU32,
    delay: Duration,
}

impl BeaconConfig {
    /// The limit for each source unless another is set: enough for 25 default measurements a
    /// second.
    pub const DEFAULT_PROBES_PER_SECOND: NonZeroU32 = NonZeroU32::new(200).unwrap();

    /// Listens here, in place of a free port on loopback.
    pub fn with_address(self, address: SocketAddr) -> Self {
        Self { address, ..self }
    }

    /// Answers each IPv4 address, or IPv6 /64, at most this often. A second's worth may come at
    /// once.
    pub fn with_probes_per_second(self, probes_per_second: NonZeroU32) -> Self {
        Self {
            probes_per_second,
            ..self
        }
    }

    /// Holds each answer back, so that a beacon on one machine can simulate a distant region.
    pub fn with_delay(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }
}

impl Default for BeaconConfig {
    fn default() -> Self {
        Self {
            address: (Ipv4Addr::LOCALHOST, 0).into(),
            probes_per_second: Self::DEFAULT_PROBES_PER_SECOND,
            delay: Duration::ZERO,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::source_network;

    #[test]
    fn one_subscriber_is_one_source() {
        let source = |address: &str| source_network(address.parse().unwrap());
        assert_eq!(source("2001:db8::1"), source("2001:db8::2"));
        assert_eq!(source("192.0.2.1"), source("::ffff:192.0.2.1"));
        assert_ne!(source("2001:db8::1"), source("2001:db8:0:1::1"));
    }
}
