//! What trading has on record about one player.

use std::collections::BTreeMap;

use axum::extract::State;
use serde::Serialize;
use utoipa::ToSchema;

use super::{
    answers::{Offer, OfferDetails},
    bodies::Page,
};
use crate::{
    PlayerId, StoreError, Timestamp,
    gateway::{
        caller::Backend,
        extract::{Json, Path, Query},
        problem::Problem,
        schema::{Id, Time},
        state::Gateway,
    },
    store::Transaction,
    trade::{
        ChannelId, DailyUse, HistoryPage, OfferId, PastTrade, records::LIVE,
        remote::state::read_stages,
    },
};

#[derive(Serialize, ToSchema)]
pub(super) struct Offers {
    /// Oldest first.
    offers: Vec<Offer>,
}

/// A player's offers that are not settled
///
/// Ask at each login. One that is `ready`, and that the save does not hold, has been redeemed: settle it.
#[utoipa::path(get, path = "/v1/players/{id}/offers", tag = "trading", params(("id" = Id, Path)), responses(
    (status = 200, description = "Those that were made over HTTP.", body = Offers),
))]
pub(super) async fn list_offers(
    _: Backend,
    State(gateway): State<Gateway>,
    Path(player): Path<PlayerId>,
) -> Result<Json<Offers>, Problem> {
    gateway.check_ready()?;
    let offers = gateway
        .read(move |it| it.snapshot(|tx| read_offers(tx, &player)))
        .await?;
    Ok(Json(Offers { offers }))
}

fn read_offers(tx: &mut Transaction, player: &PlayerId) -> Result<Vec<Offer>, StoreError> {
    let live = tx.owned_by(&LIVE, [player])?.into_iter();
    let stages = read_stages(tx, live.map(|row| row.value).collect())?.into_iter();
    Ok(stages
        .map(|(id, stage)| Offer::new(id, player.clone(), &stage))
        .collect())
}

#[derive(Serialize, ToSchema)]
pub(super) struct TradeHistory {
    /// Newest first.
    offers: Vec<PastOffer>,
    /// How many the whole history has.
    total: usize,
}

/// An offer that was decided. Its Pokemon have no payloads.
#[derive(Serialize, ToSchema)]
struct PastOffer {
    /// It has none if it was made on a Bevy server.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Id, required = false)]
    id: Option<OfferId>,
    settled: bool,
    #[serde(flatten)]
    details: OfferDetails,
}

/// A player's decided offers
///
/// A result that had to be claimed stays hidden here until it is settled.
#[utoipa::path(get, path = "/v1/players/{id}/history", tag = "trading", params(("id" = Id, Path), Page), responses(
    (status = 200, description = "One page of them.", body = TradeHistory),
))]
pub(super) async fn get_trade_history(
    _: Backend,
    State(gateway): State<Gateway>,
    Path(player): Path<PlayerId>,
    Query(page): Query<Page>,
) -> Result<Json<TradeHistory>, Problem> {
    let (skip, limit) = page.skip_and_limit()?;
    gateway.check_ready()?;
    let page = gateway
        .read(move |it| it.snapshot(|tx| HistoryPage::read(tx, &player, skip, limit)))
        .await?;
    let offer = |trade: &PastTrade| PastOffer {
        id: trade.outcome.offer_id().cloned(),
        settled: !trade.waiting,
        details: OfferDetails::decided(&trade.outcome, trade.is_secret()),
    };
    Ok(Json(TradeHistory {
        offers: page.trades.iter().map(offer).collect(),
        total: page.total,
    }))
}

#[derive(Serialize, ToSchema)]
pub(super) struct TradeLimits {
    banned: bool,
    /// By channel: when each running cooldown ends.
    #[schema(value_type = BTreeMap<String, Time>)]
    cooldowns: BTreeMap<ChannelId, Timestamp>,
    /// By channel: what counts toward today's limit.
    #[schema(value_type = BTreeMap<String, OffersToday>)]
    daily: BTreeMap<ChannelId, OffersToday>,
}

#[derive(Serialize, ToSchema)]
struct OffersToday {
    offers: u32,
    /// The limit that the latest of them was held to.
    #[schema(format = Int64)]
    limit: Option<u32>,
    #[schema(value_type = Time)]
    day_ends: Timestamp,
}

/// A player's ban, cooldowns and daily counts
#[utoipa::path(get, path = "/v1/players/{id}/limits", tag = "trading", params(("id" = Id, Path)), responses(
    (status = 200, description = "What holds now.", body = TradeLimits),
))]
pub(super) async fn get_trade_limits(
    _: Backend,
    State(gateway): State<Gateway>,
    Path(player): Path<PlayerId>,
) -> Result<Json<TradeLimits>, Problem> {
    gateway.check_ready()?;
    let now = gateway.clock.now();
    let standing = gateway
        .read(move |reader| reader.player(&player, now, 0))
        .await?;
    let today = |(
        channel,
        DailyUse {
            offers,
            limit,
            day_ends,
        },
    )| {
        (
            channel,
            OffersToday {
                offers,
                limit,
                day_ends,
            },
        )
    };
    Ok(Json(TradeLimits {
        banned: standing.ban.is_some(),
        cooldowns: standing.cooldowns,
        daily: standing.daily.into_iter().map(today).collect(),
    }))
}
