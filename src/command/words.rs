//! Takes a command's arguments one at a time.

use std::str::FromStr;

const QUOTES: [char; 3] = ['"', '“', '”'];

/// What is left of a line. Double quotes keep the spaces in an id.
pub(super) struct Words<'a>(pub &'a str);

impl<'a> Iterator for Words<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        let text = self.0.trim_start();
        let quoted = text.strip_prefix(QUOTES);
        let word;
        (word, self.0) = quoted
            .and_then(|inside| inside.split_once(QUOTES))
            .or_else(|| text.split_once(char::is_whitespace))
            .unwrap_or((text, ""));
        (!text.is_empty()).then_some(word)
    }
}

/// Each gives `None` if the line does not fit.
impl<'a> Words<'a> {
    pub fn required<T: FromStr>(&mut self) -> Option<T> {
        self.next()?.parse().ok()
    }

    pub fn optional<T: FromStr>(&mut self) -> Option<Option<T>> {
        self.next().map(str::parse).transpose().ok()
    }

    /// A number from 1, which is also the default.
    pub fn page(&mut self) -> Option<usize> {
        Some(self.optional()?.unwrap_or(1)).filter(|page| *page > 0)
    }

    /// Whether this word comes next, if any does.
    pub fn flag(&mut self, flag: &str) -> Option<bool> {
        self.next().map_or(Some(false), |word| {
            word.eq_ignore_ascii_case(flag).then_some(true)
        })
    }

    /// All that is left, as it was typed.
    pub fn rest(&mut self) -> Option<&'a str> {
        Some(std::mem::take(&mut self.0).trim()).filter(|rest| !rest.is_empty())
    }
}
