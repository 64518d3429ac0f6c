//! The client's side: probes every beacon at once.

use std::{
    io::{self, ErrorKind},
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket},
    num::NonZeroU8,
    panic, thread,
    time::{Duration, Instant},
};

use super::{
    Ping, PingVector, Site,
    packet::{PACKET_BYTES, Packet},
};

/// The most sites in one call of [`Prober::probe`].
pub const MAX_SITES: usize = 128;

/// Measures round trip, jitter and loss to many beacons at once.
///
/// By default it sends each 8 probes, 20 ms apart, and ends within a second.
#[derive(Clone, Debug)]
pub struct Prober {
    probes: NonZeroU8,
    interval: Duration,
    deadline: Duration,
}

impl Prober {
    /// Sends each beacon this many probes.
    pub fn with_probes(self, probes: NonZeroU8) -> Self {
        Self { probes, ..self }
    }

    /// Leaves this long between probes, or less if they would not all leave in the first half of
    /// the deadline.
    pub fn with_interval(self, interval: Duration) -> Self {
        Self { interval, ..self }
    }

    /// Counts a probe as lost if it has no answer this long after the start.
    pub fn with_deadline(self, deadline: Duration) -> Self {
        Self { deadline, ..self }
    }

    /// Blocks until every probe is answered or the deadline passes, so call it off the frame.
    ///
    /// A beacon that cannot be reached is left out. It fails only on more than [`MAX_SITES`]
    /// sites, or if the system cannot start a thread.
    pub fn probe(&self, sites: &[Site]) -> io::Result<PingVector> {
        if sites.len() > MAX_SITES {
            let message = format!(
                "{} sites are more than the limit of {MAX_SITES}",
                sites.len()
            );
            return Err(io::Error::new(ErrorKind::InvalidInput, message));
        }

        // Each site has its own thread and connected socket. So an echo is timed as it arrives, the
        // system filters out other senders, and IPv4 and IPv6 sites can be mixed.
        let started = Instant::now();
        thread::scope(|scope| {
            let threads = sites.iter().map(|site| {
                let paths = move || Some(site.paths(self.measure(site.address(), started)?));
                thread::Builder::new()
                    .name("wonder-prober".into())
                    .spawn_scoped(scope, paths)
            });
            let threads = threads.collect::<io::Result<Vec<_>>>()?;
            Ok(threads
                .into_iter()
                .filter_map(|thread| {
                    thread
                        .join()
                        .unwrap_or_else(|why| panic::resume_unwind(why))
                })
                .flatten()
                .collect())
        })
    }

    fn measure(&self, beacon: SocketAddr, started: Instant) -> Option<Ping> {
        let mut measurement = Measurement::open(beacon, started).ok()?;
        let count = u32::from(self.probes.get());
        let interval = self.interval.min(self.deadline / 2 / count);
        for sent in 1..count {
            measurement.send();
            while measurement.listen_until(interval * sent) {}
        }
        measurement.send();
        while measurement.awaits_echo() && measurement.listen_until(self.deadline) {}

        let round_trips: Vec<_> = measurement
            .probes
            .iter()
            .map(|probe| probe.rtt_ms)
            .collect();
        summarise(&round_trips)
    }
}

impl Default for Prober {
    fn default() -> Self {
        Self {
            probes: const { NonZeroU8::new(8).unwrap() },
            interval: Duration::from_millis(20),
            deadline: Duration::from_secs(1),
        }
    }
}

/// The probes sent to one beacon.
struct Measurement {
    socket: UdpSocket,
    started: Instant,
    probes: Vec<Probe>,
}

struct Probe {
    /// Random, so that a beacon cannot answer before it is asked.
    nonce: u64,
    sent: Instant,
    rtt_ms: Option<f32>,
}

impl Measurement {
    fn open(beacon: SocketAddr, started: Instant) -> io::Result<Self> {
        let local: IpAddr = match beacon.ip() {
            IpAddr::V4(ip) if ip.is_loopback() => Ipv4Addr::LOCALHOST.into(),
            IpAddr::V6(ip) if ip.is_loopback() => Ipv6Addr::LOCALHOST.into(),
            IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
            IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
        };
        let socket = UdpSocket::bind((local, 0))?;
        socket.connect(beacon)?;
        Ok(Self {
            socket,
            started,
            probes: Vec::new(),
        })
    }

    fn send(&mut self) {
        let nonce = rand::random();
        self.probes.push(Probe {
            nonce,
            sent: Instant::now(),
            rtt_ms: None,
        });
        // A probe that cannot be sent gets no echo, and so counts as lost.
        _ = self.socket.send(&Packet::Probe.write(nonce));
    }

    fn awaits_echo(&self) -> bool {
        self.probes.iter().any(|probe| probe.rtt_ms.is_none())
    }

    /// Waits for one datagram. Returns false once `until` has passed since the start.
    fn listen_until(&mut self, until: Duration) -> bool {
        let left = until.saturating_sub(self.started.elapsed());
        if left.is_zero() || self.socket.set_read_timeout(Some(left)).is_err() {
            return false;
        }
        let mut buffer = [0; PACKET_BYTES + 1];
        if let Ok(length) = self.socket.recv(&mut buffer)
            && let Some(nonce) = Packet::Echo.read(&buffer[..length])
            && let Some(probe) = self.probes.iter_mut().find(|probe| probe.nonce == nonce)
        {
            probe
                .rtt_ms
                .get_or_insert(probe.sent.elapsed().as_secs_f32() * 1000.0);
        }
        true
    }
}

/// The median, jitter and loss of round trips that are in the order sent, or `None` if all were
/// lost.
fn summarise(round_trips: &[Option<f32>]) -> Option<Ping> {
    let mut answered: Vec<f32> = round_trips.iter().flatten().copied().collect();
    let last = answered.len().checked_sub(1)?;
    let differences = answered.windows(2).map(|pair| (pair[1] - pair[0]).abs());
    let jitter = differences.sum::<f32>() / last.max(1) as f32;
    let loss = 1.0 - answered.len() as f32 / round_trips.len() as f32;

    answered.sort_by(f32::total_cmp);
    let median = answered[last / 2].midpoint(answered[last.div_ceil(2)]);
    Some(Ping::new(median, jitter, loss))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spike_moves_the_jitter_and_not_the_round_trip() {
        let ping = summarise(&[Some(20.0), None, Some(22.0), Some(80.0), Some(20.0)]);
        assert_eq!(ping, Some(Ping::new(21.0, 40.0, 0.2)));
    }

    #[test]
    fn one_answer_is_enough() {
        assert_eq!(
            summarise(&[None, Some(7.0)]),
            Some(Ping::new(7.0, 0.0, 0.5))
        );
        assert_eq!(summarise(&[None, None]), None);
    }
}
