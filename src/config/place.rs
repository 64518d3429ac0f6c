//! Finds where in a RON text a value was written.

use std::{borrow::Cow, fmt};

use ron::value::RawValue;
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};

use super::parse::options;

/// One step from a value to a part of it.
#[derive(Clone, Debug)]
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

/// The line and column of the value at `place`, or of the nearest one around it that is written out.
pub(super) fn position(text: &str, place: &[Step]) -> (usize, usize) {
    let mut value = text;
    for step in place {
        match part(value, step) {
            Some(part) => value = part.trim().get_ron(),
            None => break,
        }
    }
    // Each part borrows from `text`, so its address gives its offset.
    let before = &text[..value.as_ptr().addr() - text.as_ptr().addr()];
    let line = before.rsplit('\n').next().unwrap_or_default();
    (before.matches('\n').count() + 1, line.chars().count() + 1)
}

fn part<'a>(value: &'a str, step: &Step) -> Option<&'a RawValue> {
    match step {
        Step::Index(index) => {
            let items: Vec<&RawValue> = options().from_str(value).ok()?;
            items.get(*index).copied()
        }
        Step::Field(name) => {
            let Fields(fields) = options().from_str(value).ok()?;
            let field = fields.into_iter().find(|(key, _)| key == name);
            field.map(|(_, value)| value)
        }
    }
}

/// Any struct, with its values left unread.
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
