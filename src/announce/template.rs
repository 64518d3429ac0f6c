//! Texts with `{placeholders}`.

use serde::Deserialize;

/// An operator's text. `{{` and `}}` stand for braces.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Template(Vec<Piece>);

#[derive(Clone, Debug, PartialEq)]
enum Piece {
    Text(String),
    Placeholder(String),
}

impl Template {
    pub fn placeholders(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|piece| match piece {
            Piece::Text(_) => None,
            Piece::Placeholder(name) => Some(name.as_str()),
        })
    }

    /// Replaces each placeholder with its value. Braces in a value stay as they are.
    pub fn fill(&self, value: impl Fn(&str) -> String) -> String {
        let piece = |piece: &Piece| match piece {
            Piece::Text(text) => text.clone(),
            Piece::Placeholder(name) => value(name),
        };
        self.0.iter().map(piece).collect()
    }
}

impl TryFrom<String> for Template {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if text.trim().is_empty() {
            return Err("the text is empty: write one, or remove the key");
        }
        let mut pieces = Vec::new();
        let mut rest = text.as_str();
        while let Some(at) = rest.find(['{', '}']) {
            let (before, brace, after) = (&rest[..at], &rest[at..=at], &rest[at + 1..]);
            pieces.push(Piece::Text(before.into()));
            if let Some(after) = after.strip_prefix(brace) {
                pieces.push(Piece::Text(brace.into()));
                rest = after;
            } else if let ("{", Some((name, after))) = (brace, after.split_once('}')) {
                pieces.push(Piece::Placeholder(name.trim().to_lowercase()));
                rest = after;
            } else {
                return Err("a brace has no partner: close it, or write it twice to show it");
            }
        }
        pieces.push(Piece::Text(rest.into()));
        Ok(Self(pieces))
    }
}
