//! Queues in which the best match first, or the nearest neighbours, would leave players out.

use bevy_wonder::matchmaking::*;
use rand::{RngExt, SeedableRng, rngs::SmallRng};

use crate::lobby::*;

const SQUADS: &str = "teams: 25, team_size: 4, skill_window: (start: 400, per_second: 40, max: 3000), weights: (skill: 0.25)";

fn players_matched(queue: Queue, parties: Vec<Party>) -> usize {
    let matches = Lobby::of(queue, parties).run(121.0);
    let tickets = matches.iter().flat_map(Grouping::tickets);
    tickets.map(|ticket| ticket.party.players.len()).sum()
}

/// So many parties of each size, with ratings up to `spread` apart.
fn sized(counts: &[(usize, usize)], spread: f64, seed: u64) -> Vec<Party> {
    let rng = &mut SmallRng::seed_from_u64(seed);
    let mut tickets = parties(counts.iter().flat_map(|&(size, count)| vec![size; count]));
    for party in &mut tickets {
        let mu = (1500.0 + spread * rng.random::<f64>()).round();
        party.players.iter_mut().for_each(|player| player.mu = mu);
    }
    tickets
}

#[test]
fn squads_meet_beside_trios_that_fit_nowhere() {
    for seed in 0..3 {
        for counts in [
            &[(4, 25), (3, 25)][..],
            &[(4, 24), (3, 10), (1, 1)],
            &[(1, 25), (3, 25)],
        ] {
            assert_eq!(
                players_matched(written(SQUADS), sized(counts, 700.0, seed)),
                100,
                "{counts:?} {seed}"
            );
        }
    }
}

#[test]
fn solos_go_to_the_trios_that_need_them() {
    let tickets = sized(&[(1, 9), (2, 5), (3, 15), (4, 4)], 0.0, 0);
    assert_eq!(players_matched(queue(2, 4), tickets), 56);
}

#[test]
fn the_closest_pair_does_not_leave_two_who_avoid_each_other() {
    let mut tickets = solos([1490.0, 1500.0, 1500.0, 1510.0]);
    tickets[0].avoid = ["3".parse().unwrap()].into();
    assert_eq!(players_matched(queue(2, 1), tickets), 4);
}

#[test]
fn the_closest_pairs_do_not_leave_the_two_ends() {
    let tickets = solos([2300.0, 2000.0, 2100.0, 2200.0, 2300.0, 2400.0]);
    assert_eq!(
        players_matched(
            written("teams: 2, team_size: 1, skill_window: 235"),
            tickets
        ),
        6
    );
}

#[test]
fn those_who_avoid_their_last_match_all_find_another() {
    let mut tickets = solos((0..48).map(|step| 1500.0 + 4.0 * f64::from(step)));
    for (index, party) in tickets.iter_mut().enumerate() {
        let last_match = (index / 4 * 4..).take(4).filter(|&other| other != index);
        party.avoid = last_match.map(|other| (other as u64).into()).collect();
    }
    assert_eq!(players_matched(queue(2, 2), tickets), 48);
}

#[test]
fn the_shipped_duel_reaches_its_widest_window() {
    let duel = Queues::built_in()
        .get(&"duel".parse().unwrap())
        .unwrap()
        .clone();
    assert_eq!(players_matched(duel, solos([1500.0, 2300.0])), 2);
}

#[test]
fn a_five_stack_of_the_shipped_queue_meets_another() {
    let ranked = Queues::built_in()
        .get(&"ranked-5v5".parse().unwrap())
        .unwrap()
        .clone();
    let mut tickets = parties([5, 5, 1, 1, 1, 1, 1]);
    tickets[1]
        .players
        .iter_mut()
        .for_each(|player| player.mu = 1580.0);
    assert_eq!(keys(&Lobby::of(ranked, tickets).run(60.0)), [[0, 1]]);
}
