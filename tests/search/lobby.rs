//! A search on a virtual clock, and short ways to write its tickets.

use std::{sync::Arc, time::Duration};

use bevy_wonder::{Timestamp, matchmaking::*};

pub struct Lobby {
    pub search: Search,
    pub now: Timestamp,
    /// Those of all the passes that [`Self::run`] has made.
    pub backfills: Vec<Backfill>,
    joined: u64,
}

impl Lobby {
    pub fn new(queue: Queue) -> Self {
        Self {
            search: Search::new(queue).unwrap(),
            now: Timestamp::from_millis(1_000_000),
            backfills: Vec::new(),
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
            let pass = pass(&mut self.search, self.now);
            matches.extend(pass.matches);
            self.backfills.extend(pass.backfills);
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

/// A queue in one region, from its other keys as a file has them.
pub fn written(keys: &str) -> Queue {
    let file = format!(r#"(queues: [(id: "test", regions: ["eu"], {keys})])"#);
    Queues::from_ron(file)
        .unwrap()
        .iter()
        .next()
        .unwrap()
        .clone()
}

/// Like [`written`], for a queue that matches whatever it may at once.
pub fn written_eager(keys: &str) -> Queue {
    let mut queue = written(keys);
    queue.weights.wait = 100_000.0;
    queue
}

/// One party for each text. Its players are separated by `+`, and each is a list of words: a number
/// is the rating, `key=a,b` is a tag, `key:7` is an attribute, and any other word is a role. The
/// players of party 3 are named `3.0`, `3.1` and so on.
pub fn described(parties: &[&str]) -> Vec<Party> {
    let member = |name: String, words: &str| {
        let (mut member, mut roles) = (player(name, 1500.0, &[("eu", 20.0)]), Vec::new());
        for word in words.split_whitespace() {
            if let Some((key, values)) = word.split_once('=') {
                member.tags = member.tags.with(key, values.split(','));
            } else if let Some((key, number)) = word.split_once(':') {
                member.attributes = Attributes::from_iter([(key, number.parse().unwrap())]);
            } else if let Ok(mu) = word.parse() {
                member.mu = mu;
            } else {
                roles.push(word.parse().unwrap());
            }
        }
        member.roles = roles.into();
        member
    };
    let party = |(name, text): (usize, &&str)| {
        let players = text.split('+').enumerate();
        Party::new(players.map(|(seat, words)| member(format!("{name}.{seat}"), words)))
    };
    parties.iter().enumerate().map(party).collect()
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
