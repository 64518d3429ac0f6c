//! A search on a virtual clock, and short ways to write its tickets.

use std::{sync::Arc, time::Duration};

use bevy_wonder::{Timestamp, matchmaking::*};

pub struct Lobby {
    pub search: Search,
    pub now: Timestamp,
    joined: u64,
}

impl Lobby {
    pub fn new(queue: Queue) -> Self {
        Self {
            search: Search::new(queue).unwrap(),
            now: Timestamp::from_millis(1_000_000),
            joined: 0,
        }
    }

    /// The parties get the keys 0, 1, 2 and so on.
    pub fn of(queue: Queue, parties: impl IntoIterator<Item = Party>) -> Self {
        let mut lobby = Self::new(queue);
        parties
            .into_iter()
            .for_each(|party| lobby.join(party).unwrap());
        lobby
    }

    pub fn join(&mut self, party: Party) -> Result<(), InvalidParty> {
        self.joined += 1;
        self.search
            .insert(self.joined - 1, Arc::new(party), self.now)
    }

    pub fn pass(&mut self) -> Vec<Grouping> {
        self.search.pass(self.now, None).matches
    }

    /// Lets time go by, with a pass whenever the search asks for one.
    pub fn run(&mut self, seconds: f64) -> Vec<Grouping> {
        self.run_with(seconds, |search, now| search.pass(now, None))
    }

    pub fn run_scored(&mut self, seconds: f64, scorer: &mut dyn Scorer) -> Vec<Grouping> {
        self.run_with(seconds, |search, now| search.pass(now, Some(scorer)))
    }

    fn run_with(
        &mut self,
        seconds: f64,
        mut pass: impl FnMut(&mut Search, Timestamp) -> Pass,
    ) -> Vec<Grouping> {
        let (end, mut matches) = (self.now + Duration::from_secs_f64(seconds), Vec::new());
        while let Some(next) = self.search.next_pass().filter(|&next| next <= end) {
            self.now = self.now.max(next);
            matches.extend(pass(&mut self.search, self.now).matches);
        }
        self.now = end;
        matches
    }
}

/// A [`Scorer`] from a closure.
pub struct Rule<F>(pub F);

impl<F: FnMut(Candidate) -> Verdict + Send> Scorer for Rule<F> {
    fn score(&mut self, batch: &Candidates, verdicts: &mut [Verdict]) -> Result<(), ScoreError> {
        for (candidate, verdict) in batch.iter().zip(verdicts) {
            *verdict = self.0(candidate);
        }
        Ok(())
    }
}

pub fn queue(teams: usize, team_size: usize) -> Queue {
    Queue::new("test".parse().unwrap(), teams, team_size)
}

/// A queue that matches whatever it may at once.
pub fn eager(teams: usize, team_size: usize) -> Queue {
    let mut queue = queue(teams, team_size);
    queue.weights.wait = 100_000.0;
    queue
}

pub fn player(name: impl ToString, mu: f64, rtts: &[(&str, f32)]) -> Member {
    let mut player = Member::new(name.to_string().parse().unwrap(), mu, 60.0);
    player.rtts = rtts
        .iter()
        .map(|&(region, millis)| (region.parse().unwrap(), millis))
        .collect();
    player
}

pub fn solo(name: impl ToString, mu: f64) -> Party {
    Party::new([player(name, mu, &[("eu", 20.0)])])
}

pub fn solos(ratings: impl IntoIterator<Item = f64>) -> Vec<Party> {
    (0..)
        .zip(ratings)
        .map(|(name, mu)| solo(name, mu))
        .collect()
}

/// One party of each size, all of one rating.
pub fn parties(sizes: impl IntoIterator<Item = usize>) -> Vec<Party> {
    let party = |(name, size)| {
        Party::new((0..size).map(|seat| player(format!("{name}.{seat}"), 1500.0, &[("eu", 20.0)])))
    };
    (0..).zip(sizes).map(party).collect()
}

/// The keys in each match, sorted.
pub fn keys(matches: &[Grouping]) -> Vec<Vec<u64>> {
    sorted(
        matches
            .iter()
            .map(|found| sorted(found.tickets().iter().map(|ticket| ticket.key))),
    )
}

/// The keys in each team, sorted.
pub fn teams(found: &Grouping) -> Vec<Vec<u64>> {
    sorted(
        found
            .teams()
            .map(|team| sorted(team.iter().map(|ticket| ticket.key))),
    )
}

fn sorted<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items: Vec<_> = items.collect();
    items.sort();
    items
}
