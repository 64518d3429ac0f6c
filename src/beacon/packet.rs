//! The two datagrams: a probe, and its echo of the same size.

/// The size of either datagram: an 8-byte tag, then the nonce.
pub(super) const PACKET_BYTES: usize = 16;

/// The tags differ, so a forged packet cannot make two beacons answer each other for ever.
#[derive(Clone, Copy)]
pub(super) enum Packet {
    Probe,
    Echo,
}

impl Packet {
    pub(super) fn write(self, nonce: u64) -> [u8; PACKET_BYTES] {
        let mut datagram = [0; PACKET_BYTES];
        datagram[..8].copy_from_slice(self.tag());
        datagram[8..].copy_from_slice(&nonce.to_le_bytes());
        datagram
    }

    /// The nonce, if the datagram is exactly a packet of this kind.
    pub(super) fn read(self, datagram: &[u8]) -> Option<u64> {
        let nonce = datagram.strip_prefix(self.tag())?.try_into().ok()?;
        Some(u64::from_le_bytes(nonce))
    }

    fn tag(self) -> &'static [u8; 8] {
        match self {
            Self::Probe => b"WONDER1?",
            Self::Echo => b"WONDER1!",
        }
    }
}
