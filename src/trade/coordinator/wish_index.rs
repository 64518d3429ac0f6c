//! The unpaired entries of a channel with wishes, by what they offer and what they want.
//!
//! A newcomer looks only at the entries that offer the species that it wants, and that want the
//! species that it offers or have no wish. Among those, equal ones are judged together.

use std::{collections::BTreeSet, sync::Arc};

use foldhash::HashMap;

use super::components::Age;
use crate::{
    pokemon::{Name, Species, Traits},
    trade::{Band, Offer, wish::WishFilter},
};

/// What decides whom an entry can meet.
pub(super) struct Terms {
    band: Band,
    traits: Arc<Traits>,
    /// The wish's text, and its filter.
    wish: Option<(Arc<str>, WishFilter)>,
}

impl Terms {
    pub fn new(offer: &Offer, band: Band, species: &Species) -> Self {
        Self {
            band,
            traits: species.traits(&offer.pokemon).into(),
            wish: (offer.wish.as_ref()).map(|wish| (wish.to_string().into(), wish.filter(species))),
        }
    }

    fn filter(&self) -> Option<&WishFilter> {
        self.wish.as_ref().map(|(_, filter)| filter)
    }

    /// An entry is filed twice: by its Pokemon for newcomers with a wish, and without for the rest.
    fn places(&self) -> [(Pairing, Likeness); 2] {
        [Some(&self.traits), None].map(|traits| {
            let pairing = Pairing {
                band: self.band,
                offers: traits.map(|traits| traits.base().clone()),
                wants: self.filter().map(|filter| filter.base().clone()),
            };
            let likeness = Likeness {
                traits: traits.cloned(),
                wish: self.wish.as_ref().map(|(text, _)| text.clone()),
            };
            (pairing, likeness)
        })
    }
}

/// A band, and the base species of an offer and of its wish. `None` stands for any.
#[derive(PartialEq, Eq, Hash)]
struct Pairing {
    band: Band,
    offers: Option<Name>,
    wants: Option<Name>,
}

/// No wish can tell apart the entries that have this in common.
#[derive(PartialEq, Eq, Hash)]
struct Likeness {
    traits: Option<Arc<Traits>>,
    wish: Option<Arc<str>>,
}

struct LikeEntries {
    filter: Option<WishFilter>,
    ages: BTreeSet<Age>,
}

#[derive(Default)]
pub(super) struct WishIndex {
    by_pairing: HashMap<Pairing, HashMap<Likeness, LikeEntries>>,
    terms: HashMap<Age, Terms>,
}

impl WishIndex {
    pub fn insert(&mut self, age: Age, terms: Terms) {
        for (pairing, likeness) in terms.places() {
            let new = || LikeEntries {
                filter: terms.filter().cloned(),
                ages: BTreeSet::new(),
            };
            let groups = self.by_pairing.entry(pairing).or_default();
            groups.entry(likeness).or_insert_with(new).ages.insert(age);
        }
        self.terms.insert(age, terms);
    }

    /// Tells whether the entry was here.
    pub fn remove(&mut self, age: Age) -> bool {
        let Some(terms) = self.terms.remove(&age) else {
            return false;
        };
        for (pairing, likeness) in terms.places() {
            let Some(groups) = self.by_pairing.get_mut(&pairing) else {
                continue;
            };
            if (groups.get_mut(&likeness))
                .is_some_and(|it| it.ages.remove(&age) && it.ages.is_empty())
            {
                groups.remove(&likeness);
            }
            if groups.is_empty() {
                self.by_pairing.remove(&pairing);
            }
        }
        true
    }

    /// The oldest entry that `fits`, such that it and the seeker each satisfy the other's wish.
    pub fn oldest(&self, seeker: &Terms, fits: impl Fn(Age) -> bool) -> Option<Age> {
        let pairings = [Some(seeker.traits.base().clone()), None].map(|wants| Pairing {
            band: seeker.band,
            offers: seeker.filter().map(|filter| filter.base().clone()),
            wants,
        });
        let mut best = None;
        for (likeness, like) in pairings
            .iter()
            .filter_map(|it| self.by_pairing.get(it))
            .flatten()
        {
            let wanted = seeker.filter().zip(likeness.traits.as_deref());
            if wanted.is_none_or(|(filter, traits)| filter.accepts(traits))
                && like
                    .filter
                    .as_ref()
                    .is_none_or(|it| it.accepts(&seeker.traits))
            {
                let improves = move |age: &Age| best.is_none_or(|best| *age < best);
                let ages = like.ages.iter().copied();
                best = ages.take_while(improves).find(|age| fits(*age)).or(best);
            }
        }
        best
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, sample::select};

    use super::*;
    use crate::{clock::Timestamp, pokemon::Properties, trade::Wish};

    const OFFERS: [&str; 5] = [
        "eevee",
        "eevee level=20",
        "eevee shiny",
        "vulpix",
        "vulpix-alola",
    ];
    const WISHES: [&str; 6] = [
        "",
        "eevee",
        "eevee level=10+",
        "eevee shiny",
        "vulpix",
        "alolan vulpix",
    ];

    proptest! {
        #[test]
        fn finds_what_a_plain_scan_does(
            entries in prop::collection::vec((select(&OFFERS[..]), select(&WISHES[..]), any::<[bool; 2]>()), 1..12),
        ) {
            let species = Species::default();
            let pokemon = |i: usize| entries[i].0.parse::<Properties>().unwrap().create(0.into());
            let wish = |i: usize| entries[i].1.parse::<Wish>().ok();
            let terms = |i| Terms {
                band: Band::Standard,
                traits: species.traits(&pokemon(i)).into(),
                wish: wish(i).map(|wish| (wish.to_string().into(), wish.filter(&species))),
            };
            let age = |i: usize| (Timestamp::default(), i as u64);
            let (fits, stays) = (|i: usize| entries[i].2[0], |i: usize| entries[i].2[1]);
            let mut index = WishIndex::default();
            (1..entries.len()).for_each(|i| index.insert(age(i), terms(i)));
            for i in (1..entries.len()).filter(|i| !stays(*i)) {
                prop_assert!(index.remove(age(i)));
            }
            let takes = |i, other| wish(i).is_none_or(|it| it.accepts(&pokemon(other), &species));
            let scan = (1..entries.len()).find(|&i| stays(i) && fits(i) && takes(i, 0) && takes(0, i));
            prop_assert_eq!(index.oldest(&terms(0), |(_, i)| fits(i as usize)), scan.map(age));
        }
    }
}
