//! Modules that misbehave while they run.

use bevy_wonder::{matchmaking::*, rules::*};

use crate::support::*;

/// Spins `$i` down from `turns`, at about six units of fuel a turn.
fn spin(turns: u32) -> String {
    format!(
        "(local.set $i (i32.const {turns}))
        (loop $spin (br_if $spin (local.tee $i (i32.sub (local.get $i) (i32.const 1)))))"
    )
}

fn crowd(players: u64) -> Vec<Party> {
    solos((0..players).map(|id| player(id, 1000.0 + id as f64, 0)))
}

#[test]
fn each_misdeed_is_stopped_with_its_cause() {
    let fill = "(memory.fill (i32.const 0) (i32.const 0) (i32.const 65536))";
    for (rest, body, cause) in [
        ("", LOOP, "call_fuel"),
        (
            "",
            &format!("(loop $again {fill} (br $again))"),
            "call_fuel",
        ),
        ("(func $f (return_call $f))", "(call $f)", "call_fuel"),
        ("(func $f (call $f))", "(call $f)", "stack"),
        ("", "(drop (memory.grow (i32.const 60000)))", "memory"),
        (
            "",
            "(loop $more (drop (memory.grow (i32.const 1))) (br $more))",
            "memory",
        ),
        ("", "unreachable", "trap"),
        (
            "",
            "(drop (i32.div_u (i32.const 1) (local.get $i)))",
            "trap",
        ),
        ("", "(i32.store (i32.const 65536) (i32.const 0))", "trap"),
        ("(table 1 funcref)", "(call_indirect (i32.const 0))", "trap"),
    ] {
        assert_eq!(
            run(&scoring_with(rest, body)).unwrap_err().code(),
            cause,
            "{body}"
        );
    }
}

#[test]
fn a_quality_is_from_0_to_1_or_a_veto() {
    let answering = |quality| run(&scoring(&answer(&format!("(f32.const {quality})"))));
    assert_eq!(answering("0"), Ok(Some(0.0)));
    assert_eq!(answering("-1"), Ok(None));
    assert_eq!(run(&scoring("")), Ok(Some(1.0)));
    for quality in ["nan", "inf", "-inf", "1.0000001", "-0.5", "-2"] {
        assert_eq!(
            answering(quality).unwrap_err().code(),
            "answer",
            "{quality}"
        );
    }
}

#[test]
fn a_buffer_outside_the_memory_is_never_written() {
    for address in ["65500", "65536", "-1", "-100"] {
        let error = run(&constant(1.0).replace("1024", address)).unwrap_err();
        assert!(error.to_string().contains("outside its memory"), "{error}");
    }
}

#[test]
fn nans_are_canonical() {
    // On x86 this division gives a NaN with its sign set, and on Arm one without.
    let nan = "(f32.div (f32.load (i32.const 0)) (f32.load (i32.const 4)))";
    let canonical = format!("(i32.eq (i32.reinterpret_f32 {nan}) (i32.const 0x7fc00000))");
    let module = scoring(&answer(&format!("(f32.convert_i32_u {canonical})")));
    assert_eq!(run(&module), Ok(Some(1.0)));
}

#[test]
fn nothing_carries_from_one_pass_to_the_next() {
    let started = "(global $g (mut i32) (i32.const 0))
        (func $start (global.set $g (i32.const 1)) (i32.store (i32.const 0) (i32.const 1)))
        (start $start)";
    // Each answers 1 / n, where n is 2 only if nothing but the start function came before.
    let in_global = "(global.set $g (local.tee $i (i32.add (global.get $g) (i32.const 1))))";
    let in_memory =
        "(i32.store (i32.const 0) (local.tee $i (i32.add (i32.load (i32.const 0)) (i32.const 1))))";
    let in_size = "(drop (memory.grow (i32.const 1))) (local.set $i (memory.size))";
    let report = answer("(f32.div (f32.const 1) (f32.convert_i32_u (local.get $i)))");
    for (count, pages) in [
        (in_global, 1),
        (in_memory, 1),
        (in_size, 1),
        (in_global, 20),
        (in_memory, 20),
    ] {
        let text = scoring_with(started, &format!("{count} {report}"));
        let text = text.replace(r#""memory") 1"#, &format!(r#""memory") {pages}"#));
        let mut scorer = compile(&text).scorer().unwrap();
        let first = duel(&mut scorer).unwrap();
        assert!(first.is_some_and(|quality| quality <= 0.5));
        for _ in 0..3 {
            assert_eq!(duel(&mut scorer), Ok(first), "{count} in {pages} pages");
        }
    }
}

#[test]
fn a_failed_pass_does_not_spoil_the_next() {
    let picky = "(if (global.get $broken) (then unreachable))
        (if (i32.load offset=16 (local.get $p)) (then (global.set $broken (i32.const 1)) unreachable))";
    let text = scoring_with("(global $broken (mut i32) (i32.const 0))", picky);
    let mut scorer = compile(&text).scorer().unwrap();
    let veterans = solos([player(0, 1500.0, 9), player(1, 1500.0, 9)]);
    assert!(
        pass(&queue(2, 1), &veterans, 1, &mut scorer)
            .failure
            .is_some()
    );
    assert_eq!(duel(&mut scorer), Ok(Some(1.0)));
}

#[test]
fn a_slow_rule_runs_out_in_a_large_pass_alone() {
    let mut scorer = compile(&scoring(&spin(4_000))).scorer().unwrap();
    assert!(
        pass(&queue(2, 1), &crowd(3_000), 1, &mut scorer)
            .matches
            .is_empty()
    );
    assert_eq!(scorer.failure(), Some(&RuleError::PassFuel));
    assert_eq!(duel(&mut scorer), Ok(Some(1.0)));
}

#[test]
fn the_queue_s_policy_decides_what_a_failed_pass_makes() {
    let mut scorer = compile(&scoring(LOOP)).scorer().unwrap();
    let mut queue = queue(2, 1);
    assert!(pass(&queue, &crowd(4), 1, &mut scorer).matches.is_empty());
    queue.rules.on_failure = OnFailure::FallBack;
    let pass = pass(&queue, &crowd(4), 1, &mut scorer);
    assert_eq!(keys(&pass), [[0, 1], [2, 3]]);
    assert!(pass.matches.iter().all(|found| found.quality.is_none()));
    assert!(pass.failure.unwrap().to_string().contains("loop for ever"));
}
