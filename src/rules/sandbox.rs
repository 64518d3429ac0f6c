//! An instance of a module, which can be reset to its state after the start function.

use std::ops::Range;

use wasmtime::{
    Global, Instance, Memory, Module, Mutability, Store, TypedFunc, Val, WasmParams, WasmResults,
};

use super::{RuleError, binary::global_name, engine::Limiter, limits};

/// Up to this size, restoring a copy of the memory is faster than making another instance.
const MAX_SNAPSHOT_BYTES: usize = 512 << 10;

/// A function that a module exports, with its type as the manual writes it.
pub(super) struct Export<P, R> {
    pub name: &'static str,
    signature: &'static str,
    types: std::marker::PhantomData<fn(P) -> R>,
}

pub(super) const ABI: Export<(), i32> = Export::new("wonder_abi", "() -> i32");
pub(super) const ALLOC: Export<u32, u32> = Export::new("wonder_alloc", "(i32) -> i32");
pub(super) const ATTRIBUTES: Export<(), u64> = Export::new("wonder_attributes", "() -> i64");
pub(super) const TAGS: Export<(), u64> = Export::new("wonder_tags", "() -> i64");
pub(super) const SCORE: Export<(u32, u32), ()> = Export::new("wonder_score", "(i32, i32)");
pub(super) const JUDGE: Export<u32, i32> = Export::new("wonder_judge", "(i32) -> i32");

impl<P, R> Export<P, R> {
    const fn new(name: &'static str, signature: &'static str) -> Self {
        Self {
            name,
            signature,
            types: std::marker::PhantomData,
        }
    }

    pub fn missing(&self) -> RuleError {
        RuleError::Export(format!("the function `{}{}`", self.name, self.signature))
    }
}

pub(super) struct Sandbox {
    store: Store<Limiter>,
    instance: Instance,
    memory: Memory,
    /// The state after the start function. `None` for a memory too large to be worth copying.
    snapshot: Option<Snapshot>,
    start_fuel: u64,
    /// The address at which the last input was written.
    address: u32,
    input: Vec<u8>,
    /// The fuel that all further calls may use together.
    pub fuel: u64,
}

struct Snapshot {
    memory_bytes: usize,
    /// An address, and the bytes that start there. The rest of the memory is zeros, which are
    /// faster to write than to copy.
    data: (usize, Box<[u8]>),
    globals: Vec<(Global, Val)>,
}

impl Snapshot {
    fn new(memory: &[u8], globals: Vec<(Global, Val)>) -> Self {
        let used = |block: &[u8]| block != [0; 256];
        let start = memory.chunks(256).position(used).unwrap_or(0) * 256;
        let end = memory
            .chunks(256)
            .rposition(used)
            .map_or(0, |last| (last + 1) * 256);
        Self {
            memory_bytes: memory.len(),
            data: (start, memory[start..end].into()),
            globals,
        }
    }
}

impl Sandbox {
    /// Instantiates `module` and runs its start function. It starts with the fuel for one pass.
    pub fn new(module: &Module) -> Result<Self, RuleError> {
        let mut store = Store::new(module.engine(), Limiter);
        store.limiter(|limiter| limiter);
        store
            .set_fuel(limits::CALL_FUEL)
            .map_err(RuleError::from_call)?;
        let instance = Instance::new(&mut store, module, &[]).map_err(RuleError::from_call)?;
        let memory = instance.get_memory(&mut store, "memory");
        let memory = memory.ok_or_else(|| RuleError::Export("its memory as `memory`".into()))?;
        let mut globals = Vec::new();
        for index in 0..limits::GLOBALS {
            let Some(global) = instance.get_global(&mut store, &global_name(index)) else {
                break;
            };
            if global.ty(&store).mutability() == Mutability::Var {
                globals.push((global, global.get(&mut store)));
            }
        }
        let bytes = memory.data(&store);
        let snapshot = (bytes.len() <= MAX_SNAPSHOT_BYTES).then(|| Snapshot::new(bytes, globals));
        Ok(Self {
            start_fuel: limits::CALL_FUEL - store.get_fuel().unwrap_or(0),
            store,
            instance,
            memory,
            snapshot,
            address: 0,
            input: Vec::new(),
            fuel: limits::PASS_FUEL,
        })
    }

    /// Undoes the effects of all calls. Returns false if it cannot, and a new instance is needed.
    pub fn reset(&mut self) -> bool {
        let memory = self.memory.data_mut(&mut self.store);
        let snapshot = self.snapshot.as_ref();
        let Some(snapshot) = snapshot.filter(|snapshot| snapshot.memory_bytes == memory.len())
        else {
            return false;
        };
        let (start, data) = &snapshot.data;
        memory.fill(0);
        memory[*start..][..data.len()].copy_from_slice(data);
        self.fuel = limits::PASS_FUEL;
        let mut globals = snapshot.globals.iter();
        globals.all(|(global, value)| global.set(&mut self.store, *value).is_ok())
    }

    pub fn function<P: WasmParams, R: WasmResults>(
        &mut self,
        export: &Export<P, R>,
    ) -> Result<TypedFunc<P, R>, RuleError> {
        let function = self.instance.get_typed_func(&mut self.store, export.name);
        function.map_err(|_| export.missing())
    }

    pub fn call<P: WasmParams, R: WasmResults>(
        &mut self,
        function: &TypedFunc<P, R>,
        arguments: P,
    ) -> Result<R, RuleError> {
        let given = self.fuel.min(limits::CALL_FUEL);
        self.store.set_fuel(given).map_err(RuleError::from_call)?;
        let result = function.call(&mut self.store, arguments);
        // After a trap the fuel count is out of date, so the call is charged all that it was given.
        let left = result
            .as_ref()
            .map_or(0, |_| self.store.get_fuel().unwrap_or(0));
        self.fuel -= given - left;
        result.map_err(|error| match RuleError::from_call(error) {
            RuleError::CallFuel if given < limits::CALL_FUEL => RuleError::PassFuel,
            error => error,
        })
    }

    /// Puts an input into the module's memory, and returns its address.
    ///
    /// The input holds pointers, so `encode` is told the address that it is encoded for.
    pub fn write_input(
        &mut self,
        alloc: &TypedFunc<u32, u32>,
        mut encode: impl FnMut(u32, &mut Vec<u8>),
    ) -> Result<u32, RuleError> {
        // The module gives an address only for a known length. The address is nearly always the
        // same as last time, so the input seldom has to be encoded again.
        encode(self.address, &mut self.input);
        let length = self.input.len() as u32;
        let address = self.call(alloc, length)?;
        let range = self.checked_range(address, length, "the buffer from `wonder_alloc`")?;
        if address != self.address {
            self.address = address;
            encode(address, &mut self.input);
        }
        self.memory.data_mut(&mut self.store)[range].copy_from_slice(&self.input);
        Ok(address)
    }

    pub fn read(&self, address: u32, length: u32, what: &str) -> Result<&[u8], RuleError> {
        Ok(&self.memory.data(&self.store)[self.checked_range(address, length, what)?])
    }

    /// The text at a span, whose low half is the address and whose high half is the length.
    pub fn text(&self, span: u64, max_bytes: usize, what: &str) -> Result<&str, RuleError> {
        let bytes = self.read(span as u32, (span >> 32) as u32, what)?;
        if bytes.len() > max_bytes {
            return Err(RuleError::Answer(format!(
                "{what} is over {max_bytes} bytes"
            )));
        }
        str::from_utf8(bytes).map_err(|_| RuleError::Answer(format!("{what} is not UTF-8")))
    }

    /// Roughly what resetting or replacing this instance costs, in units of fuel.
    pub fn reset_fuel(&self) -> u64 {
        let copying = self.memory_bytes() as u64 / 4;
        match &self.snapshot {
            Some(snapshot) if snapshot.memory_bytes == self.memory_bytes() => copying,
            // Another instance runs the start function, and takes a page fault for all it touches.
            _ => self.start_fuel + 4 * copying,
        }
    }

    fn memory_bytes(&self) -> usize {
        self.memory.data_size(&self.store)
    }

    fn checked_range(
        &self,
        address: u32,
        length: u32,
        what: &str,
    ) -> Result<Range<usize>, RuleError> {
        if u64::from(address) + u64::from(length) > self.memory_bytes() as u64 {
            return Err(RuleError::Answer(format!(
                "{what}, {length} bytes at {address}, lies outside its memory"
            )));
        }
        Ok(address as usize..(address + length) as usize)
    }
}

/// A sandbox, with the module's allocator and its entry point for scoring or for judging.
pub(super) struct Guest<P, R> {
    pub sandbox: Sandbox,
    pub alloc: TypedFunc<u32, u32>,
    pub entry: TypedFunc<P, R>,
}

impl<P: WasmParams, R: WasmResults> Guest<P, R> {
    /// Returns a guest in its initial state. It resets the cached one if it can, and else replaces
    /// it.
    pub fn prepare<'a>(
        cached: &'a mut Option<Self>,
        module: &Module,
        entry: &Export<P, R>,
    ) -> Result<&'a mut Self, RuleError> {
        cached.take_if(|guest| !guest.sandbox.reset());
        match cached {
            Some(guest) => Ok(guest),
            None => {
                let mut sandbox = Sandbox::new(module)?;
                Ok(cached.insert(Self {
                    alloc: sandbox.function(&ALLOC)?,
                    entry: sandbox.function(entry)?,
                    sandbox,
                }))
            }
        }
    }
}
