use std::{
    io::ErrorKind,
    net::UdpSocket,
    num::NonZeroU8,
    thread,
    time::{Duration, Instant},
};

use bevy_wonder::beacon::{
    Beacon, BeaconConfig, MAX_SITES, Ping, PingVector, Prober, RelayId, Site,
};

use crate::{
    damage::{check, damaged},
    region,
};

fn beacon(delay_ms: u64) -> Beacon {
    Beacon::start(BeaconConfig::default().with_delay(Duration::from_millis(delay_ms))).unwrap()
}

fn patient() -> Prober {
    Prober::default().with_deadline(Duration::from_secs(10))
}

/// Probes a stand-in for a beacon, which answers each probe with what `answers` makes of its
/// number and its right echo.
fn probe_stand_in(probes: u8, answers: impl Fn(u8, &[u8]) -> Vec<Vec<u8>> + Sync) -> PingVector {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket
        .set_read_timeout(Some(Duration::from_secs(10)))
        .unwrap();
    let site = Site::region(region("eu"), socket.local_addr().unwrap());
    thread::scope(|scope| {
        scope.spawn(|| {
            for number in 0..probes {
                let mut packet = [0; 16];
                let (_, prober) = socket.recv_from(&mut packet).unwrap();
                packet[7] = b'!';
                for answer in answers(number, &packet) {
                    socket.send_to(&answer, prober).unwrap();
                }
            }
        });
        Prober::default()
            .with_probes(NonZeroU8::new(probes).unwrap())
            .probe(&[site])
            .unwrap()
    })
}

#[test]
fn measures_twenty_beacons_at_once() {
    // One after another, their delays alone would overrun the deadline.
    let delays: Vec<u64> = (0..20).map(|index| 200 + 10 * index).collect();
    let beacons: Vec<_> = delays.iter().map(|&delay| beacon(delay)).collect();
    let sites: Vec<_> = (delays.iter().zip(&beacons))
        .map(|(&delay, beacon)| Site::region(delay.into(), beacon.address()))
        .collect();

    let pings = Prober::default()
        .with_deadline(Duration::from_secs(4))
        .probe(&sites)
        .unwrap();

    for delay in delays {
        let ping = pings.get(&delay.into()).unwrap();
        assert!(
            (delay as f32..2.0 * delay as f32).contains(&ping.rtt_ms()),
            "{ping:?}"
        );
        assert_eq!((ping.loss(), ping.relay()), (0.0, None));
    }
}

#[test]
fn a_relay_counts_where_it_is_the_best_path() {
    let (near, far, at_relay) = (beacon(0), beacon(600), beacon(10));
    let relay = RelayId::new("lisbon").unwrap();
    let onward = [("near", 300.0), ("far", 40.0), ("hidden", 90.0)]
        .map(|(name, rtt)| (region(name), Ping::new(rtt, 0.0, 0.1)));
    let sites = [
        Site::region(region("near"), near.address()),
        Site::region(region("far"), far.address()),
        Site::relay(relay.clone(), at_relay.address(), onward),
    ];

    let pings = patient().probe(&sites).unwrap();

    let [near, far, hidden] =
        ["near", "far", "hidden"].map(|name| pings.get(&region(name)).unwrap());
    assert_eq!(
        [near.relay(), far.relay(), hidden.relay()],
        [None, Some(&relay), Some(&relay)]
    );
    assert!(far.rtt_ms() >= 50.0);
    assert_eq!((hidden.rtt_ms() - far.rtt_ms()).round(), 50.0);
    assert_eq!(far.loss(), 0.1);
}

#[test]
fn beacons_that_are_silent_or_too_slow_are_left_out() {
    let (up, slow) = (beacon(0), beacon(60_000));
    let silent = UdpSocket::bind("127.0.0.1:0").unwrap();
    // A socket that is connected elsewhere makes the system refuse the probes.
    let refusing = UdpSocket::bind("127.0.0.1:0").unwrap();
    refusing.connect(silent.local_addr().unwrap()).unwrap();
    let sites = [
        Site::region(region("up"), up.address()),
        Site::region(region("slow"), slow.address()),
        Site::region(region("silent"), silent.local_addr().unwrap()),
        Site::region(region("refusing"), refusing.local_addr().unwrap()),
    ];

    let started = Instant::now();
    let pings = Prober::default()
        .with_interval(Duration::MAX)
        .probe(&sites)
        .unwrap();

    assert!(started.elapsed() < Duration::from_secs(30));
    assert_eq!(
        Vec::from_iter(pings.iter().map(|(region, _)| region.as_str())),
        ["up"]
    );
}

#[test]
fn lost_probes_count_and_doubled_echoes_do_not() {
    let pings = probe_stand_in(8, |number, echo| {
        vec![echo.to_vec(); if number < 2 { 0 } else { 2 }]
    });
    assert_eq!(pings.get(&region("eu")).unwrap().loss(), 0.25);
}

#[test]
fn a_damaged_echo_is_no_answer() {
    let pings = probe_stand_in(4, |_, echo| {
        let answers = std::cell::RefCell::new(Vec::new());
        check(50, damaged(echo), |bytes| answers.borrow_mut().push(bytes));
        answers.into_inner()
    });
    assert!(pings.is_empty(), "{pings:?}");
}

#[test]
fn too_many_sites_are_refused() {
    let beacon = beacon(0);
    let sites = vec![Site::region(region("eu"), beacon.address()); MAX_SITES + 1];
    assert_eq!(
        patient().probe(&sites).unwrap_err().kind(),
        ErrorKind::InvalidInput
    );
    assert!(patient().probe(&[]).unwrap().is_empty());
}
