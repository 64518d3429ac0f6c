//! Signed ping vectors: a platform key certifies a player's device key, which signs the vector.

mod certificate;
mod envelope;
mod key;
mod refusal;
mod replay;
mod verifier;

pub use certificate::DeviceCertificate;
pub use key::{DeviceKey, InvalidKey, PlatformKey, PublicKey};
pub use refusal::PingRefusal;
pub use replay::VectorStamp;
pub use verifier::{PingVerifier, VerifiedPings};
