//! Which commands there are.

use super::phrase::{Phrase, Wording, phrase};
use crate::{
    pokemon::PokemonId,
    trade::{AdminAction, ChannelId, PoolId, Slot},
};

/// A `/wonder` command, as [`parse`](Self::parse) reads it. Pages are counted from 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum ChatCommand {
    /// Offers a Pokemon, in this channel or the default one.
    Trade(Choice, Option<ChannelId>),
    /// Takes offers back. Only the player's own offers tell whether a word is a channel or an id.
    Cancel(Option<String>),
    /// Collects the oldest result, or the oldest for this channel or offer.
    Claim(Option<String>),
    /// Collects every result.
    ClaimAll,
    /// Lists the results that wait.
    Results,
    /// Shows offers, results, cooldowns and whatever holds them up.
    Status,
    /// Lists the channels.
    Channels,
    /// Lists a page of past trades.
    History(usize),
    /// Shows how full the pool of one channel is, or of each.
    Pool(Option<ChannelId>),
    /// Lists the commands.
    Help,
    /// Needs the [`ADMIN_PERMISSION`].
    Admin(AdminCommand),
}

/// How a player names one of their Pokemon.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Choice {
    /// By its place: `1` to `6`, or `pc:N`.
    Slot(Slot),
    /// By its id. One that looks like a slot is typed `id:3`.
    Id(PokemonId),
}

/// A `/wonder admin` command.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum AdminCommand {
    /// Lists a page of a channel's entries.
    Queue(ChannelId, usize),
    /// Lists a page of the tickets that are held up.
    Stuck(usize),
    /// Lists a page of a pool's Pokemon.
    Pool(PoolId, usize),
    /// Lists what an action that still lacks its `confirm` would write off.
    DryRun(AdminAction),
    /// Asks the coordinator to act.
    Act(AdminAction),
    /// Lists the admin commands.
    Help,
}

/// Why a line that starts with `/wonder` is no command.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum ChatCommandError {
    /// No command has this name.
    Unknown(String),
    /// No admin command has this name.
    UnknownAdmin(String),
    /// The arguments do not fit this usage.
    Usage(String),
    TooLong,
}

impl Wording for ChatCommandError {
    fn wording(&self) -> Phrase {
        match self {
            Self::Unknown(word) => phrase!("error.unknown", word = word, help = "/wonder help"),
            Self::UnknownAdmin(word) => {
                phrase!("error.unknown", word = word, help = "/wonder admin")
            }
            Self::Usage(usage) => phrase!("error.usage", usage = usage),
            Self::TooLong => phrase!("error.too_long"),
        }
    }
}

/// What a player needs in their [`Permissions`](crate::Permissions) for `/wonder admin`.
pub const ADMIN_PERMISSION: &str = "wonder.admin";
