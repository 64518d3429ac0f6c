//! Cuts a long list down to what a chat can show.

use super::phrase::{Phrase, Wording, phrase};

pub(super) const PAGE_LINES: usize = 8;
/// A list that has no pages stops here.
pub(super) const MAX_LINES: usize = 40;

/// The first lines, and a count of the rest.
pub(super) fn abridged(mut all: impl Iterator<Item = Phrase>) -> Vec<Phrase> {
    let mut lines = Vec::from_iter(all.by_ref().take(MAX_LINES));
    let more = all.count();
    lines.extend((more > 0).then(|| phrase!("more", count = more)));
    lines
}

/// One page of a list of `items` lines.
pub(super) struct Page {
    number: usize,
    pages: usize,
    items: usize,
}

impl Page {
    /// A page past the end is the last one.
    pub fn new(wanted: usize, items: usize) -> Self {
        let pages = items.div_ceil(PAGE_LINES);
        let number = wanted.min(pages).max(1);
        Self {
            number,
            pages,
            items,
        }
    }

    /// One page of `items`, under the title of their `kind`.
    pub fn of<T>(kind: &str, items: &[T], page: usize, line: impl Fn(&T) -> Phrase) -> Vec<Phrase> {
        let page = Self::new(page, items.len());
        let shown = items.iter().skip(page.skipped()).take(PAGE_LINES);
        page.titled(kind, shown.map(line))
    }

    /// How many lines the earlier pages hold.
    pub fn skipped(&self) -> usize {
        (self.number - 1) * PAGE_LINES
    }

    pub fn titled(&self, kind: &str, lines: impl Iterator<Item = Phrase>) -> Vec<Phrase> {
        if self.items == 0 {
            return vec![phrase!(format!("{kind}.none"))];
        }
        let key = format!("{kind}.title");
        let title = phrase!(
            key,
            count = self.items,
            page = self.number,
            pages = self.pages
        );
        [title].into_iter().chain(lines).collect()
    }
}
