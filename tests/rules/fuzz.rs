//! Seeded damage to good modules, and seeded nonsense from running ones.

use bevy_wonder::{matchmaking::*, rules::*};
use proptest::prelude::*;

use crate::{
    damage::{altered, check, damaged},
    support::*,
};

/// Whatever the bytes, the outcome is an error of one line or a lawful answer, and it repeats.
fn endures(file: &[u8]) {
    let outcome = RuleModule::compile(file).and_then(|module| {
        let mut scorer = module.scorer()?;
        let first = duel(&mut scorer);
        assert_eq!(duel(&mut scorer), first);
        first
    });
    match outcome {
        Ok(quality) => assert!(quality.is_none_or(|quality| (0.0..=1.0).contains(&quality))),
        Err(error) => assert!(!error.to_string().contains(char::is_control), "{error:?}"),
    }
}

#[test]
fn damaged_binaries() {
    let good = wat::parse_str(PLACEMENT).unwrap();
    // The names at the end are never read, so damage there would test nothing.
    let names = good
        .windows(5)
        .position(|bytes| bytes == b"\x04name")
        .unwrap();
    let end = (names - 3..names).find(|&end| RuleModule::compile(&good[..end]).is_ok());
    let good = &good[..end.unwrap()];
    check(120, damaged(good), |file| endures(&file));
    check(100, altered(good), |file| endures(&file));
}

#[test]
fn damaged_text() {
    check(150, damaged(constant(0.5).as_bytes()), |file| {
        endures(&file)
    });
}

#[test]
fn any_bits_as_a_quality() {
    let echo = compile(&scoring(
        "(i32.store (local.get $c) (i32.load offset=16 (local.get $p)))",
    ));
    let near_the_edges = (-1.5..1.5_f32).prop_map(f32::to_bits);
    let bits = prop_oneof![
        any::<u32>(),
        near_the_edges,
        Just((-1_f32).to_bits()),
        Just(1 << 31)
    ];
    check(300, bits, |bits| {
        let parties = solos([player(0, 1500.0, bits), player(1, 1500.0, bits)]);
        let pass = pass(&queue(2, 1), &parties, 1, &mut echo.scorer().unwrap());
        let (number, lawful) = (f32::from_bits(bits), 0.0..=1.0);
        let quality = pass.matches.first().and_then(|found| found.quality);
        assert_eq!(quality, lawful.contains(&number).then_some(number));
        assert_eq!(
            pass.failure.is_none(),
            lawful.contains(&number) || number == -1.0
        );
    });
}

#[test]
fn scribbling_on_the_input_cannot_change_a_match() {
    // Overwrites everything but the quality, spans and counts too, with the player's `games`.
    let scribble = compile(&scoring(
        "(memory.fill (i32.add (local.get $c) (i32.const 4)) (i32.load offset=16 (local.get $p)) (i32.const 36))",
    ));
    let honest = compile(&scoring(""));
    check(20, any::<u32>(), |byte| {
        let parties = solos((0..12).map(|id| player(id, 1500.0 + (id * id) as f64, byte)));
        let matches = |module: &RuleModule| {
            let pass: Pass = pass(&queue(2, 3), &parties, 1, &mut module.scorer().unwrap());
            assert_eq!(pass.matches.len(), 2);
            keys(&pass)
        };
        assert_eq!(matches(&scribble), matches(&honest));
    });
}
