//! Remembers each player's last few matches, so that a rematch can be priced.

use foldhash::HashMap;
use smallvec::SmallVec;

use crate::{
    PlayerId,
    matchmaking::{Member, Party},
};

/// At least this many of the players who played last are remembered, and at most twice as many.
const PLAYERS: usize = 250_000;

/// A player's part in one match.
#[derive(Clone, Copy, Debug)]
pub(super) struct Appearance {
    game: u32,
    team: u8,
}

impl Appearance {
    pub fn was_against(self, other: Self) -> bool {
        self.game == other.game && self.team != other.team
    }
}

type Appearances = HashMap<PlayerId, SmallVec<[Appearance; 3]>>;

#[derive(Debug, Default)]
pub(super) struct RecentMatches {
    newer: Appearances,
    older: Appearances,
    games: u32,
}

impl RecentMatches {
    /// Notes one match, from each player and their team. A player's last `memory` are kept.
    pub fn record(&mut self, players: &[(&PlayerId, u8)], memory: usize) {
        if self.newer.len() >= PLAYERS {
            self.older = std::mem::take(&mut self.newer);
        }
        self.games = self.games.wrapping_add(1);
        for &(player, team) in players {
            let earlier = || self.older.remove(player).unwrap_or_default();
            let list = self.newer.entry(player.clone()).or_insert_with(earlier);
            list.truncate(memory - 1);
            list.insert(
                0,
                Appearance {
                    game: self.games,
                    team,
                },
            );
        }
    }

    /// The appearances of the party's players, each with the player's index.
    pub fn of(&self, party: &Party) -> Box<[(u8, Appearance)]> {
        let of_player = |(index, player): (u8, &Member)| {
            let list = self
                .newer
                .get(&player.id)
                .or_else(|| self.older.get(&player.id));
            list.into_iter().flatten().map(move |&it| (index, it))
        };
        (0..).zip(&party.players).flat_map(of_player).collect()
    }
}
