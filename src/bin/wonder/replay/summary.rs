//! Collects the outcome for each player of a run, and summarises it.

use std::{collections::BTreeMap, fmt};

use bevy_wonder::{
    Printable, RegionId,
    matchmaking::{Match, Queue, TicketRefusal, Weights},
};

use super::tickets::Arrival;

/// The summary lists at most this many refused tickets.
const SHOWN_REFUSALS: usize = 10;

pub struct Summary {
    weights: Weights,
    matches: usize,
    matched: usize,
    timed_out: usize,
    /// The reason for each refused ticket, by its line in the file.
    refused: BTreeMap<usize, TicketRefusal>,
    pub matched_players: Vec<MatchedPlayer>,
    /// The rating of each player without a match.
    pub unmatched: Vec<f64>,
}

/// One player in one match.
pub struct MatchedPlayer {
    pub rating: f64,
    pub region: RegionId,
    wait: f64,
    spread: f64,
    team_gap: f64,
    round_trip: f64,
    cost: f64,
}

/// A figure that is measured for each [`MatchedPlayer`].
pub struct Measure {
    pub name: &'static str,
    pub of: fn(&MatchedPlayer) -> f64,
}

pub const MEASURES: [Measure; 4] = [
    Measure {
        name: "Wait (s)",
        of: |player| player.wait,
    },
    Measure {
        name: "Rating spread",
        of: |player| player.spread,
    },
    Measure {
        name: "Round trip (ms)",
        of: |player| player.round_trip,
    },
    Measure {
        name: "Team gap",
        of: |player| player.team_gap,
    },
];

impl Summary {
    pub fn new(queue: &Queue) -> Self {
        Self {
            weights: queue.weights,
            matches: 0,
            matched: 0,
            timed_out: 0,
            refused: BTreeMap::new(),
            matched_players: Vec::new(),
            unmatched: Vec::new(),
        }
    }

    pub fn add_match(&mut self, game: &Match) {
        self.matches += 1;
        for ticket in game.tickets() {
            self.matched += 1;
            let wait = (game.at - ticket.since).as_secs_f64();
            self.matched_players
                .extend(ticket.party.players.iter().map(|player| {
                    MatchedPlayer {
                        rating: player.mu,
                        region: game.region.clone(),
                        wait,
                        spread: game.spread.into(),
                        team_gap: game.team_gap.into(),
                        round_trip: player
                            .rtts
                            .get(&game.region)
                            .unwrap_or_default()
                            .millis
                            .into(),
                        cost: f64::from(game.cost) + self.weights.wait * wait,
                    }
                }));
        }
    }

    pub fn add_timed_out(&mut self, arrival: &Arrival) {
        self.timed_out += 1;
        self.add_unmatched(arrival);
    }

    pub fn add_refused(&mut self, arrival: &Arrival, why: &TicketRefusal) {
        self.refused.insert(arrival.line, why.clone());
        self.add_unmatched(arrival);
    }

    fn add_unmatched(&mut self, arrival: &Arrival) {
        self.unmatched
            .extend(arrival.party.players.iter().map(|player| player.mu));
    }

    /// The counts and the cost, each with its name.
    pub fn totals(&self) -> [(&'static str, String); 6] {
        let players = self.matched_players.len() + self.unmatched.len();
        let tickets = self.matched + self.timed_out + self.refused.len();
        let cost = self.matched_players.iter().fold(
            self.weights.unmatched * self.unmatched.len() as f64,
            |sum, player| sum + player.cost,
        );
        [
            ("Matches", self.matches.to_string()),
            ("Tickets matched", format!("{} of {tickets}", self.matched)),
            (
                "Players matched",
                format!("{} of {players}", self.matched_players.len()),
            ),
            ("Tickets timed out", self.timed_out.to_string()),
            ("Tickets refused", self.refused.len().to_string()),
            (
                "Cost a player",
                format!("{:.2}", cost / players.max(1) as f64),
            ),
        ]
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (line, why) in self.refused.iter().take(SHOWN_REFUSALS) {
            writeln!(
                f,
                "warning: line {line} is refused: {}",
                Printable(&why.to_string())
            )?;
        }
        if self.refused.len() > SHOWN_REFUSALS {
            writeln!(
                f,
                "warning: {} more are refused",
                self.refused.len() - SHOWN_REFUSALS
            )?;
        }
        for (name, value) in self.totals() {
            writeln!(f, "{name:<18} {value}")?;
        }
        for measure in MEASURES {
            if let Some(sample) = Sample::new(self.matched_players.iter().map(measure.of)) {
                let [mean, median, high] =
                    [sample.mean(), sample.quantile(0.5), sample.quantile(0.95)];
                writeln!(
                    f,
                    "{:<18} mean {mean:.2}, median {median:.2}, 95th percentile {high:.2}",
                    measure.name
                )?;
            }
        }
        Ok(())
    }
}

/// One or more numbers, in ascending order.
pub struct Sample(Vec<f64>);

impl Sample {
    pub fn new(numbers: impl Iterator<Item = f64>) -> Option<Self> {
        let mut numbers: Vec<_> = numbers.collect();
        numbers.sort_by(f64::total_cmp);
        (!numbers.is_empty()).then_some(Self(numbers))
    }

    pub fn numbers(&self) -> &[f64] {
        &self.0
    }

    pub fn mean(&self) -> f64 {
        self.0.iter().sum::<f64>() / self.0.len() as f64
    }

    /// A quantile: the smallest value that `share` of the values do not exceed.
    pub fn quantile(&self, share: f64) -> f64 {
        self.0[((share * self.0.len() as f64).ceil() as usize).saturating_sub(1)]
    }
}
