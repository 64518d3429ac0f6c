//! How values become the bodies of rows.

use std::{cell::Cell, error::Error, fmt::Display};

use serde::{Serialize, de::DeserializeOwned};

use super::error::{Result, StoreError};

/// An event or a request. Several are stored in one row, because rows cost far more than bytes.
pub(crate) trait Stored: Sized + 'static {
    fn encode<'a>(items: impl Iterator<Item = &'a Self>) -> Vec<u8>;

    /// Reads the items of a row whose positions are wanted.
    fn decode(
        row: &[u8],
        is_wanted: impl Fn(usize) -> bool,
    ) -> std::result::Result<Vec<Self>, Box<dyn Error>>;
}

/// Stores a type's rows as JSON arrays.
macro_rules! stored_as_json {
    ($type:ty) => {
        impl $crate::store::Stored for $type {
            fn encode<'a>(items: impl Iterator<Item = &'a Self>) -> Vec<u8> {
                $crate::store::to_json(&Vec::from_iter(items)).into_bytes()
            }

            fn decode(
                row: &[u8],
                is_wanted: impl Fn(usize) -> bool,
            ) -> std::result::Result<Vec<Self>, Box<dyn std::error::Error>> {
                let items = serde_json::from_slice::<Vec<Self>>(row)?.into_iter();
                let wanted = items.enumerate().filter(|item| is_wanted(item.0));
                Ok(wanted.map(|item| item.1).collect())
            }
        }
    };
}
pub(crate) use stored_as_json;

/// Writing into one buffer and copying the result is cheaper than growing a new one each time.
pub(crate) fn to_json(value: &(impl Serialize + ?Sized)) -> String {
    thread_local!(static BUFFER: Cell<Vec<u8>> = const { Cell::new(Vec::new()) });
    let mut buffer = BUFFER.take();
    buffer.clear();
    serde_json::to_writer(&mut buffer, value).expect("stored types are plain data with text keys");
    let json = str::from_utf8(&buffer).expect("JSON is UTF-8").to_owned();
    BUFFER.set(buffer);
    json
}

/// `place` names the row if it cannot be read.
pub(super) fn from_json<T: DeserializeOwned>(body: &str, place: impl Display) -> Result<T> {
    serde_json::from_str(body).map_err(|error| unreadable(place, error))
}

pub(super) fn unreadable(place: impl Display, error: impl Display) -> StoreError {
    StoreError::Corrupt(format!("{place}: {error}"))
}
