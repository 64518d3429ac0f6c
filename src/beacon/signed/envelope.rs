//! A signed vector on the wire: certificate, expiry, nonce, vector, signature.

use ed25519_dalek::{Signature, Signer, VerifyingKey};

use super::{DeviceCertificate, DeviceKey, VectorStamp};
use crate::{
    Timestamp,
    beacon::{
        PingVector,
        wire::{Malformed, Reader},
    },
};

const FORMAT: u8 = 1;

impl DeviceKey {
    /// Signs a vector for one ticket, and gives the bytes to send with it.
    ///
    /// `expires` should be about a minute away, on the server's clock if the device's may be
    /// wrong. Each call gives different bytes, so one vector can be signed again for another
    /// ticket.
    pub fn sign(
        &self,
        certificate: &DeviceCertificate,
        pings: &PingVector,
        expires: Timestamp,
    ) -> Vec<u8> {
        let mut bytes = vec![FORMAT];
        bytes.extend(certificate.to_bytes());
        bytes.extend(expires.as_millis().to_le_bytes());
        bytes.extend(rand::random::<[u8; 8]>());
        bytes.extend(pings.to_bytes());
        bytes.extend(self.0.sign(&digest(&bytes)).to_bytes());
        bytes
    }
}

/// A signed vector that has been read and not yet checked.
pub(super) struct Envelope {
    pub(super) certificate: DeviceCertificate,
    pub(super) expires: Timestamp,
    pub(super) pings: PingVector,
    digest: [u8; 32],
    signature: Signature,
}

impl Envelope {
    pub(super) fn read(bytes: &[u8]) -> Result<Self, Malformed> {
        let (body, signature) = bytes.split_last_chunk().ok_or(Malformed)?;
        let mut reader = Reader::of_format(FORMAT, body)?;
        let certificate = DeviceCertificate::read(&mut reader)?;
        let expires = Timestamp::from_millis(u64::from_le_bytes(reader.array()?));
        let _nonce: [u8; 8] = reader.array()?;
        // The vector is bounded and must end the body, so oversized input is never hashed.
        let pings = PingVector::from_bytes(reader.0)?;
        Ok(Self {
            certificate,
            expires,
            pings,
            digest: digest(body),
            signature: Signature::from_bytes(signature),
        })
    }

    /// Whether the certificate's device signed exactly these bytes.
    pub(super) fn has_valid_signature(&self) -> bool {
        VerifyingKey::from_bytes(&self.certificate.device)
            .and_then(|device| device.verify_strict(&self.digest, &self.signature))
            .is_ok()
    }

    /// The id leaves the signature out, so another signature on the same body is the same vector.
    pub(super) fn stamp(&self) -> VectorStamp {
        let id = uuid::Uuid::from_bytes(std::array::from_fn(|index| self.digest[index]));
        VectorStamp {
            expires: self.expires,
            id,
        }
    }
}

fn digest(body: &[u8]) -> [u8; 32] {
    blake3::derive_key("bevy_wonder signed ping vector", body)
}
