//! Finds where in a RON text a value was written.

use std::{borrow::Cow, fmt};

use foldhash::HashMap;
use ron::value::RawValue;
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};

use super::syntax::options;

/// One step from a value to a part of it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Step {
    Field(Cow<'static, str>),
    Index(usize),
}

impl From<&'static str> for Step {
    fn from(field: &'static str) -> Self {
        Self::Field(field.into())
    }
}

impl From<usize> for Step {
    fn from(index: usize) -> Self {
        Self::Index(index)
    }
}

/// The steps to a value: `place!["channels", 2, "min_level"]`.
macro_rules! place {
    ($($step:expr),*) => { vec![$($crate::config::Step::from($step)),*] };
}
pub(crate) use place;

/// Finds the positions of values in one text.
pub(super) struct Locator<'a> {
    text: &'a str,
    /// The parts of each list or struct that has been parsed, by its offset. A file can have many
    /// warnings, and parsing it again for each would take too long.
    parts: HashMap<usize, Vec<(Step, &'a RawValue)>>,
}

impl<'a> Locator<'a> {
    pub fn new(text: &'a str) -> Self {
        let parts = HashMap::default();
        Self { text, parts }
    }

    /// The line and column of the value at `place`. If the file leaves that value out, they are
    /// those of the nearest value around it.
    pub fn position(&mut self, place: &[Step]) -> (usize, usize) {
        // Each part borrows from the text, so its address gives its offset.
        let offset_of = |part: &str| part.as_ptr().addr() - self.text.as_ptr().addr();
        let mut found: Option<&RawValue> = None;
        for step in place {
            let value = found.map_or(self.text, RawValue::get_ron);
            let parts = self.parts.entry(offset_of(value));
            let parts = parts.or_insert_with(|| parse_parts(value, step).unwrap_or_default());
            match parts.iter().find(|(key, _)| key == step) {
                Some(&(_, part)) => found = Some(part),
                None => break,
            }
        }
        // Trimming parses the whole value, so only the innermost one is trimmed.
        let before = &self.text[..found.map_or(0, |value| offset_of(value.trim().get_ron()))];
        let line = before.rsplit('\n').next().unwrap_or_default();
        (before.matches('\n').count() + 1, line.chars().count() + 1)
    }
}

/// The items of a list or the fields of a struct, whichever `step` leads into.
fn parse_parts<'a>(value: &'a str, step: &Step) -> Option<Vec<(Step, &'a RawValue)>> {
    Some(match step {
        Step::Index(_) => {
            let items: Vec<&RawValue> = options().from_str(value).ok()?;
            (0..).map(Step::Index).zip(items).collect()
        }
        Step::Field(_) => {
            let Fields(fields) = options().from_str(value).ok()?;
            let fields = fields.into_iter();
            fields
                .map(|(name, value)| (Step::Field(name.into()), value))
                .collect()
        }
    })
}

/// The fields of any struct, with their values left unparsed.
#[derive(Default)]
struct Fields<'a>(Vec<(String, &'a RawValue)>);

impl<'a> Deserialize<'a> for Fields<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

impl<'a> Visitor<'a> for Fields<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a struct")
    }

    fn visit_map<M: MapAccess<'a>>(mut self, mut map: M) -> Result<Self, M::Error> {
        while let Some(field) = map.next_entry()? {
            self.0.push(field);
        }
        Ok(self)
    }
}
