//! A compiled module whose exports have been checked.

use std::{fmt, sync::Arc};

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;
use wasmtime::Module;

use super::{
    ABI_VERSION, NEWEST_ABI_VERSION, RuleError, compiler, limits,
    sandbox::{ABI, ALLOC, ATTRIBUTES, Export, JUDGE, SCORE, Sandbox, TAGS},
};
use crate::text::MAX_ID_BYTES;

/// A compiled rule. Clones share the code.
///
/// A server needs none of its methods: [`RulesPlugin`](super::RulesPlugin) loads what the configs
/// name. They are for tools, and for a rule's own tests.
#[derive(Clone)]
pub struct RuleModule(Arc<Compiled>);

struct Compiled {
    code: Module,
    binary: Vec<u8>,
    hash: RuleHash,
    interface: Interface,
}

/// What a module says of itself.
struct Interface {
    abi_version: i32,
    attributes: Vec<SmolStr>,
    tags: Vec<SmolStr>,
}

impl RuleModule {
    /// The most bytes in a module's file.
    pub const MAX_BYTES: usize = limits::MODULE_BYTES;

    /// Compiles the bytes of a `.wasm` or `.wat` file, and checks its exports and ABI version.
    ///
    /// It blocks for milliseconds or more, so keep it off the tick. On Linux the compiler runs in a
    /// child process, and a module that costs it too much time or memory is
    /// [`RuleError::TooLarge`].
    pub fn compile(file: &[u8]) -> Result<Self, RuleError> {
        let (binary, code) = compiler::compile(file)?;
        Ok(Self(Arc::new(Compiled {
            interface: check_exports(&code)?,
            hash: RuleHash::of(&binary),
            code,
            binary,
        })))
    }

    /// The hash that identifies this module.
    pub fn hash(&self) -> RuleHash {
        self.0.hash
    }

    /// Whether a queue can use it.
    pub fn scores_matches(&self) -> bool {
        self.0.code.get_export(SCORE.name).is_some()
    }

    /// Whether a trade channel can use it.
    pub fn judges_offers(&self) -> bool {
        self.0.code.get_export(JUDGE.name).is_some()
    }

    /// The names of the players' attributes that it reads.
    pub fn attributes(&self) -> impl ExactSizeIterator<Item = &str> {
        self.0.interface.attributes.iter().map(SmolStr::as_str)
    }

    /// The names of the players' tags that it reads.
    pub fn tags(&self) -> impl ExactSizeIterator<Item = &str> {
        self.0.interface.tags.iter().map(SmolStr::as_str)
    }

    /// The version of the ABI that it speaks.
    pub fn abi_version(&self) -> i32 {
        self.0.interface.abi_version
    }

    pub(super) fn code(&self) -> &Module {
        &self.0.code
    }

    pub(super) fn binary(&self) -> &[u8] {
        &self.0.binary
    }
}

impl fmt::Debug for RuleModule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "RuleModule({})", self.hash())
    }
}

/// Checks the ABI version and then the exports.
fn check_exports(code: &Module) -> Result<Interface, RuleError> {
    let mut sandbox = Sandbox::new(code)?;
    let abi = sandbox.function(&ABI)?;
    let version = sandbox.call(&abi, ())?;
    if !(ABI_VERSION..=NEWEST_ABI_VERSION).contains(&version) {
        return Err(RuleError::Abi(version));
    }
    sandbox.function(&ALLOC)?;
    let has = |name| code.get_export(name).is_some();
    if !has(SCORE.name) && !has(JUDGE.name) {
        return Err(RuleError::Export("`wonder_score` or `wonder_judge`".into()));
    }
    if has(SCORE.name) {
        sandbox.function(&SCORE)?;
    }
    if has(JUDGE.name) {
        sandbox.function(&JUDGE)?;
    }
    let mut names = |export: &Export<(), u64>, what| match has(export.name) {
        true => read_names(&mut sandbox, export, what),
        false => Ok(Vec::new()),
    };
    Ok(Interface {
        abi_version: version,
        attributes: names(&ATTRIBUTES, "attributes")?,
        tags: match version {
            ABI_VERSION => Vec::new(),
            _ => names(&TAGS, "tags")?,
        },
    })
}

fn read_names(
    sandbox: &mut Sandbox,
    export: &Export<(), u64>,
    what: &str,
) -> Result<Vec<SmolStr>, RuleError> {
    let function = sandbox.function(export)?;
    let span = sandbox.call(&function, ())?;
    let max_bytes = limits::NAMES * (MAX_ID_BYTES + 1);
    let names = sandbox.text(span, max_bytes, &format!("the list of {what}"))?;
    if names.lines().count() > limits::NAMES {
        let limit = format!("it asks for more than {} {what}", limits::NAMES);
        return Err(RuleError::Answer(limit));
    }
    Ok(names.lines().map(SmolStr::new).collect())
}

/// The first 16 bytes of the BLAKE3 hash of a module's binary form. It is shown as 32 hex digits.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RuleHash([u8; 16]);

impl RuleHash {
    pub(super) fn of(bytes: &[u8]) -> Self {
        let hash = blake3::hash(bytes);
        Self(std::array::from_fn(|index| hash.as_bytes()[index]))
    }
}

impl fmt::Display for RuleHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", u128::from_be_bytes(self.0))
    }
}

impl fmt::Debug for RuleHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
