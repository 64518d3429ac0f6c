//! Rewrites a pool's Cobblemon property strings as ours.

use std::collections::HashMap;

use bevy_wonder::{Properties, PropertiesError, Species};

/// Converts seeds, and collects what they lose.
pub struct SeedConverter<'a> {
    /// The game's own keys, which are kept.
    game_keys: &'a [String],
    /// The first warning of each kind, with how many more there were. A real pool has a thousand
    /// seeds that all lose the same keys.
    warnings: Vec<(String, usize)>,
    /// The index in `warnings` of each kind.
    kinds: HashMap<String, usize>,
}

impl<'a> SeedConverter<'a> {
    pub fn new(game_keys: &'a [String]) -> Self {
        Self {
            game_keys,
            warnings: Vec::new(),
            kinds: HashMap::new(),
        }
    }

    /// Converts as much of a seed as possible. `pool` is its place, for warnings.
    pub fn convert(&mut self, query: &str, pool: &str) -> Option<String> {
        let warning = |what: &str| format!("{pool}, seed `{query}`: left out{what}");
        let respelt = Properties::respell(query, self.game_keys);
        let mut words = words(&respelt);
        let Some(species) = self.take_species(&mut words) else {
            let kind = format!("starts with {}", key_of(respelt.split(' ').next()?));
            self.warn(&kind, || warning(", as it names no one species"));
            return None;
        };

        let mut kept: Vec<&str> = Vec::new();
        for word in words {
            let key = key_of(word);
            match self.check(word) {
                Ok(()) => {
                    // In Cobblemon the last of a repeated key counts.
                    let can_repeat = matches!(&*key, "aspect" | "label");
                    kept.retain(|earlier| can_repeat || key_of(earlier) != key);
                    kept.push(word);
                }
                Err(_) => self.warn(&key, || warning(&format!(" `{word}`"))),
            }
        }

        kept.insert(0, &species);
        let seed = kept.join(" ");
        if let Err(error) = Properties::with_game_keys(&seed, self.game_keys) {
            self.warn(&error.to_string(), || warning(&format!(": {error}")));
            return None;
        }
        Some(seed)
    }

    pub fn into_warnings(self) -> impl Iterator<Item = String> {
        self.warnings.into_iter().map(|(first, more)| match more {
            0 => first,
            more => format!("{first}, and the like in {more} more"),
        })
    }

    fn warn(&mut self, kind: &str, warning: impl FnOnce() -> String) {
        match self.kinds.get(kind) {
            Some(&index) => self.warnings[index].1 += 1,
            None => {
                self.kinds.insert(kind.into(), self.warnings.len());
                self.warnings.push((warning(), 0));
            }
        }
    }

    /// Cobblemon takes the species from any bare word that is one.
    fn take_species(&self, words: &mut Vec<&str>) -> Option<String> {
        let is_one_name = |name: &String| {
            name.parse()
                .is_ok_and(|seed: Properties| seed.create(0.into()).species == *name)
        };
        let long_name = (2..=3).find_map(|count| {
            let name = Some(words.get(..count)?.join(" ")).filter(is_one_name)?;
            Some((count, name))
        });
        if let Some((count, name)) = long_name {
            words.drain(..count);
            return Some(name);
        }

        let is_bare = |word: &&str| !word.contains('=') && self.check(word).is_err();
        let is_known = |word: &&str| is_bare(word) && Species::default().knows(word);
        let index = (words.iter().position(is_known)).or_else(|| words.iter().position(is_bare))?;
        let name = words.remove(index);
        (!name.eq_ignore_ascii_case("random")).then(|| name.to_owned())
    }

    /// Whether a word is a property that a seed can have.
    fn check(&self, word: &str) -> Result<(), PropertiesError> {
        Properties::with_game_keys(&format!("mew {word}"), self.game_keys).map(drop)
    }
}

/// Splits at spaces outside double quotes, and keeps the quotes.
fn words(query: &str) -> Vec<&str> {
    let mut inside = false;
    let is_gap = |character: char| {
        inside ^= ['"', '“', '”'].contains(&character);
        !inside && character.is_whitespace()
    };
    query
        .split(is_gap)
        .filter(|word| !word.is_empty())
        .collect()
}

fn key_of(word: &str) -> String {
    word.split('=').next().unwrap_or(word).to_lowercase()
}
