//! Why a request is turned down.

use std::{fmt, time::Duration};

use serde::{Deserialize, Serialize};

use crate::text::Printable;

/// Why a submit, cancel or claim was turned down. `Display` says it in words for the player.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Refusal {
    /// The database, the config or the player's save is not ready.
    #[error("Trading is unavailable right now. Try again soon.")]
    Unavailable,
    /// The player's save is older than one that has traded.
    #[error("Your save is older than your last trade, so trading is locked. Ask an admin.")]
    RolledBack,
    /// No channel has that id.
    #[error("There is no such channel.")]
    UnknownChannel,
    /// The channel is disabled or paused.
    #[error("That channel is closed for now.")]
    ChannelDisabled,
    /// The player lacks the permission.
    #[error("You do not have permission for that.")]
    NoPermission,
    /// The player is at their limit in this channel.
    #[error("You already have as many Pokemon waiting in that channel as you may.")]
    TooManyQueued,
    /// The channel is at its capacity.
    #[error("That channel is full. Try again soon.")]
    QueueFull,
    /// A cooldown has this long to run.
    #[error("You can trade in that channel again in {}.", Wait(*.0))]
    Cooldown(Duration),
    /// The Pokemon is in neither the party nor the PC.
    #[error("You have no such Pokemon.")]
    NotOwned,
    /// The game has marked it busy.
    #[error("That Pokemon is busy.")]
    Busy,
    /// The party must keep one.
    #[error("You must keep one Pokemon in your party.")]
    LastInParty,
    /// It is past the limits of a [`Pokemon`](crate::Pokemon).
    #[error("That Pokemon carries too much data to be traded.")]
    TooLarge,
    /// It is marked untradeable.
    #[error("That Pokemon cannot be traded.")]
    Untradeable,
    /// Its id is already queued or pooled.
    #[error("That Pokemon is already in a trade.")]
    Duplicate,
    /// Its level is outside the channel's range.
    #[error("That channel does not take Pokemon of this level.")]
    Level,
    /// The channel does not allow its species.
    #[error("That channel does not take this species.")]
    Species,
    /// The channel does not allow shiny Pokemon.
    #[error("That channel does not take shiny Pokemon.")]
    Shiny,
    /// The channel does not allow legendary Pokemon.
    #[error("That channel does not take legendary Pokemon.")]
    Legendary,
    /// The channel does not allow mythical Pokemon.
    #[error("That channel does not take mythical Pokemon.")]
    Mythical,
    /// It lacks a required aspect, or has a blocked one.
    #[error("That channel does not take this variety of Pokemon.")]
    Aspect,
    /// A rule of the game's or the operator's own, with its reason.
    #[error("{}", Printable(.0))]
    Rule(String),
    /// The config does not allow cancelling.
    #[error("Trades cannot be cancelled here.")]
    CancelDisabled,
    /// There was nothing to cancel, or it was traded first.
    #[error("You have nothing waiting that can be cancelled.")]
    NothingQueued,
    /// There was no result to claim.
    #[error("You have nothing to claim.")]
    NothingToClaim,
    /// It lacks a required label, or has a blocked one.
    #[error("That channel does not take this kind of Pokemon.")]
    Label,
    /// The channel is outside its opening hours. It opens after this long, or never again.
    #[error("That channel is closed{}.", .0.map(|left| format!(", and opens in {}", Wait(left))).unwrap_or_default())]
    ChannelClosed(Option<Duration>),
    /// The player has made all of today's offers in this channel. The day has this long to run.
    #[error("You have reached that channel's daily limit. It starts again in {}.", Wait(*.0))]
    DailyLimit(Duration),
    /// An admin has banned the player.
    #[error("You are banned from trading.")]
    Banned,
    /// The offer has a wish, and the channel takes none.
    #[error("That channel does not take wishes.")]
    WishesDisabled,
    /// The wish can never be met, for this reason.
    #[error("That wish cannot be met: {}", Printable(.0))]
    Wish(String),
}

impl Refusal {
    /// A stable name for scripts, metrics and translations, such as `queue_full`.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Unavailable => "unavailable",
            Self::RolledBack => "rolled_back",
            Self::UnknownChannel => "unknown_channel",
            Self::ChannelDisabled => "channel_disabled",
            Self::NoPermission => "no_permission",
            Self::TooManyQueued => "too_many_queued",
            Self::QueueFull => "queue_full",
            Self::Cooldown(_) => "cooldown",
            Self::NotOwned => "not_owned",
            Self::Busy => "busy",
            Self::LastInParty => "last_in_party",
            Self::TooLarge => "too_large",
            Self::Untradeable => "untradeable",
            Self::Duplicate => "duplicate",
            Self::Level => "level",
            Self::Species => "species",
            Self::Shiny => "shiny",
            Self::Legendary => "legendary",
            Self::Mythical => "mythical",
            Self::Aspect => "aspect",
            Self::Label => "label",
            Self::ChannelClosed(_) => "channel_closed",
            Self::DailyLimit(_) => "daily_limit",
            Self::Banned => "banned",
            Self::WishesDisabled => "wishes_disabled",
            Self::Wish(_) => "wish",
            Self::Rule(_) => "rule",
            Self::CancelDisabled => "cancel_disabled",
            Self::NothingQueued => "nothing_queued",
            Self::NothingToClaim => "nothing_to_claim",
        }
    }
}

/// A time in words, rounded up to the second: `1m 30s`.
pub(crate) struct Wait(pub Duration);

impl fmt::Display for Wait {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let seconds = self.0.as_secs_f64().ceil() as i64;
        write!(f, "{:#}", jiff::SignedDuration::from_secs(seconds))
    }
}
