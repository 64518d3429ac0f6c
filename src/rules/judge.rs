//! Calls a module's `wonder_judge`, and encodes the offer for it.

use super::{
    RuleError, RuleModule,
    input::Input,
    limits,
    sandbox::{Guest, JUDGE},
};
use crate::pokemon::{Name, Pokemon, Species, Traits};

const OFFER_BYTES: usize = 48;
const SPAN_BYTES: usize = 8;

const ACCEPT: i32 = -1;
const REFUSE: i32 = -2;
const NO_REASON: &str = "That channel does not take this Pokemon.";

/// A module's answer about an offer.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Judgement {
    /// The offer is accepted, and the channel's own banding applies.
    Accept,
    /// The offer is accepted, and is traded only with entries of this band.
    Band(u32),
    /// The offer is refused, with this reason for the player.
    Refuse(String),
}

impl RuleModule {
    /// Asks the module about one offer, as a channel would.
    pub fn judge(&self, pokemon: &Pokemon, species: &Species) -> Result<Judgement, RuleError> {
        Judge::new(self.clone()).judge(pokemon, &species.traits(pokemon))
    }
}

/// Runs a module on offers. It is reset for each, so the order of offers cannot matter.
pub(super) struct Judge {
    module: RuleModule,
    guest: Option<Guest<u32, i32>>,
}

impl Judge {
    pub fn new(module: RuleModule) -> Self {
        Self {
            module,
            guest: None,
        }
    }

    pub fn judge(&mut self, pokemon: &Pokemon, traits: &Traits) -> Result<Judgement, RuleError> {
        let Guest {
            sandbox,
            alloc,
            entry,
        } = Guest::prepare(&mut self.guest, self.module.code(), &JUDGE)?;
        let address =
            sandbox.write_input(alloc, |base, bytes| encode(pokemon, traits, base, bytes))?;
        match sandbox.call(entry, address)? {
            band @ 0.. => Ok(Judgement::Band(band.cast_unsigned())),
            ACCEPT => Ok(Judgement::Accept),
            REFUSE => {
                let mut span = [0; SPAN_BYTES];
                span.copy_from_slice(sandbox.read(address, SPAN_BYTES as u32, "the offer")?);
                let span = u64::from_le_bytes(span);
                let reason = sandbox
                    .text(span, limits::REASON_BYTES, "the reason")?
                    .trim();
                let reason = if reason.is_empty() { NO_REASON } else { reason };
                Ok(Judgement::Refuse(reason.to_owned()))
            }
            other => Err(RuleError::Answer(format!(
                "the ruling {other} is not a band of 0 or more, -1 to accept or -2 to refuse"
            ))),
        }
    }

    /// What the latest offer cost, in fuel. Resetting the memory counts too.
    pub fn last_cost(&self) -> u64 {
        self.guest.as_ref().map_or(limits::CALL_FUEL, |guest| {
            limits::PASS_FUEL - guest.sandbox.fuel + guest.sandbox.reset_fuel()
        })
    }
}

/// Writes the offer, then its three lists of spans, then the texts.
pub(super) fn encode(pokemon: &Pokemon, traits: &Traits, base: u32, bytes: &mut Vec<u8>) {
    let lists = [&traits.species, &traits.labels, &traits.aspects];
    let names: usize = lists.iter().map(|list| list.len()).sum();
    let mut input = Input::new(base, bytes, OFFER_BYTES + names * SPAN_BYTES);
    let mut next = OFFER_BYTES;
    let [species, labels, aspects] = lists.map(|list| {
        let span = input.span(next, list.len());
        for name in list.iter().map(Name::as_str) {
            let text = input.text(name);
            input.record::<SPAN_BYTES>(next).put(text.to_le_bytes());
            next += SPAN_BYTES;
        }
        span
    });
    let nickname = pokemon.nickname.as_ref().map_or(0, |name| input.text(name));
    (input.record::<OFFER_BYTES>(0))
        .put([0; SPAN_BYTES])
        .put(traits.level.to_le_bytes())
        .put(u32::from(traits.is_shiny()).to_le_bytes())
        .put(species.to_le_bytes())
        .put(labels.to_le_bytes())
        .put(aspects.to_le_bytes())
        .put(nickname.to_le_bytes());
}
