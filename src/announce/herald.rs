//! Follows the committed events, and announces those that the rules ask for.

use std::sync::Arc;

use bevy_ecs::{message::MessageCursor, prelude::*};
use tracing::warn;

use super::{
    Announcement, Announcements, Topic, reveal::Reveals, rule::Rule, statistics::Tally,
    template::Template,
};
use crate::{
    clock::{Alarm, Clock},
    notify::notify,
    player::PlayerId,
    pokemon::{Pokemon, Species},
    store::Link,
    text::Printable,
    trade::{
        Channel, ChannelId, Channels, Delivery, Outcome, Rulebook, Trade, TradeEvent, TradeRecorded,
    },
};

pub(super) type Names = dyn Fn(&World, &PlayerId) -> Option<String> + Send + Sync;

#[derive(Resource)]
pub(super) struct Herald {
    names: Arc<Names>,
    cursor: MessageCursor<TradeRecorded>,
    reveals: Reveals,
    tally: Tally,
}

impl Herald {
    pub fn new(names: Arc<Names>) -> Self {
        Self {
            names,
            cursor: MessageCursor::default(),
            reveals: Reveals::default(),
            tally: Tally::default(),
        }
    }
}

pub(super) fn announce(world: &mut World) {
    let (chat, ends) = world.resource_scope(|world, mut herald: Mut<Herald>| {
        let chat = Scene::of(world, herald.names.clone()).map(|scene| scene.follow(&mut herald));
        (chat.unwrap_or_default(), herald.tally.ends)
    });
    if let Some(ends) = ends {
        world.resource_mut::<Alarm>().set(ends);
    }
    for announcement in chat {
        notify(world, announcement);
    }
}

/// One tick's view of the world, and its lines for the chat.
struct Scene<'w> {
    world: &'w World,
    config: &'w Announcements,
    channels: &'w Channels,
    species: &'w Species,
    names: Arc<Names>,
    chat: Vec<Announcement>,
}

impl<'w> Scene<'w> {
    /// There is none until every config has loaded.
    fn of(world: &'w World, names: Arc<Names>) -> Option<Self> {
        let config = world.get_resource_ref::<Announcements>()?;
        let channels = world.get_resource_ref::<Channels>()?;
        let species = world.get_resource_ref::<Species>()?;
        if config.is_changed() || channels.is_changed() || species.is_changed() {
            for doubt in config.doubts(&channels, &species) {
                warn!("in the announcements, {}", Printable(&doubt.message));
            }
        }
        Some(Self {
            world,
            config: config.into_inner(),
            channels: channels.into_inner(),
            species: species.into_inner(),
            names,
            chat: Vec::new(),
        })
    }

    fn follow(mut self, herald: &mut Herald) -> Vec<Announcement> {
        let (world, config) = (self.world, self.config);
        let (link, now) = (
            world.resource::<Link<Trade>>(),
            world.resource::<Clock>().now(),
        );
        if let Some((tally, statistics)) = herald.tally.close(now).zip(config.statistics.as_ref()) {
            let waiting = link.notice().depths.values().sum();
            let texts = (&statistics.chat, &statistics.discord);
            let value = |name: &str| tally.value(name, waiting);
            self.say(Topic::Statistics, texts, value, link.is_leading());
        }

        // The coordinator's config decides what is hidden. If it is not this node's, anything may be.
        let agreed = Rulebook::of(world)
            .is_some_and(|rules| link.notice().config.as_ref() == Some(&rules.fingerprint));
        // Most servers hide nothing, and their claims need no look-up.
        let reveals =
            !config.on_result.is_empty() && (!agreed || self.channels.channels.iter().any(hides));
        for TradeRecorded { number, event, .. } in herald.cursor.read(world.resource()) {
            let here = link.committed(*number);
            if let Some(statistics) = &config.statistics {
                herald.tally.count(event, now, statistics);
            }
            match event {
                TradeEvent::Queued(offer) => {
                    let (player, channel) = (&offer.player, &offer.channel);
                    // Here, one player's offer is the next one's hidden result.
                    let open = agreed && self.channel(channel).is_some_and(|it| !hides(it));
                    let pokemon = open.then_some(&*offer.pokemon);
                    let topic = |player, channel| Topic::Submit { player, channel };
                    self.tell(&config.on_submit, topic, player, channel, pokemon, here);
                }
                TradeEvent::Ready(outcome) if outcome.cause.is_trade() && !outcome.hidden => {
                    self.tell_result(outcome, here);
                }
                TradeEvent::Claimed { ticket, .. } if reveals => herald.reveals.ask(*ticket, here),
                _ => {}
            }
        }
        for (outcome, here) in herald.reveals.exchange(world.resource()) {
            self.tell_result(&outcome, here);
        }
        self.chat
    }

    fn tell_result(&mut self, outcome: &Outcome, post: bool) {
        let Outcome {
            player,
            channel,
            received,
            ..
        } = outcome;
        let topic = |player, channel| Topic::Result { player, channel };
        self.tell(
            &self.config.on_result,
            topic,
            player,
            channel,
            Some(received),
            post,
        );
    }

    /// Uses the first rule that fits.
    fn tell(
        &mut self,
        rules: &[Rule],
        topic: fn(PlayerId, ChannelId) -> Topic,
        player: &PlayerId,
        channel: &ChannelId,
        pokemon: Option<&Pokemon>,
        post: bool,
    ) {
        let traits = pokemon.map(|pokemon| self.species.traits(pokemon));
        let Some(rule) = rules
            .iter()
            .find(|rule| rule.fits(channel, traits.as_ref()))
        else {
            return;
        };
        let name = (self.names)(self.world, player);
        let title = self.channel(channel).map(Channel::title);
        let value = |placeholder: &str| match (placeholder, pokemon) {
            ("player", _) => Printable(name.as_deref().unwrap_or(player.as_str())).to_string(),
            ("channel", _) => Printable(title.unwrap_or(channel.as_str())).to_string(),
            ("species", Some(pokemon)) => Printable(&pokemon.species).to_string(),
            ("level", Some(pokemon)) => pokemon.level.to_string(),
            _ => pokemon.map(Pokemon::to_string).unwrap_or_default(),
        };
        let topic = topic(player.clone(), channel.clone());
        self.say(topic, (&rule.chat, &rule.discord), value, post);
    }

    /// Every node tells its chat, and one posts for the whole cluster.
    fn say(
        &mut self,
        topic: Topic,
        (chat, discord): (&Option<Template>, &Option<Template>),
        value: impl Fn(&str) -> String,
        post: bool,
    ) {
        if let Some(text) = chat.as_ref().map(|chat| chat.fill(&value)) {
            self.chat.push(Announcement { text, topic });
        }
        if let Some(_template) = discord.as_ref().filter(|_| post) {
            #[cfg(feature = "discord")]
            (self.world.resource::<super::discord::Outbox>()).post(_template, value);
        }
    }

    fn channel(&self, id: &ChannelId) -> Option<&'w Channel> {
        self.channels
            .channels
            .iter()
            .find(|channel| channel.id == *id)
    }
}

fn hides(channel: &Channel) -> bool {
    channel.delivery == Delivery::OnClaim
}
