//! How open matches enter and leave a search.

use std::sync::Arc;

use smallvec::smallvec;

use super::{
    open_match::{OpenMatch, Playing},
    open_seats::OpenSeats,
    route::{RegionNumber, Route, RttRange},
    seatings::{Seating, Seatings},
    slot_lookup::Slot,
    state::Search,
    ticket::{Standing, WaitingTicket},
    vacancies::Vacancies,
};
use crate::Timestamp;

impl Search {
    /// Offers the free seats of a match to the waiting tickets, in place of any match with that key.
    /// The keys of matches are apart from those of tickets.
    ///
    /// The match leaves the search when a pass [backfills](super::Pass::backfills) it, so no seat is
    /// given twice. Open it again, with its newcomers, to offer the seats that are left.
    ///
    /// Tells whether it is open. It is not if it has no free seat, if nobody plays in it, or if those
    /// who play do not fit the queue's teams.
    pub fn open_match(&mut self, key: u64, mut game: OpenMatch) -> bool {
        self.close_match(key);
        game.playing
            .retain(|playing| !playing.party.players.is_empty());
        let (Some((seatings, size_gap)), Some(region)) =
            (self.seat(&game), self.regions.number(&game.region, 0))
        else {
            return false;
        };
        let players = game
            .playing
            .iter()
            .flat_map(|playing| &playing.party.players);
        game.barred.extend(players.map(|player| player.id.clone()));
        game.barred.sort_unstable();
        game.barred.dedup();
        let playing = game.playing.iter().zip(seatings);
        let slots = playing
            .map(|(playing, seating)| self.store(playing, seating, region))
            .collect();
        let max_size_gap = self.settings.shape.max_size_gap.max(size_gap);
        self.open_matches.insert(OpenSeats {
            key,
            game,
            region,
            slots,
            max_size_gap,
        });
        self.reservations.clear();
        true
    }

    /// Withdraws the free seats of a match, and tells whether it was open.
    pub fn close_match(&mut self, key: u64) -> bool {
        let open = self.open_matches.remove(key);
        open.iter()
            .flat_map(|open| &open.slots)
            .for_each(|&slot| drop(self.waiting.remove(slot)));
        open.is_some()
    }

    /// The anchors of the open matches that a pass looks at. It closes those whose time is up.
    pub(super) fn take_due_matches(&mut self, now: Timestamp) -> Vec<Slot> {
        let mut due = self.open_matches.take_due();
        due.retain(|&anchor| {
            let over = self
                .open_matches
                .at(anchor)
                .filter(|open| open.game.until < now);
            !over
                .map(|open| open.key)
                .is_some_and(|key| self.close_match(key))
        });
        due
    }

    /// The seating of each party that plays, and how far the teams differ in size.
    fn seat(&self, game: &OpenMatch) -> Option<(Vec<Seating>, usize)> {
        let shape = &self.settings.shape;
        let mut vacancies = Vacancies::default();
        vacancies.reset(shape.teams.iter().copied(), game.teams);
        let mut seat = |playing: &Playing| {
            let team = vacancies
                .teams
                .get(playing.team)
                .filter(|_| playing.team < game.teams)?;
            let size = u8::try_from(playing.party.players.len()).ok()?;
            let seating = Seating::new(&playing.party, playing.roles.clone(), shape)?;
            team.seats.contains(seating.seats).then(|| {
                vacancies.take(playing.team, seating.seats, size);
                seating
            })
        };
        let seatings: Vec<_> = game.playing.iter().map(&mut seat).collect::<Option<_>>()?;
        let is_open = !seatings.is_empty() && vacancies.free > 0 && game.teams <= shape.teams.len();
        is_open.then(|| (seatings, vacancies.size_gap()))
    }

    fn store(&mut self, playing: &Playing, seating: Seating, region: RegionNumber) -> Slot {
        let (party, queue, settings) = (&playing.party, &self.queue, &self.settings);
        let routes = self.regions.routes(party, queue, settings);
        // The limits may have changed since the match was made, but its players stay where they are.
        let unknown = Route {
            region,
            rtts: RttRange::EMPTY,
            latency_cost: 0.0,
        };
        let route = routes
            .into_iter()
            .find(|route| route.region == region)
            .unwrap_or(unknown);
        let mut ticket = WaitingTicket::new(
            0,
            party.clone(),
            Timestamp::default(),
            smallvec![route],
            queue,
        );
        let seatings = Arc::new(Seatings::new(party, vec![seating], &settings.shape));
        let profile = self
            .profiler
            .profile(party, Some(seatings), queue, settings);
        ticket.standing = Standing::Playing;
        ticket.rating = profile
            .0
            .ratings
            .as_ref()
            .map_or(ticket.rating, |ratings| ratings[0]);
        self.waiting.insert(ticket, profile, settings)
    }
}
