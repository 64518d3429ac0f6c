//! A player's values for the few channels that they use.

use smallvec::SmallVec;

use crate::trade::ChannelId;

/// A map that keeps its first entry inline. A tree would cost each player a large allocation, and
/// each of their offers a cache miss.
pub(super) struct ByChannel<T>(SmallVec<[(ChannelId, T); 1]>);

impl<T> Default for ByChannel<T> {
    fn default() -> Self {
        Self(SmallVec::new())
    }
}

impl<T> ByChannel<T> {
    pub fn get(&self, channel: &ChannelId) -> Option<&T> {
        Some(&self.0[self.position(channel)?].1)
    }

    pub fn get_mut(&mut self, channel: &ChannelId) -> Option<&mut T> {
        self.position(channel).map(|index| &mut self.0[index].1)
    }

    pub fn insert(&mut self, channel: ChannelId, value: T) {
        match self.get_mut(&channel) {
            Some(old) => *old = value,
            None => self.0.push((channel, value)),
        }
    }

    pub fn remove(&mut self, channel: &ChannelId) -> Option<T> {
        Some(self.0.swap_remove(self.position(channel)?).1)
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.0.iter_mut().map(|(_, value)| value)
    }

    fn position(&self, channel: &ChannelId) -> Option<usize> {
        self.0.iter().position(|(id, _)| id == channel)
    }
}

impl<T> FromIterator<(ChannelId, T)> for ByChannel<T> {
    /// No channel may come twice.
    fn from_iter<I: IntoIterator<Item = (ChannelId, T)>>(entries: I) -> Self {
        Self(entries.into_iter().collect())
    }
}
