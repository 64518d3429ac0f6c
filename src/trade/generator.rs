//! Chooses the Pokemon that a pool's `generate` asks for.

use std::collections::BTreeSet;

use rand::{Rng, RngExt, seq::IndexedRandom};

use super::channel::Generate;
use crate::pokemon::{Labels, Name, Pokemon, Properties, Species, SpeciesSet, Traits};

/// After this many random species without room, the ones with room are looked for.
const BLIND_TRIES: usize = 16;

pub(crate) struct Generator {
    /// In the order of their names, so that a seeded run repeats.
    candidates: Vec<Candidate>,
    levels: (u32, u32),
    shiny_odds: u32,
}

/// A species that can be generated.
pub(super) struct Candidate {
    spelling: String,
    /// Those of a plain one at the lowest level.
    pub traits: Traits,
}

impl Generator {
    /// `settings` have been validated.
    pub fn new(settings: &Generate, species: &Species) -> Self {
        let shiny = Name::new("shiny");
        let is_shiny = |label: &&String| Name::new(label) == shiny;
        let wanted = Labels::new(settings.labels.iter().filter(|label| !is_shiny(label)));
        let blocked_labels = Labels::new(&settings.blocked_labels);
        let blocked_species = SpeciesSet::new(&settings.blocked_species, species);
        let candidate = |spelling: &str| Candidate {
            spelling: spelling.into(),
            traits: species.traits(&Pokemon::new(0.into(), spelling, settings.levels.0)),
        };

        let takes_all = settings.species.is_empty() && wanted.is_empty();
        let listed = species.spellings().into_iter().map(candidate);
        let listed = listed.filter(|it| takes_all || it.traits.has_any(&wanted));
        let named = settings.species.iter().map(|name| candidate(name.trim()));
        let mut seen = BTreeSet::new();
        let candidates = named.chain(listed).filter(|Candidate { traits, .. }| {
            let is_blocked = traits.has_any(&blocked_labels) || blocked_species.covers(traits);
            !is_blocked && seen.insert(traits.species[0].clone())
        });
        Self {
            candidates: candidates.collect(),
            levels: settings.levels,
            shiny_odds: match settings.labels.iter().find(is_shiny) {
                _ if blocked_labels.iter().any(|label| *label == shiny) => 0,
                Some(_) => 1,
                None => settings.shiny_odds,
            },
        }
    }

    pub(super) fn candidates(&self) -> &[Candidate] {
        &self.candidates
    }

    pub(super) fn makes_shinies(&self) -> bool {
        self.shiny_odds > 0
    }

    /// A random Pokemon among those whose [base species](Traits::base) has room, if any has.
    pub fn pick(&self, rng: &mut impl Rng, has_room: impl Fn(&Name) -> bool) -> Option<Properties> {
        let fits = |candidate: &&Candidate| has_room(candidate.traits.base());
        let mut blind = (0..BLIND_TRIES).filter_map(|_| self.candidates.choose(rng));
        let chosen = blind.find(fits).or_else(|| {
            let with_room = Vec::from_iter(self.candidates.iter().filter(fits));
            with_room.choose(rng).copied()
        })?;
        let level = rng.random_range(self.levels.0..=self.levels.1);
        let mut pokemon = Pokemon::new(0.into(), &chosen.spelling, level);
        pokemon.shiny = self.makes_shinies() && rng.random_ratio(1, self.shiny_odds);
        Some(Properties::of(pokemon))
    }
}

#[cfg(test)]
mod tests {
    use rand::{SeedableRng, rngs::StdRng};

    use super::*;

    fn generator(keys: &str) -> Generator {
        let settings = ron::from_str(&format!("(count: 1, {keys})")).unwrap();
        Generator::new(&settings, &Species::default())
    }

    fn pick(generator: &Generator, has_room: impl Fn(&Name) -> bool + Copy) -> Vec<Pokemon> {
        let mut rng = StdRng::seed_from_u64(1);
        let picks = (0..400).filter_map(|_| generator.pick(&mut rng, has_room));
        picks.map(|pick| pick.create(1.into())).collect()
    }

    #[test]
    fn species_and_labels_add_up_and_blocks_take_away() {
        let count = |keys| generator(keys).candidates().len();
        assert_eq!(count(""), 1025);
        assert_eq!(count(r#"blocked_labels: ["legendary", "mythical"]"#), 931);
        assert_eq!(count(r#"labels: ["paradox"]"#), 20);
        let keys = r#"species: ["Mew", "eevee"], labels: ["mythical"], blocked_species: ["hoopa"]"#;
        assert_eq!(count(keys), 23);
    }

    #[test]
    fn levels_and_shinies_come_as_set() {
        let shinies = |keys| {
            pick(&generator(keys), |_| true)
                .into_iter()
                .filter(|it| it.shiny)
        };
        assert!((70..130).contains(&shinies("shiny_odds: 4").count()));
        assert_eq!(shinies("").count(), 0);
        assert_eq!(shinies(r#"labels: ["shiny"]"#).count(), 400);
        assert_eq!(
            shinies(r#"shiny_odds: 1, blocked_labels: ["shiny"]"#).count(),
            0
        );
        let picks = pick(&generator("levels: (7, 9)"), |_| true);
        let levels = BTreeSet::from_iter(picks.iter().map(|it| it.level));
        assert_eq!(levels, [7, 8, 9].into());
    }

    #[test]
    fn the_last_species_with_room_is_found() {
        let picks = pick(&generator(""), |name| name.as_str() == "abra");
        assert_eq!(picks.iter().filter(|it| it.species == "abra").count(), 400);
        assert_eq!(pick(&generator(""), |_| false), []);
    }
}
