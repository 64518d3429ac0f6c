//! What must hold whatever went wrong.

use std::collections::{BTreeMap, BTreeSet};

use uuid::Uuid;

use super::game::Game;
use crate::{
    PlayerId, StoreError,
    matchmaking::{
        CallOff, QueueId, Ticket, TicketId, TicketStatus,
        event::Event,
        loader::Loader,
        matches::{MatchRecord, Phase},
        protocol::{Answer, Question},
        records::Records,
        stored::{CHECKPOINT_LEASE, Checkpoint, STREAM},
    },
    store::{Access, Session, Transaction},
    testing::TestBed,
};

#[derive(Default)]
pub(super) struct Audit {
    pub seen: Vec<&'static str>,
    #[cfg(feature = "handoff")]
    pub allocator: super::allocator::FlakyAllocator,
    /// Every committed revision, in order.
    tickets: BTreeMap<TicketId, Vec<Ticket>>,
    matches: BTreeMap<Uuid, MatchRecord>,
    started: BTreeSet<Uuid>,
    games: BTreeMap<(QueueId, PlayerId), u32>,
    /// The last ticket that held each player.
    latest: BTreeMap<PlayerId, TicketId>,
}

fn read<T>(bed: &TestBed, work: impl FnOnce(&mut Transaction) -> Result<T, StoreError>) -> T {
    let mut session = Session::new(bed.database().clone(), Access::Read);
    session.read(work).unwrap()
}

impl Audit {
    pub fn conclude(&mut self, bed: &TestBed, games: &[Game]) -> Vec<&'static str> {
        read(bed, |tx| tx.replay(STREAM, 0, |it| self.replay(it.event)));
        read(bed, |tx| self.check_records(tx, bed));
        for ticket in self.tickets.values().filter_map(|it| it.last()) {
            assert!(!ticket.status().is_live(), "stuck: {ticket:?}");
            self.seen.push(match ticket.status() {
                TicketStatus::Ended(why) => why.code(),
                TicketStatus::Refused(why) => why.code(),
                _ => "matched",
            });
        }
        games.iter().for_each(|game| self.check_told(game));
        #[cfg(feature = "handoff")]
        self.check_servers();
        std::mem::take(&mut self.seen)
    }

    /// A node that starts from the last checkpoint finds what the whole stream implies.
    fn check_records(&mut self, tx: &mut Transaction, bed: &TestBed) -> Result<(), StoreError> {
        let mut stream = tx.stream(STREAM)?;
        let checkpoint: Checkpoint = stream.lease(CHECKPOINT_LEASE).read_notice()?;
        self.seen
            .extend((checkpoint.position > 0).then_some("checkpoint"));
        let mut loader = Loader::new(&checkpoint);
        while !loader.catch_up(tx, &checkpoint, stream.head, 100)? {}
        assert_eq!(loader.replica.live_tickets().len(), 0);

        let tickets = self.tickets.keys().cloned().map(Question::Ticket);
        let latest = self.latest.keys().cloned().map(Question::LatestTicket);
        let ratings = self
            .games
            .keys()
            .cloned()
            .map(|it| Question::Rating(it.0, it.1));
        let questions = Vec::from_iter(tickets.chain(latest).chain(ratings));
        let mut records = Records::new(&mut loader.replica, bed.clock().now(), Default::default());
        for answer in records.answer(tx, &questions)? {
            match answer {
                Answer::Ticket(id, found) => assert_eq!(found.as_ref(), self.tickets[&id].last()),
                Answer::LatestTicket {
                    player,
                    ticket,
                    record,
                } => {
                    assert_eq!(ticket.as_ref(), self.tickets[&self.latest[&player]].last());
                    let match_id = ticket.and_then(|ticket| ticket.status().match_id());
                    assert_eq!(record.as_deref(), match_id.map(|id| &self.matches[&id]));
                }
                Answer::Rating(queue, player, found) => {
                    assert_eq!(
                        found.map(|it| it.rating.games),
                        Some(self.games[&(queue, player)])
                    );
                }
                Answer::LiveTicket(_) | Answer::Outlook(..) => panic!("nobody asked for this"),
            }
        }
        Ok(())
    }

    fn replay(&mut self, event: Event) {
        match event {
            Event::Opened(ticket) | Event::Changed(ticket) => {
                self.revise(ticket);
            }
            Event::Match { record, tickets } => {
                if record.phase == Phase::Started {
                    assert!(self.started.insert(record.game.id), "it began twice");
                    self.seen.push("started");
                    let seated = record.game.tickets().map(|ticket| &ticket.id);
                    assert!(seated.eq(tickets.iter().map(Ticket::id)), "it is not whole");
                }
                if let Phase::CalledOff(why) = record.phase {
                    self.seen.push(why.code());
                }
                self.matches.insert(record.game.id, *record);
                tickets.into_iter().for_each(|ticket| self.revise(ticket));
            }
            Event::Rated {
                record, changes, ..
            } => {
                for change in changes {
                    let key = (record.game.queue.clone(), change.player);
                    let games = self.games.entry(key).or_default();
                    *games += 1;
                    assert_eq!(change.after.games, *games, "a result was lost or doubled");
                }
                let before = self.matches.insert(record.game.id, *record);
                assert_eq!(before.unwrap().phase, Phase::Started);
                self.seen.push("rated");
            }
            _ => {}
        }
    }

    fn revise(&mut self, ticket: Ticket) {
        for player in ticket.players().filter(|_| ticket.status().is_live()) {
            let other = self.latest.insert(player.clone(), ticket.id().clone());
            let other = other.filter(|other| other != ticket.id());
            let is_live = |id| self.tickets[&id].last().unwrap().status().is_live();
            assert!(!other.is_some_and(is_live), "{player} queues twice");
        }
        let history = self.tickets.entry(ticket.id().clone()).or_default();
        assert_eq!(ticket.0.revision as usize, history.len() + 1, "{ticket:?}");
        if let Some(old) = history.last() {
            let left = old
                .status()
                .match_id()
                .filter(|&id| Some(id) != ticket.status().match_id());
            let left = left.map(|id| self.matches[&id].phase);
            assert!(
                matches!(left, None | Some(Phase::CalledOff(_))),
                "in two matches: {ticket:?}"
            );
            if left != Some(Phase::CalledOff(CallOff::NoShow)) {
                assert!(old.status().is_live(), "it came back: {ticket:?}");
                // A wait that a wrong clock has put in the future is moved back.
                assert!(ticket.since() <= old.since(), "it lost its wait");
            }
        }
        history.push(ticket);
    }

    /// The game heard only what was committed, and heard the end of everything.
    fn check_told(&self, game: &Game) {
        let told = game.0.lock();
        for (id, status) in &told.latest {
            assert!(
                status.as_ref().is_some_and(|it| !it.is_live()),
                "{id} is lost: {status:?}"
            );
        }
        for ticket in &told.changes {
            let committed = self
                .tickets
                .get(ticket.id())
                .is_some_and(|it| it.contains(ticket));
            // A node itself ends only a ticket that it never sent.
            let unsent = ticket.0.revision == 1 && !ticket.status().is_live();
            assert!(committed || unsent, "never committed: {ticket:?}");
        }
        let found: BTreeSet<_> = told.matches.iter().map(|game| game.id).collect();
        assert!(found.is_subset(&self.started));
        assert_eq!(
            found.len(),
            told.matches.len(),
            "a match was announced twice"
        );
    }

    /// A match has its server, with the roster, for exactly as long as it is played.
    #[cfg(feature = "handoff")]
    fn check_servers(&self) {
        let calls = self.allocator.0.lock();
        let mut playing = BTreeSet::new();
        for (id, record) in &self.matches {
            if let (Phase::Started, Some(server)) = (record.phase, &record.placement.server) {
                playing.insert((*id, server.name.clone()));
            }
        }
        assert_eq!(&calls.confirmed - &calls.released, playing);
    }
}
