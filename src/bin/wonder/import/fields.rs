//! Applies the keys of a HOCON object to a config type's defaults.
//!
//! The defaults say which keys exist and what each takes, so no list of keys is kept here.

use std::{collections::BTreeMap, fmt::Display, str::FromStr};

use anyhow::anyhow;
use bevy_wonder::Printable;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Map, Number, Value};

/// The keys of one object that have not been taken yet.
pub struct Fields {
    /// The file and the entry, for messages.
    location: String,
    /// Each key as it was written, and its value, by the key's [normalised](normalize) form.
    values: BTreeMap<String, (String, Value)>,
}

impl Fields {
    pub fn new(location: impl Into<String>, object: Value) -> anyhow::Result<Self> {
        let mut fields = Self {
            location: location.into(),
            values: BTreeMap::new(),
        };
        let Value::Object(object) = object else {
            return Err(fields.error("expected keys in { }"));
        };
        for (key, value) in object.into_iter().filter(|(_, value)| !value.is_null()) {
            if let Some((other, _)) = fields.values.insert(normalize(&key), (key.clone(), value)) {
                return Err(fields.error(format!("`{other}` and `{key}` are one key: remove one")));
            }
        }
        Ok(fields)
    }

    pub fn id<T: FromStr<Err: Display>>(&self) -> anyhow::Result<T> {
        let id = self
            .id_text()
            .ok_or_else(|| self.error("it needs an `id`"))?;
        id.parse().map_err(|error| self.error(error))
    }

    /// Takes the list of objects under `key`. Messages call each a `noun`.
    pub fn take_entries(&mut self, key: &str, noun: &str) -> anyhow::Result<Vec<Self>> {
        let Some((_, Value::Array(entries))) = self.values.remove(&normalize(key)) else {
            return Err(self.error(format!(
                "expected a list, as in `{key} = [{{ id = \"main\" }}]`"
            )));
        };
        let entries = (1..).zip(entries).map(|(number, entry)| {
            let mut entry = Self::new(format!("{}, {noun} {number}", self.location), entry)?;
            if let Some(id) = entry.id_text().filter(|id| !id.is_empty()) {
                entry.location = format!("{}, {noun} `{id}`", self.location);
            }
            Ok(entry)
        });
        entries.collect()
    }

    pub fn take_texts(&mut self, key: &str) -> anyhow::Result<Vec<String>> {
        let Some((key, value)) = self.values.remove(&normalize(key)) else {
            return Ok(Vec::new());
        };
        texts(&value)
            .ok_or_else(|| self.error(format!("`{key}` takes a list of texts, not {value}")))
    }

    /// Sets each key that `defaults` has, and adds a warning for each other key.
    pub fn apply_to<T: Serialize + DeserializeOwned>(
        self,
        defaults: T,
        warnings: &mut Vec<String>,
    ) -> anyhow::Result<T> {
        let mut settings = serde_json::to_value(defaults)?;
        for (key, value) in self.values.values() {
            let Some((name, slot)) = settings.as_object_mut().and_then(|all| find(all, key)) else {
                warnings.push(format!(
                    "{}: left out `{key}`, which has no counterpart",
                    self.location
                ));
                continue;
            };
            let wrong = |why: &dyn Display| self.error(format!("`{key}` cannot be {value}: {why}"));
            *slot = coerce(name, slot, value).map_err(|kind| wrong(&format!("expected {kind}")))?;
            T::deserialize(&settings).map_err(|error| wrong(&error))?;
        }
        Ok(serde_json::from_value(settings)?)
    }

    fn id_text(&self) -> Option<String> {
        text(&self.values.get("id")?.1)
    }

    fn error(&self, message: impl Display) -> anyhow::Error {
        anyhow!("{}", Printable(&format!("{}: {message}", self.location)))
    }
}

/// A name without case or separators, which makes `pool-id`, `poolId` and `pool_id` one.
fn normalize(name: &str) -> String {
    name.replace(['-', '_', ' '], "").to_lowercase()
}

fn find<'a>(
    settings: &'a mut Map<String, Value>,
    key: &str,
) -> Option<(&'a String, &'a mut Value)> {
    settings
        .iter_mut()
        .find(|(name, _)| normalize(name) == normalize(key))
}

/// Gives `value` the type of `default`, as HOCON lets a reader do, or says what was expected.
fn coerce(name: &str, default: &Value, value: &Value) -> Result<Value, &'static str> {
    let scalar = text(value);
    match default {
        Value::Bool(_) => match scalar.map(|word| normalize(&word)).as_deref() {
            Some("true" | "yes" | "on") => Ok(true.into()),
            Some("false" | "no" | "off") => Ok(false.into()),
            _ => Err("true or false"),
        },
        _ if default.is_number() || name.ends_with("_seconds") => scalar
            .and_then(|digits| digits.parse::<Number>().ok())
            .map(Value::Number)
            .ok_or("a number"),
        _ if matches!(name, "banding" | "delivery") => {
            scalar.map(|word| normalize(&word).into()).ok_or("a word")
        }
        Value::Array(_) => texts(value).map(Value::from).ok_or("a list of texts"),
        Value::Object(defaults) => {
            let mut settings = defaults.clone();
            for (key, value) in value.as_object().ok_or("keys in { }")? {
                let (name, slot) =
                    find(&mut settings, key).ok_or("only the keys of channels.ron")?;
                *slot = coerce(name, slot, value)?;
            }
            Ok(settings.into())
        }
        // The mod writes an empty text for "none".
        Value::Null if scalar.as_deref() == Some("") => Ok(Value::Null),
        _ => scalar.map(Value::String).ok_or("a text"),
    }
}

fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.trim().to_owned()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

/// A list's texts without the blank ones. A lone text is a list of one.
fn texts(value: &Value) -> Option<Vec<String>> {
    let items = value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice);
    items
        .iter()
        .map(text)
        .filter(|text| text.as_deref() != Some(""))
        .collect()
}
