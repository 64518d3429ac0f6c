//! Adds the chat commands to an App, and serves each line.

use std::{mem, path::PathBuf, time::Duration};

use bevy_app::prelude::*;
use bevy_ecs::{prelude::*, system::SystemState};

use super::{
    admin,
    caller::{Caller, Effect},
    chat::{ChatLine, Reply, say},
    grammar::ChatCommand,
    lookup, news,
    offers::Unconfirmed,
    phrase::Wording,
    texts::ReplyTexts,
};
use crate::{
    clock::{Alarm, Clock, Countdown},
    config::Source,
    node::{NodeSystems, require_plugin},
    notify::Inbox,
    trade::{TradePlugin, Trading, refuse},
};

/// How long a command waits for its player or the config to load, and how many can.
const MAX_EARLY_WAIT: Duration = Duration::from_secs(10);
const MAX_HELD: usize = 10_000;

/// Serves [`ChatLine`]s, and puts every notification of trading into words.
#[derive(Debug)]
pub struct CommandPlugin {
    texts: Source<ReplyTexts>,
}

impl Default for CommandPlugin {
    /// Replies in English.
    fn default() -> Self {
        Self::new(ReplyTexts::default())
    }
}

impl CommandPlugin {
    /// Replies with these texts.
    pub fn new(texts: ReplyTexts) -> Self {
        Self {
            texts: Source::Value(texts),
        }
    }

    /// Replies with the texts of a RON asset, and in English until a valid one has loaded.
    pub fn from_asset(path: impl Into<PathBuf>) -> Self {
        Self {
            texts: Source::Asset(path.into()),
        }
    }
}

impl Plugin for CommandPlugin {
    fn build(&self, app: &mut App) {
        self.texts.build(app);
        Inbox::<ChatLine>::add_to(app);
        news::register(app);
        admin::register(app);
        // Not on the fixed tick: a slot must be read before the game can rearrange it.
        app.add_message::<Reply>()
            .init_resource::<ReplyTexts>()
            .init_resource::<lookup::Lookups>()
            .add_systems(
                PreUpdate,
                (serve_lines, lookup::advance)
                    .chain()
                    .after(NodeSystems::Prepare)
                    .ambiguous_with_all(),
            );
    }

    fn finish(&self, app: &mut App) {
        require_plugin::<TradePlugin>(app, self);
        self.texts.finish(app);
    }
}

/// A command, with its player and its wait.
type HeldCommand = (Entity, ChatCommand, Countdown);

fn serve_lines(
    world: &mut World,
    trading: &mut SystemState<Trading>,
    mut held: Local<Vec<HeldCommand>>,
) {
    let now = world.resource::<Clock>().now();
    for ChatLine { player, text } in Inbox::take(world) {
        match ChatCommand::parse(&text) {
            Some(Ok(ChatCommand::Search(..))) if !lookup::admit(world, player) => {
                drop_unconfirmed(world, player)
            }
            Some(Ok(command)) => held.push((player, command, Countdown::new(now, MAX_EARLY_WAIT))),
            Some(Err(error)) => {
                drop_unconfirmed(world, player);
                say(world, player, error.wording());
            }
            None => {}
        }
    }
    for (player, command, wait) in mem::take(&mut *held) {
        let wait = wait.corrected(now);
        let trading = trading.get(world).expect("`TradePlugin` was added");
        let Some(caller) = Caller::new(world, trading, player) else {
            continue;
        };
        if caller.is_early() && !wait.is_over(now) && held.len() < MAX_HELD {
            world.resource_mut::<Alarm>().set(wait.ends_at());
            held.push((player, command, wait));
            continue;
        }
        let effect = caller.decide(command);
        drop_unconfirmed(world, player);
        match effect {
            Effect::Say(lines) => lines.into_iter().for_each(|line| say(world, player, line)),
            Effect::Request(request) => world.trigger(request),
            Effect::Refuse(request, reason) => refuse(world, request, reason),
            Effect::AskToConfirm(request, question) => {
                world
                    .entity_mut(player)
                    .insert(Unconfirmed::new(request, now));
                say(world, player, question);
            }
            Effect::Administer(request) => admin::send(world, player, request),
            Effect::LookUp(lookup) => lookup::enqueue(world, player, lookup),
        }
    }
}

fn drop_unconfirmed(world: &mut World, player: Entity) {
    if let Ok(mut player) = world.get_entity_mut(player) {
        player.remove::<Unconfirmed>();
    }
}
