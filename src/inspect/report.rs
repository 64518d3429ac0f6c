//! Who trades with whom most, and which species are traded most.

use std::{cmp::Reverse, collections::BTreeMap, mem};

use serde::Serialize;

use super::Inspector;
use crate::{
    clock::Timestamp,
    player::PlayerId,
    pokemon::Name,
    store::{StoreError, Transaction},
    trade::{Cause, Outcome, records::HISTORY},
};

/// The trades of a period, summed up.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct TradeReport {
    /// How many there were. One between two players counts once.
    pub trades: u64,
    /// The players between whom the most passed, most first.
    pub pairs: Vec<TradingPair>,
    /// The species that were given most often, most first.
    pub species: Vec<TradedSpecies>,
}

/// Two players, and how often they traded.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct TradingPair {
    /// The two, in order.
    pub players: [PlayerId; 2],
    /// How often their entries met.
    pub direct: u64,
    /// How often one drew the other's deposit from a pool.
    pub through_pools: u64,
}

/// A species, and how often players traded it away.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct TradedSpecies {
    /// One of the spellings that it had.
    pub species: String,
    /// How many offers of it ended in a trade.
    pub offers: u64,
}

impl Inspector {
    /// Sums up the trades from `since` on, with up to `rows` pairs and as many species. It reads the
    /// whole history, a page at a time.
    pub fn trade_report(
        &mut self,
        since: Timestamp,
        rows: usize,
    ) -> Result<TradeReport, StoreError> {
        let mut scan = ReportScan::new(since, rows);
        self.session.read(|tx| {
            loop {
                if let Some(report) = scan.step(tx)? {
                    return Ok(report);
                }
            }
        })
    }
}

/// Works a report out one page of the history at a time, so that a node can trade between the pages.
#[derive(Default)]
pub(crate) struct ReportScan {
    since: Timestamp,
    rows: usize,
    next_key: String,
    trades: u64,
    /// Direct trades, and those through pools.
    pairs: BTreeMap<[PlayerId; 2], (u64, u64)>,
    species: BTreeMap<Name, TradedSpecies>,
}

impl ReportScan {
    pub fn new(since: Timestamp, rows: usize) -> Self {
        Self {
            since,
            rows,
            ..Self::default()
        }
    }

    /// Gives the report at the last step.
    pub fn step(&mut self, tx: &mut Transaction) -> Result<Option<TradeReport>, StoreError> {
        let from = self.next_key.clone();
        if let Some(key) = tx.scan_page(&HISTORY, &from, |row| self.count(row.value.0))? {
            self.next_key = key;
            return Ok(None);
        }
        let pair = |(players, (direct, through_pools))| TradingPair {
            players,
            direct,
            through_pools,
        };
        let mut pairs = Vec::from_iter(mem::take(&mut self.pairs).into_iter().map(pair));
        pairs.sort_by_key(|pair| Reverse(pair.direct + pair.through_pools));
        pairs.truncate(self.rows);
        let mut species = Vec::from_iter(mem::take(&mut self.species).into_values());
        species.sort_by_key(|species| Reverse(species.offers));
        species.truncate(self.rows);
        Ok(Some(TradeReport {
            trades: self.trades,
            pairs,
            species,
        }))
    }

    fn count(
        &mut self,
        Outcome {
            player,
            sent,
            cause,
            decided_at,
            ..
        }: Outcome,
    ) {
        if decided_at < self.since || !cause.is_trade() {
            return;
        }
        let new = || TradedSpecies {
            species: sent.species.clone(),
            offers: 0,
        };
        self.species
            .entry(Name::new(&sent.species))
            .or_insert_with(new)
            .offers += 1;
        match cause {
            // Each of the two has a record.
            Cause::PlayerTrade { partner } if partner < player => return,
            Cause::PlayerTrade { partner } => {
                self.pairs.entry([player, partner]).or_default().0 += 1
            }
            Cause::PoolTrade {
                depositor: Some(other),
                ..
            } if other != player => {
                let mut players = [player, other];
                players.sort();
                self.pairs.entry(players).or_default().1 += 1;
            }
            _ => {}
        }
        self.trades += 1;
    }
}
