//! Reads the allocator service's answers.

use std::net::{IpAddr, SocketAddr};

use serde::Deserialize;
use ureq::http::StatusCode;

use crate::{
    Printable, RegionId,
    handoff::{AllocationError, GameServer},
};

/// Agones says this when no server is ready, under whichever status it is set to use.
const NO_SERVER: &str = "no available GameServer";

const MAX_QUOTED_CHARACTERS: usize = 200;

#[derive(Clone)]
pub(super) struct PortNames {
    pub(super) game: String,
    pub(super) desk: String,
}

pub(super) fn read(
    status: StatusCode,
    body: &[u8],
    ports: &PortNames,
    region: &RegionId,
) -> Result<GameServer, AllocationError> {
    if status != StatusCode::OK {
        return Err(refusal(status, body));
    }
    let allocated: Allocated = serde_json::from_slice(body).map_err(|error| {
        AllocationError::Unavailable(format!("Agones' reply: {}", quote(&error.to_string())))
    })?;
    let ip = allocated
        .ip()
        .ok_or_else(|| allocated.lacks("IP address"))?;
    let address = SocketAddr::new(ip, allocated.port(&ports.game)?);
    let desk = SocketAddr::new(ip, allocated.port(&ports.desk)?);
    Ok(GameServer::new(
        allocated.game_server_name,
        region.clone(),
        address,
        desk,
    ))
}

pub(super) fn failure(error: ureq::Error) -> AllocationError {
    match error {
        ureq::Error::Timeout(_) => AllocationError::TimedOut,
        error => AllocationError::Unavailable(format!("Agones: {}", quote(&error.to_string()))),
    }
}

fn refusal(status: StatusCode, body: &[u8]) -> AllocationError {
    // A proxy in front of the service answers in HTML, which leaves only the status.
    let Status { message } = serde_json::from_slice(body).unwrap_or_default();
    let said = format!("Agones answered {status}: {}", quote(&message));
    match status {
        _ if message.contains(NO_SERVER) => AllocationError::NoCapacity,
        StatusCode::TOO_MANY_REQUESTS => AllocationError::NoCapacity,
        StatusCode::CONFLICT => AllocationError::Contended,
        StatusCode::REQUEST_TIMEOUT | StatusCode::GATEWAY_TIMEOUT => AllocationError::TimedOut,
        _ if status.is_server_error() => AllocationError::Unavailable(said),
        _ => AllocationError::Misconfigured(said),
    }
}

/// The other side's words, made short and safe for a log.
fn quote(text: &str) -> String {
    Printable(&text.chars().take(MAX_QUOTED_CHARACTERS).collect::<String>()).to_string()
}

#[derive(Default, Deserialize)]
struct Status {
    message: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Allocated {
    game_server_name: String,
    address: String,
    #[serde(default)]
    addresses: Vec<NodeAddress>,
    #[serde(default)]
    ports: Vec<Port>,
}

#[derive(Deserialize)]
struct NodeAddress {
    r#type: String,
    address: String,
}

#[derive(Deserialize)]
struct Port {
    #[serde(default)]
    name: String,
    port: u16,
}

impl Allocated {
    /// The main address is a host name on some clouds, and a token can hold only an IP address.
    fn ip(&self) -> Option<IpAddr> {
        let of_type = |wanted| {
            self.addresses
                .iter()
                .filter(move |node| node.r#type == wanted)
        };
        let others = of_type("ExternalIP")
            .chain(of_type("InternalIP"))
            .map(|node| &node.address);
        [&self.address]
            .into_iter()
            .chain(others)
            .find_map(|address| address.parse().ok())
    }

    fn port(&self, name: &str) -> Result<u16, AllocationError> {
        let port = self.ports.iter().find(|port| port.name == name);
        port.map(|port| port.port)
            .ok_or_else(|| self.lacks(&format!("port named {name:?}")))
    }

    fn lacks(&self, what: &str) -> AllocationError {
        let name = quote(&self.game_server_name);
        AllocationError::Misconfigured(format!("the game server {name} has no {what}"))
    }
}
