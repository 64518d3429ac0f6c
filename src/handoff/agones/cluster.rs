//! One cluster's allocator service: how to reach it, and what to ask of it.

use std::{collections::BTreeMap, fmt, sync::Arc, time::Duration};

use rustls::{
    RootCertStore,
    crypto::ring,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    sign::CertifiedKey,
};
use serde_json::{Value, json};
use tracing::warn;
use ureq::{
    Agent,
    http::Uri,
    tls::{Certificate, ClientCert, PrivateKey, RootCerts, TlsConfig},
};
use uuid::Uuid;

use super::reply::{self, DeskAddress, Endpoints};
use crate::{
    RegionId,
    handoff::{AllocationError, GameServer},
};

const MATCH_LABEL: &str = "bevy-wonder/match";
const ATTEMPT_LABEL: &str = "bevy-wonder/attempt";

/// Kubernetes allows an object 256 KiB of annotations, and the reply repeats them.
const MAX_REPLY_BYTES: u64 = 1024 * 1024;

/// The allocator service of one Agones cluster, and which of its servers to take.
///
/// By default that is any ready server in the namespace `default`, with ports named `default` for
/// players and `desk` for rosters.
#[derive(Clone)]
pub struct AgonesCluster {
    url: String,
    agent: Agent,
    namespace: String,
    labels: BTreeMap<String, String>,
    endpoints: Endpoints,
}

impl AgonesCluster {
    /// The service at `endpoint`, such as `https://allocator.example:443`.
    ///
    /// The other arguments are PEM: the authority that signed the service's certificate, which is
    /// the only one trusted, and this client's certificate and key.
    pub fn new(
        endpoint: &str,
        authority: &[u8],
        certificate: &[u8],
        key: &[u8],
    ) -> Result<Self, InvalidCluster> {
        let url = format!(
            "{}/gameserverallocation",
            endpoint.trim().trim_end_matches('/')
        );
        let is_plain_https = |uri: Uri| {
            uri.scheme_str() == Some("https")
                && uri.path().ends_with("/gameserverallocation")
                && uri
                    .authority()
                    .is_some_and(|host| !host.as_str().contains('@'))
        };
        if !url.parse().is_ok_and(is_plain_https) {
            return Err(InvalidCluster::Endpoint);
        }

        let config = Agent::config_builder()
            .tls_config(mutual_tls(authority, certificate, key)?)
            .http_status_as_error(false)
            .max_redirects(0)
            .proxy(None);
        Ok(Self {
            url,
            agent: config.build().new_agent(),
            namespace: "default".into(),
            labels: BTreeMap::new(),
            endpoints: Endpoints {
                game_port: "default".into(),
                desk_port: "desk".into(),
                desk_address: DeskAddress::default(),
            },
        })
    }

    /// Takes servers from this Kubernetes namespace.
    pub fn with_namespace(mut self, namespace: impl Into<String>) -> Self {
        self.namespace = namespace.into();
        self
    }

    /// Takes only servers with this label, such as `agones.dev/fleet`.
    pub fn with_label(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.labels.insert(key.into(), value.into());
        self
    }

    /// The names of the players' port and the desk's port in the `GameServer` spec.
    ///
    /// Of a `TCPUDP` port, players get the UDP half and the desk gets the TCP half.
    pub fn with_ports(mut self, game: impl Into<String>, desk: impl Into<String>) -> Self {
        self.endpoints.game_port = game.into();
        self.endpoints.desk_port = desk.into();
        self
    }

    /// Calls a server's desk at this one of its addresses, in place of the players' address.
    pub fn with_desk_address(mut self, address: DeskAddress) -> Self {
        self.endpoints.desk_address = address;
        self
    }

    /// Agones answers a misspelt namespace or label as it answers a full fleet.
    pub(super) fn warn_of_no_match(&self, region: &RegionId) {
        warn!(
            %region,
            namespace = ?self.namespace,
            labels = ?self.labels,
            "Agones has given this process no game server yet; unless the fleet is full, the namespace or a label is wrong"
        );
    }

    pub(super) fn allocate(
        &self,
        match_id: Uuid,
        attempt: usize,
        region: &RegionId,
        timeout: Duration,
    ) -> Result<GameServer, AllocationError> {
        let post = self
            .agent
            .post(&self.url)
            .config()
            .timeout_global(Some(timeout))
            .build();
        let mut response = post
            .send_json(self.request(match_id, attempt))
            .map_err(reply::request_error)?;
        let body = response
            .body_mut()
            .with_config()
            .limit(MAX_REPLY_BYTES)
            .read_to_vec();
        reply::read(
            response.status(),
            &body.map_err(reply::request_error)?,
            &self.endpoints,
            region,
        )
    }

    /// Agones has no idempotency key. So the server is labelled with the match, and the first
    /// selector finds it again if the reply to an earlier request was lost. The attempt is in the
    /// labels too, so that a server that was given up on is not found.
    fn request(&self, match_id: Uuid, attempt: usize) -> Value {
        let match_labels = BTreeMap::from([
            (MATCH_LABEL.to_owned(), match_id.to_string()),
            (ATTEMPT_LABEL.to_owned(), attempt.to_string()),
        ]);
        let all_labels: BTreeMap<_, _> = self.labels.iter().chain(&match_labels).collect();
        json!({
            "namespace": self.namespace,
            "gameServerSelectors": [
                { "matchLabels": all_labels, "gameServerState": "ALLOCATED" },
                { "matchLabels": self.labels, "gameServerState": "READY" },
            ],
            "metadata": { "labels": match_labels },
        })
    }
}

/// Checks everything now: `ureq` would skip a bad authority, and panic on a bad key at first use.
fn mutual_tls(
    authority: &[u8],
    certificate: &[u8],
    key: &[u8],
) -> Result<TlsConfig, InvalidCluster> {
    #[allow(
        deprecated,
        reason = "ring has no post-quantum key exchange, but is what sqlx links too"
    )]
    let provider = Arc::new(ring::default_provider());
    let [authority, certificate, key] = [authority, certificate, key]
        .map(|pem| pem.strip_prefix("\u{feff}".as_bytes()).unwrap_or(pem));

    let roots = certificates(authority).ok_or(InvalidCluster::Authority)?;
    let chain = certificates(certificate).ok_or(InvalidCluster::Certificate)?;
    let der = PrivateKeyDer::from_pem_slice(key).map_err(|_| InvalidCluster::Key)?;
    CertifiedKey::from_der(chain.clone(), der, &provider).map_err(|_| InvalidCluster::Key)?;
    let key = PrivateKey::from_pem(key).map_err(|_| InvalidCluster::Key)?;

    let [roots, chain] = [roots, chain].map(|list| -> Vec<_> {
        list.iter()
            .map(|der| Certificate::from_der(der).to_owned())
            .collect()
    });
    Ok(TlsConfig::builder()
        .unversioned_rustls_crypto_provider(provider)
        .root_certs(RootCerts::new_with_certs(&roots))
        .client_cert(Some(ClientCert::new_with_certs(&chain, key)))
        .build())
}

/// The certificates in a PEM file, if it has some and all can be parsed.
fn certificates(pem: &[u8]) -> Option<Vec<CertificateDer<'static>>> {
    let list: Vec<_> = CertificateDer::pem_slice_iter(pem)
        .collect::<Result<_, _>>()
        .ok()?;
    let (valid, invalid) = RootCertStore::empty().add_parsable_certificates(list.clone());
    (valid > 0 && invalid == 0).then_some(list)
}

impl fmt::Debug for AgonesCluster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AgonesCluster")
            .field("url", &self.url)
            .field("namespace", &self.namespace)
            .field("labels", &self.labels)
            .finish_non_exhaustive()
    }
}

/// Which argument of [`AgonesCluster::new`] is wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InvalidCluster {
    /// The endpoint.
    #[error("the endpoint must be an https:// URL with no password or query")]
    Endpoint,
    /// The service's authority.
    #[error("the authority is not a PEM certificate")]
    Authority,
    /// The client's certificate.
    #[error("the client certificate is not a PEM certificate")]
    Certificate,
    /// The client's key.
    #[error("the client key is not the PEM private key of an X.509 v3 client certificate")]
    Key,
}
