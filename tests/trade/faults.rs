//! The seeded fault simulation, and proof that its checker can fail.
//!
//! `WONDER_SEEDS=0..10000` runs more seeds, and `WONDER_SEEDS=41..42` replays one.

use std::{env, ops::Range};

use bevy_wonder::testing::{Problem, Simulation};

use crate::own_game::{Flaw, OwnGame};

fn seeds(quick: Range<u64>) -> Range<u64> {
    env::var("WONDER_SEEDS").map_or(quick, |range| {
        let (start, end) = range.split_once("..").expect("a range, as in 0..100");
        start.parse().unwrap()..end.parse().unwrap()
    })
}

#[test]
fn no_pokemon_is_lost_or_copied() {
    let mut totals = [0; 5];
    for seed in seeds(0..16) {
        let simulation = Simulation::new(seed);
        let simulation = if seed % 4 == 3 {
            simulation.single_node()
        } else {
            simulation
        };
        let summary = simulation
            .run_bundled()
            .unwrap_or_else(|violation| panic!("{violation}"));
        let counts = [
            summary.trades,
            summary.wishes_met,
            summary.generated,
            summary.destroyed,
            summary.faults,
        ];
        totals = std::array::from_fn(|index| totals[index] + counts[index]);
    }
    let [trades, wishes, generated, destroyed, faults] = totals;
    println!("{trades} deposits were traded among {faults} faults, {wishes} of them for a wish");
    println!("{generated} Pokemon were generated, and {destroyed} destroyed");
    assert!(!totals.contains(&0));
}

#[test]
fn offers_over_http_are_as_safe_and_harm_no_others() {
    let (mut remote, mut all) = (0, 0);
    for seed in seeds(0..3) {
        let summary = Simulation::new(seed).run_bundled_and_remote();
        let summary = summary.unwrap_or_else(|violation| panic!("{violation}"));
        (remote, all) = (remote + summary.remote_trades, all + summary.trades);
    }
    println!("{remote} of {all} traded deposits came as over HTTP");
    assert!(0 < remote && remote < all);
}

#[test]
fn the_same_seed_gives_the_same_events() {
    let run = |seed| Simulation::new(seed).run_bundled().unwrap();
    assert_eq!(run(100), run(100));
    assert_ne!(run(100).fingerprint, run(101).fingerprint);
}

#[test]
fn a_game_that_keeps_its_promises_passes() {
    for seed in seeds(0..4) {
        let outcome = Simulation::new(seed).run(OwnGame::new(None));
        assert!(
            outcome
                .unwrap_or_else(|violation| panic!("{violation}"))
                .trades
                > 0
        );
    }
}

#[test]
fn a_game_that_breaks_any_promise_is_caught() {
    for flaw in [
        Flaw::TornSave,
        Flaw::EarlyReceipt,
        Flaw::NoCompareAndSet,
        Flaw::EarlyGift,
    ] {
        let run = |seed| Simulation::new(seed).run(OwnGame::new(Some(flaw)));
        let violation = (0..20).find_map(|seed| run(seed).err());
        let violation = violation.unwrap_or_else(|| panic!("{flaw:?} went unnoticed"));
        assert!(
            matches!(violation.problem, Problem::Copied(_) | Problem::Lost(_)),
            "{flaw:?}: {violation}"
        );
        let (text, places) = (violation.to_string(), violation.places());
        assert!(
            !places.is_empty() && places.iter().all(|it| text.contains(&it.to_string())),
            "{text}"
        );
        let last_step = violation.recent_steps().last().unwrap();
        assert!(
            last_step.starts_with("step ") && text.ends_with(last_step),
            "{text}"
        );
        assert_eq!(run(violation.seed), Err(violation));
    }
}

#[test]
fn one_server_that_writes_its_own_saves_needs_no_compare_and_set() {
    for seed in seeds(0..6) {
        let outcome = Simulation::new(seed)
            .single_node()
            .run(OwnGame::single_server());
        outcome.unwrap_or_else(|violation| panic!("{violation}"));
    }
}
