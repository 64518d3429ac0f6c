//! Remembers where each offered Pokemon was, so that one that comes back untraded has its slot
//! again. Otherwise a player who cancels and repeats a command would offer another Pokemon.

use serde::{Deserialize, Serialize};

use crate::pokemon::PokemonId;

/// The gaps that offers have left in the party, or in the PC, in order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Gaps(Vec<Gap>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Gap {
    pokemon: PokemonId,
    /// How many of the list's Pokemon come before it.
    index: usize,
}

impl Gaps {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Notes that the Pokemon at `index` has left the list. It leaves a gap if it was `offered`.
    pub fn note_removal(&mut self, index: usize, offered: Option<&PokemonId>) {
        let earlier = self.0.partition_point(|gap| gap.index <= index);
        self.0[earlier..].iter_mut().for_each(|gap| gap.index -= 1);
        if let Some(pokemon) = offered.cloned() {
            self.0.insert(earlier, Gap { pokemon, index });
        }
    }

    /// Ends a Pokemon's gap, and gives the index at which the caller must insert it again.
    pub fn fill(&mut self, pokemon: &PokemonId) -> Option<usize> {
        let position = self.0.iter().position(|gap| gap.pokemon == *pokemon)?;
        let Gap { index, .. } = self.0.remove(position);
        self.0[position..].iter_mut().for_each(|gap| gap.index += 1);
        Some(index)
    }

    /// Ends the gap of a Pokemon that does not come back to it.
    pub fn close(&mut self, pokemon: &PokemonId) {
        self.0.retain(|gap| gap.pokemon != *pokemon);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn any_order() -> impl Strategy<Value = Vec<u64>> {
        Just(Vec::from_iter(0..6)).prop_shuffle()
    }

    proptest! {
        #[test]
        fn the_order_survives_any_offers_and_returns(offers in any_order(), returns in any_order()) {
            let (mut party, mut gaps) = (Vec::from_iter(0..6), Gaps::default());
            let (released, traded) = (offers[2], returns[1]);
            for id in offers {
                let index = party.iter().position(|it| *it == id).unwrap();
                party.remove(index);
                gaps.note_removal(index, Some(&id.into()).filter(|_| id != released));
            }
            for id in returns {
                if id == traded {
                    gaps.close(&id.into());
                } else if let Some(index) = gaps.fill(&id.into()) {
                    party.insert(index, id);
                }
            }
            let kept = (0..6).filter(|id| ![released, traded].contains(id));
            prop_assert_eq!(party, Vec::from_iter(kept));
            prop_assert!(gaps.is_empty());
        }
    }
}
