//! A module of ABI 2 finds roles, sides, tags and empty seats where the manual says that they are.

use bevy_wonder::matchmaking::*;

use crate::support::*;

const QUEUES: &str = r#"(queues: [(
    id: "hunt",
    regions: ["eu-west"],
    sides: [
        (name: "beast", team_size: 1, roles: {"killer": 1}),
        (name: "villagers", team_size: 3, min_team_size: 2, roles: {"medic": 3}),
    ],
    require: [Shared(key: "maps")],
    weights: (wait: 100000, unmatched: 100000),
    rules: (on_failure: Hold),
)])"#;

/// The number that the i32 expression `field` gives for a killer and two medics.
fn read(abi_version: u32, field: &str) -> u32 {
    let helpers = r#"
        (data (i32.const 0) "build\nmaps")
        (func (export "wonder_tags") (result i64) (i64.const 0xa00000000))
        (func $at (param $record i32) (param $offset i32) (result i32)
            (i32.load (i32.add (local.get $record) (local.get $offset))))"#;
    let quality = format!("(f32.div (f32.convert_i32_u {field}) (f32.const 1024))");
    let mut text = scoring_with(helpers, &answer(&quality));
    if abi_version == 2 {
        text = text.replacen("(i32.const 1))", "(i32.const 2))", 1);
        text = text.replace(
            "(local.get $c) (i32.const 40)))",
            "(local.get $c) (i32.const 64)))",
        );
    }
    let wishes = [&["killer"][..], &["medic"], &["killer", "medic"]];
    let players = (0..).zip(wishes).map(|(id, roles)| {
        let mut player = player(id, 1500.0, 0);
        player.roles = roles.iter().map(|it| it.parse().unwrap()).collect();
        let maps = &["docks", "quarry"][usize::from(id == 1)..];
        player.tags = Tags::default().with("maps", maps);
        player
    });
    let queues = Queues::from_ron(QUEUES).unwrap();
    let mut scorer = compile(&text).scorer().unwrap();
    let pass = pass(
        queues.iter().next().unwrap(),
        &solos(players),
        60,
        &mut scorer,
    );
    assert_eq!(scorer.failure(), None);
    (pass.matches[0].quality.unwrap() * 1024.0) as u32
}

/// Follows addresses from the candidate, reading a u32 at each of these offsets in turn.
fn path(offsets: &[u32]) -> String {
    let step = |record, offset| format!("(call $at {record} (i32.const {offset}))");
    offsets.iter().fold("(local.get $c)".into(), step)
}

fn first_letter(text: &[u32]) -> char {
    char::from_u32(read(2, &format!("(i32.load8_u {})", path(text)))).unwrap()
}

#[test]
fn teams_have_their_sides_and_empty_seats() {
    let number = |offsets: &[u32]| read(2, &path(offsets));
    assert_eq!([number(&[44]), number(&[56]), number(&[60])], [2, 1, 0]);
    assert_eq!(
        [first_letter(&[40, 8]), first_letter(&[40, 24 + 8])],
        ['b', 'v']
    );
    let second_team = [4, 16, 20].map(|offset| number(&[40, 24 + offset]));
    assert_eq!(second_team, [2, 3, 1]);
}

#[test]
fn players_have_their_roles_and_tags() {
    let number = |offsets: &[u32]| read(2, &path(offsets));
    assert_eq!(
        [first_letter(&[16, 72]), first_letter(&[40, 24, 72])],
        ['k', 'm']
    );
    let choices = [0, 1, 2].map(|player| number(&[16, 96 * player + 88]));
    assert_eq!(choices.iter().sum::<u32>(), 1);
    // The killer has no `build`, and two maps.
    assert_eq!([number(&[16, 80, 4]), number(&[16, 80, 8 + 4])], [0, 2]);
    assert_eq!(first_letter(&[16, 80, 8, 0]), 'd');
    assert_eq!(first_letter(&[48, 8, 0]), 'q');
}

#[test]
fn a_module_of_abi_1_is_told_that_the_teams_differ() {
    let number = |offsets: &[u32]| read(1, &path(offsets));
    assert_eq!([number(&[20]), number(&[32]), number(&[36])], [3, 2, 0]);
    assert_eq!(number(&[16, 2 * 72 + 20]), 1);
}
