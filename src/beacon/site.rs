//! Where a beacon is: in a region, or at a relay on the way to several regions.

use std::net::SocketAddr;

use serde::{Deserialize, Serialize};

use super::{relay::RelayId, vector::Ping};
use crate::RegionId;

/// A beacon to probe. The operator lists them, and the game sends the list to its clients.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Site {
    address: SocketAddr,
    place: Place,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Place {
    Region(RegionId),
    Relay {
        id: RelayId,
        onward: Vec<(RegionId, Ping)>,
    },
}

impl Site {
    /// A beacon beside a region's game servers. A region may have several.
    pub fn region(region: RegionId, address: SocketAddr) -> Self {
        Self {
            address,
            place: Place::Region(region),
        }
    }

    /// A beacon at a relay. `onward` is the relay's own path to each region, such as the
    /// [`PingVector`](super::PingVector) that a prober measured there.
    pub fn relay(
        id: RelayId,
        address: SocketAddr,
        onward: impl IntoIterator<Item = (RegionId, Ping)>,
    ) -> Self {
        let onward = onward.into_iter().collect();
        Self {
            address,
            place: Place::Relay { id, onward },
        }
    }

    /// Where its beacon listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The paths to regions that a player has, given their ping to this beacon.
    pub(super) fn paths(&self, ping: Ping) -> Vec<(RegionId, Ping)> {
        match &self.place {
            Place::Region(region) => vec![(region.clone(), ping)],
            Place::Relay { id, onward } => onward
                .iter()
                .map(|(region, leg)| (region.clone(), ping.followed_by(leg).via(id.clone())))
                .collect(),
        }
    }
}
