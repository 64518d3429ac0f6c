//! Measures a player's round trip to each region, before they ask for a match.
//!
//! The operator runs a [`Beacon`] in each region and at each relay. The game client gives their
//! [`Site`]s to a [`Prober`], and sends the [`PingVector`] it gets with its ticket. With the
//! `signed_pings` feature the client signs the vector and the server checks it.
//!
//! ```
//! use bevy_wonder::{RegionId, beacon::{Beacon, BeaconConfig, Prober, Site}};
//!
//! let beacon = Beacon::start(BeaconConfig::default())?;
//! let region = RegionId::new("eu-west-1")?;
//!
//! let pings = Prober::default().probe(&[Site::region(region.clone(), beacon.address())])?;
//! assert!(pings.get(&region).is_some());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod packet;
mod prober;
mod relay;
mod responder;
#[cfg(feature = "signed_pings")]
mod signed;
mod site;
mod vector;
mod wire;

pub use prober::{MAX_SITES, Prober};
pub use relay::RelayId;
pub use responder::{Beacon, BeaconConfig};
#[cfg(feature = "signed_pings")]
pub use signed::{
    DeviceCertificate, DeviceKey, InvalidKey, PingRefusal, PingVerifier, PlatformKey, PublicKey,
    VectorStamp, VerifiedPings,
};
pub use site::Site;
pub use vector::{MAX_REGIONS, Ping, PingVector};
pub use wire::Malformed;
