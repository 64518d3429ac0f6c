//! Operators' rules as sandboxed WebAssembly.
