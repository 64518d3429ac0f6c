//! Validated ids, and helpers for text that users type.

mod id_text;

use std::{
    borrow::Cow,
    cmp::Reverse,
    fmt::{self, Write},
    marker::PhantomData,
    str::FromStr,
};

pub(crate) use self::id_text::IdText;

/// The most bytes in an id of any kind.
pub const MAX_ID_BYTES: usize = 128;

/// Why a text cannot be an id.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InvalidId {
    /// It has no characters.
    #[error("an id cannot be empty")]
    Empty,
    /// It is over [`MAX_ID_BYTES`].
    #[error("an id can have at most {MAX_ID_BYTES} bytes")]
    TooLong,
    /// It holds a line break, an escape or the like.
    #[error("an id cannot hold control characters")]
    ControlCharacter,
}

pub(crate) fn check_id(id: &str) -> Result<(), InvalidId> {
    if id.is_empty() {
        Err(InvalidId::Empty)
    } else if id.len() > MAX_ID_BYTES {
        Err(InvalidId::TooLong)
    } else if !is_plain_ascii(id) && id.chars().any(is_control) {
        Err(InvalidId::ControlCharacter)
    } else {
        Ok(())
    }
}

/// Most ids are, and this check takes many bytes at a time.
fn is_plain_ascii(text: &str) -> bool {
    (text.bytes()).fold(true, |plain, byte| plain & matches!(byte, b' '..=b'~'))
}

/// The canonical form of a name that ignores case. Most are in it already, and are not copied.
pub(crate) fn trim_and_lower(name: &str) -> Cow<'_, str> {
    let name = name.trim();
    match name
        .bytes()
        .any(|byte| byte.is_ascii_uppercase() || !byte.is_ascii())
    {
        true => name.to_lowercase().into(),
        false => name.into(),
    }
}

/// Defines a text id that is checked wherever it comes from, and is cheap to clone.
///
/// `$canonical` maps the text as typed to the text as compared and stored.
macro_rules! text_id {
    ($(#[$attribute:meta])* $name:ident) => {
        $crate::text::text_id!($(#[$attribute])* $name, std::convert::identity);
    };
    ($(#[$attribute:meta])* $name:ident, $canonical:expr) => {
        $(#[$attribute])*
        #[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, bevy_reflect::Reflect)]
        #[reflect(opaque, Clone, Debug, PartialEq, Hash)]
        pub struct $name($crate::text::IdText);

        impl $name {
            /// Checks `id`: 1 to 128 bytes, and no control characters.
            pub fn new(id: impl AsRef<str>) -> Result<Self, $crate::text::InvalidId> {
                let id = $canonical(id.as_ref());
                $crate::text::check_id(&id)?;
                Ok(Self($crate::text::IdText::new(&id)))
            }

            /// The id as text.
            #[inline]
            pub fn as_str(&self) -> &str {
                self.0.as_str()
            }
        }

        // A derived `Serialize` would write RON that cannot be read back: `("main")`.
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.as_str())
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_str($crate::text::IdVisitor(std::marker::PhantomData))
            }
        }

        impl TryFrom<smol_str::SmolStr> for $name {
            type Error = $crate::text::InvalidId;

            fn try_from(id: smol_str::SmolStr) -> Result<Self, Self::Error> {
                Self::new(id)
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::text::InvalidId;

            fn from_str(id: &str) -> Result<Self, Self::Err> {
                Self::new(id)
            }
        }

        impl From<u64> for $name {
            fn from(number: u64) -> Self {
                Self($crate::text::IdText::new(&number.to_string()))
            }
        }

        impl From<uuid::Uuid> for $name {
            fn from(uuid: uuid::Uuid) -> Self {
                let mut buffer = uuid::Uuid::encode_buffer();
                Self($crate::text::IdText::new(uuid.hyphenated().encode_lower(&mut buffer)))
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Debug::fmt(self.as_str(), f)
            }
        }
    };
}
pub(crate) use text_id;

/// Reads an id straight from the deserializer's text, with no `String` in between.
pub(crate) struct IdVisitor<Id>(pub PhantomData<Id>);

impl<Id: FromStr<Err = InvalidId>> serde::de::Visitor<'_> for IdVisitor<Id> {
    type Value = Id;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_str<E: serde::de::Error>(self, text: &str) -> Result<Id, E> {
        text.parse().map_err(E::custom)
    }
}

/// A length of time to the second, such as `2h 5m 9s`.
#[cfg(feature = "matchmaking")]
pub(crate) fn spoken_length(time: std::time::Duration) -> String {
    let seconds = time.as_secs().cast_signed();
    format!("{:#}", jiff::SignedDuration::from_secs(seconds))
}

/// Shows a text with its control characters escaped, so that it cannot command a terminal or forge
/// a line of a log or a chat.
#[derive(Clone, Copy, Debug)]
pub struct Printable<'a>(pub &'a str);

impl fmt::Display for Printable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|character| {
            if is_control(character) {
                write!(f, "{}", character.escape_default())
            } else {
                f.write_char(character)
            }
        })
    }
}

/// Also true for the Unicode characters that break a line or change the direction of the text.
pub(crate) fn is_control(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The one of the `known` names that is spelt most like `typed`, for a "did you mean" hint.
///
/// A comparison costs the product of two lengths, so there is no hint if the names are very long.
pub(crate) fn nearest<'a>(
    typed: &str,
    known: impl Iterator<Item = &'a str> + Clone,
) -> Option<&'a str> {
    const MAX_STEPS: usize = 1 << 19;
    let known_bytes: usize = known.clone().map(str::len).sum();
    if known_bytes.saturating_mul(typed.len()) > MAX_STEPS {
        return None;
    }
    // Of two that are as near, the one that starts alike for longer is the likelier.
    let alike = |name: &str| {
        name.bytes()
            .zip(typed.bytes())
            .take_while(|(a, b)| a == b)
            .count()
    };
    known.min_by_key(|name| {
        (
            strsim::osa_distance(name, typed),
            Reverse(alike(name)),
            *name,
        )
    })
}

/// The [`nearest`] name, if at most a third of `typed` differs from it.
pub(crate) fn similar<'a>(
    typed: &str,
    known: impl Iterator<Item = &'a str> + Clone,
) -> Option<&'a str> {
    nearest(typed, known).filter(|name| 3 * strsim::osa_distance(name, typed) <= typed.len().max(3))
}

/// The [`nearest`] name, if `typed` is so like it that it is probably a slip of the hand.
pub(crate) fn misspelt<'a>(
    typed: &str,
    known: impl Iterator<Item = &'a str> + Clone,
) -> Option<&'a str> {
    let slips = if typed.len() < 8 { 1 } else { 2 };
    nearest(typed, known).filter(|name| strsim::osa_distance(name, typed) <= slips)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_are_bounded_and_plain() {
        assert_eq!(check_id(""), Err(InvalidId::Empty));
        assert_eq!(check_id(&"a".repeat(128)), Ok(()));
        assert_eq!(check_id(&"a".repeat(129)), Err(InvalidId::TooLong));
        assert_eq!(check_id("a\0b"), Err(InvalidId::ControlCharacter));
    }

    #[test]
    fn control_codes_are_shown_as_text() {
        let shown = Printable("é\x1b[2J\n\u{202e}").to_string();
        assert_eq!(shown, r"é\u{1b}[2J\n\u{202e}");
    }
}
