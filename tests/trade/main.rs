//! Trading, on a minimal App with a virtual clock.

mod matching;
mod table;
