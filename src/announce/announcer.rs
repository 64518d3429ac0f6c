//! Reads the committed trade events, and announces those that the rules ask for.

use bevy_ecs::{message::MessageCursor, prelude::*};
use tracing::warn;

#[cfg(feature = "discord")]
use super::discord::Outbox;
use super::{
    announcement::{Announcement, Topic},
    claimed_results::ClaimedResults,
    delayed_results::DelayedResults,
    file::Announcements,
    rule::Rule,
    statistics::PeriodCounts,
    template::Template,
};
use crate::{
    clock::{Alarm, Clock},
    node::{Node, Role},
    notify::notify,
    player::{PlayerId, PlayerNames, Players},
    pokemon::{Pokemon, Species},
    text::Printable,
    trade::{
        ActiveRules, Channel, ChannelId, Channels, Delivery, Outcome, TradeEvent, TradeLink,
        TradeRecorded,
    },
};

/// The state that the announcing system keeps between ticks.
#[derive(Resource, Default)]
pub(super) struct Announcer {
    events: MessageCursor<TradeRecorded>,
    claimed_results: ClaimedResults,
    delayed_results: DelayedResults,
    counts: PeriodCounts,
}

/// This system takes the whole world because the game's [`PlayerNames`] may read any of it.
pub(super) fn announce(world: &mut World) {
    let (chat, deadlines) = world.resource_scope(|world, mut announcer: Mut<Announcer>| {
        let writer = AnnouncementWriter::new(world);
        let chat = writer.map(|mut writer| {
            writer.announce_statistics(&mut announcer.counts);
            writer.announce_events(&mut announcer);
            writer.chat
        });
        let deadlines = [
            announcer.counts.period_end,
            announcer.delayed_results.next_deadline(),
        ];
        (chat.unwrap_or_default(), deadlines)
    });
    for deadline in deadlines.into_iter().flatten() {
        world.resource_mut::<Alarm>().set(deadline);
    }
    for announcement in chat {
        notify(world, announcement);
    }
}

/// No other node would post the results that this one has committed, so an exit announces them.
pub(super) fn announce_delayed_results(world: &mut World) {
    let chat = world.resource_scope(|world, mut announcer: Mut<Announcer>| {
        let mut writer = AnnouncementWriter::new(world)?;
        for (outcome, committed_here) in announcer.delayed_results.take_all() {
            writer.announce_result(&outcome, None, committed_here);
        }
        Some(writer.chat)
    });
    for announcement in chat.unwrap_or_default() {
        notify(world, announcement);
    }
}

/// Writes one tick's announcements.
///
/// Every node writes the lines for its own chat. Only one node in the cluster may post a line to
/// Discord, and the methods' `to_discord` says whether that is this node.
struct AnnouncementWriter<'w> {
    world: &'w World,
    config: &'w Announcements,
    channels: &'w Channels,
    species: &'w Species,
    chat: Vec<Announcement>,
}

impl<'w> AnnouncementWriter<'w> {
    /// Returns `None` until every config has loaded. Logs the warnings of a config that has
    /// changed.
    fn new(world: &'w World) -> Option<Self> {
        let config = world.get_resource_ref::<Announcements>()?;
        let channels = world.get_resource_ref::<Channels>()?;
        let species = world.get_resource_ref::<Species>()?;
        if config.is_changed() || channels.is_changed() || species.is_changed() {
            for warning in config.warnings(&channels, &species) {
                warn!("in the announcements, {}", Printable(&warning.message));
            }
        }
        Some(Self {
            world,
            config: config.into_inner(),
            channels: channels.into_inner(),
            species: species.into_inner(),
            chat: Vec::new(),
        })
    }

    fn announce_statistics(&mut self, counts: &mut PeriodCounts) {
        let link = self.world.resource::<TradeLink>();
        let now = self.world.resource::<Clock>().now();
        if let Some(counts) = counts.take_if_ended(now)
            && let Some(statistics) = &self.config.statistics
        {
            let waiting = link.notice().depths.values().sum();
            let texts = (&statistics.chat, &statistics.discord);
            let value = |placeholder: &str| counts.value(placeholder, waiting);
            self.write(Topic::Statistics, texts, value, link.is_coordinator());
        }
    }

    fn announce_events(&mut self, announcer: &mut Announcer) {
        let (world, config) = (self.world, self.config);
        let link = world.resource::<TradeLink>();
        let now = world.resource::<Clock>().now();

        // The coordinator's config decides which results are hidden. While this node has another
        // config, it must assume that any of them is.
        let has_coordinators_config = ActiveRules::of(world)
            .is_some_and(|rules| link.notice().config.as_ref() == Some(&rules.fingerprint));
        // Most servers hide nothing, and so need not look up what a claim delivered.
        let looks_up_claims = !config.on_result.is_empty()
            && (!has_coordinators_config || self.channels.channels.iter().any(hides_results));

        for &TradeRecorded {
            ref event,
            committed_here,
            ..
        } in announcer.events.read(world.resource())
        {
            if let Some(statistics) = &config.statistics {
                announcer.counts.count(event, now, statistics);
            }
            match event {
                TradeEvent::Queued(offer) => {
                    let (player, channel) = (&offer.player, &offer.channel);
                    // An offer becomes another player's result, so hiding results also hides
                    // offers.
                    let may_show_pokemon = has_coordinators_config
                        && self.channel(channel).is_some_and(|it| !hides_results(it));
                    let pokemon = may_show_pokemon.then_some(&*offer.pokemon);
                    let topic = |player, channel| Topic::Submit { player, channel };
                    let rules = &config.on_submit;
                    self.apply_first_rule(rules, topic, player, channel, pokemon, committed_here);
                }
                TradeEvent::Ready(outcome) if outcome.cause.is_trade() && !outcome.hidden => {
                    if config.on_result.is_empty() || self.is_offline(&outcome.player) {
                        self.announce_result(outcome, None, committed_here);
                    } else {
                        announcer
                            .delayed_results
                            .insert(outcome, committed_here, now);
                    }
                }
                TradeEvent::Claimed {
                    ticket, delivered, ..
                } => {
                    if let Some((outcome, decided_here)) = announcer.delayed_results.take(*ticket) {
                        self.announce_result(&outcome, delivered.as_deref(), decided_here);
                    } else if looks_up_claims {
                        announcer.claimed_results.look_up(
                            *ticket,
                            delivered.clone(),
                            committed_here,
                        );
                    }
                }
                _ => {}
            }
        }
        while let Some((outcome, committed_here)) = announcer.delayed_results.take_overdue(now) {
            self.announce_result(&outcome, None, committed_here);
        }
        for (outcome, committed_here) in announcer.claimed_results.poll(world.resource()) {
            self.announce_result(&outcome, None, committed_here);
        }
    }

    /// Only the one server of its database can know this.
    fn is_offline(&self, player: &PlayerId) -> bool {
        self.world.resource::<Node>().role() == Role::Local
            && self.world.resource::<Players>().get(player).is_none()
    }

    /// `delivered` is the result, if the game changed it on delivery.
    fn announce_result(
        &mut self,
        outcome: &Outcome,
        delivered: Option<&Pokemon>,
        to_discord: bool,
    ) {
        self.apply_first_rule(
            &self.config.on_result,
            |player, channel| Topic::Result { player, channel },
            &outcome.player,
            &outcome.channel,
            Some(delivered.unwrap_or(&outcome.received)),
            to_discord,
        );
    }

    /// Writes the texts of the first rule that fits. `pokemon` is `None` if it must stay hidden.
    fn apply_first_rule(
        &mut self,
        rules: &[Rule],
        topic: fn(PlayerId, ChannelId) -> Topic,
        player: &PlayerId,
        channel: &ChannelId,
        pokemon: Option<&Pokemon>,
        to_discord: bool,
    ) {
        let traits = pokemon.map(|pokemon| self.species.traits(pokemon));
        let Some(rule) = rules
            .iter()
            .find(|rule| rule.fits(channel, traits.as_ref()))
        else {
            return;
        };
        let name = PlayerNames::find(self.world, player);
        let title = self.channel(channel).map(Channel::title);
        let value = |placeholder: &str| match (placeholder, pokemon) {
            ("player", _) => Printable(name.as_deref().unwrap_or(player.as_str())).to_string(),
            ("channel", _) => Printable(title.unwrap_or(channel.as_str())).to_string(),
            ("species", Some(pokemon)) => Printable(&pokemon.species).to_string(),
            ("level", Some(pokemon)) => pokemon.level.to_string(),
            _ => pokemon.map(Pokemon::to_string).unwrap_or_default(),
        };
        let topic = topic(player.clone(), channel.clone());
        self.write(topic, (&rule.chat, &rule.discord), value, to_discord);
    }

    fn write(
        &mut self,
        topic: Topic,
        (chat, discord): (&Option<Template>, &Option<Template>),
        value: impl Fn(&str) -> String,
        to_discord: bool,
    ) {
        if let Some(text) = chat.as_ref().map(|chat| chat.fill(&value)) {
            self.chat.push(Announcement { text, topic });
        }
        if let Some(_template) = discord.as_ref().filter(|_| to_discord) {
            #[cfg(feature = "discord")]
            self.world.resource::<Outbox>().post(_template, value);
        }
    }

    fn channel(&self, id: &ChannelId) -> Option<&'w Channel> {
        self.channels
            .channels
            .iter()
            .find(|channel| channel.id == *id)
    }
}

fn hides_results(channel: &Channel) -> bool {
    channel.delivery == Delivery::OnClaim
}
