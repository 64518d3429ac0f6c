//! The settings that all of this crate's HTTP clients start from.

use std::sync::Arc;

use rustls::crypto::{CryptoProvider, ring};
use ureq::{
    Agent,
    config::ConfigBuilder,
    tls::{ClientCert, RootCerts, TlsConfig},
    typestate::AgentScope,
};

/// A client that follows no redirect, and takes any status as an answer.
pub(crate) fn config(roots: RootCerts, identity: Option<ClientCert>) -> ConfigBuilder<AgentScope> {
    let tls = TlsConfig::builder()
        .unversioned_rustls_crypto_provider(crypto_provider())
        .root_certs(roots)
        .client_cert(identity);
    Agent::config_builder()
        .tls_config(tls.build())
        .http_status_as_error(false)
        .max_redirects(0)
}

/// Naming the provider keeps TLS working in a game that links a second one.
#[allow(
    deprecated,
    reason = "ring has no post-quantum key exchange, but is what sqlx links too"
)]
pub(crate) fn crypto_provider() -> Arc<CryptoProvider> {
    Arc::new(ring::default_provider())
}
