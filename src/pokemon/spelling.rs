//! The words of property strings and wishes, and Cobblemon's other spellings of them.

/// Cobblemon's other spellings of our keys.
const ALIASES: [(&str, &str); 5] = [
    ("lvl", "level"),
    ("l", "level"),
    ("s", "shiny"),
    ("nick", "nickname"),
    ("tradable", "tradeable"),
];

/// Each region that has forms of its own, and the aspect of those forms.
const REGIONS: [(&str, &str); 4] = [
    ("alola", "alolan"),
    ("galar", "galarian"),
    ("hisui", "hisuian"),
    ("paldea", "paldean"),
];

/// The names of the form that a species has unless it is given another.
const PLAIN_FORMS: [&str; 5] = ["", "normal", "standard", "base", "default"];

/// Only double quotes group words, since `farfetch'd` has a single one.
const QUOTES: [char; 3] = ['"', '“', '”'];

/// Splits a text into words without their quotes, or gives `None` if a quote is not closed.
pub(crate) fn split(text: &str) -> Option<Vec<String>> {
    let is_closed = text.matches(QUOTES).count().is_multiple_of(2);
    is_closed.then(|| Vec::from_iter(words(text).map(|word| word.replace(QUOTES, ""))))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let mut quoted = false;
    let words = text.split(move |character: char| {
        quoted ^= QUOTES.contains(&character);
        character.is_whitespace() && !quoted
    });
    words.filter(|word| !word.is_empty())
}

/// Puts a property string into our spelling, with its species first.
pub(super) fn respell(text: &str, game_keys: &[String]) -> String {
    let (mut species, mut rest) = (Vec::new(), Vec::new());
    for word in words(text) {
        let (key, value) = key_and_value(word);
        let form = value.map(str::to_lowercase).filter(|_| key == "form");
        let region = regional_aspect(form.as_ref().unwrap_or(&key));
        match (our_key(&key), value, region) {
            _ if game_keys.iter().any(|own| own.to_lowercase() == key) => rest.push(word.into()),
            ("species", Some(name), _) => species.insert(0, name.into()),
            ("form", _, Some(aspect)) => rest.push(format!("aspect={aspect}")),
            ("form", Some(_), None) => {
                let form = form.filter(|form| !PLAIN_FORMS.contains(&form.as_str()));
                rest.extend(form.map(|form| format!("aspect={form}")));
            }
            (_, _, Some(aspect)) => match flag(value) {
                Some(is_set) => rest.extend(is_set.then(|| format!("aspect={aspect}"))),
                None => rest.push(word.into()),
            },
            (ours, Some(value), _) => rest.push(format!("{ours}={value}")),
            (ours @ ("shiny" | "tradeable"), None, _) => rest.push(ours.into()),
            (_, None, _) if species.is_empty() || rest.is_empty() => species.push(word.to_owned()),
            (_, None, _) => rest.push(word.into()),
        }
    }
    [species, rest].concat().join(" ")
}

/// A word's key in lower case, and what follows its `=`.
pub(crate) fn key_and_value(word: &str) -> (String, Option<&str>) {
    let (key, value) = word.split_once('=').unzip();
    (key.unwrap_or(word).to_lowercase(), value)
}

/// The value of a key that is true or false. The key alone is true.
pub(crate) fn flag(value: Option<&str>) -> Option<bool> {
    match value.map(str::to_lowercase).as_deref() {
        None | Some("true" | "yes") => Some(true),
        Some("false" | "no") => Some(false),
        Some(_) => None,
    }
}

/// Our spelling of a key that is in lower case.
pub(crate) fn our_key(key: &str) -> &str {
    let alias = ALIASES.iter().find(|(alias, _)| *alias == key);
    alias.map_or(key, |(_, ours)| ours)
}

/// The aspect of a region's forms, by the region's name or by that aspect, in lower case.
pub(crate) fn regional_aspect(word: &str) -> Option<&'static str> {
    let region = REGIONS.iter().find(|it| it.0 == word || it.1 == word);
    region.map(|(_, aspect)| *aspect)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cobblemons_spellings_become_ours() {
        for (theirs, ours) in [
            (
                "Alolan Vulpix LVL=5 s",
                "Vulpix aspect=alolan level=5 shiny",
            ),
            ("meowth form=Galar alolan=false", "meowth aspect=galarian"),
            ("rotom form=wash", "rotom aspect=wash"),
            ("zubat form=normal", "zubat"),
            (
                r#"Mr. Mime nick="Sir  Mime""#,
                r#"Mr. Mime nickname="Sir  Mime""#,
            ),
            ("abra level=3 shiney", "abra level=3 shiney"),
        ] {
            assert_eq!(respell(theirs, &[]), ours);
        }
        assert_eq!(respell("unown form=b", &["Form".into()]), "unown form=b");
    }
}
