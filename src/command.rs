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
mod arguments;
mod caller;
mod channels;
mod chat;
mod dispatch;
mod grammar;
mod listing;
mod lookup;
mod news;
mod offers;
mod overview;
mod page;
mod parse;
mod phrase;
mod plugin;
mod status;
mod texts;
mod words;

pub use self::{
    chat::{ChatLine, Reply},
    grammar::ADMIN_PERMISSION,
    parse::is_command,
    plugin::CommandPlugin,
    texts::ReplyTexts,
};
