//! Wonder trading: a player puts one Pokemon into a channel, and gets one back.
//!
//! Every node serves the players who are on it: it checks their requests, swaps Pokemon for claim
//! tickets and delivers results. One node at a time is also the *coordinator*, which holds the
//! queues and pools and decides every trade. The two parts communicate only through the store, even
//! on the same node.

mod active_rules;
mod admin;
mod band;
mod calendar;
mod channel;
mod channel_doubts;
mod channel_errors;
mod channel_file;
mod channel_rules;
mod coordinator;
mod custom_rules;
mod daily_use;
mod event;
mod exchange;
mod generator;
pub(crate) mod history;
mod intake;
mod link;
mod listed_offers;
mod local;
mod meta;
mod notification;
mod offered;
mod opening_hours;
mod opening_period;
mod player_records;
mod plugin;
mod protocol;
mod record_cache;
pub(crate) mod records;
mod refusal;
pub(crate) mod remote;
mod request;
mod rollback;
mod storage;
mod storage_plugin;
mod stored;
mod stream;
mod systems;
#[cfg(test)]
mod tests;
mod ticket;
mod validation;
mod wish;

#[cfg(feature = "wasm")]
pub(crate) use self::custom_rules::{ChannelModule, Ruling};
pub(crate) use self::{
    active_rules::ActiveRules,
    custom_rules::ChannelModules,
    link::TradeLink,
    local::refuse,
    player_records::PlayerRecords,
    protocol::{Notice, Request, STREAM},
    refusal::Wait,
    storage::Storage,
};
pub use self::{
    admin::{AdminAction, AdminReport, AdminRequest, Ban, PoolFilter},
    band::Band,
    channel::{
        BandLabels, Banding, Channel, ChannelId, ChannelRule, Channels, Delivery, Generate, Pity,
        Pool, PoolDraw, PoolId,
    },
    coordinator::{Cooldown, PoolItem, QueueEntry},
    custom_rules::{DrawRules, TradeRules},
    daily_use::DailyUse,
    event::{Cause, Offer, Outcome, RemovalReason, ReturnReason, TradeEvent},
    history::PastTrade,
    local::{FindHistory, HistoryFound, HistoryPage, Receipt, TraderStatus, Trading, WaitingOffer},
    notification::{
        SaveRejected, TradeBlocked, TradeCancelled, TradeDelivered, TradeMatched, TradeQueued,
        TradeReady, TradeRecorded, TradeRefused, WaitingResult,
    },
    offered::{Drawable, Offered},
    plugin::TradePlugin,
    refusal::Refusal,
    remote::id::OfferId,
    request::{TradeAction, TradeRequest},
    rollback::{AcceptedRollback, SaveMark, WriteOff},
    storage::{Held, PokemonStorage, PutError, Slot},
    storage_plugin::TradeStoragePlugin,
    systems::TradeSystems,
    ticket::{ClaimTicketId, Tickets},
    wish::{Wish, WishError},
};
#[cfg(feature = "serve")]
pub(crate) use self::{
    coordinator::Coordinator,
    meta::MetaReader,
    validation::{Facts, validate},
};
pub use crate::rule_policy::OnFailure;
