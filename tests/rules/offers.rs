//! What a module sees of an offer, and what it may answer.

use bevy_wonder::{Pokemon, Species, rules::*};
use proptest::prelude::*;

use crate::{damage::check, shipped::built, support::*};

fn pokemon(species: &str, level: u32) -> Pokemon {
    Pokemon::new(1.into(), species, level)
}

fn judge(module: &RuleModule, pokemon: &Pokemon) -> Result<Judgement, RuleError> {
    module.judge(pokemon, &Species::default())
}

/// As large as an offer can be, and larger still once its names are normalised.
fn largest() -> Pokemon {
    let mut largest = pokemon("eevee", 42);
    largest.aspects = vec!["\u{fdfa}".repeat(Pokemon::MAX_TEXT_BYTES / 3); Pokemon::MAX_TAGS];
    largest.labels = largest.aspects.clone();
    largest
}

#[test]
fn every_field_is_where_the_manual_says() {
    let mut vulpix = pokemon("Alolan Vulpix", 12);
    (vulpix.shiny, vulpix.nickname) = (true, Some("Zoë".into()));
    (vulpix.labels, vulpix.aspects) = (vec!["Event".into()], vec!["Winter Coat".into()]);
    let field = |offset| format!("(i32.load offset={offset} (local.get $o))");
    let number = |offset| judge(&compile(&judging("", &field(offset))), &vulpix).unwrap();
    assert_eq!(
        [8, 12, 28, 36].map(number),
        [12, 1, 2, 2].map(Judgement::Band)
    );

    let item = |list, index| format!("(i64.load offset={} {})", 8 * index, field(list));
    let last = "(i64.load (i32.add (i32.load offset=16 (local.get $o))
        (i32.shl (i32.sub (i32.load offset=20 (local.get $o)) (i32.const 1)) (i32.const 3))))";
    for (span, text) in [
        (item(16, 0), "alolanvulpix"),
        (last.into(), "vulpix"),
        (item(24, 0), "gen1"),
        (item(24, 1), "event"),
        (item(32, 0), "wintercoat"),
        (item(32, 1), "shiny"),
        ("(i64.load offset=40 (local.get $o))".into(), "Zoë"),
    ] {
        let echo = judging(
            "",
            &format!("(i64.store (local.get $o) {span}) (i32.const -2)"),
        );
        assert_eq!(
            judge(&compile(&echo), &vulpix),
            Ok(Judgement::Refuse(text.into()))
        );
    }
}

#[test]
fn any_number_as_a_ruling() {
    let echo = compile(&judging("", "(local.get $level)"));
    check(200, prop_oneof![any::<i32>(), -4..4], |number| {
        match (
            number,
            judge(&echo, &pokemon("eevee", number.cast_unsigned())),
        ) {
            (0.., Ok(Judgement::Band(band))) => assert_eq!(band.cast_signed(), number),
            (-1, Ok(Judgement::Accept)) | (..-2, Err(RuleError::Answer(_))) => {}
            (-2, Ok(Judgement::Refuse(reason))) => assert!(reason.contains("does not take")),
            other => panic!("{other:?}"),
        }
    });
}

#[test]
fn any_span_as_a_reason() {
    // The level's low 20 bits are the address, and the rest the length.
    let refusing = compile(&judging(
        r#"(data (i32.const 40000) "\ff")"#,
        "(i32.store (local.get $o) (i32.and (local.get $level) (i32.const 0xfffff)))
        (i32.store offset=4 (local.get $o) (i32.shr_u (local.get $level) (i32.const 20)))
        (i32.const -2)",
    ));
    let addresses = prop_oneof![39_700..40_100_u32, 65_200..65_600_u32, 2_000..1_u32 << 20];
    check(300, (addresses, 0..300_u32), |(address, length)| {
        let end = address + length;
        let lawful = length <= 256 && end <= 65_536 && !(address..end).contains(&40_000);
        match judge(&refusing, &pokemon("eevee", address | length << 20)) {
            Ok(Judgement::Refuse(_)) => assert!(lawful),
            other => assert!(!lawful && matches!(other, Err(RuleError::Answer(_)))),
        }
    });
}

#[test]
fn level_bands_go_by_tens() {
    let module = compile(LEVEL_BANDS);
    let at = |level| judge(&module, &pokemon("eevee", level)).unwrap();
    assert_eq!(
        at(4),
        Judgement::Refuse("Raise it to level 5 first.".into())
    );
    assert_eq!([5, 9, 10, 100].map(at), [0, 0, 1, 10].map(Judgement::Band));
    assert_eq!(judge(&module, &largest()), Ok(Judgement::Band(4)));
}

#[test]
#[ignore = "needs the wasm32 target"]
fn by_generation_bands_forms_with_their_species() {
    let module = built("by_generation");
    let of = |species| judge(&module, &pokemon(species, 5)).unwrap();
    assert_eq!(
        ["Alolan Vulpix", "mudkip", "sprigatito"].map(of),
        [1, 3, 9].map(Judgement::Band)
    );
    assert_eq!(of("mymod:sparkit"), Judgement::Accept);
    assert_eq!(judge(&module, &largest()), Ok(Judgement::Band(1)));
    let mut egg = pokemon("togepi", 1);
    egg.aspects.push("Egg".into());
    assert!(matches!(judge(&module, &egg), Ok(Judgement::Refuse(why)) if why.starts_with("Hatch")));
}
