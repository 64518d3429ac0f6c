//! Checks from the events alone that wishes, bans, links and daily limits hold through every fault.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    player::PlayerId,
    pokemon::Species,
    trade::{Cause, ChannelId, ClaimTicketId, DailyUse, Outcome, TradeEvent, Wish},
};

#[derive(Default)]
pub(super) struct Policies {
    wishes: BTreeMap<ClaimTicketId, Wish>,
    banned: BTreeSet<PlayerId>,
    people: BTreeMap<PlayerId, Vec<PlayerId>>,
    /// The last event was an offer in this channel, so the next may be its daily count.
    offered_in: Option<ChannelId>,
}

impl Policies {
    /// Tells whether the event meets a wish, or what it breaks.
    pub fn follow(&mut self, event: &TradeEvent) -> Result<bool, String> {
        let offered_in = self.offered_in.take();
        match event {
            TradeEvent::Queued(offer) if self.banned.contains(&offer.player) => {
                return Err(format!("{} was let in while banned", offer.player));
            }
            TradeEvent::Queued(offer) => {
                self.wishes
                    .extend(offer.wish.clone().map(|wish| (offer.ticket, wish)));
                self.offered_in = Some(offer.channel.clone());
            }
            TradeEvent::DailyCount {
                today:
                    DailyUse {
                        offers,
                        limit: Some(limit),
                        ..
                    },
                channel,
                ..
            } if offers > limit && offered_in.as_ref() == Some(channel) => {
                return Err(format!("offer {offers} of {limit} was let into {channel}"));
            }
            TradeEvent::Ready(outcome) => return self.check_result(outcome),
            TradeEvent::Banned(ban) => drop(self.banned.insert(ban.player.clone())),
            TradeEvent::Unbanned(player) => drop(self.banned.remove(player)),
            TradeEvent::Linked(accounts) => {
                self.people
                    .extend(accounts.iter().map(|it| (it.clone(), accounts.clone())));
            }
            _ => {}
        }
        Ok(false)
    }

    fn check_result(&mut self, outcome: &Outcome) -> Result<bool, String> {
        let (player, wish) = (&outcome.player, self.wishes.remove(&outcome.ticket));
        let giver = match &outcome.cause {
            Cause::PlayerTrade { partner } => Some(partner),
            Cause::PoolTrade { depositor, .. } => depositor.as_ref(),
            _ => return Ok(false),
        };
        if let Some(giver) = giver.filter(|giver| *giver != player)
            && self
                .people
                .get(player)
                .is_some_and(|all| all.contains(giver))
        {
            return Err(format!(
                "{player} traded with {giver}, who is the same person"
            ));
        }
        match wish {
            Some(wish) if !wish.accepts(&outcome.received, &Species::default()) => Err(format!(
                "{player} wanted {wish}, and got {}",
                outcome.received
            )),
            wish => Ok(wish.is_some()),
        }
    }
}
