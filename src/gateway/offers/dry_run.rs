//! Runs the submit checks on an offer whose Pokemon has not moved yet.

use std::{sync::Arc, time::Duration};

use axum::extract::State;
use bevy_ecs::prelude::*;
use serde::Serialize;
use utoipa::ToSchema;

use super::{answers::OfferReason, bodies::NewOffer};
use crate::{
    PlayerId, Pokemon, PokemonId, Timestamp,
    gateway::{caller::Backend, extract::Json, problem::Problem, state::Gateway},
    inspect::{OpenTicket, PlayerOverview, TicketState},
    trade::{
        ActiveRules, ChannelId, Coordinator, DailyUse, Facts, MetaReader, Refusal, TradeLink, Wish,
        remote::request::RemoteOffer, validate,
    },
};

#[derive(Serialize, ToSchema)]
pub(super) struct OfferCheck {
    /// Whether it passes now. It can still be refused when it is sent.
    ok: bool,
    #[serde(flatten)]
    why_not: OfferReason,
}

/// Try an offer
///
/// Nothing is recorded. A body that passes here is also well formed for `PUT /v1/offers/{id}`, so
/// send this before the Pokemon leaves the save.
#[utoipa::path(post, path = "/v1/offer-checks", tag = "trading", request_body = NewOffer, responses(
    (status = 200, description = "Whether it would be accepted, or the first check that fails.", body = OfferCheck),
))]
pub(super) async fn check_offer(
    _: Backend,
    State(gateway): State<Gateway>,
    Json(offer): Json<NewOffer>,
) -> Result<Json<OfferCheck>, Problem> {
    gateway.check_ready()?;
    let (offer, now) = (RemoteOffer::from(offer), gateway.clock.now());
    let player = offer.player.clone();
    let standing = gateway
        .read(move |reader| reader.player(&player, now, 0))
        .await?;
    let checked = gateway.on_tick(move |world| check(world, &offer, &standing, now));
    let refusal = checked.await?.err();
    if refusal == Some(Refusal::Unavailable) {
        return Err(Problem::unavailable(
            "trading has no valid settings, or is backed up",
        ));
    }
    Ok(Json(OfferCheck {
        ok: refusal.is_none(),
        why_not: refusal
            .map(|it| OfferReason::refused(&it, now))
            .unwrap_or_default(),
    }))
}

fn check(
    world: &World,
    offer: &RemoteOffer,
    standing: &PlayerOverview,
    now: Timestamp,
) -> Result<(), Refusal> {
    let link = world.resource::<TradeLink>();
    let rules = ActiveRules::of(world).filter(|_| !link.is_backed_up());
    let rules = rules.ok_or(Refusal::Unavailable)?;
    if standing.rolled_back {
        return Err(Refusal::RolledBack);
    }
    let facts = Proposed {
        world,
        link,
        offer,
        wish: offer.wish()?,
        standing,
        now,
    };
    validate(world, &rules, Some(&offer.channel), &facts).map(drop)
}

struct Proposed<'a> {
    world: &'a World,
    link: &'a TradeLink,
    offer: &'a RemoteOffer,
    wish: Option<Wish>,
    standing: &'a PlayerOverview,
    now: Timestamp,
}

impl Proposed<'_> {
    fn queued(&self) -> impl Iterator<Item = &OpenTicket> {
        let tickets = self.standing.tickets.iter();
        tickets.filter(|ticket| ticket.state == TicketState::Queued)
    }
}

impl Facts for Proposed<'_> {
    fn now(&self) -> Timestamp {
        self.now
    }

    fn player(&self) -> &PlayerId {
        &self.offer.player
    }

    fn wish(&self) -> Option<&Wish> {
        self.wish.as_ref()
    }

    fn is_banned(&self) -> bool {
        self.standing.ban.is_some()
    }

    fn is_paused(&self, channel: &ChannelId) -> bool {
        self.link.notice().paused.contains(channel)
    }

    fn has_permission(&self, permission: &str) -> bool {
        self.offer.permissions().has(permission)
    }

    fn queued_by_player(&self, channel: &ChannelId) -> usize {
        self.queued().filter(|it| it.channel == *channel).count()
    }

    fn depth(&self, channel: &ChannelId) -> usize {
        self.link.notice().depths.get(channel).copied().unwrap_or(0)
    }

    fn own_daily_limit(&self, channel: &ChannelId) -> Option<u32> {
        let reader = self.world.resource::<MetaReader>();
        reader.daily_limit(Some(&self.offer.meta()), channel)
    }

    fn daily_use(&self, channel: &ChannelId) -> Option<DailyUse> {
        self.standing.daily.get(channel).copied()
    }

    fn cooldown_left(&self, channel: &ChannelId) -> Duration {
        let end = self.standing.cooldowns.get(channel);
        end.map_or(Duration::ZERO, |end| *end - self.now)
    }

    fn pokemon(&self, _: bool) -> Result<Arc<Pokemon>, Refusal> {
        Ok(self.offer.pokemon.clone())
    }

    fn is_in_trade(&self, pokemon: &PokemonId) -> bool {
        self.queued().any(|ticket| ticket.offered.id == *pokemon)
            || (self.world.get_resource::<Coordinator>()).is_some_and(|it| it.holds(pokemon))
    }
}
