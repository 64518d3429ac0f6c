//! Rewrites a Cobblemon property string as one of ours.

use bevy_wonder::{Properties, PropertiesError, Species};

/// Cobblemon's other spellings of our keys.
const ALIASES: [(&str, &str); 5] = [
    ("lvl", "level"),
    ("l", "level"),
    ("s", "shiny"),
    ("nick", "nickname"),
    ("tradable", "tradeable"),
];

/// Cobblemon sets these aspects with a flag of the same name.
const REGIONAL_FORMS: [&str; 4] = ["alolan", "galarian", "hisuian", "paldean"];

/// Converts as much of a seed as possible, and calls `warn` for each part that is left out.
pub fn convert(query: &str, mut warn: impl FnMut(String)) -> Option<String> {
    let mut words = words(query);
    let Some(species) = take_species(&mut words) else {
        warn("left out, as it names no one species".into());
        return None;
    };

    let mut kept: Vec<String> = Vec::new();
    for word in words {
        let Some(property) = property(word) else {
            warn(format!("left out `{word}`"));
            continue;
        };
        // In Cobblemon the last of a repeated key counts.
        kept.retain(|earlier| {
            !matches!(
                check(&format!("{earlier} {property}")),
                Err(PropertiesError::Repeated(_))
            )
        });
        kept.push(property);
    }

    kept.insert(0, species);
    let seed = kept.join(" ");
    seed.parse::<Properties>()
        .inspect_err(|error| warn(format!("left out: {error}")))
        .ok()?;
    Some(seed)
}

/// Splits at spaces outside double quotes, and keeps the quotes.
fn words(query: &str) -> Vec<&str> {
    let mut inside = false;
    let is_gap = |character: char| {
        inside ^= character == '"';
        !inside && character.is_whitespace()
    };
    query
        .split(is_gap)
        .filter(|word| !word.is_empty())
        .collect()
}

/// Cobblemon takes the species from `species=`, or from any bare word that is one.
fn take_species(words: &mut Vec<&str>) -> Option<String> {
    let is_one_name = |name: &String| {
        name.parse()
            .is_ok_and(|seed: Properties| seed.create(0.into()).species == *name)
    };
    let long_name = (2..=3).find_map(|count| {
        Some((
            count,
            Some(words.get(..count)?.join(" ")).filter(is_one_name)?,
        ))
    });
    if let Some((count, name)) = long_name {
        words.drain(..count);
        return Some(name);
    }

    let is_bare = |word: &&str| !word.contains('=') && property(word).is_none();
    let index = (words
        .iter()
        .position(|word| key_and_value(word).0 == "species"))
    .or_else(|| {
        words
            .iter()
            .position(|word| is_bare(word) && Species::default().knows(word))
    })
    .or_else(|| words.iter().position(is_bare))?;
    let word = words.remove(index);
    let name = key_and_value(word).1.unwrap_or(word);
    (!name.eq_ignore_ascii_case("random")).then(|| name.to_owned())
}

/// The word in our spelling, if it is a property that we have.
fn property(word: &str) -> Option<String> {
    let (key, value) = key_and_value(word);
    let key = ALIASES
        .iter()
        .find(|(alias, _)| *alias == key)
        .map_or(&*key, |(_, ours)| ours);
    let is_set = value.is_none_or(|flag| matches!(&*flag.to_lowercase(), "true" | "yes"));
    let property = match value {
        _ if is_set && REGIONAL_FORMS.contains(&key) => format!("aspect={key}"),
        Some(value) => format!("{key}={value}"),
        None => key.to_owned(),
    };
    check(&property).is_ok().then_some(property)
}

fn key_and_value(word: &str) -> (String, Option<&str>) {
    let (key, value) = word.split_once('=').unzip();
    (key.unwrap_or(word).to_lowercase(), value)
}

fn check(properties: &str) -> Result<Properties, PropertiesError> {
    format!("ditto {properties}").parse()
}
