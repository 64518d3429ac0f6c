//! The body with which an operator asks for an action.

use serde::Deserialize;
use utoipa::{
    PartialSchema, ToSchema,
    openapi::{RefOr, Schema, schema::AdditionalProperties},
};

use crate::{
    PlayerId, PokemonId, RegionId,
    gateway::schema::{Id, Name},
    inspect::{Action, QueueAction},
    matchmaking::{QueueId, TicketId},
    trade::{AdminAction, ChannelId, PoolFilter, PoolId},
};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"by": "oak", "action": {"kind": "pause_queue", "queue": "duel"}})))]
pub(super) struct ActionBody {
    /// Who is acting, for the record. `operator` unless set.
    #[schema(value_type = Option<Id>)]
    pub by: Option<PlayerId>,
    /// Only say what the action would destroy. The real one needs another id.
    pub dry_run: Option<bool>,
    #[schema(schema_with = closed_kinds)]
    pub action: ActionKind,
}

/// utoipa does not carry an enum's `deny_unknown_fields` into the schemas of its variants.
fn closed_kinds() -> RefOr<Schema> {
    let mut schema = ActionKind::schema();
    if let RefOr::T(Schema::OneOf(kinds)) = &mut schema {
        for kind in &mut kinds.items {
            if let RefOr::T(Schema::Object(kind)) = kind {
                kind.additional_properties = Some(AdditionalProperties::FreeForm(false).into());
            }
        }
    }
    schema
}

#[derive(Deserialize, ToSchema)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum ActionKind {
    /// Stops a queue from making matches and taking tickets.
    PauseQueue {
        #[schema(value_type = Name)]
        queue: QueueId,
    },
    /// Ends a queue's pause.
    ResumeQueue {
        #[schema(value_type = Name)]
        queue: QueueId,
    },
    /// Starts no more matches in a region, and calls off those there that have not begun.
    DrainRegion {
        #[schema(value_type = Name)]
        region: RegionId,
    },
    /// Ends a drain.
    RestoreRegion {
        #[schema(value_type = Name)]
        region: RegionId,
    },
    /// Ends a live matchmaking ticket, with no cooldown.
    CancelTicket {
        #[schema(value_type = Id)]
        ticket: TicketId,
    },
    /// Ends a player's matchmaking cooldown.
    ClearCooldown {
        #[schema(value_type = Id)]
        player: PlayerId,
    },
    /// Has every node read its config again. It is refused if any node refuses a file.
    Reload {},
    /// Closes a trade channel.
    PauseChannel {
        #[schema(value_type = Name)]
        channel: ChannelId,
    },
    /// Ends a channel's pause.
    ResumeChannel {
        #[schema(value_type = Name)]
        channel: ChannelId,
    },
    /// Sends a queued Pokemon back to its owner.
    ReturnEntry {
        #[schema(value_type = Id)]
        pokemon: PokemonId,
    },
    /// Ends a player's trading cooldown in one channel, or in all.
    ResetCooldown {
        #[schema(value_type = Id)]
        player: PlayerId,
        #[schema(value_type = Option<Name>)]
        channel: Option<ChannelId>,
    },
    /// Creates a Pokemon in a pool, from properties such as `pikachu level=12 shiny`.
    AddToPool {
        #[schema(value_type = Name)]
        pool: PoolId,
        #[schema(inline)]
        properties: ActionText,
    },
    /// Destroys a pooled Pokemon.
    RemoveFromPool {
        #[schema(value_type = Id)]
        pokemon: PokemonId,
    },
    /// Adds a pool's seeds to it again.
    ReseedPool {
        #[schema(value_type = Name)]
        pool: PoolId,
    },
    /// Destroys the Pokemon of a pool that fit all that is given. It has a dry run.
    ClearPool {
        #[schema(value_type = Name)]
        pool: PoolId,
        #[schema(inline)]
        species: Option<ActionText>,
        #[schema(inline)]
        label: Option<ActionText>,
        #[schema(value_type = Option<Id>)]
        depositor: Option<PlayerId>,
    },
    /// Bars a player and their linked accounts from trading, and sends their entries back.
    Ban {
        #[schema(value_type = Id)]
        player: PlayerId,
        #[schema(inline)]
        reason: Option<ActionText>,
    },
    /// Lifts a ban.
    Unban {
        #[schema(value_type = Id)]
        player: PlayerId,
    },
    /// Treats two accounts as one person.
    Link {
        #[schema(value_type = Id)]
        player: PlayerId,
        #[schema(value_type = Id)]
        other: PlayerId,
    },
    /// Treats an account as its own person again.
    Unlink {
        #[schema(value_type = Id)]
        player: PlayerId,
    },
    /// Destroys the entries and results of a player whose save was deleted. It has a dry run.
    RemovePlayer {
        #[schema(value_type = Id)]
        player: PlayerId,
    },
    /// Lets one rolled-back save, or all, trade again. It has a dry run.
    AcceptRollback {
        #[schema(value_type = Option<Id>)]
        player: Option<PlayerId>,
    },
}

/// A text of up to 1,024 characters.
#[derive(Deserialize, ToSchema)]
#[serde(try_from = "String")]
#[schema(max_length = 1024)]
pub(super) struct ActionText(String);

impl TryFrom<String> for ActionText {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        match text.chars().count() {
            ..=1024 => Ok(Self(text)),
            _ => Err("a text can have at most 1,024 characters"),
        }
    }
}

impl From<ActionKind> for Action {
    fn from(kind: ActionKind) -> Self {
        use ActionKind::*;
        let text = |text: Option<ActionText>| text.map(|it| it.0);
        match kind {
            PauseQueue { queue } => QueueAction::PauseQueue(queue).into(),
            ResumeQueue { queue } => QueueAction::ResumeQueue(queue).into(),
            DrainRegion { region } => QueueAction::DrainRegion(region).into(),
            RestoreRegion { region } => QueueAction::RestoreRegion(region).into(),
            CancelTicket { ticket } => QueueAction::CancelTicket(ticket).into(),
            ClearCooldown { player } => QueueAction::ClearCooldown(player).into(),
            Reload {} => Self::Reload,
            PauseChannel { channel } => AdminAction::Pause(channel).into(),
            ResumeChannel { channel } => AdminAction::Resume(channel).into(),
            ReturnEntry { pokemon } => AdminAction::ReturnEntry(pokemon).into(),
            ResetCooldown { player, channel } => AdminAction::ResetCooldown(player, channel).into(),
            AddToPool { pool, properties } => AdminAction::AddToPool(pool, properties.0).into(),
            RemoveFromPool { pokemon } => AdminAction::RemoveFromPool(pokemon).into(),
            ReseedPool { pool } => AdminAction::ReseedPool(pool).into(),
            ClearPool {
                pool,
                species,
                label,
                depositor,
            } => {
                let (species, label) = (text(species), text(label));
                AdminAction::ClearPool(
                    pool,
                    PoolFilter {
                        species,
                        label,
                        depositor,
                    },
                )
                .into()
            }
            Ban { player, reason } => AdminAction::Ban(player, text(reason)).into(),
            Unban { player } => AdminAction::Unban(player).into(),
            Link { player, other } => AdminAction::Link(player, other).into(),
            Unlink { player } => AdminAction::Unlink(player).into(),
            RemovePlayer { player } => AdminAction::RemovePlayer(player).into(),
            AcceptRollback { player } => AdminAction::AcceptRollback(player).into(),
        }
    }
}
