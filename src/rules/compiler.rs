//! Turns a module's file into machine code, in a child process whose time and memory are limited.

use serde::{Deserialize, Serialize};
use wasmtime::Module;

use super::{RuleError, binary, engine::engine, precheck::precheck};
use crate::bounded::{Job, JobError, SizeLimit};

static JOB: Job = Job::new("compile a rule", |file| encode(translate(file)));

/// The game owns `main`, so the job is registered by a constructor, which runs before it.
// SAFETY: the loader calls each entry of `.init_array` once, as a C function. This one ignores the
// arguments, does not unwind, and uses only parts of `std` that need no set-up by `main`.
#[cfg(target_os = "linux")]
#[expect(unsafe_code)]
#[unsafe(link_section = ".init_array")]
#[used]
static REGISTER_JOB: extern "C" fn() = {
    extern "C" fn register() {
        JOB.register();
    }
    register
};

/// The binary form of a `.wasm` or `.wat` file, and its compiled code.
pub(super) fn compile(file: &[u8]) -> Result<(Vec<u8>, Module), RuleError> {
    (SizeLimit::MODULE.check(file.len() as u64)).map_err(RuleError::from_read)?;
    let output = JOB.run(file).map_err(|error| match error {
        JobError::Time | JobError::Memory => RuleError::TooLarge(format!("compiling it {error}")),
        JobError::Crashed(_) => RuleError::invalid(format!("the compiler {error}")),
    })?;
    let (binary, machine_code) = decode(&output)?;
    // SAFETY: these bytes are the whole, unchanged result of `precompile_module` in `translate`,
    // which this program ran itself or in its own child, over a socket that no other process holds.
    #[expect(unsafe_code)]
    let code = unsafe { Module::deserialize(engine()?, machine_code) };
    Ok((binary.to_vec(), code.map_err(RuleError::invalid)?))
}

/// Every step whose cost the file's author controls. Returns the binary form and the machine code.
fn translate(file: &[u8]) -> Result<(Vec<u8>, Vec<u8>), RuleError> {
    let binary = binary::assemble(file)?;
    let globals = precheck(&binary)?;
    // The module is validated as written, so that an error's offset is one in the operator's file.
    Module::validate(engine()?, &binary).map_err(RuleError::invalid)?;
    let with_globals = binary::export_globals(&binary, globals)?;
    let machine_code = engine()?.precompile_module(&with_globals);
    Ok((binary, machine_code.map_err(RuleError::invalid)?))
}

/// The job's output starts with this, as JSON.
#[derive(Serialize, Deserialize)]
enum Header {
    /// The binary form follows, and then the machine code.
    Compiled {
        binary_bytes: usize,
    },
    TooLarge(String),
    Import(String),
    Invalid(String),
}

fn encode(result: Result<(Vec<u8>, Vec<u8>), RuleError>) -> Vec<u8> {
    let (header, (binary, machine_code)) = match result {
        Ok(parts) => {
            let binary_bytes = parts.0.len();
            (Header::Compiled { binary_bytes }, parts)
        }
        Err(RuleError::TooLarge(limit)) => (Header::TooLarge(limit), Default::default()),
        Err(RuleError::Import(name)) => (Header::Import(name), Default::default()),
        Err(RuleError::Invalid(cause)) => (Header::Invalid(cause), Default::default()),
        Err(other) => (Header::Invalid(other.to_string()), Default::default()),
    };
    let header = serde_json::to_vec(&header).expect("texts and numbers always serialise");
    [header, binary, machine_code].concat()
}

fn decode(output: &[u8]) -> Result<(&[u8], &[u8]), RuleError> {
    let mut values = serde_json::Deserializer::from_slice(output).into_iter();
    match values.next().and_then(Result::ok) {
        Some(Header::Compiled { binary_bytes }) => {
            Ok(output[values.byte_offset()..].split_at(binary_bytes))
        }
        Some(Header::TooLarge(limit)) => Err(RuleError::TooLarge(limit)),
        Some(Header::Import(name)) => Err(RuleError::Import(name)),
        Some(Header::Invalid(cause)) => Err(RuleError::Invalid(cause)),
        None => Err(RuleError::invalid("the compiler's output cannot be read")),
    }
}
