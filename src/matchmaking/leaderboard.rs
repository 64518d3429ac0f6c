//! One ladder's players in the order of their ratings.
//!
//! It is kept in memory, since no index of either database can tell a row's rank without counting
//! the rows before it.

use foldhash::HashMap;

use super::{
    LeaderboardFound, RankedPlayer, RatingScale,
    rating::StoredRating,
    requests::{FindLeaderboard, PageStart},
};
use crate::PlayerId;

/// The most players that have to move aside for a new one.
const PLAYERS_PER_NODE: usize = 256;

/// Who is on a leaderboard: those with a result in this season, and at least this many games.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Listing {
    season: u32,
    games: u32,
}

impl From<&RatingScale> for Listing {
    fn from(scale: &RatingScale) -> Self {
        Self {
            season: scale.season,
            games: scale.leaderboard_games,
        }
    }
}

/// A rating in millionths, negated so that the best sorts first, and then its player. A key
/// without a player sorts before everyone who has that rating.
type SortKey = (i64, Option<PlayerId>);

pub(super) struct Leaderboard {
    pub listing: Listing,
    /// Everyone's rating, whether or not they are listed.
    ratings: HashMap<PlayerId, StoredRating>,
    order: indexset::BTreeSet<SortKey>,
}

impl Leaderboard {
    pub fn new(listing: Listing) -> Self {
        Self {
            listing,
            ratings: HashMap::default(),
            order: indexset::BTreeSet::with_maximum_node_size(PLAYERS_PER_NODE),
        }
    }

    pub fn knows(&self, player: &PlayerId) -> bool {
        self.ratings.contains_key(player)
    }

    pub fn set(&mut self, player: &PlayerId, rating: StoredRating) {
        let old = self.ratings.insert(player.clone(), rating);
        if let Some(key) = old.and_then(|old| self.sort_key(player, &old)) {
            self.order.remove(&key);
        }
        if let Some(key) = self.sort_key(player, &rating) {
            self.order.insert(key);
        }
    }

    pub fn page(&self, request: &FindLeaderboard) -> LeaderboardFound {
        let total = self.order.len();
        let skipped = match &request.start {
            PageStart::After(skip) => (*skip).min(total),
            PageStart::Around(player) => self.position(player).map_or(total, |position| {
                let above = request.length.saturating_sub(1) / 2;
                (position.saturating_sub(above)).min(total.saturating_sub(request.length))
            }),
        };
        let positions = (skipped..total).take(request.length);
        LeaderboardFound {
            request: request.clone(),
            players: positions.filter_map(|it| self.player_at(it)).collect(),
            skipped,
            total,
        }
    }

    fn position(&self, player: &PlayerId) -> Option<usize> {
        let key = self.sort_key(player, self.ratings.get(player)?)?;
        Some(self.order.rank(&key))
    }

    fn player_at(&self, position: usize) -> Option<RankedPlayer> {
        let (score, player) = self.order.get_index(position)?;
        let player = player.clone()?;
        Some(RankedPlayer {
            rank: self.order.rank(&(*score, None)) + 1,
            rating: self.ratings.get(&player)?.rating,
            player,
        })
    }

    /// A player who is not listed has none.
    fn sort_key(&self, player: &PlayerId, stored: &StoredRating) -> Option<SortKey> {
        let StoredRating { rating, season } = *stored;
        let is_listed = season >= self.listing.season && rating.games >= self.listing.games;
        is_listed.then(|| ((rating.mu * -1e6).round() as i64, Some(player.clone())))
    }
}
