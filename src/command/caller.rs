//! Decides what a player's command comes to, from what this node knows.

use std::time::Duration;

use bevy_ecs::prelude::*;

use super::{
    ADMIN_PERMISSION,
    grammar::{AdminCommand, ChatCommand, Choice},
    listing::Lookup,
    listing::abridged,
    parse::{ADMIN, PLAYER},
    phrase::{Phrase, Wording, phrase},
};
use crate::{
    clock::Clock,
    config::ConfigStatus,
    player::{Permissions, Player, PlayerId},
    store::StoreStatus,
    trade::{
        AdminRequest, Banding, Channel, ChannelId, Channels, Refusal, Storage, TradeAction,
        TradeRequest, TraderStatus, Trading,
    },
};

pub(super) enum Effect {
    Say(Vec<Phrase>),
    Request(TradeRequest),
    Administer(AdminRequest),
    LookUp(Lookup),
}

/// The player who typed a command, and their view of trading.
pub(super) struct Caller<'w, 's> {
    world: &'w World,
    trading: Trading<'w, 's>,
    player: Entity,
    id: &'w PlayerId,
}

impl<'w, 's> Caller<'w, 's> {
    /// Gives `None` once the player has left.
    pub fn new(world: &'w World, trading: Trading<'w, 's>, player: Entity) -> Option<Self> {
        Some(Self {
            id: &world.get::<Player>(player)?.0,
            world,
            trading,
            player,
        })
    }

    /// Whether the player's Pokemon or the channels are still on their way.
    pub fn is_early(&self) -> bool {
        let no_channels_yet = self.trading.channels().is_empty()
            && self.world.resource::<ConfigStatus>().is_loading();
        !self.is_outage() && (no_channels_yet || self.is_loading())
    }

    pub fn decide(self, command: ChatCommand) -> Effect {
        match command {
            ChatCommand::Trade(choice, channel) => Effect::Request(self.submit(choice, channel)),
            ChatCommand::Cancel(word) => self.narrow(TradeRequest::cancel(self.player), word),
            ChatCommand::Claim(word) => self.narrow(TradeRequest::claim(self.player), word),
            ChatCommand::ClaimAll => Effect::Request(TradeRequest::claim_all(self.player)),
            ChatCommand::Results => Effect::Say(self.results_or_why_none()),
            ChatCommand::Status => Effect::Say(self.status()),
            ChatCommand::Channels => Effect::Say(self.channels()),
            ChatCommand::History(page) => Effect::LookUp(Lookup::History(self.id.clone(), page)),
            ChatCommand::Pool(None) => Effect::Say(self.pools()),
            ChatCommand::Pool(Some(id)) => match self.trading.channel(Some(&id)) {
                Some(channel) => {
                    let none = || phrase!("pool.none", channel = channel.title());
                    Effect::Say(vec![self.pool(channel).unwrap_or_else(none)])
                }
                None => Effect::Say(vec![Refusal::UnknownChannel.wording()]),
            },
            ChatCommand::Help => Effect::Say(self.help()),
            ChatCommand::Admin(_) if !self.may(ADMIN_PERMISSION) => {
                Effect::Say(vec![phrase!("admin.no_permission")])
            }
            ChatCommand::Admin(AdminCommand::Help) => Effect::Say(ADMIN.help()),
            ChatCommand::Admin(AdminCommand::Act(action)) => {
                Effect::Administer(AdminRequest::new(self.id.as_str(), action))
            }
            ChatCommand::Admin(AdminCommand::Queue(channel, page)) => {
                Effect::LookUp(Lookup::Queue(channel, page))
            }
            ChatCommand::Admin(AdminCommand::Stuck(page)) => Effect::LookUp(Lookup::Stuck(page)),
            ChatCommand::Admin(AdminCommand::Pool(pool, page)) => {
                Effect::LookUp(Lookup::Pool(pool, page))
            }
            ChatCommand::Admin(AdminCommand::DryRun(action)) => {
                Effect::LookUp(Lookup::DryRun(action))
            }
        }
    }

    /// An empty slot is submitted too, so that the first check that fails gives the reason.
    fn submit(&self, choice: Choice, channel: Option<ChannelId>) -> TradeRequest {
        let pokemon = match choice {
            Choice::Id(id) => Some(id),
            Choice::Slot(slot) => Storage::of(self.world)
                .and_then(|storage| storage.slot(self.world, self.player, slot)),
        };
        TradeRequest {
            player: self.player,
            action: TradeAction::Submit,
            channel,
            pokemon,
            wish: None,
            id: None,
        }
    }

    /// The word is the id of one of the player's offers if it can be, and else a channel.
    fn narrow(&self, request: TradeRequest, word: Option<String>) -> Effect {
        let Some(word) = word else {
            return Effect::Request(request);
        };
        let waiting = self.trading.entries(self.player).map(|entry| entry.pokemon);
        let traded = self.trading.results(self.player).map(|result| result.sent);
        let mut offers = waiting.chain(traded);
        match (offers.find(|offer| offer.id.as_str() == word), word.parse()) {
            (Some(offer), _) => Effect::Request(request.only(offer.id.clone())),
            (None, Ok(channel)) => Effect::Request(request.in_channel(channel)),
            (None, Err(_)) => Effect::Say(vec![Refusal::UnknownChannel.wording()]),
        }
    }

    fn status(&self) -> Vec<Phrase> {
        let now = self.world.resource::<Clock>().now();
        let entries = self.trading.entries(self.player).map(|entry| {
            let (pokemon, channel) = (&entry.pokemon, title(&self.trading, &entry.channel));
            let (key, since) = match entry.queued_at {
                Some(since) => ("status.queued", since),
                None => ("status.sending", now),
            };
            let (id, time) = (&pokemon.id, now - since);
            phrase!(
                key,
                pokemon = pokemon,
                channel = channel,
                id = id,
                time = time
            )
        });
        let cooldowns = self.trading.channels().iter().filter_map(|channel| {
            let left = self.trading.cooldown_left(self.player, &channel.id);
            let line = || phrase!("status.cooldown", channel = channel.title(), time = left);
            (!left.is_zero()).then(line)
        });
        let mut lines = Vec::from_iter(self.hindrance());
        lines.extend(abridged(entries));
        lines.extend(self.results());
        if lines.is_empty() {
            lines.push(phrase!("status.idle"));
        }
        lines.extend(cooldowns);
        lines
    }

    /// What holds the player's trades up. An outage explains all the rest.
    fn hindrance(&self) -> Option<Phrase> {
        match self.trading.status(self.player) {
            TraderStatus::RolledBack => Some(Refusal::RolledBack.wording()),
            _ if self.is_outage() => Some(phrase!("status.outage")),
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
    fn results_or_why_none(&self) -> Vec<Phrase> {
        let results = self.results();
        if !results.is_empty() {
            return results;
        }
        let unread =
            self.is_loading() || self.trading.status(self.player) == TraderStatus::RolledBack;
        let why = self.hindrance().filter(|_| unread);
        vec![why.unwrap_or(phrase!("results.none"))]
    }

    fn channels(&self) -> Vec<Phrase> {
        match self.trading.channels() {
            [] => vec![Refusal::Unavailable.wording()],
            all => all.iter().map(|channel| self.channel(channel)).collect(),
        }
    }

    fn channel(&self, channel: &Channel) -> Phrase {
        let key = match channel.banding {
            _ if !self.trading.is_open(&channel.id) => "channels.closed",
            _ if !channel.permission.iter().all(|name| self.may(name)) => "channels.locked",
            Banding::Rarity => "channels.banded",
            Banding::Labels(_) => "channels.labelled",
            Banding::None => "channels.open",
        };
        phrase!(
            key,
            channel = channel.title(),
            id = channel.id,
            labels = channel.banding.labels().join(", "),
            min_level = channel.min_level,
            max_level = channel.max_level,
            waiting = self.trading.depth(&channel.id),
        )
    }

    fn pools(&self) -> Vec<Phrase> {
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

    fn help(&self) -> Vec<Phrase> {
        let mut lines = PLAYER.help();
        if self.may(ADMIN_PERMISSION) {
            let (usage, purpose) = ("/wonder admin", phrase!("help.admin"));
            lines.push(phrase!("help.line", usage = usage, purpose = purpose));
        }
        lines
    }

    fn may(&self, permission: &str) -> bool {
        let granted = self.world.get::<Permissions>(self.player);
        granted.is_some_and(|granted| granted.has(permission))
    }

    fn is_loading(&self) -> bool {
        self.trading.status(self.player) == TraderStatus::Loading
    }

    fn is_outage(&self) -> bool {
        !matches!(
            self.world.resource(),
            StoreStatus::Connecting | StoreStatus::Ready
        )
    }
}

/// What players call a channel, even one that a reload has removed.
pub(super) fn title<'a>(trading: &'a Trading, id: &'a ChannelId) -> &'a str {
    trading
        .channel(Some(id))
        .map_or(id.as_str(), Channel::title)
}
