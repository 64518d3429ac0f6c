//! The invariant: durable saves, the value of each durable ticket and the pools hold every Pokemon
//! exactly once. It goes by identity, since a count would hide one loss behind one copy.

use std::collections::{BTreeMap, BTreeSet};

use super::{game::GameLayer, outcome::Problem};
use crate::{
    player::PlayerId,
    pokemon::PokemonId,
    store::{Access, Database, Logged, Session},
    trade::{
        ClaimTicketId, PoolId, STREAM, TradeEvent,
        records::{LIVE, Live, POOLED},
    },
};

pub(super) struct Invariant {
    session: Session,
    pub expected: BTreeSet<PokemonId>,
    /// As of the last check.
    pub live: BTreeMap<ClaimTicketId, Live>,
    /// The pools that held something at the last check.
    pub stocked: BTreeSet<PoolId>,
    decided: BTreeSet<ClaimTicketId>,
    /// The players who were ever reported as rolled back.
    pub rolled_back: BTreeSet<PlayerId>,
    pub cursor: u64,
    pub trades: usize,
    pub history: blake3::Hasher,
}

impl Invariant {
    pub fn new(database: Database) -> Self {
        Self {
            session: Session::new(database, Access::Read),
            expected: BTreeSet::new(),
            live: BTreeMap::new(),
            stocked: BTreeSet::new(),
            decided: BTreeSet::new(),
            rolled_back: BTreeSet::new(),
            cursor: 0,
            trades: 0,
            history: blake3::Hasher::new(),
        }
    }

    pub fn check(&mut self, game: &dyn GameLayer, players: &[PlayerId]) -> Result<(), Problem> {
        let saves = Vec::from_iter(players.iter().map(|player| game.read_save(player)));
        let read = self.session.read(|tx| {
            Ok((
                tx.events(STREAM, self.cursor, 1 << 20)?,
                tx.all(&LIVE)?,
                tx.all(&POOLED)?,
            ))
        });
        let (events, live, pooled) = read?;
        events
            .into_iter()
            .try_for_each(|logged| self.follow(logged))?;
        self.live = live.into_iter().map(|live| (live.ticket(), live)).collect();

        self.stocked = pooled.iter().map(|item| item.pool.clone()).collect();
        let mut held: Vec<_> = pooled.iter().map(|item| &item.pokemon.id).collect();
        // An entry counts even if no save lists its ticket, which at once shows an offer that was sent before its save.
        let queued = self
            .live
            .values()
            .filter(|live| matches!(live, Live::Queued(_)));
        held.extend(queued.map(|live| &live.value().id));
        for (pokemon, tickets) in &saves {
            held.extend(pokemon);
            held.extend(
                tickets
                    .iter()
                    .filter_map(|ticket| match self.live.get(&ticket.id) {
                        Some(Live::Ready(outcome)) => Some(&outcome.received.id),
                        None if !self.decided.contains(&ticket.id) => Some(&ticket.pokemon.id),
                        _ => None,
                    }),
            );
        }
        let mut missing: BTreeSet<_> = self.expected.iter().collect();
        if let Some(copied) = held.into_iter().find(|id| !missing.remove(id)) {
            return Err(Problem::Copied(copied.clone()));
        }
        missing
            .first()
            .map_or(Ok(()), |lost| Err(Problem::Lost((*lost).clone())))
    }

    fn follow(&mut self, Logged { number, at, event }: Logged<TradeEvent>) -> Result<(), Problem> {
        self.cursor = number;
        self.history.update(format!("{at:?}{event:?}").as_bytes());
        match event {
            TradeEvent::Ready(outcome) if !self.decided.insert(outcome.ticket) => {
                return Err(Problem::Records(format!(
                    "ticket {} has two results",
                    outcome.ticket
                )));
            }
            TradeEvent::Ready(outcome) => self.trades += usize::from(outcome.cause.is_trade()),
            TradeEvent::PoolFilled { pokemon, .. } => self
                .expected
                .extend(pokemon.iter().map(|new| new.id.clone())),
            TradeEvent::PoolItemRemoved { pokemon, .. } => drop(self.expected.remove(&pokemon)),
            TradeEvent::RolledBack(save) => drop(self.rolled_back.insert(save.player)),
            _ => {}
        }
        Ok(())
    }
}
