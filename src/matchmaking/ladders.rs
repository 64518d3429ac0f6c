//! What a node keeps in memory of the ladders: the ratings that no checkpoint has written yet, and
//! the leaderboards that it has been asked for.

use foldhash::HashMap;

use super::{
    FindLeaderboard, LeaderboardFound,
    ladder::Ladder,
    leaderboard::{Leaderboard, Listing},
    rating::StoredRating,
    stored::{RATINGS, rating_key_prefix},
};
use crate::{PlayerId, StoreError, store::Transaction};

#[derive(Default)]
pub(super) struct Ladders {
    /// Each rating comes with the number of its event.
    recent: HashMap<Ladder, HashMap<PlayerId, (u64, StoredRating)>>,
    leaderboards: HashMap<Ladder, LoadedLeaderboard>,
}

struct LoadedLeaderboard {
    leaderboard: Leaderboard,
    /// The key of the first stored rating that is still to be read.
    unread: Option<String>,
}

impl Ladders {
    /// Takes in a rating from the event with this number.
    pub fn set(&mut self, ladder: Ladder, player: &PlayerId, event: u64, rating: StoredRating) {
        if let Some(loaded) = self.leaderboards.get_mut(&ladder) {
            loaded.leaderboard.set(player, rating);
        }
        let recent = self.recent.entry(ladder).or_default();
        recent.insert(player.clone(), (event, rating));
    }

    /// A rating that is newer than the checkpoint.
    pub fn recent(&self, ladder: &Ladder, player: &PlayerId) -> Option<&StoredRating> {
        Some(&self.recent.get(ladder)?.get(player)?.1)
    }

    /// All of those, each with the number of its event.
    pub fn all_recent(&self) -> impl Iterator<Item = (&Ladder, &PlayerId, u64, StoredRating)> {
        self.recent.iter().flat_map(|(ladder, ratings)| {
            (ratings.iter()).map(move |(player, &(event, rating))| (ladder, player, event, rating))
        })
    }

    /// Forgets the ratings that the checkpoint at this position has written.
    pub fn note_checkpoint(&mut self, position: u64) {
        for ratings in self.recent.values_mut() {
            ratings.retain(|_, (event, _)| *event > position);
        }
    }

    /// A page of a leaderboard, or `None` while that is still loading. Loading reads the ladder
    /// once, and takes the pages that it reads in this call out of `reads_left`.
    pub fn leaderboard_page(
        &mut self,
        tx: &mut Transaction,
        (ladder, listing): (&Ladder, Listing),
        request: &FindLeaderboard,
        reads_left: &mut usize,
    ) -> Result<Option<LeaderboardFound>, StoreError> {
        let prefix = rating_key_prefix(ladder);
        let known = self.leaderboards.remove(ladder);
        let known = known.filter(|it| it.leaderboard.listing == listing);
        let mut loaded = known.unwrap_or_else(|| {
            let mut leaderboard = Leaderboard::new(listing);
            for (player, (_, rating)) in self.recent.get(ladder).into_iter().flatten() {
                leaderboard.set(player, *rating);
            }
            let unread = Some(prefix.clone());
            LoadedLeaderboard {
                leaderboard,
                unread,
            }
        });
        while let Some(from) = loaded.unread.as_ref().filter(|_| *reads_left > 0) {
            *reads_left -= 1;
            let next = tx.scan_page(&RATINGS, from, |record| {
                let player = record.key.strip_prefix(&prefix).map(PlayerId::new);
                // What the leaderboard has from an event is at least as new as the record.
                if let Some(Ok(player)) = player
                    && !loaded.leaderboard.knows(&player)
                {
                    loaded.leaderboard.set(&player, record.value.into());
                }
            })?;
            loaded.unread = next.filter(|key| key.starts_with(&prefix));
        }
        let page = (loaded.unread.is_none()).then(|| loaded.leaderboard.page(request));
        self.leaderboards.insert(ladder.clone(), loaded);
        Ok(page)
    }
}
