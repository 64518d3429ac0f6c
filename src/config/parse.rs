//! From a file's bytes to checked settings, or to an error that says where and what to do.

use std::{
    fmt::{self, Display},
    path::{Path, PathBuf},
};

use ron::{
    Options,
    error::{Span, SpannedError},
    extensions::Extensions,
};

use super::{Config, Step, place::position};
use crate::text::Printable;

/// The most bytes in a config file.
pub const MAX_CONFIG_BYTES: usize = 1 << 20;

/// How deep a file's brackets may nest, at the least; real files need about six levels.
const MAX_NESTING: usize = 32;

/// What is wrong with a config, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct ConfigError {
    file: Option<PathBuf>,
    position: Option<(usize, usize)>,
    message: String,
}

impl ConfigError {
    pub(crate) fn new(message: impl Display) -> Self {
        Self {
            file: None,
            position: None,
            message: message.to_string(),
        }
    }

    /// Names the file that the error is in.
    #[must_use]
    pub fn in_file(mut self, file: impl AsRef<Path>) -> Self {
        self.file = Some(file.as_ref().into());
        self
    }

    /// The line and column, both counted from 1.
    pub fn position(&self) -> Option<(usize, usize)> {
        self.position
    }

    /// What is wrong, without the place.
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl Display for ConfigError {
    /// `file:line:column: message`, with as much of the place as is known.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(file) = &self.file {
            write!(f, "{}:", file.display())?;
        }
        if let Some((line, column)) = self.position {
            write!(f, "{line}:{column}:")?;
        }
        let placed = self.file.is_some() || self.position.is_some();
        write!(
            f,
            "{}{}",
            if placed { " " } else { "" },
            Printable(&self.message)
        )
    }
}

/// A well-formed value that is wrong. The message says how to mend it.
#[derive(Clone, Debug)]
pub(crate) struct Problem {
    pub place: Vec<Step>,
    pub message: String,
}

impl Problem {
    pub fn new(place: Vec<Step>, message: impl Into<String>) -> Self {
        Self {
            place,
            message: message.into(),
        }
    }
}

pub(crate) fn parse<C: Config>(bytes: &[u8]) -> Result<C, ConfigError> {
    if bytes.len() > MAX_CONFIG_BYTES {
        let limit = format!("a config file can have at most {MAX_CONFIG_BYTES} bytes");
        return Err(ConfigError::new(limit));
    }
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    if malformed {
        return Err(ConfigError::new("the file is not UTF-8: save it as UTF-8"));
    }
    let config: C = options()
        .from_str(&text)
        .map_err(|error| explain(&text, &error))?;
    config
        .validate()
        .map_err(|problem| locate(bytes, problem))?;
    Ok(config)
}

fn explain(text: &str, error: &SpannedError) -> ConfigError {
    if text.trim().is_empty() {
        return ConfigError::new("the file is empty");
    }
    // RON ends a comment only at a line feed.
    if text.contains('\r') && !text.contains('\n') {
        return ConfigError::new("the lines end in CR alone: save the file with LF or CRLF");
    }
    // The span is what was read last. If that is a gap or a comment, a wrong token follows it, but
    // a value that its type has turned down lies before it.
    let Span { start, end } = error.span;
    let first = text
        .lines()
        .nth(start.line - 1)
        .and_then(|line| line.chars().nth(start.col - 1));
    let gap = first.is_none_or(|first| first.is_whitespace() || first == '/');
    let at = if gap && !matches!(error.code, ron::Error::Message(_)) {
        end
    } else {
        start
    };
    ConfigError {
        file: None,
        position: Some((at.line, at.col)),
        message: error.code.to_string(),
    }
}

/// Validates settings that were built in code.
pub(crate) fn checked<C: Config>(config: C) -> Result<C, ConfigError> {
    config
        .validate()
        .map_err(|problem| ConfigError::new(problem.message))?;
    Ok(config)
}

/// Gives a problem its line and column in the file that it came from.
pub(crate) fn locate(bytes: &[u8], problem: Problem) -> ConfigError {
    ConfigError {
        file: None,
        position: Some(position(
            &encoding_rs::UTF_8.decode(bytes).0,
            &problem.place,
        )),
        message: problem.message,
    }
}

pub(super) fn options() -> Options {
    // RON counts a level for each value and for each bracket around it.
    Options::default()
        .with_default_extension(Extensions::IMPLICIT_SOME)
        .with_recursion_limit(2 * MAX_NESTING)
}
