;; The smallest module that can be published. The fixtures hold its hash.
(module
  (memory (export "memory") 1)
  (func (export "wonder_abi") (result i32) (i32.const 1))
  (func (export "wonder_alloc") (param i32) (result i32) (i32.const 1024))
  (func (export "wonder_score") (param i32 i32)))
