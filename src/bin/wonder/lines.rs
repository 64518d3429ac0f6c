//! Reads text line by line, without holding more than one line in memory.

use std::io::{self, BufRead, BufReader, ErrorKind, Read};

use anyhow::{anyhow, ensure};
use bevy_wonder::bounded::SizeLimit;
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::de::DeserializeOwned;

/// Parses one line of a JSON Lines file. Messages call its object a `noun`.
pub fn parse_object<T: DeserializeOwned>(line: &str, noun: &str) -> anyhow::Result<T> {
    ensure!(
        line.trim_start().starts_with('{'),
        "each line must be one {noun}, as a JSON object"
    );
    serde_json::from_str(line).map_err(|error| {
        // The JSON parser sees one line at a time, so its "line 1" would be misleading.
        let message = error.to_string();
        anyhow!(message.replace(" at line 1 column ", " at column "))
    })
}

/// Turns UTF-16 with a byte-order mark, which PowerShell writes, into UTF-8. Other input is
/// unchanged.
pub fn to_utf8(input: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(input)
}

/// The lines of UTF-8 text. They can end in LF, CRLF or CR.
///
/// A line that is too long, or is not text, gives an error. Reading can go on with the next line.
pub struct Lines<R> {
    input: BufReader<R>,
    limit: SizeLimit,
    /// The last line ended in CR, so an LF that comes next belongs to it.
    after_cr: bool,
    /// The last line was refused for its length, and the rest of it has still to be skipped.
    in_long_line: bool,
}

impl<R: Read> Lines<R> {
    pub fn new(input: R, max_line_bytes: usize) -> Self {
        Self {
            input: BufReader::new(input),
            limit: SizeLimit::new("a line", max_line_bytes as u64),
            after_cr: false,
            in_long_line: false,
        }
    }

    fn read_line(&mut self) -> io::Result<Option<Vec<u8>>> {
        let mut line = Vec::new();
        loop {
            let buffer = self.input.fill_buf()?;
            let Some(&first) = buffer.first() else {
                return Ok((!line.is_empty()).then_some(line));
            };
            if std::mem::take(&mut self.after_cr) && first == b'\n' {
                self.input.consume(1);
                continue;
            }
            let end = buffer.iter().position(|byte| matches!(byte, b'\n' | b'\r'));
            let length = end.unwrap_or(buffer.len());
            self.after_cr = buffer.get(length) == Some(&b'\r');
            if !self.in_long_line {
                line.extend_from_slice(&buffer[..length]);
            }
            self.input.consume(length + usize::from(end.is_some()));
            if let Err(too_long) = self.limit.check(line.len() as u64) {
                self.in_long_line = end.is_none();
                return Err(io::Error::new(ErrorKind::InvalidData, too_long));
            }
            if end.is_some() && !std::mem::take(&mut self.in_long_line) {
                return Ok(Some(line));
            }
        }
    }
}

impl<R: Read> Iterator for Lines<R> {
    /// An error of the kind [`ErrorKind::InvalidData`] is that of one line. Any other is the
    /// input's.
    type Item = io::Result<String>;

    fn next(&mut self) -> Option<Self::Item> {
        let not_text = || {
            let message = "it must be UTF-8 text: save the file as UTF-8";
            io::Error::new(ErrorKind::InvalidData, message)
        };
        let line = self.read_line().transpose()?;
        Some(line.and_then(|bytes| {
            let text = String::from_utf8(bytes).map_err(|_| not_text())?;
            // Any line can start with a byte-order mark, as files may have been joined with `cat`.
            Ok(match text.strip_prefix('\u{feff}') {
                Some(rest) => rest.to_owned(),
                None => text,
            })
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(input: impl Read) -> Vec<String> {
        let shown = |line: io::Result<String>| line.unwrap_or_else(|error| error.to_string());
        Lines::new(to_utf8(input), 8).map(shown).collect()
    }

    #[test]
    fn every_line_ending_and_encoding_gives_the_same_lines() {
        for ending in ["\n", "\r\n", "\r"] {
            let text = ["é", "", "b"].join(ending);
            let marked = format!("\u{feff}{text}{ending}");
            let utf16 = Vec::from_iter(marked.encode_utf16().flat_map(u16::to_le_bytes));
            for file in [text.as_bytes(), marked.as_bytes(), &utf16] {
                assert_eq!(lines(file), ["é", "", "b"], "{file:?}");
            }
        }
    }

    #[test]
    fn a_crlf_that_arrives_in_two_reads_is_one_ending() {
        assert_eq!(lines(b"first\r".chain(&b"\nb"[..])), ["first", "b"]);
    }

    #[test]
    fn a_bad_line_costs_only_itself() {
        for length in [9, 100_000] {
            let file = [&vec![b'x'; length][..], b"\r\n\xe9\n12345678"].concat();
            let expected = [
                "a line can have at most 8 bytes",
                "it must be UTF-8 text: save the file as UTF-8",
                "12345678",
            ];
            assert_eq!(lines(&file[..]), expected);
        }
    }

    #[test]
    fn an_endless_line_is_refused() {
        assert!(Lines::new(io::repeat(b'x'), 8).next().unwrap().is_err());
    }
}
