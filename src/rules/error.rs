//! How a module can be refused, or fail while it runs.

use std::{fmt::Display, io};

use wasmtime::Trap;

use super::{ABI_VERSION, NEWEST_ABI_VERSION, limits};
use crate::text::Printable;

/// Why a module was refused, or failed while it ran. `Display` is one line, safe for a log.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RuleError {
    /// Its file or its published version cannot be read.
    #[error("it cannot be read: {}", Printable(.0))]
    Unreadable(String),
    /// It is past a limit on size, or on what compiling it may cost.
    #[error("it is too large: {0}")]
    TooLarge(String),
    /// It is not WebAssembly, or uses a feature that the sandbox lacks.
    #[error("it is not valid WebAssembly for the sandbox: {}", Printable(.0))]
    Invalid(String),
    /// It imports the named item.
    #[error(
        "it imports `{}`, and a rule can import nothing; build it without WASI or bindings",
        Printable(.0)
    )]
    Import(String),
    /// An export is missing or has the wrong type.
    #[error("it must export {0}")]
    Export(String),
    /// It was written for this other version of the ABI.
    #[error(
        "it speaks ABI version {0}, and this build speaks versions {ABI_VERSION} to {NEWEST_ABI_VERSION}"
    )]
    Abi(i32),
    /// One call ran too long, as an endless loop does.
    #[error(
        "one call used up its {} units of fuel; does it loop for ever?",
        limits::CALL_FUEL
    )]
    CallFuel,
    /// The calls of one pass ran too long together.
    #[error(
        "one pass used up its fuel; aim at under {} units for each player of a candidate",
        limits::PLAYER_FUEL
    )]
    PassFuel,
    /// It asked for too much memory.
    #[error("it asked for more than {} MiB of memory", limits::MEMORY_BYTES >> 20)]
    Memory,
    /// Its calls nested too deep.
    #[error("it used more than {} KiB of stack", limits::STACK_BYTES >> 10)]
    Stack,
    /// It trapped, as a Rust panic does.
    #[error("it trapped: {}", Printable(.0))]
    Trap(String),
    /// It gave an answer that the ABI does not allow.
    #[error("it gave a bad answer: {}", Printable(.0))]
    Answer(String),
}

impl RuleError {
    /// A stable name for scripts and metrics, such as `call_fuel`.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Unreadable(_) => "unreadable",
            Self::TooLarge(_) => "too_large",
            Self::Invalid(_) => "invalid",
            Self::Import(_) => "import",
            Self::Export(_) => "export",
            Self::Abi(_) => "abi",
            Self::CallFuel => "call_fuel",
            Self::PassFuel => "pass_fuel",
            Self::Memory => "memory",
            Self::Stack => "stack",
            Self::Trap(_) => "trap",
            Self::Answer(_) => "answer",
        }
    }

    pub(super) fn invalid(cause: impl Display) -> Self {
        Self::Invalid(excerpt(&format!("{cause:#}")))
    }

    /// Names the cause of a file that could not be read.
    pub(super) fn from_read(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::FileTooLarge => Self::TooLarge(error.to_string()),
            _ => Self::Unreadable(error.to_string()),
        }
    }

    /// Names the cause of a call that did not return.
    pub(super) fn from_call(error: wasmtime::Error) -> Self {
        if let Some(own) = error.downcast_ref::<Self>() {
            return own.clone();
        }
        match error.downcast_ref() {
            Some(Trap::OutOfFuel) => Self::CallFuel,
            Some(Trap::StackOverflow) => Self::Stack,
            Some(Trap::UnreachableCodeReached) => {
                Self::Trap("it reached `unreachable`, as a panic does".into())
            }
            _ => Self::Trap(format!("{error:#}").replace("wasm trap: ", "")),
        }
    }
}

/// Shortens a text that quotes a module, since a name in it can be as long as the whole module.
pub(super) fn excerpt(text: &str) -> String {
    text[..text.floor_char_boundary(300)].to_owned()
}
