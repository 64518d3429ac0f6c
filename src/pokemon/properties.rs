//! Property strings: a Pokemon described in one line.

use std::{collections::BTreeMap, str::FromStr};

use super::{Name, Pokemon, PokemonId, Species, spelling};
use crate::text;

const MAX_BYTES: usize = 4096;

/// A Pokemon as a property string describes it, still without an id.
///
/// The species comes first. The keys are `level` (1 unless given), `shiny`, `nickname`,
/// `tradeable`, `aspect` and `label`; the last two can repeat. Double quotes keep spaces.
///
/// ```
/// # use bevy_wonder::Properties;
/// let properties: Properties = r#"vulpix level=12 shiny aspect=alolan nickname="Jack Frost""#.parse()?;
/// let vulpix = properties.create(7.into());
/// assert_eq!(vulpix.to_string(), "Jack Frost (shiny alolan vulpix, level 12)");
/// # Ok::<(), bevy_wonder::PropertiesError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Properties {
    pokemon: Pokemon,
    game_keys: BTreeMap<String, String>,
}

/// Why a property string cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PropertiesError {
    /// It does not start with a species.
    #[error("start with a species, as in `pikachu level=12`")]
    NoSpecies,
    /// A key that does not exist.
    #[error(
        "unknown key {0:?}: use level, shiny, nickname, aspect, label or tradeable, as key=value \
         with no spaces, and put double quotes around a name of several words"
    )]
    UnknownKey(String),
    /// A key that can come only once came twice.
    #[error("`{0}` is given twice")]
    Repeated(String),
    /// A value of the wrong kind.
    #[error("`{key}` takes {expected}, not {value:?}")]
    Value {
        /// The key.
        key: String,
        /// What it was given.
        value: String,
        /// What it takes.
        expected: &'static str,
    },
    /// A double quote that is not closed.
    #[error("a double quote is not closed")]
    OpenQuote,
    /// It is past the limits of a [`Pokemon`].
    #[error(
        "too long: a name can have {} bytes, and the whole text {MAX_BYTES}",
        Pokemon::MAX_TEXT_BYTES
    )]
    TooLong,
}

impl PropertiesError {
    /// An unknown key is either a slip, or a key of the game's own that is not among `game_keys`.
    pub(crate) fn advice(&self, game_keys: &[String]) -> String {
        let Self::UnknownKey(key) = self else {
            return self.to_string();
        };
        let game_keys = Vec::from_iter(game_keys.iter().map(|key| key.to_lowercase()));
        let known = Properties::KEYS.into_iter();
        let known = known.chain(game_keys.iter().map(String::as_str));
        let meant = text::misspelt(spelling::our_key(key), known);
        match (spelling::regional_aspect(key), meant) {
            (Some(aspect), _) => format!("unknown key {key:?}: write aspect={aspect}"),
            (None, Some(meant)) => format!("unknown key {key:?}: did you mean {meant:?}?"),
            (None, None) => format!("{self}. If it is your game's own, list it in `seed_keys`"),
        }
    }
}

impl Properties {
    /// The keys that every property string can have.
    pub(crate) const KEYS: [&str; 6] =
        ["level", "shiny", "nickname", "aspect", "label", "tradeable"];

    /// The Pokemon, with this id.
    pub fn create(&self, id: PokemonId) -> Pokemon {
        Pokemon {
            id,
            ..self.pokemon.clone()
        }
    }

    /// Rewrites Cobblemon's other spellings in a property string, apart from the `game_keys`.
    ///
    /// ```
    /// # use bevy_wonder::Properties;
    /// let ours = Properties::respell("lvl=5 form=alola species=vulpix", &[]);
    /// assert_eq!(ours, "vulpix level=5 aspect=alolan");
    /// ```
    pub fn respell(text: &str, game_keys: &[String]) -> String {
        spelling::respell(text, game_keys)
    }

    /// Describes this Pokemon, apart from its id.
    pub(crate) fn of(pokemon: Pokemon) -> Self {
        let game_keys = BTreeMap::new();
        Self { pokemon, game_keys }
    }

    pub(crate) fn species(&self) -> &str {
        &self.pokemon.species
    }

    /// The game's own keys, in lower case, with their values. A key alone has the value `true`.
    pub(crate) fn game_keys(&self) -> &BTreeMap<String, String> {
        &self.game_keys
    }

    /// Reads a property string that may also have these keys of the game's own.
    pub fn with_game_keys(text: &str, game_keys: &[String]) -> Result<Self, PropertiesError> {
        if text.len() > MAX_BYTES {
            return Err(PropertiesError::TooLong);
        }
        let words = spelling::split(text).ok_or(PropertiesError::OpenQuote)?;
        let (species, rest) = words.split_at(species_words(&words)?);
        let mut properties = Self::of(Pokemon::new(0.into(), species.join(" "), 1));
        let mut seen = Vec::new();
        for word in rest {
            let (key, value) = spelling::key_and_value(word);
            if game_keys.iter().any(|own| own.to_lowercase() == key) {
                let value = value.unwrap_or("true").into();
                properties.game_keys.insert(key.clone(), value);
            } else {
                set(&mut properties.pokemon, &key, value)?;
            }
            if seen.contains(&key) && !matches!(&*key, "aspect" | "label") {
                return Err(PropertiesError::Repeated(key));
            }
            seen.push(key);
        }
        if properties.pokemon.is_within_limits() {
            Ok(properties)
        } else {
            Err(PropertiesError::TooLong)
        }
    }
}

impl FromStr for Properties {
    type Err = PropertiesError;

    fn from_str(text: &str) -> Result<Self, PropertiesError> {
        Self::with_game_keys(text, &[])
    }
}

/// The number of words in the species. Only a known species, such as `Mr. Mime`, can have several
/// without quotes. Otherwise a misspelt `shiny` would be taken for part of the name.
fn species_words(words: &[String]) -> Result<usize, PropertiesError> {
    let bare = words
        .iter()
        .take(3)
        .take_while(|word| !word.contains('='))
        .count();
    if bare == 0 || Name::new(&words[0]).as_str().is_empty() {
        return Err(PropertiesError::NoSpecies);
    }
    let is_listed = |&count: &usize| Species::default().lists_exactly(&words[..count].join(" "));
    Ok((2..=bare).find(is_listed).unwrap_or(1))
}

fn set(pokemon: &mut Pokemon, key: &str, value: Option<&str>) -> Result<(), PropertiesError> {
    let wrong = |expected| PropertiesError::Value {
        key: key.into(),
        value: value.unwrap_or_default().into(),
        expected,
    };
    let name = || value.filter(|name| !name.is_empty()).map(String::from);
    let name = || name().ok_or_else(|| wrong("a name right after `=`"));
    let flag = || spelling::flag(value).ok_or_else(|| wrong("true or false"));
    match key {
        "level" => {
            let level = value.and_then(|level| level.parse().ok());
            pokemon.level = level.ok_or_else(|| wrong("a whole number right after `=`"))?;
        }
        "shiny" => pokemon.shiny = flag()?,
        "tradeable" => pokemon.tradeable = flag()?,
        "nickname" => pokemon.nickname = Some(name()?),
        "aspect" => pokemon.aspects.push(name()?),
        "label" => pokemon.labels.push(name()?),
        _ => return Err(PropertiesError::UnknownKey(key.into())),
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn parse(text: &str) -> Result<Pokemon, PropertiesError> {
        text.parse()
            .map(|properties: Properties| properties.create(1.into()))
    }

    #[test]
    fn every_key_is_read() {
        let text = "vulpix LEVEL=12 shiny aspect=alolan aspect=egg label=rare nickname=Frost \
            tradeable=False";
        let mut expected = Pokemon::new(1.into(), "vulpix", 12);
        (expected.shiny, expected.tradeable) = (true, false);
        expected.nickname = Some("Frost".into());
        expected.aspects = vec!["alolan".into(), "egg".into()];
        expected.labels = vec!["rare".into()];
        assert_eq!(parse(text), Ok(expected));
    }

    #[test]
    fn a_species_can_have_several_words() {
        assert_eq!(parse("Mr. Mime shiny").unwrap().species, "Mr. Mime");
        assert_eq!(parse("farfetch'd level=3").unwrap().species, "farfetch'd");
        assert_eq!(parse("\"Odd Egg\" level=3").unwrap().species, "Odd Egg");
    }

    #[test]
    fn mistakes_are_named() {
        use PropertiesError::*;
        assert_eq!(parse("pikachu shiney"), Err(UnknownKey("shiney".into())));
        assert_eq!(
            parse("pikachu ability=static"),
            Err(UnknownKey("ability".into()))
        );
        assert_eq!(
            parse("pikachu level=1 level=2"),
            Err(Repeated("level".into()))
        );
        assert_eq!(parse("level=3"), Err(NoSpecies));
        assert_eq!(parse(" "), Err(NoSpecies));
        assert_eq!(parse("pikachu nickname=\"Sir"), Err(OpenQuote));
        assert_eq!(
            parse(&format!("pikachu nickname={}", "a".repeat(257))),
            Err(TooLong)
        );
        assert!(matches!(parse("pikachu level=-1"), Err(Value { .. })));
    }

    proptest! {
        #[test]
        fn what_is_accepted_is_within_limits(text in r#"([a-z♀é:"= ]{0,8}|level=9|shiny| |\PC){0,12}"#) {
            prop_assert!(parse(&text).map_or(true, |pokemon| pokemon.is_within_limits()));
        }
    }
}
