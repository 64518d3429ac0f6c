//! The commands that tell a player of their own trades.

use super::{
    caller::{Caller, title},
    page::abridged,
    phrase::{Phrase, Wording, phrase},
};
use crate::trade::{Channel, Refusal, TraderStatus, WaitingOffer};

impl Caller<'_, '_> {
    pub fn status(&self) -> Vec<Phrase> {
        let entries = self.trading.entries(self.player);
        let mut lines = Vec::from_iter(self.hindrance());
        lines.extend(abridged(entries.map(|entry| self.entry(&entry))));
        lines.extend(self.results());
        if lines.is_empty() {
            lines.push(phrase!("status.idle"));
        }
        let channels = self.trading.channels().iter();
        lines.extend(
            channels
                .flat_map(|it| [self.cooldown(it), self.offers_left(it)])
                .flatten(),
        );
        lines
    }

    fn entry(&self, entry: &WaitingOffer) -> Phrase {
        let (key, since) = match entry.queued_at {
            Some(since) => ("status.queued", since),
            None => ("status.sending", self.now()),
        };
        let line = phrase!(
            key,
            pokemon = entry.pokemon,
            channel = title(&self.trading, &entry.channel),
            id = entry.pokemon.id,
            time = self.now() - since,
        );
        line.with_wish(entry.wish.as_ref())
    }

    fn cooldown(&self, channel: &Channel) -> Option<Phrase> {
        let left = self.trading.cooldown_left(self.player, &channel.id);
        (!left.is_zero())
            .then(|| phrase!("status.cooldown", channel = channel.title(), time = left))
    }

    fn offers_left(&self, channel: &Channel) -> Option<Phrase> {
        let is_usable = self.trading.is_open(&channel.id) && self.may_use(channel);
        let meta = self.world.get(self.player).filter(|_| is_usable)?;
        let count = self.trading.offers_left(self.player, meta, &channel.id)?;
        let time = self.trading.day_ends()? - self.now();
        Some(phrase!(
            "status.offers_left",
            channel = channel.title(),
            count = count,
            time = time
        ))
    }

    /// What holds the player's trades up. An outage explains all the rest.
    fn hindrance(&self) -> Option<Phrase> {
        match self.trading.status(self.player) {
            TraderStatus::RolledBack => Some(Refusal::RolledBack.wording()),
            _ if self.is_outage() => Some(phrase!("status.outage")),
            _ if self.trading.is_banned(self.player) => Some(Refusal::Banned.wording()),
            TraderStatus::Loading => Some(phrase!("status.loading")),
            TraderStatus::SaveOverdue => Some(phrase!("status.save_overdue")),
            TraderStatus::Ready if self.trading.coordinator().is_some() => None,
            TraderStatus::Ready => Some(phrase!("status.no_coordinator")),
        }
    }

    fn results(&self) -> Vec<Phrase> {
        let results = self.trading.results(self.player);
        abridged(results.map(|result| match result.received {
            Some(received) => phrase!("results.waiting", received = received),
            None => phrase!("results.hidden", sent = result.sent),
        }))
    }

    /// A player whose tickets cannot be read must not be told that they have no results.
    pub fn results_or_why_none(&self) -> Vec<Phrase> {
        let results = self.results();
        if !results.is_empty() {
            return results;
        }
        let unread =
            self.is_loading() || self.trading.status(self.player) == TraderStatus::RolledBack;
        let why = self.hindrance().filter(|_| unread);
        vec![why.unwrap_or(phrase!("results.none"))]
    }
}
