//! What an admin can ask of the coordinator, from any node.

use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::channel::{ChannelId, PoolId};
use crate::{clock::Timestamp, player::PlayerId, pokemon::PokemonId};

/// Asks the coordinator for an admin's action. Write it as a message, or trigger it.
///
/// The sender checks the permission. The answer is an [`AdminReport`] with the same id, in a
/// [`TradeRecorded`](super::TradeRecorded) on every node. With no coordinator it waits durably.
#[derive(Message, Event, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AdminRequest {
    /// An id is acted on once, however often it is sent.
    pub id: Uuid,
    /// Who asks, for the record.
    pub by: String,
    /// What for.
    pub action: AdminAction,
}

impl AdminRequest {
    /// A request with a new random id.
    pub fn new(by: impl Into<String>, action: AdminAction) -> Self {
        Self {
            id: uuid::Builder::from_random_bytes(rand::random()).into_uuid(),
            by: by.into(),
            action,
        }
    }
}

/// An admin's action. Each works for offline players too.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum AdminAction {
    /// Sends a waiting Pokemon back to its owner.
    ReturnEntry(PokemonId),
    /// Ends a player's cooldown in one channel, or in all.
    ResetCooldown(PlayerId, Option<ChannelId>),
    /// Creates a pool item from a [property string](crate::Properties).
    AddToPool(PoolId, String),
    /// Destroys a pool item.
    RemoveFromPool(PokemonId),
    /// Adds a pool's seeds to it again. What it holds stays.
    ReseedPool(PoolId),
    /// Closes a channel, as if it were disabled, across reloads and restarts.
    Pause(ChannelId),
    /// Ends a pause.
    Resume(ChannelId),
    /// Destroys the entries and results of a player whose save was deleted. It is refused while
    /// the bundled game layer has a save of theirs.
    RemovePlayer(PlayerId),
    /// Makes every node read its config again. It fails if the coordinator refuses a file.
    Reload,
    /// Lets one player, or all, trade from the rolled-back save that they were last seen with.
    ///
    /// Later tickets are voided only once the game has written that save again. If a current save
    /// is loaded instead, nothing is lost.
    AcceptRollback(Option<PlayerId>),
    /// Bars a player and their linked accounts from offering, and sends their entries back. They
    /// can still collect results. The text is a reason for the record, of up to 256 bytes.
    Ban(PlayerId, Option<String>),
    /// Lifts the ban of a player and their linked accounts.
    Unban(PlayerId),
    /// Makes two accounts, and those linked with either, one person. They never trade with each
    /// other, even through a pool, and share their bans, cooldowns and limits.
    Link(PlayerId, PlayerId),
    /// Separates an account from those linked with it. Both sides keep any ban and the day's
    /// whole count, and linking them again on that day adds the two counts up.
    Unlink(PlayerId),
    /// Destroys the items of a pool that the filter selects.
    ClearPool(PoolId, PoolFilter),
    /// Reports what [`ClearPool`](Self::ClearPool) would destroy, and changes nothing.
    PreviewClearPool(PoolId, PoolFilter),
}

/// Selects the pool items for which all that is set holds. The default selects every item.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct PoolFilter {
    /// A species with its forms, or one form.
    pub species: Option<String>,
    /// A label or an aspect.
    pub label: Option<String>,
    /// Who traded the item in.
    pub depositor: Option<PlayerId>,
}

/// An admin's ban on a player's offers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Ban {
    /// Who is banned.
    pub player: PlayerId,
    /// The admin.
    pub by: String,
    /// The admin's reason.
    pub reason: Option<String>,
    /// When it began.
    pub since: Timestamp,
}

/// What came of an [`AdminRequest`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AdminReport {
    /// What was asked, and by whom.
    pub request: AdminRequest,
    /// What was done, or why nothing was, in words.
    pub result: Result<String, String>,
}

/// What was done, or why nothing was.
pub(super) type Verdict = Result<String, String>;
