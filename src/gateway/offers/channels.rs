//! The channels, and the offers that are listed in those with wishes.

use std::sync::Arc;

use axum::extract::State;
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::bodies::{Page, Pokemon};
use crate::{
    PlayerId, Timestamp,
    gateway::{
        caller::Backend,
        extract::{Json, Path, Query},
        problem::Problem,
        schema::{Id, Name, Time},
        state::Gateway,
    },
    trade::{self, ActiveRules, ChannelId, Delivery, Refusal, Trading, Wish, WishError},
};

#[derive(Serialize, ToSchema)]
pub(super) struct TradeChannels {
    /// In the order of `channels.ron`.
    channels: Vec<TradeChannel>,
}

#[derive(Serialize, ToSchema)]
struct TradeChannel {
    #[schema(value_type = Id)]
    id: ChannelId,
    /// What players see.
    name: String,
    /// Whether it is enabled, is not paused and is within its opening hours.
    open: bool,
    #[schema(value_type = Option<Time>)]
    opens_at: Option<Timestamp>,
    #[schema(value_type = Option<Time>)]
    closes_at: Option<Timestamp>,
    /// What an offer needs among its `permissions`.
    permission: Option<String>,
    /// How many offers wait.
    depth: usize,
    queue_capacity: usize,
    max_queued_per_player: usize,
    cooldown_seconds: f64,
    #[schema(format = Int64)]
    daily_limit: Option<u32>,
    #[schema(format = Int64)]
    min_level: u32,
    #[schema(format = Int64)]
    max_level: u32,
    /// Whether an offer can have a wish.
    wishes: bool,
    /// Whether a trade's result is hidden until it is claimed.
    hides_results: bool,
    /// How many Pokemon its pool holds, if it has one.
    pool_size: Option<usize>,
}

/// List the channels
///
/// To learn whether one takes a Pokemon, try the offer at `/v1/offer-checks`.
#[utoipa::path(get, path = "/v1/channels", tag = "trading", responses(
    (status = 200, description = "Those in force on this node.", body = TradeChannels),
))]
pub(super) async fn list_channels(
    _: Backend,
    State(gateway): State<Gateway>,
) -> Result<Json<TradeChannels>, Problem> {
    gateway.check_ready()?;
    let channels = gateway.on_tick(|world| world.run_system_cached(describe_channels).ok());
    Ok(Json(channels.await?.ok_or_else(no_settings)?))
}

fn describe_channels(trading: Trading, rules: If<Res<ActiveRules>>) -> TradeChannels {
    let describe = |channel: &trade::Channel| TradeChannel {
        id: channel.id.clone(),
        name: channel.title().into(),
        open: trading.is_open(&channel.id),
        opens_at: trading.opens_at(&channel.id),
        closes_at: trading.closes_at(&channel.id),
        permission: channel.permission.clone(),
        depth: trading.depth(&channel.id),
        queue_capacity: channel.queue_capacity,
        max_queued_per_player: rules.0.0.config.max_queued_in(channel),
        cooldown_seconds: channel.cooldown_seconds,
        daily_limit: channel.daily_limit,
        min_level: channel.min_level,
        max_level: channel.max_level,
        wishes: channel.wishes,
        hides_results: channel.delivery == Delivery::OnClaim,
        pool_size: channel.pool_id.as_ref().map(|pool| trading.pool_size(pool)),
    };
    TradeChannels {
        channels: trading.channels().iter().map(describe).collect(),
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Search {
    /// Give only the Pokemon that this wish accepts, such as `eevee level=10-30`.
    #[param(nullable = false)]
    wish: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct ListedOffers {
    /// Oldest first.
    offers: Vec<ListedOffer>,
    /// How many there are on all pages.
    total: usize,
}

#[derive(Serialize, ToSchema)]
struct ListedOffer {
    #[schema(value_type = Id)]
    player: PlayerId,
    /// Without its payload.
    pokemon: Pokemon,
    /// What its owner wants in return.
    wish: Option<String>,
    #[schema(value_type = Time)]
    queued_at: Timestamp,
}

/// Search the offers that wait in a channel with wishes
#[utoipa::path(get, path = "/v1/channels/{id}/offers", tag = "trading", params(("id" = Name, Path), Search, Page), responses(
    (status = 200, description = "One page of them.", body = ListedOffers),
    (status = 404, description = "`unknown_channel`."),
    (status = 409, description = "`wishes_disabled`, or `wish` for one that nothing can meet."),
))]
pub(super) async fn search_channel(
    _: Backend,
    State(gateway): State<Gateway>,
    Path(channel): Path<ChannelId>,
    Query(Search { wish }): Query<Search>,
    Query(page): Query<Page>,
) -> Result<Json<ListedOffers>, Problem> {
    let (skip, limit) = page.skip_and_limit()?;
    gateway.check_ready()?;
    let found = gateway.on_tick(|world| world.run_system_cached_with(search, (channel, wish)).ok());
    let found = found
        .await?
        .ok_or_else(no_settings)?
        .map_err(|refusal| match refusal {
            Refusal::UnknownChannel => Problem::not_found(refusal.code(), refusal),
            _ => Problem::conflict(refusal.code(), refusal),
        })?;
    let listed = |offer: &Arc<trade::Offer>| ListedOffer {
        player: offer.player.clone(),
        pokemon: Pokemon::without_payload(&offer.pokemon),
        wish: offer.wish.as_ref().map(Wish::to_string),
        queued_at: offer.queued_at,
    };
    Ok(Json(ListedOffers {
        offers: found.iter().skip(skip).take(limit).map(listed).collect(),
        total: found.len(),
    }))
}

fn search(
    In((channel, wish)): In<(ChannelId, Option<String>)>,
    trading: Trading,
    rules: If<Res<ActiveRules>>,
) -> Result<Vec<Arc<trade::Offer>>, Refusal> {
    if !trading
        .channel(Some(&channel))
        .ok_or(Refusal::UnknownChannel)?
        .wishes
    {
        return Err(Refusal::WishesDisabled);
    }
    let is_here = |offer: &&Arc<trade::Offer>| offer.channel == channel;
    let Some(wish) = wish else {
        return Ok(trading.listed().filter(is_here).cloned().collect());
    };
    let unmet = |why: WishError| Refusal::Wish(why.to_string());
    let wish: Wish = wish.parse().map_err(unmet)?;
    wish.check(&rules.0.0.species).map_err(unmet)?;
    Ok(trading.search(&wish).filter(is_here).cloned().collect())
}

fn no_settings() -> Problem {
    Problem::unavailable("this node has no valid `channels.ron`")
}
