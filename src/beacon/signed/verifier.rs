//! The server's side: checks a signed vector and says what is wrong with it.

use std::{fmt, time::Duration};

use foldhash::HashSet;
use parking_lot::Mutex;

use super::{
    DeviceCertificate, PingRefusal, PublicKey, VectorStamp, envelope::Envelope, replay::ReplayGuard,
};
use crate::{Clock, PlayerId, beacon::PingVector};

/// The cache of valid certificates is emptied at this size, which is about 4 MB.
const MAX_KNOWN_CERTIFICATES: usize = 100_000;

/// Checks signed ping vectors. Threads can share one.
///
/// A signature proves who reported the figures, not that they are true.
///
/// ```
/// use std::time::Duration;
/// use bevy_wonder::{Clock, PlayerId, beacon::*};
///
/// let (platform, device) = (PlatformKey::generate(), DeviceKey::generate());
/// let (ash, now) = (PlayerId::new("ash")?, Clock::default().now());
/// let certificate = platform.certify(ash.clone(), &device.public(), now + Duration::from_hours(24));
/// let pings = PingVector::from_iter([("eu".parse()?, Ping::new(24.0, 1.5, 0.0))]);
/// let signed = device.sign(&certificate, &pings, now + Duration::from_secs(60));
///
/// let verifier = PingVerifier::new([platform.public()]);
/// assert_eq!(verifier.verify(&signed, &ash)?.pings, pings);
/// assert_eq!(verifier.verify(&signed, &ash), Err(PingRefusal::Replayed));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct PingVerifier {
    platforms: Vec<PublicKey>,
    clock: Clock,
    max_lifetime: Duration,
    /// Hashes of certificates whose signature was valid. It saves one of a vector's two signature
    /// checks.
    known_certificates: Mutex<HashSet<blake3::Hash>>,
    replays: Mutex<ReplayGuard>,
}

impl PingVerifier {
    /// Trusts devices that any of these platform keys certified.
    pub fn new(platforms: impl IntoIterator<Item = PublicKey>) -> Self {
        Self {
            platforms: platforms.into_iter().collect(),
            clock: Clock::default(),
            max_lifetime: Duration::from_secs(120),
            known_certificates: Mutex::default(),
            replays: Mutex::default(),
        }
    }

    /// Reads the time from this clock, in place of the system's.
    pub fn with_clock(self, clock: Clock) -> Self {
        Self { clock, ..self }
    }

    /// Refuses a vector that expires further ahead than this. The default is two minutes.
    pub fn with_max_lifetime(self, max_lifetime: Duration) -> Self {
        Self {
            max_lifetime,
            ..self
        }
    }

    /// Checks the bytes that [`DeviceKey::sign`](super::DeviceKey::sign) returned on `player`'s
    /// device. Each signed vector is accepted only once.
    ///
    /// It takes tens of microseconds, so call it off the tick. It knows only the vectors that it
    /// has seen itself: across nodes, matchmaking detects a replay by its [`VectorStamp`].
    pub fn verify(&self, signed: &[u8], player: &PlayerId) -> Result<VerifiedPings, PingRefusal> {
        let envelope = Envelope::read(signed).map_err(|_| PingRefusal::Malformed)?;
        let now = self.clock.now();
        // The signatures are checked first, so that no other refusal is based on an altered field.
        if !self.trusts(&envelope.certificate) {
            Err(PingRefusal::Forged)
        } else if !envelope.has_valid_signature() {
            Err(PingRefusal::Altered)
        } else if envelope.certificate.player() != player {
            Err(PingRefusal::AnotherPlayers)
        } else if envelope.certificate.expires() <= now {
            Err(PingRefusal::CertificateExpired)
        } else if envelope.expires > now + self.max_lifetime {
            Err(PingRefusal::Postdated)
        } else {
            let stamp = envelope.stamp();
            self.replays.lock().admit(stamp, now)?;
            Ok(VerifiedPings {
                pings: envelope.pings,
                stamp,
            })
        }
    }

    fn trusts(&self, certificate: &DeviceCertificate) -> bool {
        let hash = blake3::hash(&certificate.to_bytes());
        if self.known_certificates.lock().contains(&hash) {
            return true;
        }
        let trusted = self
            .platforms
            .iter()
            .any(|platform| certificate.is_signed_by(platform));
        if trusted {
            let mut known = self.known_certificates.lock();
            if known.len() >= MAX_KNOWN_CERTIFICATES {
                known.clear();
            }
            known.insert(hash);
        }
        trusted
    }
}

impl fmt::Debug for PingVerifier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PingVerifier")
            .field("platforms", &self.platforms)
            .field("max_lifetime", &self.max_lifetime)
            .finish_non_exhaustive()
    }
}

/// A vector that passed every check.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct VerifiedPings {
    /// What the player's device reported.
    pub pings: PingVector,
    /// Its id and expiry.
    pub stamp: VectorStamp,
}
