//! What must hold whatever went wrong.

use std::collections::{BTreeMap, BTreeSet};

use uuid::Uuid;

use super::game::Game;
use crate::{
    PlayerId, StoreError,
    matchmaking::{
        CallOff, FindLeaderboard, FindRating, Match, MatchChange, QueueId, RatingScale, Team,
        Ticket, TicketId, TicketStatus,
        admin::Restrictions,
        event::Event,
        ladder::Ladder,
        loader::Loader,
        match_record::{MatchRecord, Phase},
        operator::restrictions,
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
    /// By the name of the ladder.
    games: BTreeMap<(QueueId, PlayerId), u32>,
    /// The last ticket that held each player.
    latest: BTreeMap<PlayerId, TicketId>,
    restrictions: Restrictions,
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
        assert_eq!(*loader.replica.restrictions, self.restrictions);
        assert_eq!(restrictions(tx)?, self.restrictions);

        let tickets = self.tickets.keys().cloned().map(Question::Ticket);
        let latest = self.latest.keys().cloned().map(Question::LatestTicket);
        let ladder = |name: &QueueId| Ladder {
            name: name.clone(),
            role: None,
        };
        let ratings = self.games.keys().map(|(name, player)| {
            Question::Rating(FindRating::new(name.clone(), player.clone()), ladder(name))
        });
        let leaderboards = self.games.keys().map(|(name, player)| {
            let request = FindLeaderboard::around(name.clone(), player.clone(), 1);
            Question::Leaderboard(request, ladder(name), (&RatingScale::default()).into())
        });
        let questions = Vec::from_iter(tickets.chain(latest).chain(ratings).chain(leaderboards));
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
                Answer::Rating(asked, found) => {
                    let games = self.games[&(asked.queue, asked.player)];
                    assert_eq!(found.map(|it| it.rating.games), Some(games));
                }
                Answer::Leaderboard(mut page) => {
                    let line = page.players.remove(0);
                    assert_eq!(
                        line.rating.games,
                        self.games[&(page.request.queue, line.player)]
                    );
                }
                _ => panic!("nobody asked for this"),
            }
        }
        Ok(())
    }

    fn replay(&mut self, event: Event) {
        self.check_restrictions(&event);
        match event {
            Event::Restricted(all) => {
                self.restrictions = Restrictions::clone(&all);
                self.seen.push("restricted");
            }
            Event::Opened(ticket) | Event::Changed(ticket) => self.revise(ticket, false),
            Event::Match { record, tickets } => {
                if record.phase == Phase::Started {
                    assert!(self.started.insert(record.game.id), "it began twice");
                    self.seen.push("started");
                    let seated = record.game.tickets().map(|ticket| &ticket.id);
                    assert!(seated.eq(tickets.iter().map(Ticket::id)), "it is not whole");
                    let elsewhere = tickets.iter().any(|it| *it.queue() != record.game.queue);
                    self.seen.extend(elsewhere.then_some("matched elsewhere"));
                }
                let mut is_called_off = false;
                if let Phase::CalledOff(why) = record.phase {
                    is_called_off = true;
                    self.seen.push(
                        record
                            .backfill
                            .map_or(why.code(), |_| "backfill called off"),
                    );
                }
                if record.backfill.is_none() {
                    self.matches.insert(record.game.id, *record);
                }
                (tickets.into_iter()).for_each(|ticket| self.revise(ticket, is_called_off));
            }
            Event::Revised {
                record,
                change,
                tickets,
            } => {
                let before = self
                    .matches
                    .insert(record.game.id, (*record).clone())
                    .unwrap();
                assert_eq!(
                    (before.phase, before.revision + 1),
                    (Phase::Started, record.revision)
                );
                self.check_seats(&before.game, &record.game, &change, &tickets);
                (tickets.into_iter()).for_each(|ticket| self.revise(ticket, false));
            }
            Event::Rated {
                record,
                changes,
                ladder,
                ..
            } => {
                assert_eq!(record.game, self.matches[&record.game.id].game);
                for change in changes {
                    let key = (ladder.clone(), change.player);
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

    /// Nobody is offered a match by a paused queue, or is sent to a region that is drained or that
    /// they have no round trip to.
    fn check_restrictions(&self, event: &Event) {
        let Some(game) = event.match_record().map(|record| &record.game) else {
            return;
        };
        assert!(game.players().all(|it| it.rtts.get(&game.region).is_some()));
        for ticket in event.tickets() {
            if ticket.status().match_id().is_some() {
                let before = self.tickets[ticket.id()].last().unwrap();
                let is_new = before.status().match_id().is_none();
                assert!(!(is_new && self.restrictions.is_paused(&game.queue)));
                assert!(!self.restrictions.is_drained(&game.region));
            }
        }
    }

    /// No seat is given twice or lost, and the players change exactly as the event says.
    fn check_seats(&mut self, old: &Match, new: &Match, change: &MatchChange, tickets: &[Ticket]) {
        let seats = |game: &Match| Vec::from_iter(game.teams.iter().map(Team::seats));
        assert_eq!(seats(old), seats(new));
        let everyone = BTreeSet::from_iter(new.participants().map(|it| &it.player.id));
        assert_eq!(everyone.len(), new.participants().count(), "seated twice");

        let mut expected = BTreeSet::from_iter(old.players().map(|it| &it.id));
        match change {
            MatchChange::Left(players) => expected.retain(|it| !players.contains(it)),
            MatchChange::Joined(players) => {
                assert!(old.open_until.is_some(), "it was closed");
                assert!(players.iter().eq(tickets.iter().flat_map(Ticket::players)));
                expected.extend(players);
            }
            MatchChange::Closed => {}
        }
        assert_eq!(
            BTreeSet::from_iter(new.players().map(|it| &it.id)),
            expected
        );
        self.seen.push(match change {
            MatchChange::Left(_) => "left",
            MatchChange::Joined(_) => "joined",
            MatchChange::Closed => "closed",
        });
    }

    /// `is_called_off` says that the same event calls off the ticket's match or backfill.
    fn revise(&mut self, ticket: Ticket, is_called_off: bool) {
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
            let no_show =
                left.map(|id| self.matches[&id].phase == Phase::CalledOff(CallOff::NoShow));
            let no_show = no_show == Some(true) && !old.status().is_live();
            assert!(
                left.is_none() || is_called_off || no_show,
                "in two matches: {ticket:?}"
            );
            if !no_show {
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
                for player in record.game.players() {
                    assert!(calls.acknowledged.contains(&(*id, player.id.clone())));
                }
            }
        }
        assert_eq!(&calls.confirmed - &calls.released, playing);
    }
}
