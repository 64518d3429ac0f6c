//! What a signed ping vector costs to make, to check and to refuse.
//!
//! Run it with `cargo bench --features signed_pings --bench signatures`.

use std::{
    hint::black_box,
    time::{Duration, Instant},
};

use bevy_wonder::{Clock, PlayerId, Timestamp, beacon::*};

const PLAYERS: u64 = 5_000;
const ROUNDS: usize = 7;

/// Signed vectors a second that one core must be able to check.
const TARGET_RATE: f64 = 5_000.0;

fn main() {
    let clock = Clock::manual(Timestamp::from_millis(1_700_000_000_000));
    let expires = clock.now() + Duration::from_secs(60);
    let platform = PlatformKey::generate();
    let pings: PingVector = (0..15_u8)
        .map(|index| {
            (
                format!("eu-west-{index}").parse().unwrap(),
                Ping::new(f32::from(index) * 12.0, 1.5, 0.0),
            )
        })
        .collect();
    let devices: Vec<_> = (0..PLAYERS)
        .map(|player| {
            let device = DeviceKey::generate();
            (
                platform.certify(player.into(), &device.public(), expires),
                device,
            )
        })
        .collect();
    let sign_all = || -> Vec<(&PlayerId, Vec<u8>)> {
        (devices.iter())
            .map(|(certificate, device)| {
                (
                    certificate.player(),
                    device.sign(certificate, &pings, expires),
                )
            })
            .collect()
    };

    let mut best = [f64::INFINITY; 5];
    for _ in 0..ROUNDS {
        let verifier = PingVerifier::new([platform.public()]).with_clock(clock.clone());
        let verify_all = |signed: &[(&PlayerId, Vec<u8>)]| -> Vec<_> {
            signed
                .iter()
                .map(|(player, bytes)| verifier.verify(bytes, player).unwrap().stamp)
                .collect()
        };
        let (first, sign) = timed(sign_all);
        let second = sign_all();
        let (_, new) = timed(|| verify_all(&first));
        let (_, known) = timed(|| verify_all(&second));
        let ((), malformed) = timed(|| {
            for (player, bytes) in &first {
                assert_eq!(
                    verifier.verify(&bytes[..bytes.len() - 1], player),
                    Err(PingRefusal::Malformed)
                );
            }
        });

        for (best, micros) in best.iter_mut().zip([sign, new, known, malformed]) {
            *best = best.min(micros);
        }
    }

    let steps = [
        "sign",
        "verify, new certificate",
        "verify, known certificate",
        "refuse, malformed",
    ];
    println!(
        "{} bytes a signed vector of 15 regions; best of {ROUNDS} rounds of {PLAYERS}",
        sign_all()[0].1.len()
    );
    for (step, micros) in steps.iter().zip(best) {
        println!(
            "{step:<26} {micros:>7.2} µs {:>10.0} a second",
            1e6 / micros
        );
    }
    let [_, new, known, ..] = best;
    println!(
        "the certificate cache makes a check {:.2} times as fast",
        new / known
    );
    println!(
        "{TARGET_RATE} new certificates a second take {:.2} of one core (target: under 1)",
        TARGET_RATE * new / 1e6
    );
}

/// The result, and the microseconds that it took for each player.
fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let started = Instant::now();
    let result = black_box(work());
    (
        result,
        started.elapsed().as_secs_f64() * 1e6 / PLAYERS as f64,
    )
}
