//! Each weight changes the choice that it prices, and waiting is weighed against quality.

use bevy_wonder::matchmaking::*;
use rand::{RngExt, SeedableRng, rngs::SmallRng};

use crate::lobby::*;

/// Whom the first of three tickets plays. The second is the nearer in rating, but is `odd`.
fn opponent(weigh: impl Fn(&mut Weights), odd: impl Fn(&mut Member)) -> u64 {
    let mut queue = eager(2, 1);
    weigh(&mut queue.weights);
    let mut tickets = solos([1500.0, 1495.0, 1520.0]);
    odd(&mut tickets[1].players[0]);
    keys(&Lobby::of(queue, tickets).pass())[0][1]
}

fn connect(player: &mut Member, trip: RoundTrip) {
    player.rtts = [("eu".parse().unwrap(), trip)].into_iter().collect();
}

#[test]
fn each_weight_steers_away_from_its_flaw() {
    type Case = (fn(&mut Weights) -> &mut f64, fn(&mut Member));
    let cases: [Case; 5] = [
        (|weights| &mut weights.sigma, |odd| odd.sigma = 300.0),
        (
            |weights| &mut weights.mixed_input,
            |odd| odd.input = InputDevice::new("pad").ok(),
        ),
        (
            |weights| &mut weights.jitter,
            |odd| connect(odd, RoundTrip::new(20.0).with_jitter(5.0)),
        ),
        (
            |weights| &mut weights.loss,
            |odd| connect(odd, RoundTrip::new(20.0).with_loss(0.05)),
        ),
        (
            |weights| &mut weights.latency,
            |odd| odd.rtts = player("x", 0.0, &[("eu", 20.0), ("us", 10.0)]).rtts,
        ),
    ];
    for (index, (weight, odd)) in cases.into_iter().enumerate() {
        assert_eq!(
            opponent(|weights| *weight(weights) = 0.0, odd),
            1,
            "case {index}"
        );
        assert_eq!(
            opponent(|weights| *weight(weights) = 30.0, odd),
            2,
            "case {index}"
        );
    }
}

#[test]
fn the_region_is_the_best_for_all() {
    let rtts = [
        [("east", 10.0), ("mid", 25.0), ("west", 48.0)],
        [("east", 34.0), ("mid", 15.0), ("west", 30.0)],
    ];
    let tickets = (0..)
        .zip(rtts)
        .map(|(name, rtts)| Party::new([player(name, 1500.0, &rtts)]));
    let found = &Lobby::of(eager(2, 1), tickets).pass()[0];
    assert_eq!((found.region.as_str(), found.cost), ("mid", 7.5));
    assert_eq!(
        found.other_regions(&eager(2, 1)),
        ["east", "west"].map(|name| name.parse().unwrap())
    );
}

#[test]
fn teams_are_balanced() {
    let two = Lobby::of(eager(2, 2), solos([1500.0, 1510.0, 1530.0, 1540.0])).pass();
    assert_eq!(teams(&two[0]), [[0, 3], [1, 2]]);
    let three = Lobby::of(
        eager(3, 2),
        solos((0..6).map(|step| 1500.0 + 10.0 * f64::from(step))),
    )
    .pass();
    assert_eq!(teams(&three[0]), [[0, 5], [1, 4], [2, 3]]);
}

#[test]
fn uneven_parties_can_outweigh_the_team_gap() {
    let duos_together = |weight: f64| {
        let mut queue = eager(2, 4);
        queue.weights.uneven_parties = weight;
        let mut tickets = parties([2, 2, 1, 1, 1, 1]);
        for (ticket, mu) in tickets.iter_mut().zip([1480.0, 1520.0]) {
            ticket.players.iter_mut().for_each(|player| player.mu = mu);
        }
        teams(&Lobby::of(queue, tickets).pass()[0])[0] == [0, 1]
    };
    assert!(duos_together(0.0));
    assert!(!duos_together(50.0));
}

#[test]
fn max_cost_widens() {
    let mut queue = eager(2, 1);
    queue.max_cost = Some(Widening::new(10.0, 5.0, 100.0));
    let mut lobby = Lobby::of(queue, solos([1500.0, 1560.0]));
    assert!(lobby.run(9.9).is_empty());
    assert_eq!(lobby.run(1.2).len(), 1);
}

#[test]
fn a_match_that_is_worse_than_timing_out_is_not_made() {
    let matches = |unmatched: f64| {
        let mut queue = queue(2, 1);
        queue.weights.unmatched = unmatched;
        Lobby::of(queue, solos([1500.0, 1800.0])).run(121.0).len()
    };
    assert_eq!((matches(200.0), matches(1000.0)), (0, 1));
}

/// The mean spread and wait of 400 solo tickets at `rate` a second.
fn spread_and_wait(queue: Queue, rate: f64) -> (f64, f64) {
    let (mut lobby, mut rng) = (Lobby::new(queue), SmallRng::seed_from_u64(1));
    let mut matches = Vec::new();
    for name in 0..400 {
        lobby
            .join(solo(name, rng.random_range(1000.0..2000.0)))
            .unwrap();
        matches.extend(lobby.run(-rng.random::<f64>().ln() / rate));
    }
    let wait = |found: &Grouping| {
        found
            .tickets()
            .iter()
            .map(|ticket| (found.at - ticket.since).as_secs_f64())
            .sum::<f64>()
            / 2.0
    };
    let mean = |measure: &dyn Fn(&Grouping) -> f64| {
        matches.iter().map(measure).sum::<f64>() / matches.len() as f64
    };
    (mean(&|found| found.spread.into()), mean(&wait))
}

#[test]
fn the_cost_is_near_the_best_fixed_threshold_at_any_rate() {
    for rate in [2.0, 20.0] {
        // With even ratings, the best threshold for a known density costs 0.72 √(wait ÷ density).
        // The margin is for the first seconds, in which the search has yet to learn it.
        let best = 0.72 * f64::sqrt(4.0 / (rate / 1000.0));
        let (spread, wait) = spread_and_wait(queue(2, 1), rate);
        let cost = spread + 4.0 * wait;
        assert!(
            cost < 1.25 * best,
            "{cost} against {best} at {rate} a second"
        );
    }
}

#[test]
fn a_dearer_wait_buys_quicker_and_rougher_matches() {
    let mut hurried = queue(2, 1);
    hurried.weights.wait *= 16.0;
    let (patient, hurried) = (
        spread_and_wait(queue(2, 1), 10.0),
        spread_and_wait(hurried, 10.0),
    );
    assert!(
        hurried.0 > 2.0 * patient.0 && hurried.1 < patient.1 / 2.0,
        "{patient:?} {hurried:?}"
    );
}
