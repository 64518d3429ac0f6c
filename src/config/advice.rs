//! Says how to mend a RON syntax error. RON's own messages are for Rust programmers, and mislead
//! someone who is used to YAML, JSON or HOCON.

use ron::Error;

use crate::text;

/// One part of a file and its keys, for advice on a key that is in the wrong place or has the wrong
/// kind of value.
pub(crate) struct Section {
    /// Such as `in a pool`.
    pub place: &'static str,
    /// A key whose value is easy to get wrong comes with an example: `levels: (5, 30)`.
    pub keys: &'static [&'static str],
}

/// `before` and `after` are the two parts of the line, split at the error. With `None`, RON's own
/// message will do.
pub(super) fn advice(
    error: &Error,
    before: &str,
    after: &str,
    sections: &[Section],
) -> Option<String> {
    let example =
        || example_for_last_key(before, sections).filter(|_| *error != Error::ExpectedComma);
    match error {
        Error::NoSuchStructField {
            expected, found, ..
        } => return Some(unknown_key(found, expected, sections)),
        Error::NoSuchEnumVariant {
            expected, found, ..
        } => {
            // The aliases in other cases would only crowd the list.
            let is_plain = |name: &&str| {
                name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase)
            };
            let plain = Vec::from_iter(expected.iter().copied().filter(is_plain));
            let known = if plain.is_empty() { *expected } else { &plain };
            return Some(format!("there is no choice `{found}`: use {}", list(known)));
        }
        Error::SuggestRawIdentifier(word) if word.starts_with(char::is_alphabetic) => {
            let fixed = word.replace(['-', '.', '+'], "_");
            return Some(format!(
                "`{word}` cannot be a key or a choice: write `{fixed}`"
            ));
        }
        Error::SuggestRawIdentifier(_) => {
            return Some("a number has no comma: write it like 60000, or 1.5".into());
        }
        Error::MissingStructField { field, .. } => {
            return Some(format!("`{field}` is missing from what ends here: add it"));
        }
        Error::DuplicateStructField { field, .. } => {
            return Some(format!("`{field}` comes twice: keep one"));
        }
        Error::Message(_) => return None,
        _ => {}
    }
    let follows_digit = before
        .trim_end()
        .ends_with(|last: char| last.is_ascii_digit());
    let is_key = after
        .split([',', '"'])
        .next()
        .is_some_and(|word| word.contains(':'));
    let advice = match (error, after.chars().next()) {
        _ if before.trim_start().starts_with('#') && !before.contains("#!") => COMMENT,
        (_, Some('#')) if !after.starts_with("#!") => COMMENT,
        (_, Some('\'' | '‘' | '’' | '“' | '”' | '`')) => {
            r#"text goes in straight double quotes, as in "main""#
        }
        (_, Some('=')) => "a key is followed by a colon and not `=`, as in `min_level: 5`",
        (_, Some(';')) => "values are separated by commas and not `;`",
        (_, Some('\u{a0}')) => "there is a no-break space, as in text from a web page: retype it",
        (Error::ExpectedIdentifier, Some('"')) => "a key or a choice has no quotes: remove them",
        (_, Some(_)) if let Some(example) = example() => {
            return Some(format!("this cannot be read: write it like `{example}`"));
        }
        (Error::ExpectedStructLike | Error::ExpectedNamedStructLike(_), _)
        | (Error::ExpectedDifferentStructName { .. }, _) => {
            r#"keys go in round brackets, as in `(id: "main")`"#
        }
        (Error::ExpectedIdentifier, Some(',')) => "there is a comma too many: remove it",
        (Error::ExpectedString, _) => r#"expected text in double quotes, as in "main""#,
        (Error::ExpectedArray, _) => r#"expected a list in square brackets, as in ["shiny"]"#,
        (Error::ExpectedMap, _) => r#"expected names and values in braces, as in {"shiny": 4}"#,
        (Error::ExpectedBoolean, _) => "expected `true` or `false`, without quotes",
        (Error::ExpectedInteger | Error::ExpectedFloat, Some('"')) => {
            "a number has no quotes: remove them"
        }
        (Error::ExpectedComma, Some('.')) if follows_digit => "expected a whole number",
        (Error::ExpectedComma | Error::InvalidIntegerDigit { .. }, Some(next))
            if follows_digit && !is_key && (next.is_alphabetic() || next == '%') =>
        {
            "a number has no unit: write it alone, with a length of time in seconds"
        }
        (Error::ExpectedComma, Some(')' | ']' | '}')) => "this bracket closes one of another kind",
        (Error::ExpectedComma | Error::ExpectedStructLikeEnd, None) | (Error::Eof, _) => {
            "the file ends too early: close each bracket"
        }
        (Error::ExpectedComma, _) => "a comma is missing before this",
        (Error::IntegerOutOfBounds, _) => "the number is negative, or too large",
        (Error::TrailingCharacters, _) => {
            "this comes after the bracket that closes the file: move it inside, or remove it"
        }
        (Error::ExpectedStringEnd, _) => "a double quote is not closed",
        _ => return None,
    };
    Some(advice.into())
}

const COMMENT: &str = "a comment starts with `//` and not `#`";

/// The example for the key whose value `before` ends in.
fn example_for_last_key(before: &str, sections: &[Section]) -> Option<&'static str> {
    let (start, value) = before.rsplit_once(':')?;
    let key = start
        .rsplit(|it: char| !it.is_alphanumeric() && it != '_')
        .next()?;
    let mut entries = sections.iter().flat_map(|section| section.keys).copied();
    let example = entries.find(|entry| entry.split_once(':').is_some_and(|it| it.0 == key));
    example.filter(|_| !value.contains(','))
}

/// Says where the key belongs, or else names the nearest. Only a few keys are listed in full.
fn unknown_key(found: &str, known: &[&str], sections: &[Section]) -> String {
    const MAX_LISTED: usize = 10;
    let is_found = |entry: &&str| entry.split(':').next() == Some(found);
    if let Some(Section { place, .. }) = sections.iter().find(|it| it.keys.iter().any(is_found)) {
        return format!("unknown key `{found}` here: it belongs {place}");
    }
    let typed = found.to_lowercase().replace('_', "");
    let extends = |key: &&str| {
        let key = key.replace('_', "");
        typed.len() > 3 && (key.starts_with(&typed) || key.ends_with(&typed))
    };
    let keys = known.iter().copied();
    let near = text::similar(found, keys.clone());
    let near = near.or_else(|| text::nearest(found, keys.clone().filter(extends)));
    match (near, text::nearest(found, keys)) {
        (Some(key), _) => format!("unknown key `{found}`: did you mean `{key}`?"),
        (None, Some(key)) if known.len() > MAX_LISTED => {
            format!("unknown key `{found}`: remove it, unless you meant `{key}`")
        }
        (None, _) => format!("unknown key `{found}`: here, use {}", list(known)),
    }
}

fn list(names: &[&str]) -> String {
    match names {
        [] => "none".into(),
        [only] => format!("`{only}`"),
        [first @ .., last] => format!("`{}` or `{last}`", first.join("`, `")),
    }
}
