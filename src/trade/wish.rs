//! What a player wants in return for an offer.

use std::{fmt, ops::RangeInclusive, str::FromStr, sync::Arc};

use serde::{Deserialize, Serialize};

use crate::{
    pokemon::{Labels, Name, Pokemon, Species, SpeciesPattern, Traits, spelling},
    text::{self, Printable},
};

const KEYS: [&str; 4] = ["level", "shiny", "aspect", "label"];

/// What a player wants in return for an offer: a species or one of its forms, and perhaps more.
///
/// | Key | The Pokemon must |
/// |---|---|
/// | `level=20`, `level=10-30`, `level=50+` | have that level |
/// | `shiny`, `shiny=false` | be shiny, or not be |
/// | `aspect=NAME`, `label=NAME` | have that aspect or label. These can repeat |
///
/// ```
/// # use bevy_wonder::{Pokemon, Species, trade::Wish};
/// let wish: Wish = "eevee level=10-30".parse()?;
/// let species = Species::default();
/// assert!(wish.accepts(&Pokemon::new(1.into(), "Eevee", 30), &species));
/// assert!(!wish.accepts(&Pokemon::new(2.into(), "Eevee", 31), &species));
/// # Ok::<(), bevy_wonder::trade::WishError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Wish(Arc<Terms>);

#[derive(Debug, PartialEq, Eq)]
struct Terms {
    /// As it was typed, with single spaces.
    text: String,
    species: String,
    levels: RangeInclusive<u32>,
    shiny: Option<bool>,
    labels: Labels,
}

/// Why a text is not a wish. It names the word that is wrong, and the fix.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", Printable(.0))]
pub struct WishError(String);

impl Wish {
    /// The most bytes in a wish's text.
    pub const MAX_BYTES: usize = 256;

    /// The species, as it was typed.
    pub fn species(&self) -> &str {
        &self.0.species
    }

    /// Whether a Pokemon satisfies it.
    pub fn accepts(&self, pokemon: &Pokemon, species: &Species) -> bool {
        self.filter(species).accepts(&species.traits(pokemon))
    }

    /// Refuses a species that the list does not know, since the entry would wait for ever. One with
    /// a namespace, such as `mymod:sparkit`, is taken on trust.
    pub fn check(&self, species: &Species) -> Result<(), WishError> {
        let doubt = species.doubt_unless_modded(self.species());
        doubt.map(WishError).map_or(Ok(()), Err)
    }

    /// Looks the species up once, for a wish that is held against many Pokemon.
    pub(crate) fn filter(&self, species: &Species) -> WishFilter {
        WishFilter {
            species: SpeciesPattern::new(self.species(), species),
            terms: self.0.clone(),
        }
    }
}

/// A wish under one species list.
#[derive(Clone, Debug)]
pub(crate) struct WishFilter {
    species: SpeciesPattern,
    terms: Arc<Terms>,
}

impl WishFilter {
    /// The [`Traits::base`] of every Pokemon that it accepts.
    pub fn base(&self) -> &Name {
        self.species.base()
    }

    pub fn levels(&self) -> &RangeInclusive<u32> {
        &self.terms.levels
    }

    pub fn accepts(&self, traits: &Traits) -> bool {
        traits.base() == self.base()
            && self.levels().contains(&traits.level)
            && (self.terms.shiny).is_none_or(|shiny| shiny == traits.is_shiny())
            && traits.has_all(&self.terms.labels)
            && self.species.covers(traits)
    }
}

impl FromStr for Wish {
    type Err = WishError;

    fn from_str(text: &str) -> Result<Self, WishError> {
        if text.len() > Self::MAX_BYTES {
            let message = format!("a wish can have {} bytes: shorten it", Self::MAX_BYTES);
            return Err(WishError(message));
        }
        let text = Vec::from_iter(text.split_whitespace()).join(" ");
        read(text).map(Arc::new).map(Self).map_err(WishError)
    }
}

fn read(text: String) -> Result<Terms, String> {
    if text.contains(text::is_control) {
        return Err("a wish cannot hold control characters".into());
    }
    let words = spelling::split(&text).ok_or("a double quote is not closed")?;
    let (mut species, mut labels) = (Vec::new(), Vec::new());
    let (mut levels, mut shiny) = (None, None);
    for word in &words {
        let (key, value) = spelling::key_and_value(word);
        let is_repeated = match (spelling::our_key(&key), value) {
            ("level", Some(value)) => levels.replace(read_levels(value)?).is_some(),
            ("shiny", _) if key == "shiny" || value.is_some() => {
                let wrong = || format!("{word:?}: write shiny or shiny=false");
                let flag = spelling::flag(value).ok_or_else(wrong)?;
                shiny.replace(flag).is_some()
            }
            ("aspect" | "label", Some(name)) if !Name::new(name).as_str().is_empty() => {
                labels.push(name);
                false
            }
            (_, None) if is_bare_level(&species, word) => {
                return Err(format!("{word:?} cannot be read: write level={word}"));
            }
            (_, None) if !KEYS.contains(&&*key) => {
                species.push(word.as_str());
                false
            }
            _ => {
                let near = text::misspelt(&key, KEYS.into_iter()).filter(|near| *near != key);
                let hint = near.map(|near| format!(" did you mean {near}?"));
                return Err(format!(
                    "{word:?} cannot be read:{} after the species, write level=10-30, shiny, \
                     aspect=NAME or label=NAME",
                    hint.unwrap_or_default()
                ));
            }
        };
        if is_repeated {
            return Err(format!("`{key}` is given twice: keep one"));
        }
    }
    let species = species.join(" ");
    if Name::new(&species).as_str().is_empty() {
        return Err("name a species, as in `eevee level=10-30`".into());
    }
    Ok(Terms {
        species,
        levels: levels.unwrap_or(0..=u32::MAX),
        shiny,
        labels: Labels::new(labels),
        text,
    })
}

/// A number after the species would be taken for a form, as in `zygarde-10`, and never be met.
fn is_bare_level(species: &[&str], word: &str) -> bool {
    !species.is_empty()
        && read_levels(word).is_ok()
        && !Species::default().lists_exactly(&[species, &[word]].concat().join(" "))
}

fn read_levels(text: &str) -> Result<RangeInclusive<u32>, String> {
    let read = || match (text.strip_suffix('+'), text.split_once(['-', '–'])) {
        (Some(lowest), _) => Some((lowest.parse().ok()?, u32::MAX)),
        (None, Some((lowest, highest))) => Some((lowest.parse().ok()?, highest.parse().ok()?)),
        (None, None) => text.parse().ok().map(|level| (level, level)),
    };
    match read() {
        Some((lowest, highest)) if lowest <= highest => Ok(lowest..=highest),
        Some((high, low)) => Err(format!(
            "level={text} is backwards: write level={low}-{high}"
        )),
        None => Err(format!(
            "{text:?} is not a level: write level=20, level=10-30 or level=50+"
        )),
    }
}

impl fmt::Display for Wish {
    /// As it was typed, which holds no control characters.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0.text)
    }
}

impl TryFrom<String> for Wish {
    type Error = WishError;

    fn try_from(text: String) -> Result<Self, WishError> {
        text.parse()
    }
}

impl From<Wish> for String {
    fn from(wish: Wish) -> Self {
        wish.to_string()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::pokemon::Properties;

    #[test]
    fn each_term_narrows_what_is_accepted() {
        for (wish, accepted, refused) in [
            ("Mr. Mime", "mr-mime-galar", "mime-jr"),
            ("mew", "Mew", "mewtwo"),
            ("porygon 2", "porygon2", "porygon"),
            ("eevee LVL=10-30", "eevee level=10", "eevee level=9"),
            ("eevee level=50+", "eevee level=100", "eevee level=49"),
            ("eevee level=7", "eevee level=7", "eevee level=8"),
            ("shiny eevee", "eevee shiny", "eevee"),
            ("eevee shiny=false", "eevee", "eevee shiny"),
            ("eevee label=event", "eevee label=event", "eevee"),
            ("vulpix aspect=alolan", "vulpix aspect=alolan", "vulpix"),
            ("Alolan Vulpix", "vulpix aspect=alolan", "vulpix"),
            ("vulpix alolan", "vulpix-alola", "ninetales-alola"),
        ] {
            let (wish, species): (Wish, _) = (wish.parse().unwrap(), Species::default());
            let accepts = |text: &str| {
                let pokemon = text.parse::<Properties>().unwrap().create(1.into());
                wish.accepts(&pokemon, &species)
            };
            assert_eq!(wish.check(&species), Ok(()));
            assert!(accepts(accepted) && !accepts(refused), "{wish}");
        }
    }

    #[test]
    fn mistakes_are_named() {
        for (text, words) in [
            ("level=5", "name a species"),
            ("eevee level=30-10", "write level=10-30"),
            ("eevee level=ten", "\"ten\" is not a level"),
            ("eevee level 5", "\"level\" cannot be read"),
            ("eevee 10-30", "write level=10-30"),
            ("eevee levle=5", "did you mean level?"),
            ("eevee level=5 level=6", "twice"),
            ("eevee shiny=maybe", "shiny=false"),
            ("eevie", "did you mean \"eevee\"?"),
            ("eevee shiney", "shiney"),
            ("eevee \x1b[2J", "control"),
            (&"eevee ".repeat(50), "256 bytes"),
        ] {
            let checked = text.parse::<Wish>();
            let checked = checked.and_then(|wish| wish.check(&Species::default()));
            let error = checked.unwrap_err().to_string();
            assert!(error.contains(words), "{text}: {error}");
        }
    }

    proptest! {
        #[test]
        fn what_is_accepted_survives_being_stored(
            text in r#"(eevee|level=|shiny|label=|[0-9]{1,11}|[-+ "=]|\PC){0,10}"#,
        ) {
            if let Ok(wish) = text.parse::<Wish>() {
                let stored = serde_json::to_string(&wish).unwrap();
                prop_assert_eq!(serde_json::from_str::<Wish>(&stored).unwrap(), wish);
            }
        }
    }
}
