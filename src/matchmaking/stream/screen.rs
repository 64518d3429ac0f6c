//! Reads what the coordinator needs to know of a round's requests, on the store's worker.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use uuid::Uuid;

use super::{
    Report, Request,
    tables::{
        COOLDOWNS, LATEST, LOCKS, Lock, MATCHES, RATINGS, TICKETS, VECTORS, rating_key, values,
    },
};
use crate::{
    PlayerId, StoreError, Timestamp,
    matchmaking::{Ticket, TicketId, matches::MatchRecord, rating::StoredRating},
    store::Transaction,
};

/// Requests, with the records that they touch. The coordinator keeps those records up to date as
/// it works through the requests, so each sees what the earlier ones did.
#[derive(Default)]
pub struct Intake {
    pub requests: VecDeque<Request>,
    pub tickets: HashMap<TicketId, Ticket>,
    pub matches: HashMap<Uuid, MatchRecord>,
    pub locks: HashMap<PlayerId, Lock>,
    /// The last ticket of each player in a match with a no-show.
    pub latest: HashMap<String, TicketId>,
    pub cooldowns: HashMap<PlayerId, Timestamp>,
    pub ratings: HashMap<PlayerId, StoredRating>,
    pub vectors: HashSet<Uuid>,
}

pub(super) fn screen(
    tx: &mut Transaction,
    queue: &str,
    requests: Vec<Request>,
) -> Result<Intake, StoreError> {
    let reported = requests.iter().filter_map(|request| match request {
        Request::Report { match_id, .. } => Some(match_id),
        _ => None,
    });
    let matches = values(tx, &MATCHES, reported)?.map(|record| (record.game.id, record));
    let matches: HashMap<_, _> = matches.collect();

    let (mut tickets, mut vectors) = (Vec::new(), Vec::new());
    let (mut entering, mut returning, mut rated) = (Vec::new(), Vec::new(), Vec::new());
    for request in &requests {
        match request {
            Request::Submit(application) => {
                tickets.push(application.ticket.id());
                vectors.extend(application.vectors.iter().map(|vector| vector.1));
                entering.extend(application.ticket.players());
                rated.extend(&application.ticket.party().players);
            }
            Request::Report {
                match_id, report, ..
            } => match (matches.get(match_id), report) {
                (Some(record), Report::Ranks(_)) => rated.extend(record.game.players()),
                (Some(record), Report::NoShow(_)) => {
                    tickets.extend(record.game.tickets().map(|ticket| &ticket.id));
                    returning.extend(record.game.players().map(|player| &player.id));
                }
                (None, _) => {}
            },
            _ => {}
        }
    }
    let rated = rated.iter().filter(|player| player.stored_rating);
    entering.extend(&returning);
    let latest = tx.get(&LATEST, returning)?.into_iter();

    Ok(Intake {
        tickets: values(tx, &TICKETS, tickets)?
            .map(|ticket| (ticket.id().clone(), ticket))
            .collect(),
        locks: values(tx, &LOCKS, &entering)?
            .map(|lock| (lock.player.clone(), lock))
            .collect(),
        latest: latest.map(|record| (record.key, record.value)).collect(),
        cooldowns: values(tx, &COOLDOWNS, &entering)?
            .map(|cooldown| (cooldown.player, cooldown.until))
            .collect(),
        ratings: ratings(tx, queue, rated.map(|player| &player.id))?,
        vectors: values(tx, &VECTORS, vectors)?.collect(),
        matches,
        requests: requests.into(),
    })
}

pub(super) fn ratings<'a>(
    tx: &mut Transaction,
    queue: &str,
    players: impl Iterator<Item = &'a PlayerId>,
) -> Result<HashMap<PlayerId, StoredRating>, StoreError> {
    let players: HashMap<_, _> = players.map(|id| (rating_key(queue, id), id)).collect();
    let records = tx.get(&RATINGS, players.keys())?.into_iter();
    let ratings = records.map(|record| (players[&record.key].clone(), record.value));
    Ok(ratings.collect())
}
