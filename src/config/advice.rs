//! Says how to mend a RON syntax error. RON's own messages are for Rust programmers, and mislead
//! someone who is used to YAML, JSON or HOCON.

use ron::Error;

use crate::text;

/// `before` and `after` are the two parts of the line, split at the error. With `None`, RON's own
/// message will do.
pub(super) fn advice(error: &Error, before: &str, after: &str) -> Option<String> {
    match error {
        Error::NoSuchStructField {
            expected, found, ..
        } => return Some(unknown_key(found, expected)),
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
        (Error::ExpectedStructLike | Error::ExpectedNamedStructLike(_), _)
        | (Error::ExpectedDifferentStructName { .. }, _) => {
            r#"keys go in round brackets, as in `(id: "main")`"#
        }
        (Error::ExpectedIdentifier, Some('"')) => "a key or a choice has no quotes: remove them",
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
        (Error::ExpectedComma | Error::ExpectedStructLikeEnd | Error::Eof, None) => {
            "the file ends too early: close each bracket"
        }
        (Error::ExpectedComma, _) => "a comma is missing before this",
        (Error::ExpectedStringEnd, _) => "a double quote is not closed",
        _ => return None,
    };
    Some(advice.into())
}

const COMMENT: &str = "a comment starts with `//` and not `#`";

/// Names the nearest key, and lists them all only if none is near.
fn unknown_key(found: &str, known: &[&str]) -> String {
    let typed = found.to_lowercase().replace('_', "");
    let extends = |key: &&str| {
        let key = key.replace('_', "");
        typed.len() > 3 && (key.starts_with(&typed) || key.ends_with(&typed))
    };
    let keys = known.iter().copied();
    let near = text::nearest(found, keys.clone());
    let near = near.filter(|key| 3 * strsim::osa_distance(key, found) <= found.len().max(3));
    match near.or_else(|| text::nearest(found, keys.filter(extends))) {
        Some(key) => format!("unknown key `{found}`: did you mean `{key}`?"),
        None => format!("unknown key `{found}`: here, use {}", list(known)),
    }
}

fn list(names: &[&str]) -> String {
    match names {
        [] => "none".into(),
        [only] => format!("`{only}`"),
        [first @ .., last] => format!("`{}` or `{last}`", first.join("`, `")),
    }
}
