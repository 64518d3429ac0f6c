//! The server's side: checks a signed vector and says what is wrong with it.

use std::{fmt, time::Duration};

use foldhash::HashSet;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::{DeviceCertificate, PublicKey, VectorStamp, envelope::Envelope, replay::ReplayGuard};
use crate::{Clock, PlayerId, beacon::PingVector};

/// The cache of good certificates starts again at this size, which is about 4 MB.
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
    /// Hashes of certificates whose signature was good, which spares one check of the two.
    known: Mutex<HashSet<blake3::Hash>>,
    replays: Mutex<ReplayGuard>,
}

impl PingVerifier {
    /// Trusts devices that any of these platform keys certified.
    pub fn new(platforms: impl IntoIterator<Item = PublicKey>) -> Self {
        Self {
            platforms: platforms.into_iter().collect(),
            clock: Clock::default(),
            max_lifetime: Duration::from_secs(120),
            known: Mutex::default(),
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

    /// Accepts, once, what [`DeviceKey::sign`](super::DeviceKey::sign) gave on `player`'s device.
    ///
    /// It takes tens of microseconds, so call it off the tick. It knows only the vectors that it
    /// has seen itself: across nodes, matchmaking knows a replay by its [`VectorStamp`].
    pub fn verify(&self, signed: &[u8], player: &PlayerId) -> Result<VerifiedPings, PingRefusal> {
        let envelope = Envelope::read(signed).map_err(|_| PingRefusal::Malformed)?;
        let now = self.clock.now();
        // Signatures come first, so that no reason rests on a field that was tampered with.
        if !self.trusts(&envelope.certificate) {
            Err(PingRefusal::Forged)
        } else if !envelope.is_intact() {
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
        if self.known.lock().contains(&hash) {
            return true;
        }
        let trusted = self
            .platforms
            .iter()
            .any(|platform| certificate.is_from(platform));
        if trusted {
            let mut known = self.known.lock();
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
