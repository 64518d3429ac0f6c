//! What must hold whatever went wrong.

use std::collections::{BTreeMap, BTreeSet};

use uuid::Uuid;

use super::{QUEUES, Server};
use crate::{
    PlayerId, StoreError,
    matchmaking::{
        CallOff, Ticket, TicketId, TicketStatus,
        matches::{MatchRecord, Phase},
        stream::{Event, LOCKS, QueueStream, TICKETS},
    },
    store::{Access, Session, Transaction},
    testing::TestBed,
};

#[derive(Default)]
pub(super) struct Audit {
    pub seen: Vec<&'static str>,
    #[cfg(feature = "handoff")]
    pub servers: super::servers::Servers,
    /// Every committed revision, in order.
    tickets: BTreeMap<TicketId, Vec<Ticket>>,
    matches: BTreeMap<Uuid, MatchRecord>,
    started: BTreeSet<Uuid>,
    games: BTreeMap<(String, PlayerId), u32>,
}

fn read<T>(bed: &TestBed, work: impl FnOnce(&mut Transaction) -> Result<T, StoreError>) -> T {
    let mut session = Session::new(bed.database().clone(), Access::Read);
    session.read(work).unwrap()
}

impl Audit {
    /// No player is in two live tickets, and exactly those in one are locked.
    pub fn check_players(&self, bed: &TestBed) {
        let (live, locks) = read(bed, |tx| {
            Ok((tx.owned_by(&TICKETS, QUEUES)?, tx.all(&LOCKS)?))
        });
        let mut held = BTreeMap::new();
        for ticket in live.iter().map(|record| &record.value) {
            for player in ticket.players() {
                assert_eq!(
                    held.insert(player, ticket.id()),
                    None,
                    "{player} queues twice"
                );
            }
        }
        assert_eq!(
            held,
            locks.iter().map(|it| (&it.player, &it.ticket)).collect()
        );
    }

    pub fn conclude(&mut self, bed: &TestBed, servers: &mut [Server]) -> Vec<&'static str> {
        self.check_players(bed);
        for queue in QUEUES {
            let stream = QueueStream::name(&queue.parse().unwrap());
            read(bed, |tx| tx.replay(&stream, 0, |it| self.replay(it.event)));
        }
        let stored = read(bed, |tx| tx.all(&TICKETS));
        let last = self.tickets.values().filter_map(|it| it.last());
        assert!(
            stored.iter().eq(last),
            "the records are not what the events imply"
        );
        for ticket in &stored {
            assert!(!ticket.status().is_live(), "stuck: {ticket:?}");
            self.seen.push(match ticket.status() {
                TicketStatus::Ended(why) => why.code(),
                TicketStatus::Refused(why) => why.code(),
                _ => "matched",
            });
        }
        servers
            .iter_mut()
            .for_each(|server| self.check_told(server));
        #[cfg(feature = "handoff")]
        self.check_servers();
        std::mem::take(&mut self.seen)
    }

    fn replay(&mut self, event: Event) {
        match event {
            Event::Opened { ticket, .. } | Event::Changed(ticket) | Event::Noted(ticket) => {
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
                    let key = (record.game.queue.to_string(), change.player);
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
                assert_eq!(old.since(), ticket.since(), "it lost its wait");
            }
        }
        history.push(ticket);
    }

    /// The game heard only what was committed, and heard the end of everything.
    fn check_told(&self, server: &mut Server) {
        assert_eq!(server.tickets(), []);
        let told = server.told.lock();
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
        let calls = self.servers.0.lock();
        let mut playing = BTreeSet::new();
        for (id, record) in &self.matches {
            if let (Phase::Started, Some(server)) = (record.phase, &record.placement.server) {
                playing.insert((*id, server.name.clone()));
            }
        }
        assert_eq!(&calls.confirmed - &calls.released, playing);
    }
}
