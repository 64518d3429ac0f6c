//! Parses and validates a config file. An error says where the mistake is, and how to mend it.

use std::{
    fmt::{self, Display},
    path::{Path, PathBuf},
};

use ron::error::{Position, Span, SpannedError};

use super::{
    Config, Step,
    advice::{Section, advice},
    place::Locator,
    syntax::options,
};
use crate::{bounded::SizeLimit, text::Printable};

/// The most bytes in a config file.
pub const MAX_CONFIG_BYTES: usize = SizeLimit::CONFIG.bytes() as usize;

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

    /// What is wrong, without the file, line or column.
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

/// A value that parses but is not allowed. The message says how to mend it.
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
    (SizeLimit::CONFIG.check(bytes.len() as u64)).map_err(ConfigError::new)?;
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    if malformed {
        return Err(ConfigError::new("the file is not UTF-8: save it as UTF-8"));
    }
    let config: C = options()
        .from_str(&text)
        .map_err(|error| explain(&text, &error, C::SECTIONS))?;
    config
        .validate()
        .map_err(|problem| locate(&mut Locator::new(&text), problem))?;
    Ok(config)
}

fn explain(text: &str, error: &SpannedError, sections: &[Section]) -> ConfigError {
    if text.trim().is_empty() {
        return ConfigError::new("the file is empty");
    }
    // RON ends a comment only at a line feed.
    if text.lines().any(|line| line.trim_end().contains('\r')) {
        return ConfigError::new("the lines end in CR alone: save the file with LF or CRLF");
    }
    // RON's span covers what it read last. If that is white space or a comment, a wrong token is at
    // the span's end. But a value that its own type has refused lies before the span.
    let Span { start, end } = error.span;
    let char_at = |at: Position| text.lines().nth(at.line - 1)?.chars().nth(at.col - 1);
    let first = char_at(start);
    let gap = first.is_none_or(|first| first.is_whitespace() || first == '/');
    let is_cut_off = error.code == ron::Error::ExpectedComma
        && end.line >= text.lines().count()
        && char_at(end).is_none();
    let at = if is_cut_off || gap && !matches!(error.code, ron::Error::Message(_)) {
        end
    } else {
        start
    };
    // An editor does not show these, so RON's own message would make no sense.
    let is_invisible = |it: &char| it.is_control() && !it.is_whitespace();
    let message = match char_at(at).filter(is_invisible) {
        Some(character) => format!(
            "there is a control character, U+{:04X}, as in text copied from a terminal: remove it",
            u32::from(character)
        ),
        None => {
            let line = text.lines().nth(at.line - 1).unwrap_or_default();
            let column = line.char_indices().nth(at.col - 1);
            let (before, after) = line.split_at(column.map_or(line.len(), |(offset, _)| offset));
            advice(&error.code, before, after, sections).unwrap_or_else(|| error.code.to_string())
        }
    };
    ConfigError {
        file: None,
        position: Some((at.line, at.col)),
        message,
    }
}

/// Validates settings that were built in code.
pub(crate) fn checked<C: Config>(config: C) -> Result<C, ConfigError> {
    config
        .validate()
        .map_err(|problem| ConfigError::new(problem.message))?;
    Ok(config)
}

/// Gives each problem its line and column in the file that it came from.
pub(crate) fn locate_all(bytes: &[u8], problems: Vec<Problem>) -> Vec<ConfigError> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let mut locator = Locator::new(&text);
    let problems = problems.into_iter();
    problems
        .map(|problem| locate(&mut locator, problem))
        .collect()
}

fn locate(locator: &mut Locator, problem: Problem) -> ConfigError {
    ConfigError {
        file: None,
        position: Some(locator.position(&problem.place)),
        message: problem.message,
    }
}
