;; For a trade channel: levels 5 to 9 meet each other, then 10 to 19, 20 to 29 and so on.
(module
  (memory (export "memory") 1)
  (data (i32.const 0) "Raise it to level 5 first.")
  (func (export "wonder_abi") (result i32) (i32.const 1))

  ;; The input goes after the text above.
  (func (export "wonder_alloc") (param $bytes i32) (result i32)
    (drop (memory.grow (i32.shr_u (i32.add (local.get $bytes) (i32.const 32)) (i32.const 16))))
    (i32.const 32))

  (func (export "wonder_judge") (param $offer i32) (result i32)
    (local $level i32)
    (local.set $level (i32.load offset=8 (local.get $offer)))
    (if (i32.lt_u (local.get $level) (i32.const 5))
      (then
        (i32.store offset=0 (local.get $offer) (i32.const 0))   ;; the reason's address
        (i32.store offset=4 (local.get $offer) (i32.const 26))  ;; and its length
        (return (i32.const -2))))
    (i32.div_u (local.get $level) (i32.const 10))))
