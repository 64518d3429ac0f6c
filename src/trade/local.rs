//! The player's end of a trade, which every node runs for the players who are on it.
//!
//! The game's storage, save function and observers are all given the whole world, so the systems
//! that call them are exclusive.

mod arrival;
mod by_channel;
mod cancel;
mod cooldown;
mod delivery;
mod history;
mod listing;
mod news;
mod open_offers;
mod receipt;
mod requests;
mod save_progress;
mod saving;
mod submit;
mod trader;
mod view;
mod worklist;

pub(crate) use self::requests::refuse;
pub(super) use self::{
    arrival::{apply_records, ask_about_arrivals, ask_again},
    cooldown::correct_cooldowns,
    delivery::deliver,
    history::find_histories,
    listing::ask_for_listed_offers,
    news::apply_event,
    requests::{register, serve_requests},
    saving::{ask_for_all_saves, ask_for_saves, collect_receipts},
    worklist::Worklist,
};
pub use self::{
    history::{FindHistory, HistoryFound, HistoryPage},
    receipt::Receipt,
    view::{TraderStatus, Trading, WaitingOffer},
};
