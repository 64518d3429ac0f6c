//! One cluster's allocator service: how to reach it, and what to ask of it.

use std::{collections::BTreeMap, fmt, time::Duration};

use rustls::{
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    sign::CertifiedKey,
};
use serde_json::{Value, json};
use tracing::warn;
use ureq::{
    Agent,
    tls::{ClientCert, PrivateKey, RootCerts},
};
use uuid::Uuid;

use super::{
    annotations::Annotations,
    reply::{self, AllocatedServer, DeskAddress, Endpoints},
};
use crate::{
    RegionId,
    handoff::{AllocationError, Roster, http},
    http_client,
};

const MATCH_LABEL: &str = "bevy-wonder/match";
const ATTEMPT_LABEL: &str = "bevy-wonder/attempt";

type Labels = BTreeMap<String, String>;

/// The allocator service of one Agones cluster, and which of its servers to take.
///
/// By default that is any ready server in the namespace `default`, with ports named `default` for
/// players and `desk` for rosters.
#[derive(Clone)]
pub struct AgonesCluster {
    url: String,
    agent: Agent,
    namespace: String,
    labels: Labels,
    /// For each of these labels, the tag that gives its value.
    label_tags: BTreeMap<String, String>,
    pub(super) endpoints: Endpoints,
}

impl AgonesCluster {
    /// The names of the two ports in the `GameServer` spec, unless others are given.
    pub(crate) const GAME_PORT: &str = "default";
    pub(crate) const DESK_PORT: &str = "desk";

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
        let url = Self::allocation_url(endpoint)?;
        let roots = http::certificates(authority).ok_or(InvalidCluster::Authority)?;
        let identity = client_identity(certificate, key)?;
        Ok(Self {
            url,
            agent: http::agent(RootCerts::new_with_certs(&roots), Some(identity)),
            namespace: "default".into(),
            labels: Labels::new(),
            label_tags: BTreeMap::new(),
            endpoints: Endpoints {
                game_port: Self::GAME_PORT.into(),
                desk_port: Self::DESK_PORT.into(),
                desk_address: DeskAddress::default(),
            },
        })
    }

    pub(crate) fn allocation_url(endpoint: &str) -> Result<String, InvalidCluster> {
        let url = format!(
            "{}/gameserverallocation",
            endpoint.trim().trim_end_matches('/')
        );
        match http::plain_url(&url, &["https"]) {
            Some(parsed) if parsed.path().ends_with("/gameserverallocation") => Ok(url),
            _ => Err(InvalidCluster::Endpoint),
        }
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

    /// Takes only servers whose `label` has the match's [value of a tag](Roster::tag_value), such
    /// as the build. A match without a value gets no server.
    ///
    /// Players choose their tags, so use a label that only the fleets meant for them have.
    #[must_use]
    pub fn with_label_from_tag(mut self, label: impl Into<String>, tag: impl Into<String>) -> Self {
        self.label_tags.insert(label.into(), tag.into());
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
    pub(super) fn warn_of_no_match(&self, region: &RegionId, roster: &Roster) {
        warn!(
            %region,
            namespace = ?self.namespace,
            labels = ?self.labels_for(roster).unwrap_or_default(),
            "Agones has given this process no game server yet; unless the fleet is full, the namespace or a label is wrong"
        );
    }

    /// Agones has no idempotency key. So the server is labelled with the match, and the first
    /// selector finds it again if the reply to an earlier request was lost. The attempt is in the
    /// labels too, so that a server that was given up on is not found.
    pub(super) fn allocate(
        &self,
        roster: &Roster,
        attempt: usize,
        annotations: &Annotations,
        timeout: Duration,
    ) -> Result<AllocatedServer, AllocationError> {
        let labels = self.labels_for(roster)?;
        let match_labels = Labels::from([
            (MATCH_LABEL.into(), roster.match_id.to_string()),
            (ATTEMPT_LABEL.into(), attempt.to_string()),
        ]);
        let all_labels: BTreeMap<_, _> = labels.iter().chain(&match_labels).collect();
        let request = json!({
            "namespace": self.namespace,
            "gameServerSelectors": [
                { "matchLabels": all_labels, "gameServerState": "ALLOCATED" },
                { "matchLabels": labels, "gameServerState": "READY" },
            ],
            "metadata": { "labels": match_labels, "annotations": annotations },
        });
        self.post(&request, timeout)
    }

    /// Changes the annotations of a match's server by allocating it again. No ready server is taken.
    pub(super) fn annotate(
        &self,
        match_id: Uuid,
        annotations: &Annotations,
        timeout: Duration,
    ) -> Result<AllocatedServer, AllocationError> {
        let mut labels = self.labels.clone();
        labels.insert(MATCH_LABEL.into(), match_id.to_string());
        let request = json!({
            "namespace": self.namespace,
            "gameServerSelectors": [{ "matchLabels": labels, "gameServerState": "ALLOCATED" }],
            "metadata": { "annotations": annotations },
        });
        self.post(&request, timeout)
    }

    fn labels_for(&self, roster: &Roster) -> Result<Labels, AllocationError> {
        let mut labels = self.labels.clone();
        for (label, tag) in &self.label_tags {
            let value = roster.tag_value(tag).ok_or_else(|| {
                let cause = format!("the match has no single value of the tag {tag:?}");
                AllocationError::Misconfigured(cause)
            })?;
            labels.insert(label.clone(), value.into());
        }
        Ok(labels)
    }

    fn post(&self, request: &Value, timeout: Duration) -> Result<AllocatedServer, AllocationError> {
        let reply = http::post(self.agent.post(&self.url), &request.to_string(), timeout);
        let (status, body) = reply.map_err(reply::request_error)?;
        reply::read(status, &body)
    }
}

/// Checks the key now, since `ureq` would panic on a bad one at first use.
fn client_identity(certificate: &[u8], key: &[u8]) -> Result<ClientCert, InvalidCluster> {
    let chain = http::certificates(certificate).ok_or(InvalidCluster::Certificate)?;
    let key = http::without_byte_order_mark(key);
    let der = PrivateKeyDer::from_pem_slice(key).map_err(|_| InvalidCluster::Key)?;
    let ders = chain
        .iter()
        .map(|it| CertificateDer::from(it.der().to_vec()));
    CertifiedKey::from_der(ders.collect(), der, &http_client::crypto_provider())
        .map_err(|_| InvalidCluster::Key)?;
    let key = PrivateKey::from_pem(key).map_err(|_| InvalidCluster::Key)?;
    Ok(ClientCert::new_with_certs(&chain, key))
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
