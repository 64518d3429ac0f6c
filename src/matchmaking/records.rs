//! All that one round can know: what is live, the history that it has read, and its own decisions.
//!
//! Closed tickets and matches are too many to keep in memory. The store's index leads from an id
//! to the last event that carried it. A round fetches what its requests and questions will need
//! in a few batches, and then decides without any I/O.

use std::{collections::BTreeMap, time::Duration};

use foldhash::HashMap;
use uuid::Uuid;

#[cfg(feature = "serve")]
use super::update::{MatchState, Subject, TicketState, Update};
use super::{
    Queue, QueueId, Queues, Ticket, TicketId,
    admin::AdminReport,
    event::Event,
    ladder::Ladder,
    match_record::MatchRecord,
    protocol::{Answer, Question, Report, Request},
    rating::StoredRating,
    replica::Replica,
    stored::{ADMIN_REPORTS, IndexKey, RATINGS, STREAM, rating_key},
};
use crate::{
    PlayerId, StoreError, Timestamp,
    store::{Logged, Transaction},
};

/// The most pages of stored ratings that one round reads in order to load leaderboards.
const LEADERBOARD_READS_PER_ROUND: usize = 4;

pub(super) struct Records<'a> {
    pub replica: &'a mut Replica,
    /// This round's events, which the replica has applied. The last has the replica's position.
    pub decided: Vec<Event>,
    /// The reports of the operators' requests of this round, and of any earlier that came again.
    pub admin_reports: BTreeMap<Uuid, AdminReport>,
    now: Timestamp,
    /// How long each queue remembers what has closed.
    history: HashMap<QueueId, Duration>,
    /// The part of the stored index that was fetched.
    index: HashMap<u64, u64>,
    /// The fetched events that are still remembered, by number.
    events: HashMap<u64, Event>,
    ratings: HashMap<(Ladder, PlayerId), StoredRating>,
}

impl<'a> Records<'a> {
    pub fn new(
        replica: &'a mut Replica,
        now: Timestamp,
        history: HashMap<QueueId, Duration>,
    ) -> Self {
        Self {
            replica,
            decided: Vec::new(),
            admin_reports: BTreeMap::new(),
            now,
            history,
            index: HashMap::default(),
            events: HashMap::default(),
            ratings: HashMap::default(),
        }
    }

    /// Makes a decision part of the records.
    pub fn add(&mut self, event: Event) {
        self.replica.apply(&event);
        self.decided.push(event);
    }

    /// A live ticket, or a closed one that was fetched.
    pub fn ticket(&self, id: &TicketId) -> Option<&Ticket> {
        self.replica.live_ticket(id).or_else(|| {
            let tickets = self.event(IndexKey::Ticket(id))?.tickets();
            tickets.iter().find(|ticket| ticket.id() == id)
        })
    }

    /// The id of the last ticket that held a player.
    pub fn latest_ticket_id(&self, player: &PlayerId) -> Option<&TicketId> {
        let closed = || {
            let tickets = self.event(IndexKey::Player(player))?.tickets();
            tickets.iter().find(|it| it.position(player).is_some())
        };
        let live = self.replica.live_ticket_of(player);
        live.or_else(closed).map(Ticket::id)
    }

    /// A match that has begun or was called off.
    pub fn closed_match(&self, id: Uuid) -> Option<&MatchRecord> {
        let record = self.event(IndexKey::Match(id))?.match_record();
        record.filter(|record| record.game.id == id)
    }

    #[cfg(feature = "signed_pings")]
    pub fn is_vector_used(&self, id: Uuid) -> bool {
        let event = self.event(IndexKey::PingVector(id));
        matches!(event, Some(Event::PingsUsed(vectors)) if vectors.contains(&id))
    }

    pub fn rating(&self, ladder: &Ladder, player: &PlayerId) -> Option<&StoredRating> {
        let fetched = || self.ratings.get(&(ladder.clone(), player.clone()));
        self.replica.ladders.recent(ladder, player).or_else(fetched)
    }

    /// Fetches what a queue's coordinator needs in order to decide these requests.
    pub fn fetch_for_requests(
        &mut self,
        tx: &mut Transaction,
        (queue, all_queues): (&Queue, &Queues),
        requests: &[Request],
    ) -> Result<(), StoreError> {
        let (mut keys, mut rated, mut reports) = (Vec::new(), Vec::new(), Vec::new());
        for request in requests {
            match request {
                Request::Submit(submission) => {
                    keys.push(IndexKey::Ticket(submission.ticket.id()));
                    let vectors = submission.vectors.iter();
                    keys.extend(vectors.map(|vector| IndexKey::PingVector(vector.1)));
                    let (ticket, players) =
                        (&submission.ticket, &submission.ticket.party().players);
                    for player in players.iter().filter(|player| player.stored_rating) {
                        let queues = ticket.queues().filter_map(|id| all_queues.get(id));
                        let ladders = queues.flat_map(|queue| Ladder::for_search(queue, player));
                        rated.extend(ladders.map(|ladder| (ladder, &player.id)));
                    }
                }
                Request::Report {
                    match_id, report, ..
                } => {
                    keys.push(IndexKey::Match(*match_id));
                    reports.push((*match_id, report));
                }
                Request::Admin(request) => {
                    let earlier = tx.get(&ADMIN_REPORTS, [request.id])?.pop();
                    (self.admin_reports).extend(earlier.map(|it| (request.id, it.value)));
                }
                _ => {}
            }
        }
        self.fetch_events(tx, keys)?;

        // An earlier request of this batch may start a match that is still pending, or a backfill.
        let unfinished = self.replica.queue(&queue.id);
        let mut reported = Vec::new();
        for (id, report) in reports {
            let started = unfinished.open_matches.get(&id).or(self.closed_match(id));
            let records = unfinished
                .pending_matches
                .get(&id)
                .into_iter()
                .chain(started);
            reported.extend(records.map(|record| (record.game.clone(), report)));
        }
        let mut keys = Vec::new();
        for (game, report) in &reported {
            match report {
                Report::Ranks(_) => {
                    let stored = game.participants().filter(|it| it.player.stored_rating);
                    rated.extend(stored.map(|it| (Ladder::of(queue, it.role), &it.player.id)));
                }
                Report::NoShow(..) => {
                    keys.extend(game.tickets().map(|it| IndexKey::Ticket(&it.id)));
                    keys.extend(game.players().map(|it| IndexKey::Player(&it.id)));
                }
                Report::Leavers(_) | Report::StopBackfill => {}
            }
        }
        self.fetch_events(tx, keys)?;
        self.fetch_ratings(tx, rated)
    }

    /// Fetches what the questions need, and answers them.
    pub fn answer(
        &mut self,
        tx: &mut Transaction,
        questions: &[Question],
    ) -> Result<Vec<Answer>, StoreError> {
        // A player leads to a ticket, which may have changed since, and a ticket to its match.
        let players = questions.iter().filter_map(Question::player);
        self.fetch_events(tx, players.map(IndexKey::Player))?;
        let tickets = questions.iter().filter_map(|it| self.ticket_asked_for(it));
        let closed = tickets.filter(|id| self.replica.live_ticket(id).is_none());
        let closed = Vec::from_iter(closed.cloned());
        self.fetch_events(tx, closed.iter().map(IndexKey::Ticket))?;
        let matches = Vec::from_iter(questions.iter().filter_map(|it| self.match_asked_for(it)));
        self.fetch_events(tx, matches.into_iter().map(IndexKey::Match))?;
        let rated = Vec::from_iter(questions.iter().filter_map(|question| match question {
            Question::Rating(request, ladder) => Some((ladder.clone(), &request.player)),
            _ => None,
        }));
        self.fetch_ratings(tx, rated)?;

        let mut reads_left = LEADERBOARD_READS_PER_ROUND;
        let answer = |question| self.answer_one(tx, question, &mut reads_left).transpose();
        questions.iter().filter_map(answer).collect()
    }

    fn answer_one(
        &mut self,
        tx: &mut Transaction,
        question: &Question,
        reads_left: &mut usize,
    ) -> Result<Option<Answer>, StoreError> {
        Ok(Some(match question {
            Question::Ticket(id) => Answer::Ticket(id.clone(), self.ticket(id).cloned()),
            Question::LiveTicket(player) => {
                let ticket = self.replica.live_ticket_of(player);
                return Ok(ticket.cloned().map(Answer::LiveTicket));
            }
            Question::LatestTicket(player) => {
                let ticket = self.latest_ticket(player);
                let record = ticket.and_then(|it| self.closed_match(it.status().match_id()?));
                Answer::LatestTicket {
                    player: player.clone(),
                    ticket: ticket.cloned(),
                    record: record.cloned().map(Box::new),
                }
            }
            Question::Rating(request, ladder) => {
                let rating = self.rating(ladder, &request.player).copied();
                Answer::Rating(request.clone(), rating)
            }
            Question::Leaderboard(request, ladder, listing) => {
                let ladders = &mut self.replica.ladders;
                let page = ladders.leaderboard_page(tx, (ladder, *listing), request, reads_left)?;
                page.map_or_else(|| Answer::Later(question.clone()), Answer::Leaderboard)
            }
            #[cfg(feature = "serve")]
            Question::LookUp(look_up, subject) => Answer::LookedUp(*look_up, self.look_up(subject)),
            #[cfg(feature = "serve")]
            Question::LongestWaits(queue) => {
                let live = self.replica.live_tickets();
                Answer::LongestWaits(super::longest_waits::LongestWaits::among(
                    live,
                    queue.clone(),
                ))
            }
        }))
    }

    #[cfg(feature = "serve")]
    fn look_up(&self, subject: &Subject) -> Option<Update> {
        let match_state = |id: Uuid| {
            let event = self.event(IndexKey::Match(id))?;
            MatchState::after(event).filter(|it| it.game().id == id)
        };
        let ticket = match subject {
            Subject::Match(id) => return match_state(*id).map(Update::Match),
            Subject::LatestTicket(player) => self.latest_ticket(player)?,
            Subject::Ticket(id, player) => self
                .ticket(id)
                .filter(|it| player.iter().all(|player| it.position(player).is_some()))?,
        };
        let game = ticket.status().match_id().and_then(match_state);
        Some(Update::Ticket(TicketState::new(ticket, game)))
    }

    fn ticket_asked_for<'q>(&'q self, question: &'q Question) -> Option<&'q TicketId> {
        match question {
            Question::Ticket(id) => Some(id),
            #[cfg(feature = "serve")]
            Question::LookUp(_, Subject::Ticket(id, _)) => Some(id),
            _ => self.latest_ticket_id(question.player()?),
        }
    }

    fn match_asked_for(&self, question: &Question) -> Option<Uuid> {
        match question {
            #[cfg(feature = "serve")]
            Question::LookUp(_, Subject::Match(id)) => Some(*id),
            _ => (self.ticket(self.ticket_asked_for(question)?)?.status()).match_id(),
        }
    }

    fn latest_ticket(&self, player: &PlayerId) -> Option<&Ticket> {
        // An id can be used again, by other players, once its ticket is forgotten.
        let ticket = self.ticket(self.latest_ticket_id(player)?);
        ticket.filter(|ticket| ticket.position(player).is_some())
    }

    /// The last event that carried what the key names. Two keys can share a hash, so the caller
    /// checks that the event really holds what it seeks.
    fn event(&self, key: IndexKey) -> Option<&Event> {
        let hash = key.hash();
        let recent = self.replica.recent_index.get(&hash);
        let number = recent.or_else(|| self.index.get(&hash))?;
        match number.checked_sub(self.first_decided()) {
            Some(offset) => self.decided.get(offset as usize),
            None => self.events.get(number),
        }
    }

    fn first_decided(&self) -> u64 {
        self.replica.position + 1 - self.decided.len() as u64
    }

    fn fetch_events<'k>(
        &mut self,
        tx: &mut Transaction,
        keys: impl IntoIterator<Item = IndexKey<'k>>,
    ) -> Result<(), StoreError> {
        let (mut numbers, mut older) = (Vec::new(), Vec::new());
        for hash in keys.into_iter().map(IndexKey::hash) {
            match self.replica.recent_index.get(&hash) {
                Some(&number) => numbers.push(number),
                None => older.push(hash),
            }
        }
        let found = tx.look_up_index(older)?;
        numbers.extend(found.iter().map(|entry| entry.1));
        self.index.extend(found);
        numbers.retain(|it| *it < self.first_decided() && !self.events.contains_key(it));
        for Logged { number, at, event } in tx.events_numbered::<Event>(STREAM, numbers)? {
            // Old events are deleted in bulk, some time after they are to be forgotten.
            let history = event.queue().and_then(|queue| self.history.get(queue));
            if self.now - at <= *history.unwrap_or(&Queue::DEFAULT_HISTORY) {
                self.events.insert(number, event);
            }
        }
        Ok(())
    }

    fn fetch_ratings(
        &mut self,
        tx: &mut Transaction,
        mut wanted: Vec<(Ladder, &PlayerId)>,
    ) -> Result<(), StoreError> {
        wanted.retain(|it| self.rating(&it.0, it.1).is_none());
        let by_key = wanted.into_iter().map(|it| (rating_key(&it.0, it.1), it));
        let unknown: HashMap<_, _> = by_key.collect();
        for record in tx.get(&RATINGS, unknown.keys())? {
            let (ladder, player) = unknown[&record.key].clone();
            (self.ratings).insert((ladder, player.clone()), record.value.into());
        }
        Ok(())
    }
}
