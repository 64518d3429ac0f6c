//! The invariant: durable saves, the value of each durable ticket and the pools hold every Pokemon
//! exactly once. It goes by identity, since a count would hide one loss behind one copy.

use std::collections::{BTreeMap, BTreeSet};

use super::{game::GameLayer, outcome::Problem, policies::Policies, remote_game::RemoteGame};
use crate::{
    audit::Place,
    player::PlayerId,
    pokemon::PokemonId,
    store::{Access, Database, Logged, Session},
    trade::{
        ClaimTicketId, OfferId, PoolId, STREAM, TradeEvent,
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
    remote_tickets: BTreeMap<OfferId, ClaimTicketId>,
    /// The players who were ever reported as rolled back.
    pub rolled_back: BTreeSet<PlayerId>,
    /// Where each Pokemon was at the last check that passed.
    last_seen: Vec<(PokemonId, Place)>,
    /// Where the Pokemon that failed a check is, or was.
    pub evidence: Vec<Place>,
    policies: Policies,
    pub cursor: u64,
    pub trades: usize,
    pub remote_trades: usize,
    pub wishes_met: usize,
    pub generated: usize,
    pub destroyed: usize,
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
            remote_tickets: BTreeMap::new(),
            rolled_back: BTreeSet::new(),
            last_seen: Vec::new(),
            evidence: Vec::new(),
            policies: Policies::default(),
            wishes_met: 0,
            generated: 0,
            destroyed: 0,
            cursor: 0,
            trades: 0,
            remote_trades: 0,
            history: blake3::Hasher::new(),
        }
    }

    pub fn check(
        &mut self,
        game: &dyn GameLayer,
        players: &[PlayerId],
        remote: Option<&RemoteGame>,
    ) -> Result<(), Problem> {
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
        let held = pooled
            .into_iter()
            .map(|it| (it.pokemon.id.clone(), Place::Pool(it.pool)));
        let mut held = Vec::from_iter(held);
        // An entry counts even if no save lists its ticket, which at once shows an offer that was sent before its save.
        for live in self.live.values() {
            if let Live::Queued(offer) = live {
                held.push((
                    offer.pokemon.id.clone(),
                    Place::Ticket(offer.player.clone(), offer.ticket),
                ));
            }
        }
        for (player, (pokemon, tickets)) in players.iter().zip(saves) {
            held.extend(
                pokemon
                    .into_iter()
                    .map(|id| (id, Place::Save(player.clone()))),
            );
            for ticket in tickets.iter() {
                let value = match self.live.get(&ticket.id) {
                    Some(Live::Ready(outcome)) => &outcome.received,
                    None if !self.decided.contains(&ticket.id) => &ticket.pokemon,
                    _ => continue,
                };
                held.push((value.id.clone(), Place::Ticket(player.clone(), ticket.id)));
            }
        }
        for (player, save) in remote.into_iter().flat_map(|game| &game.saves) {
            let offers = save.offers.iter().filter_map(|(id, offer)| {
                let Some(ticket) = self.remote_tickets.get(id) else {
                    return Some(&offer.pokemon.id);
                };
                match self.live.get(ticket)? {
                    Live::Queued(_) => None,
                    Live::Ready(outcome) => Some(&outcome.received.id),
                }
            });
            let pokemon = save.party.keys().chain(offers);
            held.extend(pokemon.map(|id| (id.clone(), Place::Save(player.clone()))));
        }
        let mut missing: BTreeSet<_> = self.expected.iter().collect();
        if let Some((copied, _)) = held.iter().find(|(id, _)| !missing.remove(id)) {
            self.evidence = places_of(copied, &held);
            return Err(Problem::Copied(copied.clone()));
        } else if let Some(&lost) = missing.first() {
            self.evidence = places_of(lost, &self.last_seen);
            return Err(Problem::Lost(lost.clone()));
        }
        self.last_seen = held;
        Ok(())
    }

    fn follow(&mut self, Logged { number, at, event }: Logged<TradeEvent>) -> Result<(), Problem> {
        self.cursor = number;
        self.history.update(format!("{at:?}{event:?}").as_bytes());
        self.wishes_met += usize::from(self.policies.follow(&event).map_err(Problem::Records)?);
        let ticket = match &event {
            TradeEvent::Queued(offer) => Some(offer.ticket),
            TradeEvent::Ready(outcome) => Some(outcome.ticket),
            _ => None,
        };
        if let Some((id, ticket)) = event.offer_id().zip(ticket)
            && *self.remote_tickets.entry(id.clone()).or_insert(ticket) != ticket
        {
            return Err(Problem::Records(format!("offer {id} has two tickets")));
        }
        match event {
            TradeEvent::Ready(outcome) if !self.decided.insert(outcome.ticket) => {
                return Err(Problem::Records(format!(
                    "ticket {} has two results",
                    outcome.ticket
                )));
            }
            TradeEvent::Ready(outcome) if outcome.cause.is_trade() => {
                self.trades += 1;
                self.remote_trades += usize::from(outcome.remote.is_some());
            }
            TradeEvent::PoolFilled {
                pokemon, generated, ..
            } => {
                self.generated += if generated { pokemon.len() } else { 0 };
                self.expected
                    .extend(pokemon.iter().map(|new| new.id.clone()));
            }
            TradeEvent::PoolItemRemoved { pokemon, .. } => {
                self.destroyed += 1;
                self.expected.remove(&pokemon);
            }
            TradeEvent::RolledBack(save) => drop(self.rolled_back.insert(save.player)),
            _ => {}
        }
        Ok(())
    }
}

fn places_of(pokemon: &PokemonId, held: &[(PokemonId, Place)]) -> Vec<Place> {
    let places = held.iter().filter(|(id, _)| id == pokemon);
    places.map(|(_, place)| place.clone()).collect()
}
