use bevy_wonder::beacon::{MAX_REGIONS, Ping, PingVector, Site};
use proptest::{collection::vec, option, prelude::*};

use crate::{
    damage::{altered, check, misshapen},
    region,
};

pub fn sample() -> PingVector {
    PingVector::from_iter([
        (region("eu"), Ping::new(24.5, 1.2, 0.0)),
        (
            region("us"),
            Ping::new(88.0, 3.0, 0.125).via("ny".parse().unwrap()),
        ),
    ])
}

#[test]
fn the_wire_form_is_fixed() {
    let bytes = b"\x01\x02\x02eu\xf5\x00\x0c\x00\x00\x00\x02us\x70\x03\x1e\x00\x19\x02ny";
    assert_eq!(sample().to_bytes(), bytes);
}

#[test]
fn any_vector_survives_the_wire() {
    let path = ("[a-zé-]{1,40}", any::<[f32; 3]>(), option::of(any::<u64>()));
    check(100, vec(path, 0..80), |paths| {
        let pings =
            PingVector::from_iter(paths.into_iter().map(|(name, [rtt, jitter, loss], relay)| {
                let ping = Ping::new(rtt, jitter, loss);
                (
                    region(&name),
                    relay.map(Into::into).into_iter().fold(ping, Ping::via),
                )
            }));
        assert_eq!(PingVector::from_bytes(&pings.to_bytes()), Ok(pings));
    });
}

#[test]
fn damaged_bytes_are_refused_or_give_sane_figures() {
    let good = sample().to_bytes();
    check(2_000, misshapen(&good), |bytes| {
        assert!(PingVector::from_bytes(&bytes).is_err())
    });
    check(2_000, altered(&good), |bytes| {
        for (_, ping) in PingVector::from_bytes(&bytes).unwrap_or_default() {
            assert!(ping.loss() <= 1.0);
        }
    });
}

#[test]
fn a_region_named_twice_is_refused() {
    assert!(PingVector::from_bytes(b"\x01\x02\x02eu\0\0\0\0\0\0\x02us\0\0\0\0\0\0").is_ok());
    assert!(PingVector::from_bytes(b"\x01\x02\x02eu\0\0\0\0\0\0\x02EU\0\0\0\0\0\0").is_err());
}

#[test]
fn figures_out_of_range_are_held_to_it() {
    let figures = |ping: Ping| [ping.rtt_ms(), ping.jitter_ms(), ping.loss()];
    assert_eq!(
        figures(Ping::new(f32::NAN, f32::INFINITY, f32::NAN)),
        [6553.5, 6553.5, 1.0]
    );
    assert_eq!(figures(Ping::new(-5.0, -5.0, -5.0)), [0.0; 3]);
}

#[test]
fn of_too_many_regions_the_nearest_stay() {
    let pings: PingVector = (0..200_u64)
        .rev()
        .map(|ms| (ms.into(), Ping::new(ms as f32, 0.0, 0.0)))
        .collect();
    assert_eq!(pings.iter().len(), MAX_REGIONS);
    assert!(
        pings
            .iter()
            .all(|(_, ping)| ping.rtt_ms() < MAX_REGIONS as f32)
    );
}

#[test]
fn sites_can_be_sent_to_clients() {
    let site = Site::relay(
        "ny".parse().unwrap(),
        "127.0.0.1:7350".parse().unwrap(),
        sample(),
    );
    let json = serde_json::to_string(&site).unwrap();
    assert_eq!(serde_json::from_str::<Site>(&json).unwrap(), site);
}
