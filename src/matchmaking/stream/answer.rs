//! What any node can look up, on the store's worker.

use foldhash::HashMap;

use super::{
    screen::ratings,
    tables::{LATEST, MATCHES, TICKETS, values},
};
use crate::{
    PlayerId, StoreError,
    matchmaking::{Ticket, TicketId, matches::MatchRecord, rating::StoredRating},
    store::Transaction,
};

#[derive(Clone, Debug)]
pub enum Question {
    Ticket(TicketId),
    /// A player's latest ticket, in whichever queue.
    Latest {
        player: PlayerId,
        /// Whether the game asked, and so wants to hear of a closed ticket or of none.
        asked: bool,
    },
    Rating(PlayerId),
}

pub enum Answer {
    Ticket(TicketId, Option<Ticket>),
    Latest {
        player: PlayerId,
        asked: bool,
        ticket: Option<Ticket>,
        record: Option<Box<MatchRecord>>,
    },
    Rating(PlayerId, Option<StoredRating>),
}

pub(super) fn answer(
    tx: &mut Transaction,
    queue: &str,
    questions: &[Question],
) -> Result<Vec<Answer>, StoreError> {
    let (mut named, mut arrived, mut rated) = (Vec::new(), Vec::new(), Vec::new());
    for question in questions {
        match question {
            Question::Ticket(id) => named.push(id),
            Question::Latest { player, .. } => arrived.push(player),
            Question::Rating(player) => rated.push(player),
        }
    }
    let latest = tx.get(&LATEST, arrived)?.into_iter();
    let latest: HashMap<_, _> = latest.map(|record| (record.key, record.value)).collect();
    let tickets = values(tx, &TICKETS, latest.values().chain(named))?;
    let tickets: HashMap<_, _> = tickets.map(|found| (found.id().clone(), found)).collect();
    let match_id = |id: &TicketId| tickets.get(id)?.status().match_id();
    let matches = values(tx, &MATCHES, latest.values().filter_map(match_id))?;
    let matches: HashMap<_, _> = matches.map(|record| (record.game.id, record)).collect();
    let ratings = ratings(tx, queue, rated.into_iter())?;

    let answer = |question: &Question| match question {
        Question::Ticket(id) => Answer::Ticket(id.clone(), tickets.get(id).cloned()),
        Question::Latest { player, asked } => {
            // An id can be used again once its ticket is swept away.
            let ticket = latest.get(player.as_str()).and_then(|id| tickets.get(id));
            let ticket = ticket.filter(|ticket| ticket.position(player).is_some());
            let record = ticket.and_then(|ticket| matches.get(&ticket.status().match_id()?));
            Answer::Latest {
                player: player.clone(),
                asked: *asked,
                ticket: ticket.cloned(),
                record: record.cloned().map(Box::new),
            }
        }
        Question::Rating(player) => Answer::Rating(player.clone(), ratings.get(player).copied()),
    };
    Ok(questions.iter().map(answer).collect())
}
