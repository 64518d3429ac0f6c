//! The `/wonder` chat commands: the game passes on [`ChatLine`]s, and shows each [`Reply`].
//!
//! ```
//! use bevy_wonder::{prelude::*, testing::TestBed};
//!
//! let mut app = TestBed::default().start(|app| {
//!     let trading = TradePlugin::new(Channels::built_in());
//!     app.add_plugins((trading, PartyPlugin::default(), CommandPlugin::default()));
//! });
//! let replies = app.record::<Reply>();
//!
//! let ash = app.join("ash");
//! app.give(ash, "magikarp level=5");
//! app.send(ChatLine::new(ash, "/wonder trade 1"));
//!
//! let text = "magikarp (level 5) is waiting for a partner in Wonder Trade.";
//! assert_eq!(replies.take()[0].text, text);
//! ```

mod admin;
mod caller;
mod grammar;
mod listing;
mod lookup;
mod news;
mod parse;
mod phrase;
mod texts;
mod words;

use std::{mem, path::PathBuf, time::Duration};

use bevy_app::prelude::*;
use bevy_ecs::{prelude::*, system::SystemState};

use self::{
    caller::{Caller, Effect},
    grammar::ChatCommand,
    phrase::{Phrase, Wording},
};
pub use self::{parse::is_command, texts::ReplyTexts};
use crate::{
    clock::{Alarm, Clock, Countdown},
    config::Source,
    node::{NodeSystems, require_plugin},
    notify::{Inbox, notify},
    trade::{TradePlugin, Trading},
};

/// What a player needs in their [`Permissions`](crate::Permissions) for `/wonder admin`.
pub const ADMIN_PERMISSION: &str = "wonder.admin";

/// How long a command waits for its player or the config to load, and how many can.
const PATIENCE: Duration = Duration::from_secs(10);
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
type Held = (Entity, ChatCommand, Countdown);

fn serve_lines(world: &mut World, trading: &mut SystemState<Trading>, mut held: Local<Vec<Held>>) {
    let now = world.resource::<Clock>().now();
    for ChatLine { player, text } in Inbox::take(world) {
        match ChatCommand::parse(&text) {
            Some(Ok(command)) => held.push((player, command, Countdown::new(now, PATIENCE))),
            Some(Err(error)) => say(world, player, error.wording()),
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
        match caller.decide(command) {
            Effect::Say(lines) => lines.into_iter().for_each(|line| say(world, player, line)),
            Effect::Request(request) => world.trigger(request),
            Effect::Administer(request) => admin::send(world, player, request),
            Effect::LookUp(lookup) => lookup::enqueue(world, player, lookup),
        }
    }
}

fn say(world: &mut World, player: Entity, phrase: Phrase) {
    let text = phrase.render(world.resource(), &|text| text);
    if !text.is_empty() && world.get_entity(player).is_ok() {
        let reply = Reply {
            player,
            text,
            phrase,
        };
        notify(world, reply);
    }
}

/// What a player typed. Write it as a message, or trigger it.
///
/// A line that does not start with `/wonder`, `/wt` or `/wondertrade` is ignored.
#[derive(Message, Event, Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ChatLine {
    /// The player's entity.
    pub player: Entity,
    /// The whole line.
    pub text: String,
}

impl ChatLine {
    /// A line of this player's.
    pub fn new(player: Entity, text: impl Into<String>) -> Self {
        Self {
            player,
            text: text.into(),
        }
    }
}

/// One line to show to a player. It is a message and an observer event.
#[derive(Message, EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct Reply {
    /// The player.
    #[event_target]
    pub player: Entity,
    /// Plain text in the [`ReplyTexts`] in force. Control characters in names are escaped.
    pub text: String,
    phrase: Phrase,
}

impl Reply {
    /// The name of its text, such as `refused.cooldown`.
    pub fn key(&self) -> &str {
        self.phrase.key()
    }

    /// Words it with other texts, such as those of the player's own language.
    ///
    /// Each name and number passes through `escape`, so that texts with markup can keep a nickname
    /// from being taken for markup.
    pub fn render(&self, texts: &ReplyTexts, escape: impl Fn(String) -> String) -> String {
        self.phrase.render(texts, &escape)
    }
}
