//! Where Pokemon are: the open offers, the pools, and one player's trades.

use axum::extract::State;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::{
    PlayerId, Pokemon, PokemonId, Timestamp,
    gateway::{
        caller::Admin,
        extract::{Json, Path, Query},
        problem::Problem,
        schema::{Id, Name, Time},
        state::Gateway,
    },
    inspect::{OpenTicket, PastTrade, PlayerOverview, TicketState},
    trade::{ChannelId, ClaimTicketId, PoolId},
};

const DEFAULT_LIMIT: u16 = 200;

pub(super) fn routes() -> OpenApiRouter<Gateway> {
    OpenApiRouter::new()
        .routes(routes!(list_open_offers))
        .routes(routes!(list_pool))
}

/// A Pokemon without its payload.
#[derive(Serialize, ToSchema)]
struct PokemonSummary {
    #[schema(value_type = Id)]
    id: PokemonId,
    species: String,
    level: u32,
    shiny: bool,
    nickname: Option<String>,
}

impl From<&Pokemon> for PokemonSummary {
    fn from(pokemon: &Pokemon) -> Self {
        Self {
            id: pokemon.id.clone(),
            species: pokemon.species.clone(),
            level: pokemon.level,
            shiny: pokemon.shiny,
            nickname: pokemon.nickname.clone(),
        }
    }
}

/// An offer that waits for a partner, or whose result waits for its owner.
#[derive(Serialize, ToSchema)]
struct OpenOffer {
    /// Its claim ticket.
    #[schema(value_type = String)]
    ticket: ClaimTicketId,
    /// The game's id for it, if it was made over HTTP.
    offer: Option<String>,
    #[schema(value_type = Id)]
    player: PlayerId,
    #[schema(value_type = Id)]
    channel: ChannelId,
    /// What was offered. The result is never told, since it may be hidden.
    pokemon: PokemonSummary,
    /// `queued`, `ready` or `unclaimed`.
    #[schema(value_type = String)]
    status: TicketState,
    /// Since when it has been in that status.
    #[schema(value_type = Time)]
    since: Timestamp,
    explanation: String,
}

impl From<OpenTicket> for OpenOffer {
    fn from(ticket: OpenTicket) -> Self {
        let (offered, channel) = (&ticket.offered, &ticket.channel);
        let result = format!("the result of offering {offered} in {channel}");
        let explanation = match (ticket.state, &ticket.wish, &ticket.offer) {
            (TicketState::Queued, None, _) => format!("{offered} waits in {channel} for a partner"),
            (TicketState::Queued, Some(wish), _) => {
                format!("{offered} waits in {channel} for a partner with {wish}")
            }
            (TicketState::Unclaimed, ..) => format!("{result} waits for the player to claim it"),
            (TicketState::Ready, _, Some(_)) => format!("{result} waits for the game to settle it"),
            (TicketState::Ready, _, None) => {
                format!("{result} waits for the player to be online and have room")
            }
        };
        Self {
            ticket: ticket.ticket,
            offer: ticket.offer.map(|id| id.to_string()),
            player: ticket.player,
            pokemon: (&*ticket.offered).into(),
            channel: ticket.channel,
            status: ticket.state,
            since: ticket.since,
            explanation,
        }
    }
}

#[derive(Serialize, ToSchema)]
pub(super) struct TradingRecord {
    ban: Option<BanRecord>,
    /// The other accounts of the same person.
    #[schema(value_type = Vec<Id>)]
    linked: Vec<PlayerId>,
    /// Whether they were last seen with a rolled-back save.
    rolled_back: bool,
    cooldowns: Vec<CooldownRecord>,
    /// Oldest first.
    offers: Vec<OpenOffer>,
    /// Their newest decided offers, newest first.
    trades: Vec<TradeRecord>,
    /// How many their whole history has.
    trades_on_record: usize,
}

#[derive(Serialize, ToSchema)]
struct BanRecord {
    by: String,
    reason: Option<String>,
    #[schema(value_type = Time)]
    since: Timestamp,
}

#[derive(Serialize, ToSchema)]
struct CooldownRecord {
    #[schema(value_type = Id)]
    channel: ChannelId,
    #[schema(value_type = Time)]
    until: Timestamp,
}

#[derive(Serialize, ToSchema)]
struct TradeRecord {
    /// The game's id for the offer, if it was made over HTTP.
    offer: Option<String>,
    #[schema(value_type = Time)]
    decided_at: Timestamp,
    #[schema(value_type = Id)]
    channel: ChannelId,
    /// What was offered.
    pokemon: PokemonSummary,
    /// Null while it is hidden from the player, so that an answer to them does not spoil it.
    received: Option<PokemonSummary>,
    /// `player_trade`, `pool_trade`, `cancel`, `refusal` or `return`.
    cause: &'static str,
    collected: bool,
    explanation: String,
}

impl From<&PastTrade> for TradeRecord {
    fn from(trade: &PastTrade) -> Self {
        let (outcome, is_secret) = (&trade.outcome, trade.is_secret());
        Self {
            offer: outcome.offer_id().map(ToString::to_string),
            decided_at: outcome.decided_at,
            channel: outcome.channel.clone(),
            pokemon: (&*outcome.sent).into(),
            received: (!is_secret).then(|| (&*outcome.received).into()),
            cause: outcome.cause.code(),
            collected: !trade.waiting,
            explanation: outcome.describe(is_secret),
        }
    }
}

impl From<PlayerOverview> for TradingRecord {
    fn from(found: PlayerOverview) -> Self {
        let cooldowns = found.cooldowns.into_iter();
        let cooldowns = cooldowns.map(|(channel, until)| CooldownRecord { channel, until });
        Self {
            ban: found.ban.map(|ban| BanRecord {
                by: ban.by,
                reason: ban.reason,
                since: ban.since,
            }),
            linked: found.linked,
            rolled_back: found.rolled_back,
            cooldowns: cooldowns.collect(),
            offers: found.tickets.into_iter().map(Into::into).collect(),
            trades: found.history.iter().map(Into::into).collect(),
            trades_on_record: found.history_length,
        }
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct OffersQuery {
    /// Only those of this channel.
    #[param(value_type = Option<Name>, nullable = false)]
    channel: Option<ChannelId>,
    /// In place of the queued offers, list those in any state that have waited an hour, that wait
    /// in a paused channel, or whose owner's save is rolled back.
    #[param(nullable = false)]
    stuck: Option<bool>,
    /// The most to give, 200 unless set.
    #[param(maximum = 65535, nullable = false)]
    limit: Option<u16>,
}

#[derive(Serialize, ToSchema)]
struct OpenOffers {
    /// Oldest first.
    offers: Vec<OpenOffer>,
    /// How many there are, whatever the limit.
    total: usize,
}

/// List the offers that wait, or that are stuck
#[utoipa::path(get, path = "/v1/admin/offers", tag = "admin", params(OffersQuery),
    responses((status = 200, description = "The offers.", body = OpenOffers)),
)]
async fn list_open_offers(
    _: Admin,
    State(gateway): State<Gateway>,
    Query(query): Query<OffersQuery>,
) -> Result<Json<OpenOffers>, Problem> {
    let now = gateway.clock.now();
    let offers = gateway.read(move |inspector| {
        let mut found = match query.stuck.unwrap_or_default() {
            true => inspector.stuck(now, OpenTicket::STUCK_AFTER)?,
            false => inspector.queue(None)?,
        };
        found.retain(|it| {
            query
                .channel
                .as_ref()
                .is_none_or(|only| *only == it.channel)
        });
        let (total, limit) = (found.len(), query.limit.unwrap_or(DEFAULT_LIMIT).into());
        let offers = found.into_iter().take(limit).map(Into::into).collect();
        Ok(OpenOffers { offers, total })
    });
    offers.await.map(Json)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct PoolQuery {
    /// The most to give, 200 unless set.
    #[param(maximum = 65535, nullable = false)]
    limit: Option<u16>,
}

#[derive(Serialize, ToSchema)]
struct PoolItems {
    /// By the id of the Pokemon.
    items: Vec<PoolItem>,
    /// How many there are, whatever the limit.
    total: usize,
}

#[derive(Serialize, ToSchema)]
struct PoolItem {
    pokemon: PokemonSummary,
    /// Null if the pool made it or an admin added it.
    #[schema(value_type = Option<Id>)]
    depositor: Option<PlayerId>,
}

/// List a pool's Pokemon
#[utoipa::path(get, path = "/v1/admin/pools/{id}", tag = "admin",
    params(("id" = Name, Path), PoolQuery),
    responses((status = 200, description = "The pool, which is empty if it is unknown.", body = PoolItems)),
)]
async fn list_pool(
    _: Admin,
    State(gateway): State<Gateway>,
    Path(pool): Path<PoolId>,
    Query(query): Query<PoolQuery>,
) -> Result<Json<PoolItems>, Problem> {
    let found = gateway.read(move |it| it.pool(Some(&pool))).await?;
    let (total, limit) = (found.len(), query.limit.unwrap_or(DEFAULT_LIMIT).into());
    let items = found.into_iter().take(limit).map(|it| PoolItem {
        pokemon: (&*it.pokemon).into(),
        depositor: it.depositor,
    });
    let items = items.collect();
    Ok(Json(PoolItems { items, total }))
}
