//! A platform's signed statement that a device key belongs to a player.

use std::{fmt, str::FromStr};

use ed25519_dalek::{Signature, Signer};

use super::key::{InvalidKey, PlatformKey, PublicKey, from_text, to_text};
use crate::{
    PlayerId, Timestamp,
    beacon::wire::{Malformed, Reader, write_text},
};

const FORMAT: u8 = 1;
const LABEL: &str = "wonder-certificate";

/// Keeps a certificate's signature from being valid for anything else that the key signs.
const CONTEXT: &[u8] = b"bevy_wonder device certificate";

/// Binds a device's key to one player until it expires. It holds no secret, and displays as the
/// text it parses.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeviceCertificate {
    /// The start of the platform's key, so that a verifier that trusts several tries only one.
    issuer: [u8; 4],
    pub(super) device: [u8; 32],
    expires: Timestamp,
    player: PlayerId,
    signature: [u8; 64],
}

impl PlatformKey {
    /// Certifies that `device` is `player`'s. Call it once the player has logged in.
    pub fn certify(
        &self,
        player: PlayerId,
        device: &PublicKey,
        expires: Timestamp,
    ) -> DeviceCertificate {
        let mut certificate = DeviceCertificate {
            issuer: issuer_of(&self.public()),
            device: device.0.to_bytes(),
            expires,
            player,
            signature: [0; 64],
        };
        certificate.signature = self.0.sign(&certificate.signed_message()).to_bytes();
        certificate
    }
}

impl DeviceCertificate {
    /// The player that it names.
    pub fn player(&self) -> &PlayerId {
        &self.player
    }

    /// When it stops being accepted.
    pub fn expires(&self) -> Timestamp {
        self.expires
    }

    pub(super) fn is_signed_by(&self, platform: &PublicKey) -> bool {
        let signature = Signature::from_bytes(&self.signature);
        self.issuer == issuer_of(platform)
            && platform
                .0
                .verify_strict(&self.signed_message(), &signature)
                .is_ok()
    }

    pub(super) fn to_bytes(&self) -> Vec<u8> {
        [&self.claims(), &self.signature[..]].concat()
    }

    pub(super) fn read(reader: &mut Reader) -> Result<Self, Malformed> {
        *reader = Reader::of_format(FORMAT, reader.0)?;
        Ok(Self {
            issuer: reader.array()?,
            device: reader.array()?,
            expires: Timestamp::from_millis(u64::from_le_bytes(reader.array()?)),
            player: reader.id()?.ok_or(Malformed)?,
            signature: reader.array()?,
        })
    }

    fn signed_message(&self) -> Vec<u8> {
        [CONTEXT, &self.claims()].concat()
    }

    fn claims(&self) -> Vec<u8> {
        let expires = self.expires.as_millis().to_le_bytes();
        let mut bytes = [&[FORMAT][..], &self.issuer, &self.device, &expires].concat();
        write_text(&mut bytes, self.player.as_str());
        bytes
    }
}

fn issuer_of(platform: &PublicKey) -> [u8; 4] {
    let [a, b, c, d, ..] = platform.0.to_bytes();
    [a, b, c, d]
}

impl fmt::Display for DeviceCertificate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&to_text(LABEL, &self.to_bytes()))
    }
}

impl FromStr for DeviceCertificate {
    type Err = InvalidKey;

    fn from_str(text: &str) -> Result<Self, InvalidKey> {
        from_text(LABEL, text, |bytes| {
            let mut reader = Reader(bytes);
            let certificate = Self::read(&mut reader).ok()?;
            reader.finish().ok().map(|()| certificate)
        })
    }
}
