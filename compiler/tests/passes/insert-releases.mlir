// GIVEN: "buffers": [["a", "bfloat16", [2, 2]], ["b", "bfloat16", [2, 2]], ["out", "bfloat16", [2, 2]]]
!block = !ttl.block
!value = tensor<2x2x!ttl.tile>

// -----
// A push follows the last use of its block.
func.func @push(%n: i32) {
  // CHECK: [[A:%.+]] = "ttl.reserve"
  // CHECK-NEXT: "ttl.read"
  // CHECK-NEXT: "ttl.push"([[A]]) {ttl.implicit}
  // CHECK-NEXT: "later"
  %a = "ttl.reserve"() {buffer = 0} : () -> !block
  "ttl.read"(%a, %n, %n) {tensor = 0, extents = array<i64: 2, 2>} : (!block, i32, i32) -> ()
  emitc.call_opaque "later"() : () -> ()
  return
}

// -----
// A block that nothing uses is released at once.
func.func @unused() {
  // CHECK: [[A:%.+]] = "ttl.wait"
  // CHECK-NEXT: "ttl.pop"([[A]]) {ttl.implicit}
  %a = "ttl.wait"() {buffer = 0} : () -> !block
  emitc.call_opaque "later"() : () -> ()
  return
}

// -----
// A pop waits for the store that needs the block's value.
func.func @pop_after_store() {
  // CHECK: [[A:%.+]] = "ttl.wait"
  // CHECK: "ttl.store"
  // CHECK-NEXT: "ttl.pop"([[A]]) {ttl.implicit}
  // CHECK-NEXT: "ttl.push"
  %a = "ttl.wait"() {buffer = 0} : () -> !block
  %x = "ttl.load"(%a) : (!block) -> !value
  %y = "ttl.unary"(%x) {function = "exp", scalars = array<i64>} : (!value) -> !value
  %out = "ttl.reserve"() {buffer = 2} : () -> !block
  "ttl.store"(%y, %out) : (!value, !block) -> ()
  "ttl.push"(%out) : (!block) -> ()
  return
}

// -----
// But it does not wait beyond the next block of the same buffer.
func.func @pop_before_next() {
  // CHECK: [[FIRST:%.+]] = "ttl.wait"
  // CHECK-NEXT: "ttl.load"
  // CHECK-NEXT: "ttl.pop"([[FIRST]])
  // CHECK-NEXT: [[SECOND:%.+]] = "ttl.wait"
  // CHECK: "ttl.set"
  // CHECK-NEXT: "ttl.pop"([[SECOND]])
  %first = "ttl.wait"() {buffer = 0} : () -> !block
  %x = "ttl.load"(%first) : (!block) -> !value
  %second = "ttl.wait"() {buffer = 0} : () -> !block
  %y = "ttl.load"(%second) : (!block) -> !value
  %sum = "ttl.binary"(%x, %y) {function = "add"} : (!value, !value) -> !value
  "ttl.set"(%sum) {variable = 0} : (!value) -> ()
  return
}

// -----
// A block that a loop uses is released after the loop.
func.func @used_in_loop(%n: i32) {
  // CHECK: "ttl.write"
  // CHECK-NEXT: {{^ +}}}
  // CHECK-NEXT: "ttl.pop"
  %a = "ttl.wait"() {buffer = 0} : () -> !block
  scf.for %i = %n to %n step %n : i32 {
    "ttl.write"(%a, %i, %i) {tensor = 0, extents = array<i64: 2, 2>} : (!block, i32, i32) -> ()
  }
  return
}

// -----
// A block that a loop acquires is released in each iteration.
func.func @acquired_in_loop(%n: i32) {
  // CHECK: "ttl.write"
  // CHECK-NEXT: "ttl.pop"
  // CHECK-NEXT: {{^ +}}}
  scf.for %i = %n to %n step %n : i32 {
    %a = "ttl.wait"() {buffer = 0} : () -> !block
    "ttl.write"(%a, %i, %i) {tensor = 0, extents = array<i64: 2, 2>} : (!block, i32, i32) -> ()
  }
  return
}

// -----
// A thread may hold a block at each end of one buffer.
// UNCHANGED
func.func @both_ends() {
  %front = "ttl.wait"() {buffer = 0} : () -> !block
  %back = "ttl.reserve"() {buffer = 0} : () -> !block
  "ttl.pop"(%front) : (!block) -> ()
  "ttl.push"(%back) : (!block) -> ()
  return
}

// -----
// A release in both branches runs exactly once.
// UNCHANGED
func.func @both_branches(%c: i1) {
  %a = "ttl.wait"() {buffer = 0} : () -> !block
  scf.if %c {
    "ttl.pop"(%a) : (!block) -> ()
  } else {
    "ttl.pop"(%a) : (!block) -> ()
  }
  return
}

// -----
func.func @one_branch(%c: i1) {
  %a = "ttl.wait"() {buffer = 0} : () -> !block
  scf.if %c {
    // CHECK: error: this `pop` does not run exactly once for its block of `a`
    // CHECK-NEXT: test.py:[[#@LINE+1]]:
    "ttl.pop"(%a) : (!block) -> ()
  }
  return
}

// -----
func.func @released_in_loop(%n: i32) {
  %b = "ttl.reserve"() {buffer = 1} : () -> !block
  scf.for %i = %n to %n step %n : i32 {
    // CHECK: error: this `push` does not run exactly once for its block of `b`
    // CHECK-NEXT: test.py:[[#@LINE+1]]:
    "ttl.push"(%b) : (!block) -> ()
  }
  return
}

// -----
func.func @twice() {
  %a = "ttl.wait"() {buffer = 0} : () -> !block
  "ttl.pop"(%a) : (!block) -> ()
  // CHECK: error: this block of `a` is released twice
  // CHECK-NEXT: test.py:[[#@LINE+1]]:
  "ttl.pop"(%a) : (!block) -> ()
  // CHECK: [[#@LINE-4]] |
  // CHECK-NEXT: the first `pop`
  return
}

// -----
func.func @used_after_release(%n: i32, %c: i1) {
  %a = "ttl.wait"() {buffer = 0} : () -> !block
  "ttl.pop"(%a) : (!block) -> ()
  scf.if %c {
    // CHECK: error: this block of `a` is used after it was released
    // CHECK-NEXT: test.py:[[#@LINE+2]]:
    // CHECK: released here
    "ttl.write"(%a, %n, %n) {tensor = 0, extents = array<i64: 2, 2>} : (!block, i32, i32) -> ()
  }
  return
}

// -----
func.func @used_after_the_next_block(%n: i32) {
  %first = "ttl.wait"() {buffer = 0} : () -> !block
  %second = "ttl.wait"() {buffer = 0} : () -> !block
  // CHECK: error: this block of `a` is used after it was released
  // CHECK-NEXT: test.py:[[#@LINE+2]]:
  // CHECK: acquiring the next block releases it
  "ttl.write"(%first, %n, %n) {tensor = 0, extents = array<i64: 2, 2>} : (!block, i32, i32) -> ()
  return
}

// -----
func.func @two_at_one_end() {
  %first = "ttl.reserve"() {buffer = 0} : () -> !block
  // CHECK: error: this takes a second block of `a` while the first is held
  // CHECK-NEXT: test.py:[[#@LINE+2]]:
  // CHECK: push the first one before
  %second = "ttl.reserve"() {buffer = 0} : () -> !block
  "ttl.push"(%first) : (!block) -> ()
  "ttl.push"(%second) : (!block) -> ()
  return
}

// -----
// Two branches that may each release the block: the kernel makes sure that only one does.
func.func @released_in_either(%c: i1, %d: i1) {
  // CHECK: "ttl.wait"
  // CHECK: "ttl.set"
  // CHECK: "ttl.pop"
  // CHECK: "ttl.set"
  // CHECK: "ttl.get"
  // CHECK: "ttl.require"{{.*}}this block of `a` is used after it was released
  // CHECK-NEXT: "ttl.pop"
  %a = "ttl.wait"() {buffer = 0} : () -> !block
  scf.if %c {
    "ttl.pop"(%a) : (!block) -> ()
  }
  scf.if %d {
    "ttl.pop"(%a) : (!block) -> ()
  }
  return
}
