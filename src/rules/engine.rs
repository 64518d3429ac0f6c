//! The compiler's settings, and the limits on an instance.

use std::sync::LazyLock;

use wasmtime::{Config, Engine, OperatorCost, ResourceLimiter, WasmFeatures};

use super::{RuleError, limits};

/// The WebAssembly features that a rule may use. None can change a table or drop a segment, so an
/// instance's whole state is its memory and its globals. All give the same results on every
/// processor.
const FEATURES: WasmFeatures = WasmFeatures::LIME1
    .union(WasmFeatures::SIMD)
    .union(WasmFeatures::TAIL_CALL)
    .difference(WasmFeatures::GC_TYPES);

/// Inaccessible space on each side of a memory, as a second defence behind the bounds checks.
const GUARD_BYTES: u64 = 64 << 10;

/// The one engine of the process.
pub(super) fn engine() -> Result<&'static Engine, RuleError> {
    static ENGINE: LazyLock<wasmtime::Result<Engine>> = LazyLock::new(|| Engine::new(&config()));
    ENGINE.as_ref().map_err(RuleError::invalid)
}

fn config() -> Config {
    let mut costs = OperatorCost::new();
    // These instructions call into the runtime, which takes far longer than an instruction.
    (costs.MemoryGrow, costs.MemoryCopy, costs.MemoryFill) = (255, 16, 16);
    let mut config = Config::new();
    config
        .wasm_features(WasmFeatures::all(), false)
        .wasm_features(FEATURES, true)
        .consume_fuel(true)
        .operator_cost(costs)
        .cranelift_nan_canonicalization(true)
        // By default each instance reserves 4 GiB of address space, to spare the bounds checks.
        .memory_reservation(limits::MEMORY_BYTES as u64)
        .memory_reservation_for_growth(0)
        .memory_guard_size(GUARD_BYTES)
        .memory_may_move(false)
        .max_wasm_stack(limits::STACK_BYTES)
        .wasm_backtrace_max_frames(None);
    config
}

/// Traps a module that asks for too much. A plain refusal would let it carry on, and hide the
/// cause.
pub(super) struct Limiter;

impl ResourceLimiter for Limiter {
    fn memory_growing(&mut self, _: usize, to: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        if to > limits::MEMORY_BYTES {
            return Err(RuleError::Memory.into());
        }
        Ok(true)
    }

    fn table_growing(&mut self, _: usize, to: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        if to > limits::TABLE_ELEMENTS {
            let limit = format!(
                "a table can have at most {} elements",
                limits::TABLE_ELEMENTS
            );
            return Err(RuleError::TooLarge(limit).into());
        }
        Ok(true)
    }
}
