use std::{
    net::UdpSocket,
    num::NonZeroU32,
    time::{Duration, Instant},
};

use bevy_wonder::beacon::{Beacon, BeaconConfig};

use crate::damage::{check, misshapen};

const PROBE: &[u8] = b"WONDER1?12345678";
const ECHO: &[u8] = b"WONDER1!12345678";

fn client(beacon: &Beacon, patience: Duration) -> UdpSocket {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket.connect(beacon.address()).unwrap();
    socket.set_read_timeout(Some(patience)).unwrap();
    socket
}

fn receive(socket: &UdpSocket) -> Option<Vec<u8>> {
    let mut buffer = [0; 4096];
    socket
        .recv(&mut buffer)
        .ok()
        .map(|length| buffer[..length].to_vec())
}

#[test]
fn binds_to_loopback_and_frees_its_port_when_dropped() {
    let config = BeaconConfig::default().with_delay(Duration::MAX);
    let beacon = Beacon::start(config.clone()).unwrap();
    let address = beacon.address();
    assert!(address.ip().is_loopback());
    client(&beacon, Duration::from_secs(1)).send(PROBE).unwrap();
    assert!(Beacon::start(config.clone().with_address(address)).is_err());

    drop(beacon);
    Beacon::start(config.with_address(address)).unwrap();
}

#[test]
fn answers_probes_with_as_many_bytes_and_nothing_else_at_all() {
    let beacon =
        Beacon::start(BeaconConfig::default().with_probes_per_second(NonZeroU32::MAX)).unwrap();
    let socket = client(&beacon, Duration::from_secs(10));
    // Answers keep their order, so one to the junk would arrive before the probe's.
    let ignores = |junk: Vec<u8>| {
        socket.send(&junk).unwrap();
        socket.send(PROBE).unwrap();
        assert_eq!(receive(&socket).unwrap(), ECHO);
    };
    ignores(b"WONDER1!an echo.".to_vec());
    check(500, misshapen(b"WONDER1?87654321"), ignores);
}

#[test]
fn limits_a_source_whichever_port_it_uses() {
    let five = NonZeroU32::new(5).unwrap();
    let beacon = Beacon::start(BeaconConfig::default().with_probes_per_second(five)).unwrap();
    let started = Instant::now();
    let sockets = [(); 2].map(|()| client(&beacon, Duration::from_millis(200)));
    for socket in sockets.iter().cycle().take(100) {
        socket.send(PROBE).unwrap();
    }

    let mut answers = 0;
    while answers < 5 && started.elapsed() < Duration::from_secs(10) {
        let drain = |socket| std::iter::from_fn(move || receive(socket));
        answers += sockets.iter().flat_map(drain).count();
    }
    let allowance = 5.0 + 5.0 * started.elapsed().as_secs_f64();
    assert!((5.0..=allowance).contains(&(answers as f64)), "{answers}");
}
