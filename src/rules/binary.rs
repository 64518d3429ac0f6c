//! A module's bytes: reading them, screening them before the compiler, and exposing their state.

use wasmparser::{Parser, Payload};

use super::{RuleError, error::excerpt, limits};

const MAGIC: &[u8] = b"\0asm";
const HEADER_BYTES: usize = 8;
const EXPORT_SECTION: u8 = 7;
const GLOBAL_EXPORT: u8 = 3;

/// The binary form of a `.wasm` or `.wat` file.
pub(super) fn assemble(file: &[u8]) -> Result<Vec<u8>, RuleError> {
    at_most(file.len(), limits::MODULE_BYTES, "bytes")?;
    if file.starts_with(MAGIC) {
        return Ok(file.to_vec());
    }
    let (text, _, malformed) = encoding_rs::UTF_8.decode(file);
    if malformed {
        return Err(RuleError::invalid("it is neither binary nor UTF-8 text"));
    }
    let binary = wat::parse_str(&text).map_err(|error| {
        // The first line is the cause and the second its place. The rest draws the source.
        let error = error.to_string();
        let lines: Vec<_> = error.lines().take(2).map(str::trim).collect();
        RuleError::invalid(lines.join(" ").replace("--> <anon>:", "at line "))
    })?;
    at_most(binary.len(), limits::MODULE_BYTES, "bytes")?;
    Ok(binary)
}

/// Refuses imports, and the small files that would cost the compiler minutes or gigabytes.
/// Returns the number of globals.
pub(super) fn screen(binary: &[u8]) -> Result<u32, RuleError> {
    let (mut globals, mut complexity) = (0, 0_u64);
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
            Payload::CodeSectionEntry(body) => {
                for locals in body.get_locals_reader().map_err(RuleError::invalid)? {
                    let (count, _) = locals.map_err(RuleError::invalid)?;
                    complexity += u64::from(count) * body.range().len() as u64;
                    let what = "as the sum of each function's locals times its bytes";
                    at_most(complexity, limits::COMPLEXITY, what)?;
                }
            }
            _ => {}
        }
    }
    Ok(globals)
}

/// The name under which [`export_globals`] exports one.
pub(super) fn global_name(index: u32) -> String {
    format!("wonder global {index}")
}

/// A valid module again, with all its globals exported so that the host can set them back.
pub(super) fn export_globals(binary: &[u8], globals: u32) -> Result<Vec<u8>, RuleError> {
    let mut out = binary[..HEADER_BYTES].to_vec();
    for payload in Parser::new(0).parse_all(binary) {
        let payload = payload.map_err(RuleError::invalid)?;
        if let Payload::ExportSection(exports) = &payload {
            let mut section = leb128((exports.count() + globals) as usize).to_vec();
            section.extend(&binary[exports.original_position()..exports.range().end]);
            for index in 0..globals {
                push_sized(&mut section, global_name(index).as_bytes());
                section.push(GLOBAL_EXPORT);
                section.extend(leb128(index as usize));
            }
            out.push(EXPORT_SECTION);
            push_sized(&mut out, &section);
        } else if let Some((id, range)) = payload.as_section() {
            out.push(id);
            push_sized(&mut out, &binary[range]);
        }
    }
    Ok(out)
}

fn push_sized(out: &mut Vec<u8>, bytes: &[u8]) {
    out.extend(leb128(bytes.len()));
    out.extend(bytes);
}

/// The format allows padding, so four bytes serve for every number below 2^28.
fn leb128(number: usize) -> [u8; 4] {
    let digit = |place: usize| (number >> (7 * place)) as u8 & 0x7f;
    [digit(0) | 0x80, digit(1) | 0x80, digit(2) | 0x80, digit(3)]
}

fn at_most<N: PartialOrd + std::fmt::Display>(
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
