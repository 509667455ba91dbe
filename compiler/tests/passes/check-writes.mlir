// GIVEN: "buffers": [["a", "bfloat16", [2, 2]], ["b", "bfloat16", [2, 2]], ["out", "bfloat16", [2, 2]]]
!block = !ttl.block
!value = tensor<2x2x!ttl.tile>

// -----
// A block is pushed with whatever it held before.
// UNCHANGED
func.func @unwritten() {
  // CHECK: warning: test.py:[[#@LINE+1]]: nothing is written to this block of `out`
  %out = "ttl.reserve"() {buffer = 2} : () -> !block
  "ttl.push"(%out) : (!block) -> ()
  return
}

// -----
// Copying a reserved block out does not write it.
// UNCHANGED
func.func @only_copied_out(%n: i32) {
  // CHECK: warning: test.py:[[#@LINE+1]]: nothing is written to this block of `a`
  %a = "ttl.reserve"() {buffer = 0} : () -> !block
  "ttl.write"(%a, %n, %n) {tensor = 0, extents = array<i64: 2, 2>} : (!block, i32, i32) -> ()
  return
}

// -----
// Each of these writes its block, if only on one path.
// UNCHANGED
func.func @written(%n: i32, %c: i1) {
  %x = "ttl.fill"() {bits = 0} : () -> !value
  %stored = "ttl.reserve"() {buffer = 0} : () -> !block
  "ttl.store"(%x, %stored) : (!value, !block) -> ()
  %added = "ttl.reserve"() {buffer = 0} : () -> !block
  "ttl.accumulate"(%x, %added) : (!value, !block) -> ()
  %read = "ttl.reserve"() {buffer = 0} : () -> !block
  "ttl.read"(%read, %n, %n) {tensor = 0, extents = array<i64: 2, 2>} : (!block, i32, i32) -> ()
  %received = "ttl.reserve"() {buffer = 0} : () -> !block
  scf.if %c {
    "ttl.receive"(%received, %n) {net = 0} : (!block, i32) -> ()
  }
  return
}

// -----
// A copy with its arguments swapped destroys the data that was waited for.
// UNCHANGED
func.func @overwritten(%n: i32) {
  // CHECK: warning: test.py:[[#@LINE+1]]: this block of `b` is overwritten and never read
  %b = "ttl.wait"() {buffer = 1} : () -> !block
  "ttl.read"(%b, %n, %n) {tensor = 0, extents = array<i64: 2, 2>} : (!block, i32, i32) -> ()
  "ttl.pop"(%b) : (!block) -> ()
  return
}

// -----
// A block may serve as scratch space, or be dropped unread.
// UNCHANGED
func.func @scratch(%n: i32) {
  %a = "ttl.wait"() {buffer = 0} : () -> !block
  "ttl.read"(%a, %n, %n) {tensor = 0, extents = array<i64: 2, 2>} : (!block, i32, i32) -> ()
  "ttl.write"(%a, %n, %n) {tensor = 1, extents = array<i64: 2, 2>} : (!block, i32, i32) -> ()
  %b = "ttl.wait"() {buffer = 1} : () -> !block
  "ttl.pop"(%b) : (!block) -> ()
  return
}

// -----
// The copies of an unrolled line are warned of once.
func.func @unrolled() {
  // CHECK: warning: test.py:3: nothing is written
  %first = "ttl.reserve"() {buffer = 0} : () -> !block loc("test.py":3:1)
  %second = "ttl.reserve"() {buffer = 0} : () -> !block loc("test.py":3:1)
  return
}

// -----
// UNCHANGED
func.func @read_first(%n: i32) {
  // CHECK: warning: test.py:[[#@LINE+1]]: this block of `out` is read before anything is written
  %out = "ttl.reserve"() {buffer = 2} : () -> !block
  %x = "ttl.load"(%out) : (!block) -> !value
  "ttl.store"(%x, %out) : (!value, !block) -> ()
  // CHECK: warning: test.py:[[#@LINE+1]]: this block of `a` is read before anything is written
  %a = "ttl.reserve"() {buffer = 0} : () -> !block
  "ttl.send"(%a, %n) {net = 0} : (!block, i32) -> ()
  "ttl.receive"(%a, %n) {net = 0} : (!block, i32) -> ()
  return
}
