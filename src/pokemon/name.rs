//! How names of species, labels and aspects compare.

use smol_str::SmolStr;
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

/// A name without case, spaces, punctuation, accents or the `cobblemon:` prefix.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Name(SmolStr);

impl Name {
    pub fn new(text: &str) -> Self {
        Self::from_words(&words(text))
    }

    pub(super) fn from_words(words: &[String]) -> Self {
        Self(words.iter().map(String::as_str).collect())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether it is a mod's own, as `mymod:sparkit` is.
    pub fn has_namespace(&self) -> bool {
        self.0.contains(':')
    }
}

impl std::borrow::Borrow<str> for Name {
    fn borrow(&self) -> &str {
        &self.0
    }
}

/// Splits a name into normalised words. A namespace stays attached to the first word.
pub(super) fn words(text: &str) -> Vec<String> {
    // `Type: Null` has a colon too, but a namespace is a single word with no space after it.
    let (namespace, name) = match text.trim().split_once(':') {
        Some((namespace, name)) if namespace.trim().eq_ignore_ascii_case("cobblemon") => ("", name),
        Some((namespace, name))
            if !name.starts_with(' ') && !namespace.eq_ignore_ascii_case("type") =>
        {
            (namespace, name)
        }
        _ => ("", text),
    };
    let mut words = vec![String::new()];
    for character in name.nfkd().flat_map(char::to_lowercase) {
        let word = words.last_mut().expect("it starts with one");
        match character {
            '♀' => words.extend(["f".into(), String::new()]),
            '♂' => words.extend(["m".into(), String::new()]),
            '\u{fe0e}' | '\u{fe0f}' => {}
            // On a Latin letter a mark is an accent. In other scripts it makes another letter.
            mark if is_combining_mark(mark) => {
                if !word.ends_with(|letter: char| letter.is_ascii()) {
                    word.push(mark);
                }
            }
            letter if letter.is_alphanumeric() => word.push(letter),
            _ => words.push(String::new()),
        }
    }
    words.retain(|word| !word.is_empty());
    if let Some(first) = words.first_mut().filter(|_| !namespace.is_empty()) {
        first.insert_str(0, &format!("{}:", namespace.to_lowercase()));
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_name_are_equal() {
        for spellings in [
            ["Mr. Mime", "mr-mime", "cobblemon:mrmime", " MR_MIME "],
            [
                "Flabébé",
                "flabebe",
                "Flabe\u{301}be\u{301}",
                "Cobblemon:FLABÉBÉ",
            ],
            ["Nidoran♀", "nidoran-f", "Nidoran ♀\u{fe0f}", "nidoranf"],
            [
                "Type: Null",
                "type-null",
                "Type:Null",
                "cobblemon:type_null",
            ],
            [
                "Farfetch’d",
                "farfetch'd",
                "farfetchd",
                "ｆａｒｆｅｔｃｈｄ",
            ],
        ] {
            for spelling in spellings {
                assert_eq!(Name::new(spelling), Name::new(spellings[0]), "{spelling}");
            }
        }
    }

    #[test]
    fn other_scripts_and_namespaces_stay_distinct() {
        for (a, b) in [
            ("Nidoran♀", "Nidoran♂"),
            ("ピカチュウ", "イーブイ"),
            ("カラカラ", "ガラガラ"),
            ("mymod:vulpix", "vulpix"),
            ("mymod:vulpix", "mymodvulpix"),
        ] {
            assert_ne!(Name::new(a), Name::new(b));
        }
    }
}
