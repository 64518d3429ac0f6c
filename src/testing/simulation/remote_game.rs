//! A game that trades over HTTP, with saves of its own for the same players.

use std::{collections::BTreeMap, sync::Arc};

use rand::{
    Rng, RngExt,
    seq::{IndexedRandom, IteratorRandom},
};

use crate::{
    audit::SavedHoldings,
    player::PlayerId,
    pokemon::{Pokemon, PokemonId},
    store::{Access, Database, Session, StoreError},
    trade::{
        ChannelId, OfferId, Tickets,
        remote::{
            request::{RemoteAction, RemoteOffer, RemoteRequest},
            state::{OfferState, Stage, read_states},
        },
    },
};

/// Each of its saves is durable at once. Any of its requests can be lost, and can come again later.
pub(super) struct RemoteGame {
    session: Session,
    pub saves: BTreeMap<PlayerId, RemoteSave>,
    /// Every request that it has made.
    sent: Vec<RemoteRequest>,
}

#[derive(Default)]
pub(super) struct RemoteSave {
    pub party: BTreeMap<PokemonId, Arc<Pokemon>>,
    pub offers: BTreeMap<OfferId, Arc<RemoteOffer>>,
}

impl RemoteGame {
    pub fn new(database: Database) -> Self {
        Self {
            session: Session::new(database, Access::Read),
            saves: BTreeMap::new(),
            sent: Vec::new(),
        }
    }

    /// Does something for a player, and gives the request that follows.
    pub fn act(
        &mut self,
        player: &PlayerId,
        channel: ChannelId,
        rng: &mut impl Rng,
    ) -> Result<Option<RemoteRequest>, StoreError> {
        let save = self.saves.entry(player.clone()).or_default();
        let open = save.offers.keys().choose(rng).cloned();
        let next = match (rng.random_range(..10u8), open) {
            (0..3, _) => self.offer(player, channel, rng),
            (3..5, _) => return Ok(self.sent.choose(rng).cloned()),
            (5, Some(id)) => Some(request(id, RemoteAction::Cancel)),
            (_, Some(id)) => self.follow(player, id)?,
            (_, None) => None,
        };
        self.sent.extend(next.clone());
        Ok(next)
    }

    /// The requests that bring every offer a step nearer to its end.
    pub fn wind_up(&mut self) -> Result<Vec<RemoteRequest>, StoreError> {
        let mut requests = Vec::new();
        for save in self.holdings() {
            for id in save.offers.into_keys() {
                requests.extend(self.follow(&save.player, id.clone())?);
                requests.push(request(id, RemoteAction::Cancel));
            }
        }
        let ids = self.sent.iter().map(|request| &request.id);
        for (id, state) in self.session.read(|tx| read_states(tx, ids))? {
            if let OfferState::Recorded(record, Stage::Ready(_)) = state
                && !self.saves[&record.player].offers.contains_key(&id)
            {
                requests.push(request(id, RemoteAction::Settle));
            }
        }
        Ok(requests)
    }

    pub fn holdings(&self) -> Vec<SavedHoldings> {
        let holdings = |(player, save): (&PlayerId, &RemoteSave)| {
            let party = save.party.keys().cloned();
            let offers = save.offers.iter();
            SavedHoldings {
                offers: offers
                    .map(|(id, it)| (id.clone(), it.pokemon.id.clone()))
                    .collect(),
                ..SavedHoldings::new(player.clone(), party, Tickets::default())
            }
        };
        self.saves.iter().map(holdings).collect()
    }

    fn offer(
        &mut self,
        player: &PlayerId,
        channel: ChannelId,
        rng: &mut impl Rng,
    ) -> Option<RemoteRequest> {
        let save = self.saves.get_mut(player)?;
        let chosen = save.party.keys().choose(rng)?.clone();
        let offer = Arc::new(RemoteOffer {
            player: player.clone(),
            channel,
            pokemon: save.party.remove(&chosen)?,
            wish: rng.random_bool(0.1).then(|| "eevee".into()),
            meta: BTreeMap::new(),
            permissions: Vec::new(),
        });
        let id = OfferId::from(self.sent.len() as u64);
        save.offers.insert(id.clone(), offer.clone());
        Some(request(id, RemoteAction::Submit(offer)))
    }

    /// Takes the next step that an offer's state calls for.
    fn follow(
        &mut self,
        player: &PlayerId,
        id: OfferId,
    ) -> Result<Option<RemoteRequest>, StoreError> {
        let state = self.session.read(|tx| read_states(tx, [&id]))?.remove(&id);
        let save = self.saves.entry(player.clone()).or_default();
        let offer = save.offers[&id].clone();
        let mut redeem = |pokemon: &Arc<Pokemon>| {
            save.offers.remove(&id);
            save.party.insert(pokemon.id.clone(), pokemon.clone());
        };
        let action = match state {
            None => RemoteAction::Submit(offer),
            Some(OfferState::Withdrawn) => {
                redeem(&offer.pokemon);
                return Ok(None);
            }
            Some(OfferState::Recorded(_, stage)) => match stage {
                Stage::Queued(_) | Stage::Settled(_) => return Ok(None),
                Stage::Hidden(_) => RemoteAction::Reveal,
                Stage::Ready(outcome) => {
                    redeem(&outcome.received);
                    RemoteAction::Settle
                }
            },
        };
        Ok(Some(request(id, action)))
    }
}

fn request(id: OfferId, action: RemoteAction) -> RemoteRequest {
    RemoteRequest { id, action }
}
