//! The commands that show the channels, their pools and the offers that can be searched.

use std::{sync::Arc, time::Duration};

use super::{
    caller::{Caller, title},
    page::Page,
    phrase::{Phrase, Wording, phrase},
};
use crate::trade::{Banding, Channel, ChannelId, Channels, Offer, Refusal, Wish};

/// A search runs on the tick, so it does not go through all of a large queue.
const MAX_FOUND: usize = 400;

impl Caller<'_, '_> {
    pub fn channels(&self) -> Vec<Phrase> {
        match self.trading.channels() {
            [] => vec![Refusal::Unavailable.wording()],
            all => all.iter().map(|channel| self.channel(channel)).collect(),
        }
    }

    fn channel(&self, channel: &Channel) -> Phrase {
        let (id, name) = (&channel.id, channel.title());
        if !self.trading.is_open(id) {
            return match self.trading.opens_at(id) {
                Some(at) => phrase!(
                    "channels.opens",
                    channel = name,
                    id = id,
                    time = at - self.now()
                ),
                None => phrase!("channels.closed", channel = name, id = id),
            };
        }
        if !self.may_use(channel) {
            return phrase!("channels.locked", channel = name, id = id);
        }
        let key = match channel.banding {
            Banding::Rarity => "channels.banded",
            Banding::Labels(_) => "channels.labelled",
            Banding::None => "channels.open",
        };
        let mut line = phrase!(
            key,
            channel = name,
            id = id,
            labels = channel.banding.labels().join(", "),
            min_level = channel.min_level,
            max_level = channel.max_level,
            waiting = self.trading.depth(id),
        );
        if channel.wishes {
            line = phrase!("channels.with_wishes", line = line);
        }
        match self.trading.closes_at(id) {
            Some(at) => phrase!("channels.with_closing", line = line, time = at - self.now()),
            None => line,
        }
    }

    pub fn search(&self, wish: Option<&Wish>, page: usize) -> Vec<Phrase> {
        if !self
            .trading
            .channels()
            .iter()
            .any(|it| it.wishes && self.may_use(it))
        {
            return vec![phrase!("search.no_channel")];
        }
        if let Some(Err(error)) = wish
            .zip(self.world.get_resource())
            .map(|(wish, list)| wish.check(list))
        {
            return vec![phrase!("error.search", reason = error.to_string())];
        }
        let found = match wish {
            Some(wish) => self.first_visible(self.trading.search(wish)),
            None => self.first_visible(self.trading.listed()),
        };
        let mut lines = Page::of("search", &found, page, |offer| self.found(offer));
        lines.extend(
            (found.len() == MAX_FOUND).then(|| phrase!("search.cut_short", count = MAX_FOUND)),
        );
        lines
    }

    fn first_visible<'a>(
        &self,
        offers: impl Iterator<Item = &'a Arc<Offer>>,
    ) -> Vec<&'a Arc<Offer>> {
        let channels = self.trading.channels().iter();
        let usable = Vec::from_iter(
            channels
                .filter(|it| it.wishes && self.may_use(it))
                .map(|it| &it.id),
        );
        let visible = offers.filter(|offer| usable.contains(&&offer.channel));
        visible.take(MAX_FOUND).collect()
    }

    fn found(&self, offer: &Offer) -> Phrase {
        phrase!(
            "search.offer",
            pokemon = offer.pokemon,
            player = Phrase::Player(offer.player.clone()),
            channel = title(&self.trading, &offer.channel),
            id = offer.channel,
            wish = offer
                .wish
                .as_ref()
                .map_or(phrase!("search.anything"), Wording::wording),
        )
    }

    pub fn pool_of(&self, channel: &ChannelId) -> Phrase {
        let Some(channel) = self.trading.channel(Some(channel)) else {
            return Refusal::UnknownChannel.wording();
        };
        let none = || phrase!("pool.none", channel = channel.title());
        self.pool(channel).unwrap_or_else(none)
    }

    pub fn pools(&self) -> Vec<Phrase> {
        let channels = self.trading.channels().iter();
        let mut lines = Vec::from_iter(channels.filter_map(|channel| self.pool(channel)));
        if lines.is_empty() {
            lines.push(phrase!("pool.none_at_all"));
        }
        lines
    }

    /// Only the size: two looks at what a pool holds would give away a hidden result.
    fn pool(&self, channel: &Channel) -> Option<Phrase> {
        let id = channel.pool_id.as_ref()?;
        let mut pools = self.world.get_resource::<Channels>()?.pools.iter();
        pools.find(|pool| pool.enabled && pool.id == *id)?;
        Some(phrase!(
            "pool.size",
            channel = channel.title(),
            count = self.trading.pool_size(id),
            time = Duration::from_secs_f64(channel.pool_wait_seconds),
        ))
    }
}
