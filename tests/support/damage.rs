//! Seeded ways to spoil a good message, for the property tests of parsers.

use std::env;

use proptest::{
    collection::vec,
    prelude::*,
    sample::Index,
    test_runner::{Config, RngSeed, TestRunner},
};

/// Runs `test` on the same `cases` values every time. `WONDER_FUZZ_TIMES` multiplies their number,
/// and `WONDER_FUZZ_SEED` picks others.
pub fn check<S: Strategy>(cases: u32, values: S, test: impl Fn(S::Value)) {
    let config = Config {
        cases: cases * setting("WONDER_FUZZ_TIMES").unwrap_or(1),
        rng_seed: RngSeed::Fixed(setting("WONDER_FUZZ_SEED").unwrap_or(42).into()),
        failure_persistence: None,
        max_shrink_iters: 64,
        ..Config::default()
    };
    let passes = |value| {
        test(value);
        Ok(())
    };
    TestRunner::new(config).run(&values, passes).unwrap();
}

fn setting(name: &str) -> Option<u32> {
    Some(env::var(name).ok()?.parse().expect(name))
}

/// `good` cut short or with more after it, and bytes that have nothing to do with it.
pub fn misshapen(good: &[u8]) -> impl Strategy<Value = Vec<u8>> {
    prop_oneof![
        (0..good.len()).prop_map(move |length| good[..length].to_vec()),
        vec(any::<u8>(), 1..2_000).prop_map(move |more| [good, &more].concat()),
        vec(any::<u8>(), 0..2 * good.len()),
    ]
}

/// `good` with one byte changed.
pub fn altered(good: &[u8]) -> impl Strategy<Value = Vec<u8>> {
    (any::<Index>(), 1..=u8::MAX).prop_map(move |(place, change)| {
        let mut bytes = good.to_vec();
        *place.get_mut(&mut bytes) ^= change;
        bytes
    })
}

/// Either of the above.
pub fn damaged(good: &[u8]) -> impl Strategy<Value = Vec<u8>> {
    prop_oneof![3 => misshapen(good), 2 => altered(good)]
}
