//! Seeded mutations of valid input, for the parsers of settings, wishes and HTTP requests.
//!
//! Whatever is accepted must be usable, and whatever is refused must be told why.

mod http;
mod mutation;
mod opening_hours;
mod requirements;
mod service_file;
mod wishes;

use std::{cell::Cell, fmt::Debug};

use bevy_wonder::ConfigError;
use proptest::strategy::Strategy;

use crate::damage::check;

/// `is_accepted` makes its assertions, and tells which way the parser went. A run that only ever
/// goes one way has tested little, so that fails too.
fn fuzz<S: Strategy<Value: Debug>>(
    parser: &str,
    cases: u32,
    inputs: S,
    is_accepted: impl Fn(S::Value) -> bool,
) {
    let counts = [Cell::new(0), Cell::new(0)];
    check(cases, inputs, |input| {
        counts[usize::from(is_accepted(input))].update(|count| count + 1);
    });
    let [refused, accepted] = counts.map(Cell::into_inner);
    println!("{parser}: {accepted} accepted, {refused} refused");
    assert!(accepted > 0 && refused > 0);
}

/// It must be safe to print to a terminal.
#[track_caller]
fn assert_is_one_line(message: &str) {
    assert!(
        !message.is_empty() && !message.contains(char::is_control),
        "{message:?}"
    );
}

#[track_caller]
fn assert_points_into(file: &str, error: &ConfigError) {
    assert_is_one_line(&error.to_string());
    if let Some((line, column)) = error.position() {
        let text = file.split('\n').nth(line - 1).expect("the line is there");
        assert!((1..=text.chars().count() + 1).contains(&column), "{error}");
    }
}
