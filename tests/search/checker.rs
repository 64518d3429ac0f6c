//! The hard rules and the objective once more, in the plainest code, to check the search against.

use std::collections::BTreeSet;

use bevy_wonder::{RegionId, matchmaking::*};

/// The search works in `f32`.
const SLACK: f64 = 0.01;

/// The first rule that the match would break if it were played in `region`.
pub fn broken_rule(queue: &Queue, found: &Grouping, region: &RegionId) -> Option<&'static str> {
    let tickets = found.tickets();
    let everyone = players(tickets);
    let longest = tickets.iter().map(|ticket| found.at - ticket.since).max()?;
    let ids: BTreeSet<_> = everyone.iter().map(|player| &player.id).collect();
    let millis = |player: &Member| {
        player
            .rtts
            .get(region)
            .map_or(f64::INFINITY, |trip| trip.millis.into())
    };
    let each = |holds: &dyn Fn(&Placed) -> bool| tickets.iter().all(holds);
    let sizes: Vec<_> = found.teams().map(|team| players(team).len()).collect();
    let within_reach = |ticket: &Placed| {
        let limit = queue.max_rtt.after(found.at - ticket.since) + SLACK;
        ticket
            .party
            .players
            .iter()
            .all(|player| millis(player) <= limit)
    };
    let one_input = everyone
        .iter()
        .all(|player| player.input == everyone[0].input);
    let one_platform = everyone
        .iter()
        .all(|player| player.platform == everyone[0].platform);
    let rules = [
        ("full teams", sizes == vec![queue.team_size; queue.teams]),
        ("each player once", ids.len() == everyone.len()),
        ("time-out", longest <= queue.timeout()),
        (
            "regions",
            queue.regions.is_empty() || queue.regions.contains(region),
        ),
        ("max_rtt", each(&within_reach)),
        (
            "rtt_disparity",
            extent(everyone.iter().map(|player| millis(player)))
                <= queue.rtt_disparity.after(longest) + SLACK,
        ),
        (
            "skill_window",
            spread(found) <= queue.skill_window.after(longest) + SLACK,
        ),
        (
            "avoid",
            each(&|ticket| ticket.party.avoid.iter().all(|id| !ids.contains(id))),
        ),
        (
            "same_input_only",
            one_input || each(&|ticket| !ticket.party.same_input_only),
        ),
        (
            "same_platform_only",
            one_platform || each(&|ticket| !ticket.party.same_platform_only),
        ),
    ];
    let too_dear = || {
        queue
            .max_cost
            .is_some_and(|limit| cost(queue, found, region) > limit.after(longest) + SLACK)
    };
    rules
        .iter()
        .find(|rule| !rule.1)
        .map(|rule| rule.0)
        .or_else(|| too_dear().then_some("max_cost"))
}

/// The mean cost of a player in `region`, without the waiting.
pub fn cost(queue: &Queue, found: &Grouping, region: &RegionId) -> f64 {
    let (weights, everyone) = (queue.weights, players(found.tickets()));
    let connection = |player: &&Member| {
        let trip = player.rtts.get(region).unwrap();
        let allowed = player
            .rtts
            .iter()
            .filter(|pair| queue.regions.is_empty() || queue.regions.contains(pair.0));
        let best = allowed.map(|pair| pair.1.millis).fold(f32::MAX, f32::min);
        weights.latency * f64::from(trip.millis - best)
            + weights.jitter * f64::from(trip.jitter)
            + weights.loss * 100.0 * f64::from(trip.loss)
    };
    let sigma = |ticket: &Placed| mean(ticket.party.players.iter().map(|player| player.sigma));
    let largest_party = |team: &[Placed]| {
        team.iter()
            .map(|ticket| ticket.party.players.len())
            .max()
            .unwrap() as f64
    };
    let mixed = everyone
        .iter()
        .any(|player| player.input != everyone[0].input);
    weights.skill * (spread(found) + team_gap(found)) / 2.0
        + mean(everyone.iter().map(connection))
        + weights.sigma * extent(found.tickets().iter().map(sigma))
        + weights.mixed_input * f64::from(mixed)
        + weights.uneven_parties * extent(found.teams().map(largest_party))
}

pub fn spread(found: &Grouping) -> f64 {
    extent(
        found
            .tickets()
            .iter()
            .map(|ticket| mean(ticket.party.players.iter().map(|player| player.mu))),
    )
}

pub fn team_gap(found: &Grouping) -> f64 {
    extent(
        found
            .teams()
            .map(|team| mean(players(team).iter().map(|player| player.mu))),
    )
}

fn players(tickets: &[Placed]) -> Vec<&Member> {
    tickets
        .iter()
        .flat_map(|ticket| &ticket.party.players)
        .collect()
}

fn mean(numbers: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = numbers.len() as f64;
    numbers.sum::<f64>() / count
}

fn extent(numbers: impl Iterator<Item = f64>) -> f64 {
    let (lowest, highest) = numbers.fold((f64::MAX, f64::MIN), |(low, high), number| {
        (low.min(number), high.max(number))
    });
    highest - lowest
}
