//! Small queues whose right outcome is plain.

use std::{sync::Arc, time::Duration};

use bevy_wonder::matchmaking::*;

use crate::lobby::*;

#[test]
fn ratings_have_no_buckets() {
    let matches = Lobby::of(queue(2, 1), solos([1299.0, 1300.0, 1201.0, 1398.0])).run(30.0);
    assert_eq!(keys(&matches[..1]), [[0, 1]]);
}

#[test]
fn a_window_widens_by_the_clock_in_an_empty_queue() {
    let mut lobby = Lobby::of(eager(2, 1), solos([1500.0, 2000.0]));
    assert!(lobby.run(39.9).is_empty());
    assert_eq!(lobby.run(1.2).len(), 1);
}

#[test]
fn a_round_trip_widens_by_each_tickets_own_wait() {
    let far = |name| Party::new([player(name, 1500.0, &[("eu", 70.0)])]);
    let mut lobby = Lobby::of(eager(2, 1), [far("early")]);
    lobby.run(60.0);
    lobby.join(far("late")).unwrap();
    assert!(lobby.run(9.9).is_empty());
    assert_eq!(lobby.run(1.2).len(), 1);
}

#[test]
fn a_limit_includes_its_own_value() {
    let pair = [
        player("a", 1500.0, &[("eu", 25.0)]),
        player("b", 1600.0, &[("eu", 50.0)]),
    ];
    assert_eq!(
        Lobby::of(eager(2, 1), pair.map(|player| Party::new([player])))
            .pass()
            .len(),
        1
    );
}

#[test]
fn a_queue_with_one_region_needs_no_round_trips() {
    let mut queue = eager(2, 1);
    queue.regions = vec!["home".parse().unwrap()];
    let matches = Lobby::of(
        queue,
        ["a", "b"].map(|name| Party::new([player(name, 1500.0, &[])])),
    )
    .pass();
    assert_eq!(matches[0].region.as_str(), "home");
}

#[test]
fn five_duos_make_no_match_until_two_solos_come() {
    let mut lobby = Lobby::of(eager(2, 5), parties([2; 5]));
    assert!(lobby.run(60.0).is_empty());
    lobby.join(solo("a", 1500.0)).unwrap();
    lobby.join(solo("b", 1500.0)).unwrap();
    assert_eq!((lobby.run(1.0).len(), lobby.search.len()), (1, 1));
}

#[test]
fn awkward_parties_are_packed() {
    let cases: [(_, _, &[usize]); 4] = [
        (3, 6, &[4, 3, 3, 2, 2, 2, 2]),
        (2, 7, &[3, 3, 2, 2, 2, 2]),
        (4, 4, &[4, 3, 3, 2, 2, 1, 1]),
        (2, 128, &[128, 100, 28]),
    ];
    for (teams, team_size, sizes) in cases {
        let mut lobby = Lobby::of(eager(teams, team_size), parties(sizes.iter().copied()));
        assert_eq!(lobby.pass().len(), 1, "{sizes:?}");
    }
}

#[test]
fn a_hundred_players_meet_in_a_free_for_all() {
    let mut lobby = Lobby::new(queue(100, 1));
    let mut matches = Vec::new();
    for index in 0..230 {
        lobby
            .join(solo(index, 1400.0 + f64::from(index * 37 % 200)))
            .unwrap();
        matches.extend(lobby.run(0.01));
    }
    matches.extend(lobby.run(60.0));
    let teams: Vec<_> = matches.iter().map(|found| found.teams().count()).collect();
    assert_eq!(teams, [100, 100]);
}

#[test]
fn a_burst_strands_nobody_for_the_closest_pair() {
    let matches = Lobby::of(eager(2, 1), solos([1000.0, 1090.0, 1091.0, 1180.0])).pass();
    assert_eq!(keys(&matches), [[0, 1], [2, 3]]);
}

#[test]
fn a_large_burst_of_pairs_has_the_least_spread() {
    let mut ratings: Vec<_> = (0..2000_u32)
        .map(|index| f64::from(index * index % 9973) / 4.0)
        .collect();
    let matches = Lobby::of(eager(2, 1), solos(ratings.clone())).pass();
    ratings.sort_by(f64::total_cmp);
    let least: f64 = ratings.chunks(2).map(|pair| pair[1] - pair[0]).sum();
    assert_eq!(matches.len(), 1000);
    assert_eq!(
        matches
            .iter()
            .map(|found| f64::from(found.spread))
            .sum::<f64>(),
        least
    );
}

#[test]
fn a_rare_partner_is_found_behind_many_who_do_not_fit() {
    let fussy = |index: u32| {
        let mut party = solo(index, 1500.0 + f64::from(index) / 4.0);
        party.players[0].platform = Platform::new((index % 299).to_string()).ok();
        party.same_platform_only = true;
        party
    };
    assert_eq!(
        keys(&Lobby::of(eager(2, 1), (0..300).map(fussy)).pass()),
        [[0, 299]]
    );
}

#[test]
fn a_ticket_past_its_time_out_is_not_matched() {
    let mut lobby = Lobby::of(eager(2, 1), [solo("early", 1500.0)]);
    lobby.run(120.1);
    lobby.join(solo("late", 1500.0)).unwrap();
    assert!(lobby.run(5.0).is_empty());
}

#[test]
fn a_player_waits_once() {
    let mut lobby = Lobby::of(eager(2, 1), [solo("ann", 1500.0)]);
    assert_eq!(
        lobby.join(solo("ann", 1500.0)),
        Err(InvalidParty::AlreadyWaiting("ann".parse().unwrap()))
    );
    lobby
        .search
        .insert(0, Arc::new(solo("ann", 1600.0)), lobby.now)
        .unwrap();
    assert_eq!(lobby.search.len(), 1);
    assert!(lobby.search.remove(0));
    assert_eq!(lobby.join(solo("ann", 1500.0)), Ok(()));
}

#[test]
fn new_settings_keep_waits_and_return_what_no_longer_fits() {
    let mut lobby = Lobby::of(eager(2, 5), parties([3, 2, 2]));
    lobby.run(10.0);
    let dropped = lobby.search.set_queue(eager(2, 2)).unwrap();
    assert_eq!(
        dropped,
        [(
            0,
            InvalidParty::LargerThanTeam {
                size: 3,
                team_size: 2
            }
        )]
    );
    let matches = lobby.run(1.0);
    assert_eq!(
        matches[0].at - matches[0].tickets()[0].since,
        Duration::from_secs(10)
    );
}

#[test]
fn two_tickets_alone_do_not_wait_for_better() {
    for (gap, idle) in [(200.0, 100.0), (200.0, 300.0), (120.0, 30.0)] {
        let mut queue = queue(2, 1);
        (queue.skill_window, queue.timeout_seconds) = (Widening::fixed(100.0), 600.0);
        let mut lobby = Lobby::of(queue.clone(), solos([1500.0, 1500.0 + gap]));
        assert!(lobby.run(idle).is_empty());
        queue.skill_window = Widening::fixed(300.0);
        lobby.search.set_queue(queue).unwrap();
        assert_eq!(lobby.run(15.0).len(), 1, "{gap} apart after {idle} s");
    }
}

#[test]
fn made_up_regions_do_not_crowd_out_real_ones() {
    let mut lobby = Lobby::of(eager(2, 1), [solo("patient", 1500.0)]);
    for key in 1..=1100 {
        let names: Vec<_> = (0..60).map(|index| format!("{key}-{index}")).collect();
        let rtts: Vec<_> = names.iter().map(|name| (name.as_str(), 20.0)).collect();
        lobby
            .join(Party::new([player(key, 1500.0, &rtts)]))
            .unwrap();
        lobby.search.remove(key);
    }
    lobby.join(solo("partner", 1500.0)).unwrap();
    for name in ["a", "b"] {
        lobby
            .join(Party::new([player(name, 1500.0, &[("new", 20.0)])]))
            .unwrap();
    }
    assert_eq!(lobby.pass().len(), 2);
}

#[test]
fn the_pass_after_a_rush_comes_later() {
    let millis_between_passes = |tickets: i32| {
        let far_apart = (0..tickets).map(|step| f64::from(step) * 10.0);
        let mut queue = queue(2, 1);
        queue.skill_window = Widening::fixed(1.0);
        let mut lobby = Lobby::of(queue, solos(far_apart));
        assert!(lobby.pass().is_empty());
        lobby.join(solo("new", -10.0)).unwrap();
        (lobby.search.next_pass().unwrap() - lobby.now).as_millis()
    };
    assert_eq!([10, 29_999].map(millis_between_passes), [100, 150]);
}

#[test]
fn extreme_settings_still_match() {
    for weight in [0.0, 1e9] {
        for (teams, team_size) in [(2, 1), (2, 3)] {
            let mut queue = queue(teams, team_size);
            queue.skill_window = Widening::fixed(1e9);
            let weights = &mut queue.weights;
            (
                weights.skill,
                weights.wait,
                weights.latency,
                weights.unmatched,
            ) = (weight, weight, weight, weight);
            let ratings = [Party::MAX_RATING, -Party::MAX_RATING].repeat(queue.players());
            assert_eq!(
                Lobby::of(queue, solos(ratings)).run(120.0).len(),
                2,
                "{weight}"
            );
        }
    }
}
