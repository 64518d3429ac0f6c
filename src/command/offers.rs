//! The commands that make an offer, confirm it, and name one that was made.

use std::time::Duration;

use bevy_ecs::prelude::*;

use super::{
    caller::{Caller, Effect, title},
    grammar::Choice,
    phrase::{Phrase, Wording, phrase},
};
use crate::{
    clock::{Countdown, Timestamp},
    trade::{ActiveRules, ChannelId, Refusal, Storage, TradeAction, TradeRequest, Wish},
};

const TIME_TO_CONFIRM: Duration = Duration::from_secs(30);

/// An offer that waits for `/wonder confirm`, on its player's entity until their next command.
#[derive(Component)]
#[component(storage = "SparseSet")]
pub(super) struct Unconfirmed {
    request: TradeRequest,
    wait: Countdown,
}

impl Unconfirmed {
    pub fn new(request: TradeRequest, now: Timestamp) -> Self {
        let wait = Countdown::new(now, TIME_TO_CONFIRM);
        Self { request, wait }
    }
}

impl Caller<'_, '_> {
    /// An empty slot is submitted too, so that the first check that fails gives the reason.
    pub fn offer(&self, choice: Choice, channel: Option<ChannelId>, wish: Option<Wish>) -> Effect {
        let mut request = TradeRequest::new(self.player, TradeAction::Submit);
        request.pokemon = match choice {
            Choice::Id(id) => Some(id),
            Choice::Slot(slot) => Storage::of(self.world)
                .and_then(|storage| storage.slot(self.world, self.player, slot)),
        };
        (request.channel, request.wish) = (channel, wish);
        match self.question_about(&request) {
            Ok(None) => Effect::Request(request),
            Ok(Some(question)) => Effect::AskToConfirm(request, question),
            Err(reason) => Effect::Refuse(request, reason),
        }
    }

    /// What to ask before an offer is sent, if anything.
    ///
    /// Where a channel asks at all, an offer that fails a check is refused here. If it were sent,
    /// it could pass on the next tick, unconfirmed.
    fn question_about(&self, request: &TradeRequest) -> Result<Option<Phrase>, Refusal> {
        let rules = ActiveRules::of(self.world).ok_or(Refusal::Unavailable)?;
        let channel = rules.channel(request.channel.as_ref());
        let Some(channel) = channel.filter(|channel| !channel.confirm.is_empty()) else {
            return Ok(None);
        };
        request.dry_run(self.world)?;
        let find =
            || Storage::of(self.world)?.find(self.world, self.player, request.pokemon.as_ref()?);
        let pokemon = find().ok_or(Refusal::NotOwned)?.pokemon;
        let question = || {
            phrase!(
                "confirm.ask",
                pokemon = pokemon,
                channel = title(&self.trading, &channel.config.id),
                time = TIME_TO_CONFIRM,
            )
        };
        Ok(rules
            .species
            .traits(&pokemon)
            .has_any(&channel.confirm)
            .then(question))
    }

    pub fn confirm(&self) -> Effect {
        match self.world.get::<Unconfirmed>(self.player) {
            Some(offer) if offer.wait.is_over(self.now()) => {
                Effect::Say(vec![phrase!("confirm.lapsed")])
            }
            Some(offer) => Effect::Request(offer.request.clone()),
            None => Effect::Say(vec![phrase!("confirm.none")]),
        }
    }

    /// The word is the id of one of the player's offers if it can be, and else a channel.
    pub fn narrow(&self, request: TradeRequest, word: Option<String>) -> Effect {
        let Some(word) = word else {
            return Effect::Request(request);
        };
        let waiting = self.trading.entries(self.player).map(|entry| entry.pokemon);
        let traded = self.trading.results(self.player).map(|result| result.sent);
        let mut offers = waiting.chain(traded);
        match (offers.find(|offer| offer.id.as_str() == word), word.parse()) {
            (Some(offer), _) => Effect::Request(request.only(offer.id.clone())),
            (None, Ok(channel)) => Effect::Request(request.in_channel(channel)),
            (None, Err(_)) => Effect::Say(vec![Refusal::UnknownChannel.wording()]),
        }
    }
}
