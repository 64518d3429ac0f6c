//! One copy of the values that most tickets repeat, such as their list of regions.

use std::{hash::Hash, sync::Arc};

use foldhash::HashSet;
use parking_lot::Mutex;

/// Hands out one `Arc` for equal values, and forgets those that nobody holds.
pub(super) struct Interner<T>(Mutex<Option<HashSet<Arc<T>>>>);

impl<T: Eq + Hash> Interner<T> {
    pub(super) const fn new() -> Self {
        Self(Mutex::new(None))
    }

    pub(super) fn share(&self, value: T) -> Arc<T> {
        let mut values = self.0.lock();
        let values = values.get_or_insert_default();
        if let Some(shared) = values.get(&value) {
            return shared.clone();
        }
        if values.len() == values.capacity() {
            values.retain(|shared| Arc::strong_count(shared) > 1);
            // Room for as many again keeps the sweeps rare.
            values.reserve(values.len());
        }
        let shared = Arc::new(value);
        values.insert(shared.clone());
        shared
    }
}

impl<T: Eq + Hash> Interner<Vec<T>> {
    /// A list of more than `longest` is about to be refused, so it is not kept until the next sweep.
    pub(super) fn share_list(&self, list: Vec<T>, longest: usize) -> Arc<Vec<T>> {
        match list.len() <= longest {
            true => self.share(list),
            false => Arc::new(list),
        }
    }
}

/// Defines a checked, lower-case name that takes one pointer in a ticket.
macro_rules! interned_name {
    ($(#[$attribute:meta])* $name:ident) => {
        $(#[$attribute])*
        #[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
        #[serde(try_from = "String")]
        pub struct $name(std::sync::Arc<String>);

        impl $name {
            /// Checks `name`: 1 to 128 bytes, and no control characters.
            pub fn new(name: impl AsRef<str>) -> Result<Self, $crate::InvalidId> {
                static NAMES: interner::Interner<String> = interner::Interner::new();
                let name = name.as_ref().trim().to_lowercase();
                $crate::text::check_id(&name)?;
                Ok(Self(NAMES.share(name)))
            }

            /// The name as text.
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl TryFrom<String> for $name {
            type Error = $crate::InvalidId;

            fn try_from(name: String) -> Result<Self, Self::Error> {
                Self::new(name)
            }
        }
    };
}
pub(super) use interned_name;
