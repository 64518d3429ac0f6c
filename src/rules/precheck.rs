//! The checks that a module must pass before it is compiled.
//!
//! They refuse the costly modules that are known, at once and with the same words on every machine.
//! The limits of the compiler's process stop all others.

use std::fmt::Display;

use wasmparser::{FunctionBody, Operator, Parser, Payload};

use super::{RuleError, error::excerpt, limits};

/// Refuses imports, and modules that are over a limit on size. Returns the number of globals.
pub(super) fn precheck(binary: &[u8]) -> Result<u32, RuleError> {
    let (mut globals, mut code) = (0, CodeTotals::default());
    for payload in Parser::new(0).parse_all(binary) {
        match payload.map_err(RuleError::invalid)? {
            Payload::ImportSection(imports) => {
                if let Some(import) = imports.into_imports().next() {
                    let import = import.map_err(RuleError::invalid)?;
                    let name = format!("{}.{}", import.module, import.name);
                    return Err(RuleError::Import(excerpt(&name)));
                }
            }
            Payload::TypeSection(types) => {
                at_most(types.count(), limits::FUNCTIONS, "types")?;
                for function in types.into_iter_err_on_gc_types() {
                    let function = function.map_err(RuleError::invalid)?;
                    let values = function.params().len() + function.results().len();
                    at_most(values, limits::TYPE_VALUES, "values in one signature")?;
                }
            }
            Payload::FunctionSection(functions) => {
                at_most(functions.count(), limits::FUNCTIONS, "functions")?;
            }
            Payload::GlobalSection(section) => {
                globals = section.count();
                at_most(globals, limits::GLOBALS, "globals")?;
            }
            Payload::CodeSectionEntry(body) => code.add(&body)?,
            _ => {}
        }
    }
    Ok(globals)
}

/// The totals over the functions that have been read so far.
#[derive(Default)]
struct CodeTotals {
    complexity: u64,
    branches: u32,
    loops: u32,
}

impl CodeTotals {
    fn add(&mut self, body: &FunctionBody) -> Result<(), RuleError> {
        let bytes = body.range().len();
        at_most(bytes, limits::FUNCTION_BYTES, "bytes in one function")?;
        for locals in body.get_locals_reader().map_err(RuleError::invalid)? {
            let (count, _) = locals.map_err(RuleError::invalid)?;
            self.complexity += u64::from(count) * bytes as u64;
            let what = "as the sum of each function's locals times its bytes";
            at_most(self.complexity, limits::COMPLEXITY, what)?;
        }
        for operator in body.get_operators_reader().map_err(RuleError::invalid)? {
            match operator.map_err(RuleError::invalid)? {
                Operator::Loop { .. } => self.loops += 1,
                Operator::BrTable { targets } => self.branches += targets.len(),
                Operator::Block { .. } | Operator::If { .. } | Operator::BrIf { .. } => {
                    self.branches += 1;
                }
                _ => {}
            }
        }
        at_most(self.loops, limits::LOOPS, "loops")?;
        at_most(self.branches, limits::BRANCHES, "blocks and branches")
    }
}

pub(super) fn at_most<N: PartialOrd + Display>(
    count: N,
    limit: N,
    what: &str,
) -> Result<(), RuleError> {
    if count > limit {
        let limit = format!("a module can have at most {limit} {what}");
        return Err(RuleError::TooLarge(limit));
    }
    Ok(())
}
