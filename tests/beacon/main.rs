//! Beacons, the prober and signed vectors, over real sockets on loopback.

#![cfg(feature = "beacon")]

#[path = "../support/damage.rs"]
mod damage;
mod probing;
mod responding;
#[cfg(feature = "signed_pings")]
mod signing;
mod vectors;

use bevy_wonder::RegionId;

fn region(name: &str) -> RegionId {
    RegionId::new(name).unwrap()
}
