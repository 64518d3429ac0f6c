//! The JSON that trading's public types are stored as.
//!
//! Each has a private twin here, which serde reads and writes without a copy. When a public type
//! grows, its twin stops compiling until the new part is either stored or skipped on purpose. A
//! field of a private type picks the twin with `#[serde(with = "stored")]`.

use std::{error::Error, ops::Deref, sync::Arc, time::Duration};

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use uuid::Uuid;

use super::{
    admin::{AdminAction, AdminReport, AdminRequest, Ban, PoolFilter},
    channel::{ChannelId, PoolId},
    daily_use::DailyUse,
    event::{Cause, Offer, Outcome, RemovalReason, ReturnReason, TradeEvent},
    refusal::Refusal,
    remote::id::{OfferId, RemoteKey},
    rollback::{AcceptedRollback, SaveMark, WriteOff},
    ticket::{ClaimTicket, ClaimTicketId},
    wish::Wish,
};
use crate::{
    clock::Timestamp,
    player::PlayerId,
    pokemon::{Payload, Pokemon, PokemonId, from_base64, to_base64},
    store::{Stored, to_json},
};

/// A type that has a stored form.
pub(crate) trait Format: Sized {
    fn write<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error>;
    fn read<'a, D: Deserializer<'a>>(from: D) -> Result<Self, D::Error>;
}

pub(super) fn serialize<S: Serializer>(value: &impl Format, to: S) -> Result<S::Ok, S::Error> {
    value.write(to)
}

pub(super) fn deserialize<'a, T: Format, D: Deserializer<'a>>(from: D) -> Result<T, D::Error> {
    T::read(from)
}

/// A record that is read and written in its stored form.
#[derive(Serialize, Deserialize)]
#[serde(transparent, bound = "T: Format")]
pub(crate) struct Json<T>(#[serde(with = "self")] pub T);

impl<T> Deref for Json<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

struct Borrowed<'a, T>(&'a T);

impl<T: Format> Serialize for Borrowed<'_, T> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        self.0.write(to)
    }
}

impl<T: Format> Format for Arc<T> {
    fn write<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        T::write(self, to)
    }

    fn read<'a, D: Deserializer<'a>>(from: D) -> Result<Self, D::Error> {
        T::read(from).map(Arc::new)
    }
}

impl<T: Format> Format for Vec<T> {
    fn write<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(self.iter().map(Borrowed))
    }

    fn read<'a, D: Deserializer<'a>>(from: D) -> Result<Self, D::Error> {
        let items = Vec::<Json<T>>::deserialize(from)?;
        Ok(items.into_iter().map(|item| item.0).collect())
    }
}

impl<T: Format> Format for Option<T> {
    fn write<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        self.as_ref().map(Borrowed).serialize(to)
    }

    fn read<'a, D: Deserializer<'a>>(from: D) -> Result<Self, D::Error> {
        Ok(Option::<Json<T>>::deserialize(from)?.map(|item| item.0))
    }
}

impl Stored for TradeEvent {
    fn encode<'a>(events: impl Iterator<Item = &'a Self>) -> Vec<u8> {
        to_json(&Vec::from_iter(events.map(Borrowed))).into_bytes()
    }

    fn decode(row: &[u8], is_wanted: impl Fn(usize) -> bool) -> Result<Vec<Self>, Box<dyn Error>> {
        let events = serde_json::from_slice::<Vec<Json<Self>>>(row)?.into_iter();
        let wanted = events.enumerate().filter(|event| is_wanted(event.0));
        Ok(wanted.map(|(_, event)| event.0).collect())
    }
}

macro_rules! formats {
    ($($type:ty => $twin:ty,)*) => {$(
        impl Format for $type {
            fn write<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                <$twin>::serialize(self, to)
            }

            fn read<'a, D: Deserializer<'a>>(from: D) -> Result<Self, D::Error> {
                <$twin>::deserialize(from)
            }
        }
    )*};
}

formats! {
    AcceptedRollback => StoredAcceptedRollback,
    AdminReport => StoredAdminReport,
    AdminRequest => StoredAdminRequest,
    Ban => StoredBan,
    ClaimTicket => StoredClaimTicket,
    DailyUse => StoredDailyUse,
    Offer => StoredOffer,
    Outcome => StoredOutcome,
    Pokemon => StoredPokemon,
    SaveMark => StoredSaveMark,
    TradeEvent => StoredTradeEvent,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "TradeEvent", rename_all = "snake_case")]
enum StoredTradeEvent {
    Queued(#[serde(with = "self")] Arc<Offer>),
    Ready(#[serde(with = "self")] Arc<Outcome>),
    Claimed {
        ticket: ClaimTicketId,
        player: PlayerId,
        revision: u64,
        #[serde(default, skip_serializing_if = "is_default", with = "self")]
        delivered: Option<Arc<Pokemon>>,
        #[serde(default, skip_serializing_if = "is_default")]
        offer: Option<OfferId>,
    },
    CancelRefused {
        player: PlayerId,
        tickets: Vec<ClaimTicketId>,
        #[serde(with = "StoredRefusal")]
        reason: Refusal,
        #[serde(default, skip_serializing_if = "is_default")]
        offer: Option<OfferId>,
    },
    PoolFilled {
        pool: PoolId,
        #[serde(with = "self")]
        pokemon: Vec<Arc<Pokemon>>,
        seeds: bool,
        #[serde(default, skip_serializing_if = "is_default")]
        generated: bool,
    },
    PoolItemRemoved {
        pool: PoolId,
        pokemon: PokemonId,
        #[serde(default, with = "StoredRemovalReason")]
        reason: RemovalReason,
    },
    CooldownReset {
        player: PlayerId,
        channel: ChannelId,
    },
    Paused {
        channel: ChannelId,
        paused: bool,
    },
    RolledBack(#[serde(with = "self")] SaveMark),
    SaveRestored(PlayerId),
    RollbackAccepted(#[serde(with = "self")] AcceptedRollback),
    WrittenOff(#[serde(with = "StoredWriteOff")] WriteOff),
    Administered(#[serde(with = "self")] Arc<AdminReport>),
    Banned(#[serde(with = "self")] Ban),
    Unbanned(PlayerId),
    Linked(Vec<PlayerId>),
    DailyCount {
        players: Vec<PlayerId>,
        channel: ChannelId,
        #[serde(with = "self")]
        today: DailyUse,
    },
    Withdrawn(OfferId),
    Revealed {
        ticket: ClaimTicketId,
        player: PlayerId,
        offer: OfferId,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "RemovalReason", rename_all = "snake_case")]
enum StoredRemovalReason {
    Admin,
    TooOld,
    TooMany,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "DailyUse")]
struct StoredDailyUse {
    offers: u32,
    limit: Option<u32>,
    day_ends: Timestamp,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Ban")]
struct StoredBan {
    player: PlayerId,
    by: String,
    reason: Option<String>,
    since: Timestamp,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Offer")]
struct StoredOffer {
    ticket: ClaimTicketId,
    player: PlayerId,
    channel: ChannelId,
    #[serde(with = "self")]
    pokemon: Arc<Pokemon>,
    queued_at: Timestamp,
    cooldown_ends: Timestamp,
    #[serde(default, skip_serializing_if = "is_default")]
    wish: Option<Wish>,
    #[serde(default, skip_serializing_if = "is_default")]
    counted_until: Option<Timestamp>,
    order: u64,
    revision: u64,
    #[serde(default, skip_serializing_if = "is_default")]
    remote: Option<Arc<RemoteKey>>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Outcome")]
struct StoredOutcome {
    ticket: ClaimTicketId,
    player: PlayerId,
    channel: ChannelId,
    #[serde(with = "self")]
    sent: Arc<Pokemon>,
    #[serde(with = "self")]
    received: Arc<Pokemon>,
    #[serde(with = "StoredCause")]
    cause: Cause,
    hidden: bool,
    queued_at: Timestamp,
    decided_at: Timestamp,
    revision: u64,
    #[serde(default, skip_serializing_if = "is_default")]
    remote: Option<Arc<RemoteKey>>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Cause", rename_all = "snake_case")]
enum StoredCause {
    PlayerTrade {
        partner: PlayerId,
    },
    PoolTrade {
        pool: PoolId,
        depositor: Option<PlayerId>,
    },
    Cancel,
    Refusal(#[serde(with = "StoredRefusal")] Refusal),
    Return(#[serde(with = "StoredReturnReason")] ReturnReason),
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "ReturnReason", rename_all = "snake_case")]
enum StoredReturnReason {
    WaitedTooLong,
    ChannelRemoved,
    RulesChanged(#[serde(with = "StoredRefusal")] Refusal),
    Admin,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "ClaimTicket")]
struct StoredClaimTicket {
    id: ClaimTicketId,
    revision: u64,
    channel: ChannelId,
    cooldown_millis: u64,
    #[serde(with = "self")]
    pokemon: Arc<Pokemon>,
    #[serde(default, skip_serializing_if = "is_default")]
    wish: Option<Wish>,
    #[serde(default, skip_serializing_if = "is_default")]
    daily_limit: Option<u32>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Pokemon")]
struct StoredPokemon {
    id: PokemonId,
    species: String,
    level: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    shiny: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    nickname: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    labels: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    aspects: Vec<String>,
    tradeable: bool,
    #[serde(default, skip_serializing_if = "is_default", with = "StoredPayload")]
    payload: Payload,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Payload")]
struct StoredPayload {
    version: u32,
    #[serde(serialize_with = "to_base64", deserialize_with = "from_base64")]
    bytes: Vec<u8>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Refusal", rename_all = "snake_case")]
enum StoredRefusal {
    Unavailable,
    RolledBack,
    UnknownChannel,
    ChannelDisabled,
    NoPermission,
    TooManyQueued,
    QueueFull,
    Cooldown(Duration),
    NotOwned,
    Busy,
    LastInParty,
    TooLarge,
    Untradeable,
    Duplicate,
    Level,
    Species,
    Shiny,
    Legendary,
    Mythical,
    Aspect,
    Rule(String),
    CancelDisabled,
    NothingQueued,
    NothingToClaim,
    Label,
    ChannelClosed(Option<Duration>),
    DailyLimit(Duration),
    Banned,
    WishesDisabled,
    Wish(String),
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "SaveMark")]
struct StoredSaveMark {
    player: PlayerId,
    revision: u64,
    tickets: Vec<ClaimTicketId>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "AcceptedRollback")]
struct StoredAcceptedRollback {
    #[serde(with = "self")]
    save: SaveMark,
    highest: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "WriteOff")]
struct StoredWriteOff {
    player: PlayerId,
    accepted: Option<u64>,
    voided: Vec<ClaimTicketId>,
    #[serde(default)]
    voided_pokemon: Vec<PokemonId>,
    copied: Vec<PokemonId>,
    lost: Vec<PokemonId>,
    highest: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "AdminRequest")]
struct StoredAdminRequest {
    id: Uuid,
    by: String,
    #[serde(with = "StoredAdminAction")]
    action: AdminAction,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "AdminAction", rename_all = "snake_case")]
enum StoredAdminAction {
    ReturnEntry(PokemonId),
    ResetCooldown(PlayerId, Option<ChannelId>),
    AddToPool(PoolId, String),
    RemoveFromPool(PokemonId),
    ReseedPool(PoolId),
    Pause(ChannelId),
    Resume(ChannelId),
    RemovePlayer(PlayerId),
    Reload,
    AcceptRollback(Option<PlayerId>),
    Ban(PlayerId, Option<String>),
    Unban(PlayerId),
    Link(PlayerId, PlayerId),
    Unlink(PlayerId),
    ClearPool(PoolId, #[serde(with = "StoredPoolFilter")] PoolFilter),
    PreviewClearPool(PoolId, #[serde(with = "StoredPoolFilter")] PoolFilter),
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "PoolFilter")]
struct StoredPoolFilter {
    species: Option<String>,
    label: Option<String>,
    depositor: Option<PlayerId>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "AdminReport")]
struct StoredAdminReport {
    #[serde(with = "self")]
    request: AdminRequest,
    result: Result<String, String>,
}
