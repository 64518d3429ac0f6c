//! Collects the outcome for each player of a run, and summarises it.

use std::{collections::BTreeMap, fmt, sync::Arc};

use bevy_wonder::{
    PlayerId, Printable,
    matchmaking::{Match, Party, PlayerRole, Queue, TicketRefusal, Weights},
};

use super::placement::Placement;

/// The summary lists at most this many lines that had no effect.
const SHOWN_WARNINGS: usize = 10;

#[derive(Default)]
pub struct Summary {
    weights: Weights,
    matches: usize,
    backfills: usize,
    matched: usize,
    timed_out: usize,
    /// The cancelled tickets, and their players.
    cancelled: (usize, usize),
    leavers: usize,
    /// The seats that were empty when their match began.
    empty_seats: usize,
    /// The reason for each refused ticket, by its line in the file.
    refused: BTreeMap<usize, TicketRefusal>,
    /// The leavers who were in no match, each with their line.
    absent_leavers: Vec<(usize, PlayerId)>,
    pub matched_players: Vec<MatchedPlayer>,
    /// The rating of each player who timed out or was refused.
    pub unmatched: Vec<f64>,
}

/// One player in one match.
pub struct MatchedPlayer {
    pub rating: f64,
    pub game: Arc<Match>,
    pub team: usize,
    /// Their role, and whether it was not their first.
    pub role: Option<(PlayerRole, bool)>,
    wait: f64,
    round_trip: f64,
}

/// A count or a cost of a whole run.
pub struct Total {
    pub name: &'static str,
    pub value: f64,
    pub decimals: usize,
    /// The whole that it is a part of.
    out_of: Option<usize>,
    /// Whether it is left out while it is zero.
    is_occasional: bool,
}

impl Total {
    fn count(name: &'static str, count: usize) -> Self {
        Self {
            name,
            value: count as f64,
            decimals: 0,
            out_of: None,
            is_occasional: false,
        }
    }

    pub fn is_shown(&self) -> bool {
        !self.is_occasional || self.value > 0.0
    }
}

impl fmt::Display for Total {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.*}", self.decimals, self.value)?;
        (self.out_of).map_or(Ok(()), |whole| write!(f, " of {whole}"))
    }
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
        of: |player| player.game.spread.into(),
    },
    Measure {
        name: "Round trip (ms)",
        of: |player| player.round_trip,
    },
    Measure {
        name: "Team gap",
        of: |player| player.game.team_gap.into(),
    },
];

impl Summary {
    pub fn new(queue: &Queue) -> Self {
        Self {
            weights: queue.weights,
            ..Self::default()
        }
    }

    pub fn add_placement(&mut self, placement: &Placement) {
        let (game, at) = (&placement.game, placement.at());
        if placement.newcomers.is_some() {
            self.backfills += 1;
        } else {
            self.matches += 1;
            self.empty_seats += game
                .teams
                .iter()
                .map(|team| team.empty_seats.len())
                .sum::<usize>();
        }
        for (team, ticket) in placement.tickets() {
            self.matched += 1;
            for (index, player) in ticket.party.players.iter().enumerate() {
                let role = ticket.roles.get(index);
                self.matched_players.push(MatchedPlayer {
                    rating: player.mu_as(role),
                    game: game.clone(),
                    team,
                    role: role.map(|role| (role.clone(), player.roles.first() != Some(role))),
                    wait: (at - ticket.since).as_secs_f64(),
                    round_trip: player
                        .rtts
                        .get(&game.region)
                        .unwrap_or_default()
                        .millis
                        .into(),
                });
            }
        }
    }

    pub fn add_timed_out(&mut self, party: &Party) {
        self.timed_out += 1;
        self.add_unmatched(party);
    }

    pub fn add_refused(&mut self, line: usize, party: &Party, why: &TicketRefusal) {
        self.refused.insert(line, why.clone());
        self.add_unmatched(party);
    }

    pub fn add_cancelled(&mut self, party: &Party) {
        self.cancelled = (self.cancelled.0 + 1, self.cancelled.1 + party.players.len());
    }

    pub fn add_leavers(&mut self, players: usize) {
        self.leavers += players;
    }

    pub fn add_absent_leaver(&mut self, line: usize, player: &PlayerId) {
        self.absent_leavers.push((line, player.clone()));
    }

    fn add_unmatched(&mut self, party: &Party) {
        self.unmatched
            .extend(party.players.iter().map(|player| player.mu));
    }

    /// The counts and the cost, which leaves out those who cancelled. Every run has the same list.
    pub fn totals(&self) -> Vec<Total> {
        let (matched, players) = (
            &self.matched_players,
            self.matched_players.len() + self.unmatched.len(),
        );
        let tickets = self.matched + self.timed_out + self.refused.len() + self.cancelled.0;
        let costs = matched
            .iter()
            .map(|it| f64::from(it.game.cost) + self.weights.wait * it.wait);
        let cost = costs.fold(
            self.weights.unmatched * self.unmatched.len() as f64,
            |sum, cost| sum + cost,
        );
        let off_role = matched
            .iter()
            .filter(|it| matches!(it.role, Some((_, true))));
        let part = |name, count, whole| Total {
            out_of: Some(whole),
            ..Total::count(name, count)
        };
        let occasional = |name, count| Total {
            is_occasional: true,
            ..Total::count(name, count)
        };
        vec![
            Total::count("Matches", self.matches),
            part("Tickets matched", self.matched, tickets),
            part("Players matched", matched.len(), players + self.cancelled.1),
            Total::count("Tickets timed out", self.timed_out),
            Total::count("Tickets refused", self.refused.len()),
            occasional("Tickets cancelled", self.cancelled.0),
            occasional("Off first role", off_role.count()),
            occasional("Empty seats", self.empty_seats),
            occasional("Leavers", self.leavers),
            occasional("Backfills", self.backfills),
            Total {
                value: cost / players.max(1) as f64,
                decimals: 2,
                ..Total::count("Cost a player", 0)
            },
        ]
    }

    /// Tells of the lines that had no effect.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let refused = self.refused.iter();
        let refused = refused.map(|(line, why)| format!("line {line} is refused: {why}"));
        let absent = self.absent_leavers.iter();
        let absent = absent.map(|(line, id)| format!("line {line}: {id} is in no match to leave"));
        first_few(refused, "are refused").chain(first_few(absent, "are in no match to leave"))
    }
}

/// The first few `warnings`, and then how many more `are` so.
fn first_few(
    warnings: impl ExactSizeIterator<Item = String>,
    are: &str,
) -> impl Iterator<Item = String> {
    let more = warnings.len().saturating_sub(SHOWN_WARNINGS);
    let rest = (more > 0).then(|| format!("{more} more {are}"));
    warnings.take(SHOWN_WARNINGS).chain(rest)
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for warning in self.warnings() {
            writeln!(f, "warning: {}", Printable(&warning))?;
        }
        for total in self.totals().into_iter().filter(Total::is_shown) {
            writeln!(f, "{:<18} {total}", total.name)?;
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
