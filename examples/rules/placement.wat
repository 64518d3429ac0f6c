;; For a queue: players in their first ten games meet only each other, until one of the match has
;; waited 30 seconds. Among the rest, the match whose worst round trip is shortest wins.
(module
  (memory (export "memory") 1)
  (func (export "wonder_abi") (result i32) (i32.const 1))

  ;; The input is all that the memory holds, so it goes at address 0.
  (func (export "wonder_alloc") (param $bytes i32) (result i32)
    (local $missing i32)
    (local.set $missing
      (i32.sub (i32.shr_u (i32.add (local.get $bytes) (i32.const 65535)) (i32.const 16)) (memory.size)))
    (if (i32.gt_s (local.get $missing) (i32.const 0))
      (then (drop (memory.grow (local.get $missing)))))
    (i32.const 0))

  (func (export "wonder_score") (param $candidate i32) (param $count i32)
    (loop $candidates
      (f32.store (local.get $candidate)
        (call $quality
          (i32.load offset=16 (local.get $candidate))    ;; the first player
          (i32.load offset=20 (local.get $candidate))))  ;; how many there are
      (local.set $candidate (i32.add (local.get $candidate) (i32.const 40)))
      (br_if $candidates (local.tee $count (i32.sub (local.get $count) (i32.const 1))))))

  (func $quality (param $player i32) (param $count i32) (result f32)
    (local $kinds i32)  ;; bit 0: a settled player, bit 1: a new one, bit 2: a long wait
    (local $worst f32)
    (local $rtt f32)
    (loop $players
      (local.set $kinds
        (i32.or (local.get $kinds)
          (i32.or
            (i32.shl (i32.const 1) (i32.lt_u (i32.load offset=16 (local.get $player)) (i32.const 10)))
            (i32.shl (f32.ge (f32.load offset=32 (local.get $player)) (f32.const 30)) (i32.const 2)))))
      (local.set $rtt (f32.load offset=36 (local.get $player)))
      (local.set $worst
        (select (local.get $rtt) (local.get $worst) (f32.gt (local.get $rtt) (local.get $worst))))
      (local.set $player (i32.add (local.get $player) (i32.const 72)))
      (br_if $players (local.tee $count (i32.sub (local.get $count) (i32.const 1)))))
    (select
      (f32.const -1)
      (f32.div (f32.const 1000) (f32.add (f32.const 1000) (local.get $worst)))
      (i32.eq (local.get $kinds) (i32.const 3)))))
