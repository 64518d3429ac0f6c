//! What the allocators that call a service over HTTP have in common.

use std::time::Duration;

use rustls::{
    RootCertStore,
    pki_types::{CertificateDer, pem::PemObject},
};
use ureq::{
    Agent, RequestBuilder,
    http::{StatusCode, Uri},
    tls::{Certificate, ClientCert, RootCerts},
    typestate::WithBody,
};

use super::AllocationError;
use crate::{Printable, http_client};

/// Kubernetes allows an object 256 KiB of annotations, and Agones' reply repeats them.
const MAX_REPLY_BYTES: u64 = 1024 * 1024;

const MAX_QUOTED_CHARACTERS: usize = 200;

/// A client that uses no proxy, since an allocator's service is mostly on a private network.
pub(super) fn agent(roots: RootCerts, identity: Option<ClientCert>) -> Agent {
    let config = http_client::config(roots, identity).proxy(None);
    config.build().new_agent()
}

/// The URL, if it has one of these schemes, a host, and no password.
pub(super) fn plain_url(url: &str, schemes: &[&str]) -> Option<Uri> {
    let url: Uri = url.parse().ok()?;
    let (scheme, authority) = url.scheme_str().zip(url.authority())?;
    // `Uri` takes a port that is no number as no port at all.
    let plain = match authority.port_u16() {
        Some(port) => format!("{}:{port}", authority.host()),
        None => authority.host().to_owned(),
    };
    let is_plain = !authority.host().is_empty() && authority.as_str() == plain;
    (schemes.contains(&scheme) && is_plain).then_some(url)
}

/// Sends a JSON body, and reads the whole reply within the time-out.
pub(super) fn post(
    request: RequestBuilder<WithBody>,
    body: &str,
    timeout: Duration,
) -> Result<(StatusCode, Vec<u8>), ureq::Error> {
    let request = request.config().timeout_global(Some(timeout)).build();
    let mut response = request.content_type("application/json").send(body)?;
    let reply = response.body_mut().with_config().limit(MAX_REPLY_BYTES);
    let reply = reply.read_to_vec()?;
    Ok((response.status(), reply))
}

/// The error for a request that got no reply from `service`.
pub(super) fn request_error(service: &str, error: &ureq::Error) -> AllocationError {
    match error {
        ureq::Error::Timeout(_) => AllocationError::TimedOut,
        _ => AllocationError::Unavailable(format!("{service}: {}", quote(&error.to_string()))),
    }
}

/// What a status means when the reply says no more. `text` describes the reply.
pub(super) fn status_error(status: StatusCode, text: String) -> AllocationError {
    match status {
        StatusCode::TOO_MANY_REQUESTS => AllocationError::NoCapacity,
        StatusCode::CONFLICT => AllocationError::Contended,
        StatusCode::REQUEST_TIMEOUT | StatusCode::GATEWAY_TIMEOUT => AllocationError::TimedOut,
        _ if status.is_server_error() => AllocationError::Unavailable(text),
        _ => AllocationError::Misconfigured(text),
    }
}

/// Makes a service's text short and safe for a log.
pub(super) fn quote(text: &str) -> String {
    Printable(&text.chars().take(MAX_QUOTED_CHARACTERS).collect::<String>()).to_string()
}

/// A host and a port as one text, with an IPv6 address in brackets.
pub(super) fn host_and_port(host: &str, port: u16) -> String {
    match host.parse::<std::net::Ipv6Addr>() {
        Ok(_) => format!("[{host}]:{port}"),
        Err(_) => format!("{host}:{port}"),
    }
}

/// The certificates in a PEM file, if it has some and all can be parsed. `ureq` would skip a bad one.
pub(super) fn certificates(pem: &[u8]) -> Option<Vec<Certificate<'static>>> {
    let list: Vec<_> = CertificateDer::pem_slice_iter(without_byte_order_mark(pem))
        .collect::<Result<_, _>>()
        .ok()?;
    let (valid, invalid) = RootCertStore::empty().add_parsable_certificates(list.clone());
    let list = list.iter().map(|der| Certificate::from_der(der).to_owned());
    (valid > 0 && invalid == 0).then(|| list.collect())
}

pub(super) fn without_byte_order_mark(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)
}
