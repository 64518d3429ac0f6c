//! Which commands there are.

use super::phrase::{Phrase, Wording, phrase};
use crate::{
    player::PlayerId,
    pokemon::PokemonId,
    trade::{AdminAction, ChannelId, PoolId, Slot, Wish, WishError},
};

/// A `/wonder` command, as [`parse`](Self::parse) reads it. Pages are counted from 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum ChatCommand {
    /// Offers a Pokemon, in this channel or the default one, for anything or for a wish.
    Trade(Choice, Option<ChannelId>, Option<Wish>),
    /// Sends the offer that the player was asked about.
    Confirm,
    /// Lists a page of the offers that a wish accepts, or of all that can be searched.
    Search(Option<Wish>, usize),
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
    /// Reads the database.
    LookUp(Lookup),
    /// Asks the coordinator to act.
    Act(AdminAction),
    /// Lists the admin commands.
    Help,
}

/// What a command wants to read from the database.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Lookup {
    /// A page of a player's past trades.
    History(PlayerId, usize),
    /// A page of a channel's entries.
    Queue(ChannelId, usize),
    /// A page of the tickets that are held up.
    Stuck(usize),
    /// A page of a pool's Pokemon.
    Pool(PoolId, usize),
    /// All that is on record about a player.
    Player(PlayerId),
    /// The commonest partners and species of this many days.
    Report(u32),
    /// What an action that still lacks its `confirm` would write off.
    DryRun(AdminAction),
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
    Wish(WishError),
    Search(WishError),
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
            Self::Wish(error) => phrase!("refused.wish", reason = error.to_string()),
            Self::Search(error) => phrase!("error.search", reason = error.to_string()),
            Self::TooLong => phrase!("error.too_long"),
        }
    }
}

/// What a player needs in their [`Permissions`](crate::Permissions) for `/wonder admin`.
pub const ADMIN_PERMISSION: &str = "wonder.admin";
