//! A caller's place in the event stream, which is each event's `id`.

use std::{fmt, str::FromStr};

use crate::{
    StoreError, gateway::problem::Problem, matchmaking::remote, store::Transaction, trade,
};

/// Written as `matchmaking.trading`, and then `.updates` unless that is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Cursor {
    /// The number of the last event of matchmaking's stream that has been sent whole.
    pub matchmaking: u64,
    /// The same for trading.
    pub trading: u64,
    /// How many updates of matchmaking's next event have been sent. A match has one for itself
    /// and one for each ticket.
    pub updates: usize,
}

impl Cursor {
    pub fn at_end(tx: &mut Transaction) -> Result<Self, StoreError> {
        Ok(Self {
            matchmaking: remote::last_event(tx)?,
            trading: tx.stream(trade::STREAM)?.head,
            updates: 0,
        })
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.matchmaking, self.trading)?;
        match self.updates {
            0 => Ok(()),
            updates => write!(f, ".{updates}"),
        }
    }
}

impl FromStr for Cursor {
    type Err = Problem;

    fn from_str(id: &str) -> Result<Self, Problem> {
        let number = |digits: &str| {
            let fits = digits.len() <= 18 && digits.bytes().all(|it| it.is_ascii_digit());
            digits.parse::<u64>().ok().filter(|_| fits)
        };
        let numbers: Option<Vec<u64>> = id.split('.').map(number).collect();
        let (matchmaking, trading, updates) = match numbers.as_deref() {
            Some(&[matchmaking, trading]) => (matchmaking, trading, 0),
            Some(&[matchmaking, trading, updates @ ..10_000]) => (matchmaking, trading, updates),
            _ => {
                return Err(Problem::invalid(
                    "this is not the id of an event, such as `12.7`",
                ));
            }
        };
        Ok(Self {
            matchmaking,
            trading,
            updates: updates as usize,
        })
    }
}
