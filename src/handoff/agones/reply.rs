//! Reads the allocator service's replies.

use std::net::{IpAddr, SocketAddr};

use rustls::CertificateError;
use serde::Deserialize;
use ureq::http::StatusCode;

use crate::{
    RegionId,
    handoff::{
        AllocationError, GameServer,
        http::{self, quote},
    },
};

/// Agones says this when no server is ready, under whichever status it is set to use.
const NO_SERVER: &str = "no available GameServer";
/// Agones says this under status 500 when it cannot mark a server as allocated, usually because
/// something else changed the server first.
const UPDATE_CONFLICT: &str = "could not update the selected GameServer";
/// Agones says this under status 500 when the request fails validation.
const INVALID_REQUEST: &str = " is invalid: ";
/// In such a message, this comes after a long dump of the selector and before the cause.
const INVALID_LABEL: &str = "Error converting label selector: ";

/// Which of a game server's addresses the matchmaker calls its desk at.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub enum DeskAddress {
    /// The address that players connect to. The firewall must let the matchmaker's TCP through.
    #[default]
    Public,
    /// The Kubernetes node's `InternalIP`, for a matchmaker on the same private network.
    NodeInternal,
    /// The pod's own IP, for a matchmaker that can reach pods. The desk's port must have
    /// `portPolicy: None`, so that Agones reports the container's port and not the host's.
    Pod,
}

/// Which of an allocated server's addresses and ports to use.
#[derive(Clone)]
pub(super) struct Endpoints {
    pub(super) game_port: String,
    pub(super) desk_port: String,
    pub(super) desk_address: DeskAddress,
}

pub(super) fn read(status: StatusCode, body: &[u8]) -> Result<AllocatedServer, AllocationError> {
    if status != StatusCode::OK {
        return Err(status_error(status, body));
    }
    let server: AllocatedServer = serde_json::from_slice(body).map_err(|error| {
        AllocationError::Unavailable(format!("Agones' reply: {}", quote(&error.to_string())))
    })?;
    // A service that is set to answer 200 when no server is ready sends a reply with empty fields.
    if server.game_server_name.is_empty() {
        return Err(AllocationError::NoCapacity);
    }
    Ok(server)
}

/// The error for a request that got no reply.
pub(super) fn request_error(error: ureq::Error) -> AllocationError {
    if is_name_mismatch(&error) {
        return AllocationError::Misconfigured(
            "the allocator service's certificate does not name the endpoint's host. Helm's default \
             one names no host: set `agones.allocator.service.loadBalancerIP`, or replace the \
             secret `allocator-tls`"
                .into(),
        );
    }
    http::request_error("Agones", &error)
}

fn is_name_mismatch(error: &ureq::Error) -> bool {
    let ureq::Error::Io(error) = error else {
        return false;
    };
    matches!(
        error.get_ref().and_then(|cause| cause.downcast_ref()),
        Some(rustls::Error::InvalidCertificate(
            CertificateError::NotValidForName | CertificateError::NotValidForNameContext { .. }
        ))
    )
}

fn status_error(status: StatusCode, body: &[u8]) -> AllocationError {
    // A proxy in front of the service answers in HTML, which leaves only the status.
    let ErrorBody { message } = serde_json::from_slice(body).unwrap_or_default();
    if let Some((_, cause)) = message.split_once(INVALID_LABEL) {
        return AllocationError::Misconfigured(format!("Agones refuses a label: {}", quote(cause)));
    }
    let text = format!("Agones answered {status}: {}", quote(&message));
    match status {
        _ if message.contains(NO_SERVER) => AllocationError::NoCapacity,
        _ if message.contains(UPDATE_CONFLICT) => AllocationError::Contended,
        _ if message.contains(INVALID_REQUEST) => AllocationError::Misconfigured(text),
        _ => http::status_error(status, text),
    }
}

#[derive(Default, Deserialize)]
struct ErrorBody {
    message: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct AllocatedServer {
    pub(super) game_server_name: String,
    address: String,
    #[serde(default)]
    addresses: Vec<TypedAddress>,
    #[serde(default)]
    ports: Vec<Port>,
}

#[derive(Deserialize)]
struct TypedAddress {
    r#type: String,
    address: String,
}

#[derive(Deserialize)]
struct Port {
    #[serde(default)]
    name: String,
    port: u16,
}

impl AllocatedServer {
    pub(super) fn with_desk(
        self,
        endpoints: &Endpoints,
        region: &RegionId,
    ) -> Result<GameServer, AllocationError> {
        let address = SocketAddr::new(self.public_ip()?, self.port(&endpoints.game_port, "udp")?);
        let desk = SocketAddr::new(
            self.desk_ip(endpoints.desk_address)?,
            self.port(&endpoints.desk_port, "tcp")?,
        );
        Ok(GameServer::new(
            self.game_server_name,
            region.clone(),
            address,
            desk,
        ))
    }

    /// Players are told the main address even if it is a host name, which a certificate may need.
    pub(super) fn without_desk(
        self,
        endpoints: &Endpoints,
        region: &RegionId,
    ) -> Result<GameServer, AllocationError> {
        if self.address.is_empty() {
            return Err(self.lacks("address"));
        }
        let port = self.port(&endpoints.game_port, "udp")?;
        let address = http::host_and_port(&self.address, port);
        let mut server = GameServer::without_desk(&self.game_server_name, region.clone(), &address);
        if let Ok(ip) = self.public_ip() {
            server.address = SocketAddr::new(ip, port);
        }
        Ok(server)
    }

    /// The main address is a host name on some clouds, and a netcode token can hold only an IP address.
    fn public_ip(&self) -> Result<IpAddr, AllocationError> {
        (self.address.parse().ok())
            .or_else(|| self.ip_of_type("ExternalIP"))
            .or_else(|| self.ip_of_type("InternalIP"))
            .ok_or_else(|| self.lacks("IP address"))
    }

    fn desk_ip(&self, address: DeskAddress) -> Result<IpAddr, AllocationError> {
        let wanted = match address {
            DeskAddress::Public => return self.public_ip(),
            DeskAddress::NodeInternal => "InternalIP",
            DeskAddress::Pod => "PodIP",
        };
        self.ip_of_type(wanted).ok_or_else(|| self.lacks(wanted))
    }

    fn ip_of_type(&self, wanted: &str) -> Option<IpAddr> {
        self.addresses
            .iter()
            .filter(|entry| entry.r#type == wanted)
            .find_map(|entry| entry.address.parse().ok())
    }

    /// Agones splits a `TCPUDP` port in two, and adds `-tcp` and `-udp` to its name.
    fn port(&self, name: &str, protocol: &str) -> Result<u16, AllocationError> {
        let named = |name: &str| self.ports.iter().find(|port| port.name == name);
        let port = named(name).or_else(|| named(&format!("{name}-{protocol}")));
        port.map(|port| port.port)
            .ok_or_else(|| self.lacks(&format!("port named {name:?}")))
    }

    fn lacks(&self, what: &str) -> AllocationError {
        let name = quote(&self.game_server_name);
        AllocationError::Misconfigured(format!("the game server {name} has no {what}"))
    }
}
