//! The index of the coordinator's tallies.

use std::collections::BTreeSet;

use bevy_ecs::prelude::*;
use foldhash::HashMap;
use smallvec::SmallVec;

use crate::{
    clock::Timestamp,
    player::PlayerId,
    trade::{ChannelId, records::Counts},
};

/// A tally's channel, counts and entity. With the counts here, many offers in one run of a system
/// cannot overrun a limit.
type Indexed = (ChannelId, Counts, Entity);

#[derive(Default)]
pub(super) struct TallyIndex {
    by_player: HashMap<PlayerId, SmallVec<[Indexed; 1]>>,
    /// Those that have a daily count.
    pub by_day_end: BTreeSet<(Timestamp, Entity)>,
    pub len: usize,
    /// Players whose tallies have changed on this tick.
    pub changed: Vec<PlayerId>,
}

impl TallyIndex {
    pub fn of(&self, player: &PlayerId) -> impl Iterator<Item = &Indexed> {
        self.by_player.get(player).into_iter().flatten()
    }

    pub fn counts(&self, player: &PlayerId, channel: &ChannelId) -> Counts {
        let found = self.of(player).find(|it| it.0 == *channel);
        found.map_or_else(Counts::default, |it| it.1)
    }

    pub fn insert(&mut self, player: &PlayerId, channel: &ChannelId, counts: Counts, new: Entity) {
        let tallies = self.by_player.entry(player.clone()).or_default();
        tallies.push((channel.clone(), counts, new));
        self.by_day_end
            .extend(counts.today.map(|today| (today.day_ends, new)));
        self.len += 1;
    }

    pub fn remove(&mut self, player: &PlayerId, channel: &ChannelId) -> Option<Entity> {
        let tallies = self.by_player.get_mut(player)?;
        let (_, counts, entity) = tallies.remove(tallies.iter().position(|it| it.0 == *channel)?);
        if tallies.is_empty() {
            self.by_player.remove(player);
        }
        if let Some(today) = counts.today {
            self.by_day_end.remove(&(today.day_ends, entity));
        }
        self.len -= 1;
        Some(entity)
    }
}
