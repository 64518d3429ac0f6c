//! A queue's `require` list in `queues.ron`.

#[path = "../../search/checker.rs"]
#[expect(dead_code, reason = "the search's own tests use the rest")]
mod checker;
#[path = "../../search/lobby.rs"]
#[expect(dead_code, reason = "the search's own tests use the rest")]
mod lobby;

use std::cell::Cell;

use bevy_wonder::matchmaking::*;

use self::{
    checker::Game,
    lobby::{Lobby, described},
};
use super::{assert_is_one_line, assert_points_into, fuzz, mutation::mutated};

const REQUIREMENTS: [&str; 7] = [
    r#"Same(key: "mode", per: Team), Shared(key: "maps", until_seconds: 3)"#,
    r#"Distinct(key: "hero", per: Match, weight: 50)"#,
    r#"Within(key: "level", limit: (start: 1, per_second: 2, max: 10))"#,
    r#"Within(key: "level", limit: (start: 0, steps: [(1, 2), (3, 8)]), default: 4)"#,
    r#"Count(key: "hero", value: "medic", min: 1, max: 2, per: Team)"#,
    r#"AnyOf([Same(key: "mode"), AllOf([Shared(key: "maps"), Distinct(key: "hero")])])"#,
    r#"AllOf((of: [Same(key: "build", default: "a")], until_seconds: 2, weight: 5))"#,
];

const PARTIES: [&str; 7] = [
    "mode=a maps=docks,dunes hero=medic level:1",
    "mode=a maps=docks hero=scout level:2",
    "mode=b maps=dunes hero=medic level:3 + mode=b maps=dunes hero=spy level:3",
    "mode=a maps=docks,dunes hero=spy level:5",
    "mode=a maps=caves,docks hero=medic level:9",
    "mode=b maps=caves hero=sniper level:40",
    "mode=a maps=docks hero=pyro level:2",
];

#[test]
fn accepted_requirements_hold_in_every_match() {
    let checked_matches = Cell::new(0);
    fuzz("requirements", 600, mutated(&REQUIREMENTS), |text| {
        let queue = r#"id: "q", teams: 2, team_size: 2, regions: ["eu"], weights: (wait: 100000)"#;
        let file = format!("(queues: [({queue}, require: [\n{text}\n])])");
        let warnings = Queues::lint(file.as_bytes());
        let Ok(warnings) = warnings.inspect_err(|error| assert_points_into(&file, error)) else {
            return false;
        };
        warnings.iter().for_each(|it| assert_points_into(&file, it));
        let queues = Queues::from_ron(&file).unwrap();
        let queue = queues.iter().next().unwrap();

        let mut lobby = Lobby::new(queue.clone());
        for party in described(&PARTIES) {
            if let Err(why) = lobby.join(party) {
                assert_is_one_line(&why.to_string());
            }
        }
        for found in lobby.run(4.0) {
            assert!(found.cost.is_finite());
            // The checker knows nothing of a value that stands in for a missing one, nor of a time
            // that is too short for the search to tell from none.
            if !text.contains("default") && !text.contains("1e-") {
                assert_eq!(Game::of(queue, &found).broken_rule(), None);
                checked_matches.update(|count| count + 1);
            }
        }
        true
    });
    assert!(checked_matches.get() > 0);
}
