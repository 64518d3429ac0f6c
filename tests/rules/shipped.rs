//! The example rules. Those in Rust need building first, which `.ci/rules` does.

use bevy_wonder::{matchmaking::*, rules::*};

use crate::support::*;

const BUILT: &str = "examples/rules/rust/target/wasm32-unknown-unknown/release";

pub fn built(name: &str) -> RuleModule {
    let file = std::fs::read(format!("{BUILT}/{name}.wasm")).unwrap();
    RuleModule::compile(&file).unwrap()
}

#[test]
fn placement_keeps_newcomers_together_for_half_a_minute() {
    let mut scorer = compile(PLACEMENT).scorer().unwrap();
    let players = [(1500.0, 3), (1501.0, 80), (1700.0, 9), (1701.0, 10)];
    let parties = solos(
        (0..)
            .zip(players)
            .map(|(id, (mu, games))| player(id, mu, games)),
    );
    let mut matches = |seconds| keys(&pass(&queue(2, 1), &parties, seconds, &mut scorer));
    assert_eq!(matches(29), [[0, 2], [1, 3]]);
    assert_eq!(matches(30), [[0, 1], [2, 3]]);
}

fn with_record(id: u64, mu: f64, games: u32, win_rate: f64) -> Member {
    let mut player = player(id, mu, games);
    player.attributes = [("win_rate", win_rate)].into_iter().collect();
    player
}

#[test]
#[ignore = "needs the wasm32 target"]
fn anti_smurf_sends_a_smurf_to_a_stronger_player() {
    let mut scorer = built("anti_smurf").scorer().unwrap();
    let parties = |win_rate| {
        solos([
            with_record(0, 1500.0, 12, win_rate),
            with_record(1, 1501.0, 8, 0.5),
            with_record(2, 1550.0, 300, 0.5),
            with_record(3, 1800.0, 300, 0.5),
        ])
    };
    let mut matches = |parties: &[Party]| keys(&pass(&queue(2, 1), parties, 1, &mut scorer));
    assert_eq!(matches(&parties(0.58)), [[0, 1], [2, 3]]);
    assert_eq!(matches(&parties(1.0)), [[0, 3], [1, 2]]);
    assert!(matches(&parties(1.0)[..2]).is_empty());
    assert_eq!(
        matches(&solos([player(0, 1500.0, 1), player(1, 1500.0, 1)])),
        [[0, 1]]
    );
}

#[test]
#[ignore = "needs the wasm32 target"]
fn party_balance_makes_a_stack_wait_for_another() {
    let mut scorer = built("party_balance").scorer().unwrap();
    let stack = |first: u64, mu| Party::new((first..first + 5).map(|id| player(id, mu, 0)));
    let mut parties = solos((0..5).map(|id| player(id, 1500.0, 0)));
    parties.push(stack(10, 1500.0));
    assert!(
        pass(&queue(2, 5), &parties, 89, &mut scorer)
            .matches
            .is_empty()
    );
    let late = pass(&queue(2, 5), &parties, 90, &mut scorer);
    assert_eq!(late.matches[0].quality, Some(1.0 - 20.0 / 25.0));
    parties.push(stack(20, 1600.0));
    assert_eq!(
        keys(&pass(&queue(2, 5), &parties, 1, &mut scorer)),
        [[5, 6]]
    );
}

#[test]
#[ignore = "needs the wasm32 target"]
fn the_guest_helper_takes_the_largest_candidate() {
    let parties = solos((0..Queue::MAX_PLAYERS as u64).map(|id| {
        let mut player = player(id, 1500.0, 99);
        player.platform = Some(Platform::new(format!("{id:0128}")).unwrap());
        player.input = Some(InputDevice::new(format!("{id:x<128}")).unwrap());
        player
    }));
    let mut scorer = built("anti_smurf").scorer().unwrap();
    let pass = pass(&queue(Queue::MAX_PLAYERS, 1), &parties, 1, &mut scorer);
    assert_eq!((pass.failure, pass.matches[0].quality), (None, Some(1.0)));
}
