//! All that is printed passes through here, so that no name can send control codes to a terminal.

use std::{
    fmt::Display,
    io::{self, Write},
};

use bevy_wonder::Printable;
use comfy_table::{Table, presets};
use serde::Serialize;

/// Prints one line. Unlike `println!`, it does not panic when the reader has gone.
pub fn say(line: impl Display) -> io::Result<()> {
    writeln!(io::stdout(), "{}", Printable(&line.to_string()))
}

/// Prints one line on standard error.
pub fn complain(line: impl Display) {
    writeln!(io::stderr(), "{}", Printable(&line.to_string())).ok();
}

/// Prints one JSON value on a line of its own.
pub fn say_json(value: &impl Serialize) -> io::Result<()> {
    writeln!(
        io::stdout(),
        "{}",
        escape_json(&serde_json::to_string(value)?)
    )
}

/// JSON escapes only the first 32 control characters by itself.
pub fn escape_json(json: &str) -> String {
    let mut line = String::new();
    for character in json.chars() {
        if is_shown_as_it_is(character) {
            line.push(character);
        } else {
            line += &format!("\\u{:04x}", u32::from(character));
        }
    }
    line
}

fn is_shown_as_it_is(character: char) -> bool {
    matches!(character, ' '..='~')
        || Printable(&character.to_string())
            .to_string()
            .starts_with(character)
}

/// Prints rows in aligned columns under a header, or `when_empty` if there are none.
pub fn say_table<const COLUMNS: usize>(
    header: [&str; COLUMNS],
    rows: impl IntoIterator<Item = [String; COLUMNS]>,
    when_empty: &str,
) -> io::Result<()> {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).set_header(header);
    for row in rows {
        table.add_row(row.map(|cell| Printable(&cell).to_string()));
    }
    if table.is_empty() {
        return say(when_empty);
    }
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
    }
    table.lines().try_for_each(|line| say(line.trim_end()))
}
