//! What the sandbox costs, next to the same rule in native Rust, and what a swap costs the tick.
//!
//! Run it with `cargo bench --features wasm --bench rules`. After `.ci/rules` it also measures the
//! anti-smurf rule.

#[path = "rules/native.rs"]
mod native;
#[path = "rules/passes.rs"]
mod passes;
#[path = "rules/swaps.rs"]
mod swaps;

use std::time::Instant;

use bevy_wonder::rules::RuleModule;

const PLACEMENT: &str = include_str!("../examples/rules/placement.wat");
const BUILT: &str = "examples/rules/rust/target/wasm32-unknown-unknown/release";

fn main() {
    println!("targets: 100 ns added to a 1v1 candidate, a pass 2x native, a swap 1 ms of the tick");
    let mut rules: Vec<(_, native::Rule, _)> =
        vec![("placement.wat", native::placement, PLACEMENT.into())];
    match std::fs::read(format!("{BUILT}/anti_smurf.wasm")) {
        Ok(file) => rules.push(("anti_smurf.wasm", native::anti_smurf, file)),
        Err(_) => println!("anti_smurf.wasm is not built, so it is left out"),
    }
    for (name, native, file) in rules {
        let start = Instant::now();
        let module = RuleModule::compile(&file).unwrap();
        println!("\n{name} compiles in {:.1?}", start.elapsed());
        passes::report(native, &module);
    }
    swaps::report();
}
