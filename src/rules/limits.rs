//! What a module may use. These are constants, so that every node and tool gives the same answers.

use crate::bounded::SizeLimit;

/// The most bytes in a module's file.
pub(super) const MODULE_BYTES: usize = SizeLimit::MODULE.bytes() as usize;
pub(super) const FUNCTIONS: u32 = 4_000;
pub(super) const GLOBALS: u32 = 64;
/// The parameters and results of one type.
pub(super) const TYPE_VALUES: usize = 32;
pub(super) const FUNCTION_BYTES: usize = 64 << 10;
/// The sum, over all functions, of locals times bytes of code. Compiling can cost that product.
pub(super) const COMPLEXITY: u64 = 5_000_000;
/// The blocks, `if`s and branch targets of all functions.
pub(super) const BRANCHES: u32 = 20_000;
/// Each loop has a fuel check, and the compiler's work grows with the square of their nesting.
pub(super) const LOOPS: u32 = 1_000;

pub(super) const MEMORY_BYTES: usize = 8 << 20;
pub(super) const TABLE_ELEMENTS: usize = 10_000;
pub(super) const STACK_BYTES: usize = 256 << 10;

/// One unit of fuel is about one instruction.
pub(super) const CALL_FUEL: u64 = 2_000_000;
/// The fuel for one pass of a queue, and for one channel's offers in one update.
pub(super) const PASS_FUEL: u64 = 20_000_000;
/// The fuel that each player of each candidate adds to a pass, so that a cheap rule never runs out,
/// however long the queue is.
pub(super) const PLAYER_FUEL: u64 = 500;

/// The attributes that a module may ask for, and likewise the tags.
pub(super) const NAMES: usize = 32;
/// The bytes of the reason that a module gives for a refusal.
pub(super) const REASON_BYTES: usize = 256;
