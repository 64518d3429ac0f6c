//! Reads a HOCON file, with its substitutions and the local files that it includes.

use std::{fs::File, io::Read, path::Path};

use anyhow::{Context, anyhow, ensure};
use bevy_wonder::{MAX_CONFIG_BYTES, Printable};
use hocon_rs::{
    Config, Error,
    parser::{HoconParser, read::StrRead},
};
use serde_json::Value;

/// The parser is built without its `urls_includes` feature, so it has no way to fetch one.
pub fn read(path: &Path) -> anyhow::Result<Value> {
    let file = path.display();
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|opened| {
            opened
                .take(MAX_CONFIG_BYTES as u64 + 1)
                .read_to_end(&mut bytes)
        })
        .with_context(|| format!("cannot read {file}"))?;
    ensure!(
        bytes.len() <= MAX_CONFIG_BYTES,
        "{file} has over {MAX_CONFIG_BYTES} bytes"
    );
    let text =
        str::from_utf8(&bytes).map_err(|_| anyhow!("{file} is not UTF-8: save it as UTF-8"))?;
    ensure!(
        text.contains('\n') || !text.trim_end().contains('\r'),
        "{file} ends its lines with CR alone: save it with LF or CRLF"
    );

    Config::parse_file(path, None).map_err(|error| {
        let line = faulty_line(text, &error).map(|line| format!(", near line {line}"));
        anyhow!(
            "{file}{}: {}",
            line.unwrap_or_default(),
            Printable(&explain(&error))
        )
    })
}

fn explain(error: &Error) -> String {
    match error {
        Error::Include { inclusion, error } => format!("`{inclusion}`: {}", explain(error)),
        Error::UrlsIncludesDisabled => {
            "a URL is never followed: save the file and include the copy".into()
        }
        Error::UnexpectedToken {
            expected,
            found_beginning,
        } => {
            format!(
                "expected {expected}, found `{}`",
                found_beginning.escape_ascii()
            )
        }
        Error::Eof => "the file ends inside a bracket or a quote".into(),
        other => other.to_string(),
    }
}

/// The parser's errors have no place, so this looks for the fewest lines that fail in the same way.
fn faulty_line(text: &str, error: &Error) -> Option<usize> {
    let fails = |end: usize| {
        let parsed = HoconParser::new(StrRead::new(&text[..end])).parse();
        parsed.is_err_and(|other| other.to_string() == error.to_string())
    };
    let ends = Vec::from_iter(text.match_indices('\n').map(|(end, _)| end + 1));
    fails(text.len()).then(|| 1 + ends.partition_point(|&end| !fails(end)))
}
