//! The reasons to refuse a signed ping vector.

use serde::{Deserialize, Serialize};

/// Why a signed vector is refused. The first that applies is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum PingRefusal {
    /// The bytes are not a signed vector.
    #[error("the ping vector cannot be read")]
    Malformed,
    /// No trusted platform signed the certificate as it stands.
    #[error("the device certificate is not from a trusted platform")]
    Forged,
    /// The certified device did not sign the vector as it stands.
    #[error("the ping vector is not what the certified device signed")]
    Altered,
    /// The certificate names someone else.
    #[error("the ping vector is another player's")]
    AnotherPlayers,
    /// The device needs a new certificate.
    #[error("the device certificate has expired")]
    CertificateExpired,
    /// The vector would live longer than the verifier allows.
    #[error("the ping vector expires too far ahead; the device's clock may be fast")]
    Postdated,
    /// The vector is too old.
    #[error("the ping vector has expired")]
    Expired,
    /// The vector was accepted before.
    #[error("the ping vector has been used already")]
    Replayed,
}
