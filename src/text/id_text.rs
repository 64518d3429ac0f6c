//! The text of an id, kept where it costs least.

use std::{
    cmp::Ordering,
    hash::{Hash, Hasher},
    sync::Arc,
};

use arrayvec::ArrayString;

/// Ids are mostly UUIDs, which have 36 bytes, and are mostly used as keys. Keeping that much
/// inline spares an allocation for each id, and a cache miss for each comparison.
#[derive(Clone)]
pub(crate) enum IdText {
    Inline(ArrayString<40>),
    Shared(Arc<str>),
}

impl IdText {
    pub fn new(text: &str) -> Self {
        ArrayString::from(text).map_or_else(|_| Self::Shared(text.into()), Self::Inline)
    }

    #[inline]
    pub fn as_str(&self) -> &str {
        match self {
            Self::Inline(text) => text,
            Self::Shared(text) => text,
        }
    }
}

impl PartialEq for IdText {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

impl Eq for IdText {}

impl PartialOrd for IdText {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for IdText {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        self.as_str().cmp(other.as_str())
    }
}

impl Hash for IdText {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_str().hash(state);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_and_short_ids_sort_as_their_texts_do() {
        let texts = ["a".repeat(41), "b".repeat(40), "c".repeat(128), "d".into()];
        let ids = texts.each_ref().map(|text| IdText::new(text));
        assert!(ids.is_sorted());
        assert_eq!(ids.each_ref().map(IdText::as_str), texts);
    }
}
