//! Ed25519 keys, and the one-line text that holds each in a file.

use std::{fmt, str::FromStr};

use base64::prelude::*;
use ed25519_dalek::{SigningKey, VerifyingKey};

/// Defines a secret key whose text starts with `$label`, so that no kind of key parses as another.
macro_rules! secret_key {
    ($(#[$attribute:meta])* $name:ident, $label:literal) => {
        $(#[$attribute])*
        ///
        /// `Debug` shows the public half alone.
        #[derive(Clone)]
        pub struct $name(pub(super) SigningKey);

        impl $name {
            /// A new random key.
            pub fn generate() -> Self {
                Self(SigningKey::from_bytes(&rand::random()))
            }

            /// The public key, which is safe to share.
            pub fn public(&self) -> PublicKey {
                PublicKey(self.0.verifying_key())
            }

            /// The secret as one line of text, which `parse` reads.
            pub fn expose_text(&self) -> String {
                to_text($label, self.0.as_bytes())
            }
        }

        impl FromStr for $name {
            type Err = InvalidKey;

            fn from_str(text: &str) -> Result<Self, InvalidKey> {
                from_text($label, text, |bytes| SigningKey::try_from(bytes).ok()).map(Self)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_tuple(stringify!($name)).field(&self.public()).finish()
            }
        }
    };
}

secret_key! {
    /// The secret with which the operator's login service certifies devices.
    PlatformKey, "wonder-platform-secret"
}

secret_key! {
    /// The secret with which one device signs its ping vectors. It never leaves the device.
    DeviceKey, "wonder-device-secret"
}

/// The public half of a [`PlatformKey`] or a [`DeviceKey`]. It displays as the text it parses.
#[derive(Clone, PartialEq, Eq)]
pub struct PublicKey(pub(super) VerifyingKey);

impl PublicKey {
    const LABEL: &str = "wonder-public";
}

impl FromStr for PublicKey {
    type Err = InvalidKey;

    fn from_str(text: &str) -> Result<Self, InvalidKey> {
        let read = |bytes: &[u8]| {
            VerifyingKey::try_from(bytes)
                .ok()
                .filter(|key| !key.is_weak())
        };
        from_text(Self::LABEL, text, read).map(Self)
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&to_text(Self::LABEL, self.0.as_bytes()))
    }
}

impl fmt::Debug for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Why a text is not the key or certificate that was asked for. It never quotes the text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InvalidKey {
    /// It is of another kind, or no key at all.
    #[error("expected a line that starts with `{0}:`")]
    WrongKind(&'static str),
    /// It has the right label, but the rest cannot be read.
    #[error("the text after `{0}:` is cut short or damaged")]
    Damaged(&'static str),
}

pub(super) fn to_text(label: &str, bytes: &[u8]) -> String {
    format!("{label}:{}", BASE64_URL_SAFE_NO_PAD.encode(bytes))
}

pub(super) fn from_text<T>(
    label: &'static str,
    text: &str,
    read: impl FnOnce(&[u8]) -> Option<T>,
) -> Result<T, InvalidKey> {
    let (_, encoded) = (text.trim_start_matches('\u{feff}').split_once(':'))
        .filter(|(kind, _)| kind.trim().eq_ignore_ascii_case(label))
        .ok_or(InvalidKey::WrongKind(label))?;
    let bytes = BASE64_URL_SAFE_NO_PAD.decode(encoded.trim()).ok();
    bytes
        .and_then(|bytes| read(&bytes))
        .ok_or(InvalidKey::Damaged(label))
}
