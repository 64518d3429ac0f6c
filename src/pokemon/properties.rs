//! Property strings: a Pokemon described in one line.

use std::str::FromStr;

use super::{Name, Pokemon, PokemonId, Species};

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
pub struct Properties(Pokemon);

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

impl Properties {
    /// The Pokemon, with this id.
    pub fn create(&self, id: PokemonId) -> Pokemon {
        Pokemon {
            id,
            ..self.0.clone()
        }
    }

    pub(crate) fn species(&self) -> &str {
        &self.0.species
    }
}

impl FromStr for Properties {
    type Err = PropertiesError;

    fn from_str(text: &str) -> Result<Self, PropertiesError> {
        if text.len() > MAX_BYTES {
            return Err(PropertiesError::TooLong);
        }
        let words = split(text)?;
        let (species, rest) = words.split_at(species_words(&words)?);
        let mut pokemon = Pokemon::new(0.into(), species.join(" "), 1);
        let mut seen = Vec::new();
        for word in rest {
            let (key, value) = word
                .split_once('=')
                .map_or((&**word, None), |(k, v)| (k, Some(v)));
            let key = key.to_lowercase();
            set(&mut pokemon, &key, value)?;
            if seen.contains(&key) && !matches!(&*key, "aspect" | "label") {
                return Err(PropertiesError::Repeated(key));
            }
            seen.push(key);
        }
        if pokemon.is_within_limits() {
            Ok(Self(pokemon))
        } else {
            Err(PropertiesError::TooLong)
        }
    }
}

/// Splits a text into words. Only double quotes group words, since `farfetch'd` has a single one.
fn split(text: &str) -> Result<Vec<String>, PropertiesError> {
    const QUOTES: [char; 3] = ['"', '“', '”'];
    let mut quoted = false;
    let words = text.split(|character: char| {
        quoted ^= QUOTES.contains(&character);
        character.is_whitespace() && !quoted
    });
    let words = words.filter(|word| !word.is_empty());
    let words = words.map(|word| word.replace(QUOTES, "")).collect();
    if quoted {
        Err(PropertiesError::OpenQuote)
    } else {
        Ok(words)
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
    let flag = || match value.map(str::to_lowercase).as_deref() {
        None | Some("true" | "yes") => Ok(true),
        Some("false" | "no") => Ok(false),
        Some(_) => Err(wrong("true or false")),
    };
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
