use std::{thread, time::Duration};

use bevy_wonder::{Clock, PlayerId, Timestamp, beacon::*};

use crate::{
    damage::{altered, check, damaged, misshapen},
    vectors::sample,
};

const MINUTE: Duration = Duration::from_secs(60);

/// A platform, Ash's certified device, and a verifier that trusts the platform.
struct Setup {
    clock: Clock,
    platform: PlatformKey,
    device: DeviceKey,
    certificate: DeviceCertificate,
    verifier: PingVerifier,
}

impl Setup {
    fn new() -> Self {
        let clock = Clock::manual(Timestamp::from_millis(1_700_000_000_000));
        let (platform, device) = (PlatformKey::generate(), DeviceKey::generate());
        let trusted = [PlatformKey::generate().public(), platform.public()];
        Self {
            certificate: platform.certify(ash(), &device.public(), clock.now() + 60 * MINUTE),
            verifier: PingVerifier::new(trusted).with_clock(clock.clone()),
            clock,
            platform,
            device,
        }
    }

    fn sign(&self) -> Vec<u8> {
        self.device
            .sign(&self.certificate, &sample(), self.clock.now() + MINUTE)
    }

    fn refusal(&self, signed: &[u8]) -> Option<PingRefusal> {
        self.verifier.verify(signed, &ash()).err()
    }
}

fn ash() -> PlayerId {
    PlayerId::new("ash").unwrap()
}

#[test]
fn a_vector_is_accepted_once_and_can_be_signed_again() {
    let setup = Setup::new();
    let signed = setup.sign();
    assert_eq!(
        setup.verifier.verify(&signed, &ash()).unwrap().pings,
        sample()
    );
    assert_eq!(setup.refusal(&signed), Some(PingRefusal::Replayed));
    assert_eq!(setup.refusal(&setup.sign()), None);
}

#[test]
fn of_racing_copies_one_is_accepted() {
    let setup = Setup::new();
    let signed = setup.sign();
    let refusals = thread::scope(|scope| {
        [(); 4]
            .map(|()| scope.spawn(|| setup.refusal(&signed)))
            .map(|copy| copy.join().unwrap())
    });
    assert_eq!(
        refusals.iter().filter(|refusal| refusal.is_none()).count(),
        1
    );
}

#[test]
fn a_vector_has_one_stamp_on_every_node() {
    let setup = Setup::new();
    let other_node = PingVerifier::new([setup.platform.public()])
        .with_clock(setup.clock.clone())
        .with_max_lifetime(10 * MINUTE);
    let signed = setup.sign();
    let stamp = |node: &PingVerifier, signed: &[u8]| node.verify(signed, &ash()).unwrap().stamp;

    let first = stamp(&setup.verifier, &signed);
    assert_eq!(stamp(&other_node, &signed), first);
    assert_ne!(stamp(&other_node, &setup.sign()), first);
}

#[test]
fn an_untrusted_platform_is_forged_every_time() {
    let mut setup = Setup::new();
    assert_eq!(setup.refusal(&setup.sign()), None);
    let expires = setup.certificate.expires();
    setup.certificate = PlatformKey::generate().certify(ash(), &setup.device.public(), expires);
    for _ in 0..2 {
        assert_eq!(setup.refusal(&setup.sign()), Some(PingRefusal::Forged));
    }
}

#[test]
fn a_renamed_certificate_is_forged() {
    let setup = Setup::new();
    let mut signed = setup.sign();
    assert_eq!(setup.refusal(&signed), None);
    let name = signed
        .windows(4)
        .position(|bytes| bytes == b"\x03ash")
        .unwrap()
        + 1;
    signed[name..name + 3].copy_from_slice(b"may");
    assert_eq!(
        setup.verifier.verify(&signed, &"may".parse().unwrap()),
        Err(PingRefusal::Forged)
    );
}

#[test]
fn a_lowered_round_trip_or_another_device_is_altered() {
    let mut setup = Setup::new();
    let mut signed = setup.sign();
    let vector = signed.len() - 64 - sample().to_bytes().len();
    signed[vector + 5] -= 100;
    assert_eq!(setup.refusal(&signed), Some(PingRefusal::Altered));

    setup.device = DeviceKey::generate();
    assert_eq!(setup.refusal(&setup.sign()), Some(PingRefusal::Altered));
}

#[test]
fn another_player_can_neither_use_a_vector_nor_spend_it() {
    let setup = Setup::new();
    let signed = setup.sign();
    let stolen = setup.verifier.verify(&signed, &"gary".parse().unwrap());
    assert_eq!(stolen, Err(PingRefusal::AnotherPlayers));
    assert_eq!(setup.refusal(&signed), None);
}

#[test]
fn vectors_and_certificates_expire() {
    let setup = Setup::new();
    let (in_time, late) = (setup.sign(), setup.sign());
    setup.clock.advance(MINUTE - Duration::from_millis(1));
    assert_eq!(setup.refusal(&in_time), None);
    setup.clock.advance(Duration::from_millis(1));
    assert_eq!(setup.refusal(&late), Some(PingRefusal::Expired));

    setup.clock.set(setup.certificate.expires());
    assert_eq!(
        setup.refusal(&setup.sign()),
        Some(PingRefusal::CertificateExpired)
    );
}

#[test]
fn a_vector_cannot_be_made_to_last() {
    let setup = Setup::new();
    let signed = setup.device.sign(
        &setup.certificate,
        &sample(),
        setup.clock.now() + 3 * MINUTE,
    );
    assert_eq!(setup.refusal(&signed), Some(PingRefusal::Postdated));
}

#[test]
fn no_damaged_vector_is_accepted_or_spends_the_good_one() {
    let setup = Setup::new();
    let signed = setup.sign();
    check(2_000, misshapen(&signed), |bytes| {
        assert_eq!(setup.refusal(&bytes), Some(PingRefusal::Malformed))
    });
    check(200, altered(&signed), |bytes| {
        use PingRefusal::{Altered, Forged, Malformed};
        assert!(matches!(
            setup.refusal(&bytes),
            Some(Malformed | Forged | Altered)
        ));
    });
    assert_eq!(setup.refusal(&signed), None);
}

#[test]
fn keys_survive_a_file_and_keep_their_kind() {
    let Setup {
        platform,
        device,
        certificate,
        ..
    } = Setup::new();
    let saved = |text: String| format!("\u{feff} {text} \r\n\r\n");
    assert_eq!(
        saved(platform.expose_text())
            .parse::<PlatformKey>()
            .unwrap()
            .public(),
        platform.public()
    );
    assert_eq!(
        saved(device.public().to_string()).parse(),
        Ok(device.public())
    );
    assert_eq!(saved(certificate.to_string()).parse(), Ok(certificate));

    assert!(matches!(
        platform.expose_text().parse::<DeviceKey>(),
        Err(InvalidKey::WrongKind(_))
    ));
    assert!(matches!(
        platform.expose_text().parse::<PublicKey>(),
        Err(InvalidKey::WrongKind(_))
    ));
    let weak = format!("wonder-public:{}", "A".repeat(43));
    assert!(matches!(
        weak.parse::<PublicKey>(),
        Err(InvalidKey::Damaged(_))
    ));
}

#[test]
fn damaged_text_is_never_the_same_certificate() {
    let certificate = Setup::new().certificate;
    check(
        1_000,
        damaged(certificate.to_string().as_bytes()),
        |bytes| {
            let text = String::from_utf8_lossy(&bytes);
            if text.parse().as_ref() == Ok(&certificate) {
                assert!(text.trim().eq_ignore_ascii_case(&certificate.to_string()));
            }
        },
    );
}

#[test]
fn debug_shows_only_the_public_half() {
    let Setup {
        platform, device, ..
    } = Setup::new();
    assert_eq!(
        format!("{platform:?}"),
        format!("PlatformKey({})", platform.public())
    );
    assert_eq!(
        format!("{device:?}"),
        format!("DeviceKey({})", device.public())
    );
}
