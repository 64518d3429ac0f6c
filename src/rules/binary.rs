//! Produces a module's binary form, and rewrites it so that the host can reach its globals.

use wasmparser::{Parser, Payload};

use super::{RuleError, limits, precheck::at_most};

const MAGIC: &[u8] = b"\0asm";
const HEADER_BYTES: usize = 8;
const EXPORT_SECTION: u8 = 7;
const GLOBAL_EXPORT: u8 = 3;

/// The binary form of a `.wasm` or `.wat` file.
pub(super) fn assemble(file: &[u8]) -> Result<Vec<u8>, RuleError> {
    if file.starts_with(MAGIC) {
        return Ok(file.to_vec());
    }
    let (text, _, malformed) = encoding_rs::UTF_8.decode(file);
    if malformed {
        return Err(RuleError::invalid("it is neither binary nor UTF-8 text"));
    }
    let binary = wat::parse_str(&text).map_err(|error| {
        // The first line is the cause and the second its place. The rest quotes the source.
        let error = error.to_string();
        let lines: Vec<_> = error.lines().take(2).map(str::trim).collect();
        RuleError::invalid(lines.join(" ").replace("--> <anon>:", "at line "))
    })?;
    at_most(binary.len(), limits::MODULE_BYTES, "bytes")?;
    Ok(binary)
}

/// The name under which [`export_globals`] exports a global.
pub(super) fn global_name(index: u32) -> String {
    format!("wonder global {index}")
}

/// Rewrites a valid module to export all its globals, so that the host can reset them.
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

/// Encodes a number. LEB128 allows padding, so four bytes serve for every number below 2^28.
fn leb128(number: usize) -> [u8; 4] {
    let digit = |place: usize| (number >> (7 * place)) as u8 & 0x7f;
    [digit(0) | 0x80, digit(1) | 0x80, digit(2) | 0x80, digit(3)]
}
