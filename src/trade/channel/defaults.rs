//! The values of the keys that a file leaves out.

/// Keeps a key that is not set out of a written file.
pub(super) fn is_unset<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

pub(super) fn yes() -> bool {
    true
}

pub(super) fn capacity() -> usize {
    500
}

pub(super) fn cooldown() -> f64 {
    60.0
}

pub(super) fn channel_key() -> String {
    "wonder.cooldown.{channel}".into()
}

pub(super) fn global_key() -> String {
    "wonder.cooldown".into()
}

pub(super) fn min_level() -> u32 {
    1
}

pub(super) fn max_level() -> u32 {
    100
}

pub(super) fn generated_levels() -> (u32, u32) {
    (5, 30)
}
