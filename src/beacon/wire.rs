//! Reads and writes the binary fields of ping vectors and certificates.

use std::str::FromStr;

/// The bytes are too few, too many, or not of the expected format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the bytes are cut short, run on, or are of another format")]
#[non_exhaustive]
pub struct Malformed;

/// Writes an id after its length, which always fits a byte.
pub(super) fn write_text(bytes: &mut Vec<u8>, id: &str) {
    bytes.push(id.len() as u8);
    bytes.extend(id.as_bytes());
}

/// Takes fields off the front of untrusted bytes.
pub(super) struct Reader<'a>(pub(super) &'a [u8]);

impl<'a> Reader<'a> {
    /// Starts after the first byte, which names the format.
    pub(super) fn of_format(format: u8, bytes: &'a [u8]) -> Result<Self, Malformed> {
        bytes.strip_prefix(&[format]).map(Self).ok_or(Malformed)
    }

    pub(super) fn array<const N: usize>(&mut self) -> Result<[u8; N], Malformed> {
        let (field, rest) = self.0.split_first_chunk().ok_or(Malformed)?;
        self.0 = rest;
        Ok(*field)
    }

    pub(super) fn byte(&mut self) -> Result<u8, Malformed> {
        self.array().map(u8::from_le_bytes)
    }

    /// Reads what [`write_text`] wrote as an id. An empty text gives `None`.
    pub(super) fn id<T: FromStr>(&mut self) -> Result<Option<T>, Malformed> {
        let length = usize::from(self.byte()?);
        let text = self.0.split_off(..length).ok_or(Malformed)?;
        match str::from_utf8(text).map_err(|_| Malformed)? {
            "" => Ok(None),
            text => text.parse().map(Some).map_err(|_| Malformed),
        }
    }

    pub(super) fn finish(self) -> Result<(), Malformed> {
        self.0.is_empty().then_some(()).ok_or(Malformed)
    }
}
