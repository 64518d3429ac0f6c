//! The dialect of RON that config files are written in.

use ron::{Options, extensions::Extensions};

/// Brackets may nest at least this deep. Real files need about six levels.
const MAX_NESTING: usize = 32;

pub(super) fn options() -> Options {
    // RON counts a level for each value and for each bracket around it.
    Options::default()
        .with_default_extension(Extensions::IMPLICIT_SOME)
        .with_recursion_limit(2 * MAX_NESTING)
}
