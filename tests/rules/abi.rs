//! A module finds every field where the manual says that it is.

use bevy_wonder::{matchmaking::*, rules::*};
use proptest::{collection::vec, option, prelude::*};

use crate::{damage::check, support::*};

/// Folds every documented field of a candidate into a checksum, and answers with 24 bits of it.
fn checksum_module() -> RuleModule {
    let helpers = r#"
        (data (i32.const 0) "days\nrate")
        (func (export "wonder_attributes") (result i64) (i64.const 0x900000000))
        (global $sum (mut i32) (i32.const 0))
        (func $fold (param $at i32) (param $bytes i32)
            (global.set $sum (i32.add (global.get $sum) (local.get $bytes)))
            (if (local.get $bytes) (then (loop $next
                (global.set $sum (i32.mul (i32.const 16777619)
                    (i32.xor (global.get $sum) (i32.load8_u (local.get $at)))))
                (local.set $at (i32.add (local.get $at) (i32.const 1)))
                (br_if $next (local.tee $bytes (i32.sub (local.get $bytes) (i32.const 1))))))))
        (func $span (param $at i32) (param $offset i32) (param $size i32)
            (local.set $at (i32.add (local.get $at) (local.get $offset)))
            (call $fold (i32.load (local.get $at))
                (i32.mul (local.get $size) (i32.load offset=4 (local.get $at)))))"#;
    let body = format!(
        "(global.set $sum (i32.const 0))
        (call $fold (local.get $c) (i32.const 16))
        (call $span (local.get $c) (i32.const 24) (i32.const 1))
        (call $fold (i32.add (local.get $c) (i32.const 32)) (i32.const 8))
        (local.set $i (i32.load offset=20 (local.get $c)))
        (loop $players
            (call $fold (local.get $p) (i32.const 48))
            (call $span (local.get $p) (i32.const 48) (i32.const 1))
            (call $span (local.get $p) (i32.const 56) (i32.const 1))
            (call $span (local.get $p) (i32.const 64) (i32.const 8))
            (local.set $p (i32.add (local.get $p) (i32.const 72)))
            (br_if $players (local.tee $i (i32.sub (local.get $i) (i32.const 1)))))
        {}",
        answer(
            "(f32.div (f32.convert_i32_u (i32.shr_u (global.get $sum) (i32.const 8))) (f32.const 16777216))"
        )
    );
    // A buffer that moves from call to call, as one from a real allocator may.
    let moving =
        "(global.set $turn (i32.xor (global.get $turn) (i32.const 4096))) (global.get $turn)";
    let text = scoring_with(
        &format!("{helpers} (global $turn (mut i32) (i32.const 64))"),
        &body,
    );
    compile(
        &text
            .replace("(i32.const 1024)", moving)
            .replace(r#""memory") 1"#, r#""memory") 4"#),
    )
}

/// The same checksum from the native view of the candidate.
fn checksum(candidate: Candidate, queue: &Queue) -> Verdict {
    let floats = |numbers: [f32; 4]| numbers.map(f32::to_le_bytes).concat();
    let mut fields = vec![
        floats([
            1.0,
            candidate.cost(),
            candidate.spread(),
            candidate.team_gap(),
        ]),
        candidate.region().as_str().into(),
        [queue.teams as u32, queue.team_size as u32]
            .map(u32::to_le_bytes)
            .concat(),
    ];
    for (party, ticket) in (0..).zip(candidate.tickets()) {
        for (player, trip) in ticket.players() {
            let counts = [
                player.games,
                ticket.team() as u32,
                party,
                ticket.players().len() as u32,
            ];
            let attribute = |name| player.attributes.get(name).unwrap_or(f64::NAN);
            fields.extend([
                [
                    [player.mu, player.sigma].map(f64::to_le_bytes).concat(),
                    counts.map(u32::to_le_bytes).concat(),
                    floats([
                        ticket.waited().as_secs_f32(),
                        trip.millis,
                        trip.jitter,
                        trip.loss,
                    ]),
                ]
                .concat(),
                player.input.as_ref().map_or("", InputDevice::as_str).into(),
                player.platform.as_ref().map_or("", Platform::as_str).into(),
                ["days", "rate"]
                    .map(attribute)
                    .map(f64::to_le_bytes)
                    .concat(),
            ]);
        }
    }
    let step = |sum: u32, &byte: &u8| (sum ^ u32::from(byte)).wrapping_mul(16_777_619);
    let fold = |sum: u32, field: &Vec<u8>| {
        field
            .iter()
            .fold(sum.wrapping_add(field.len() as u32), step)
    };
    Verdict::Quality((fields.iter().fold(0, fold) >> 8) as f32 / 16_777_216.0)
}

/// Checks every answer of the module against the native one.
struct Compared<'a>(RuleScorer, &'a Queue);

impl Scorer for Compared<'_> {
    fn begin_pass(&mut self) -> Result<(), ScoreError> {
        self.0.begin_pass()
    }

    fn score(&mut self, batch: &Candidates, verdicts: &mut [Verdict]) -> Result<(), ScoreError> {
        self.0.score(batch, verdicts).unwrap();
        let native: Vec<_> = batch
            .iter()
            .map(|candidate| checksum(candidate, self.1))
            .collect();
        assert_eq!(verdicts, native);
        Ok(())
    }
}

fn members() -> impl Strategy<Value = Member> {
    let name = || option::of("pad|pc|[a-zé日]{1,40}");
    let trip = (20.0..40.0_f32, 0.0..9.0_f32, 0.0..1.0_f32);
    let attributes = vec(("days|rate|other", -1e12..1e12), 0..4);
    let rating = (1400.0..1600.0, 0.0..300.0, any::<u32>());
    (rating, name(), name(), trip, attributes).prop_map(
        |(rating, input, platform, trip, attributes)| {
            let mut member = player(0, rating.0, rating.2);
            member.sigma = rating.1;
            member.input = input.map(|name| InputDevice::new(name).unwrap());
            member.platform = platform.map(|name| Platform::new(name).unwrap());
            let trip = RoundTrip::new(trip.0).with_jitter(trip.1).with_loss(trip.2);
            member.rtts = [(region(), trip)].into_iter().collect();
            member.attributes = attributes.into_iter().collect();
            member
        },
    )
}

#[test]
fn a_module_sees_what_a_native_scorer_sees() {
    let module = checksum_module();
    let shapes = prop_oneof![Just((2, 1)), Just((2, 3)), Just((4, 2)), Just((140, 1))];
    let cases = (shapes, vec(members(), 150..200), 1..60_u64);
    check(8, cases, |((teams, team_size), mut members, seconds)| {
        (0..)
            .zip(&mut members)
            .for_each(|(id, member)| member.id = id.into());
        let (together, alone) = members.split_at(members.len() / 2);
        let mut parties = solos(alone.to_vec());
        parties.extend(
            together
                .chunks(team_size.min(2))
                .map(|party| Party::new(party.to_vec())),
        );
        let queue = queue(teams, team_size);
        let mut compared = Compared(module.scorer().unwrap(), &queue);
        assert!(
            !pass(&queue, &parties, seconds, &mut compared)
                .matches
                .is_empty()
        );
        assert!(compared.0.usage().candidates > 0);
    });
}

#[test]
fn equal_names_have_equal_spans() {
    let same = "(i64.eq (i64.load offset=48 (local.get $p)) (i64.load offset=120 (local.get $p)))";
    let module = compile(&scoring(&answer(&format!("(f32.convert_i32_u {same})"))));
    for (other, quality) in [("PAD", 1.0), ("pen", 0.0)] {
        let parties = solos([(0, "pad"), (1, other)].map(|(id, input)| {
            let mut player = player(id, 1500.0, 0);
            player.input = Some(InputDevice::new(input).unwrap());
            player
        }));
        let pass = pass(&queue(2, 1), &parties, 1, &mut module.scorer().unwrap());
        assert_eq!(pass.matches[0].quality, Some(quality));
    }
}
