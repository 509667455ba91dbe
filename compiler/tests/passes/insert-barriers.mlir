// GIVEN: "buffers": [["a", "bfloat16", [2, 2]], ["b", "bfloat16", [2, 2]], ["out", "bfloat16", [2, 2]]]
// GIVEN: "role": "reader"
!block = !ttl.block
!value = tensor<2x2x!ttl.tile>

// -----
// A block is not pushed while it is being filled. Other work goes on meanwhile.
func.func @push(%n: i32) {
  // CHECK: "ttl.read"
  // CHECK-NEXT: "other"
  // CHECK-NEXT: "ttl.read_barrier"
  // CHECK-NEXT: "ttl.push"
  %a = "ttl.reserve"() {buffer = 0} : () -> !block
  "ttl.read"(%a, %n, %n) {tensor = 0, extents = array<i64: 2, 2>} : (!block, i32, i32) -> ()
  emitc.call_opaque "other"() : () -> ()
  "ttl.push"(%a) : (!block) -> ()
  return
}

// -----
// A block is not popped while it is being written out.
func.func @pop(%n: i32) {
  // CHECK: "ttl.write"
  // CHECK-NEXT: "ttl.write_barrier"
  // CHECK-NEXT: "ttl.pop"
  %a = "ttl.wait"() {buffer = 0} : () -> !block
  "ttl.write"(%a, %n, %n) {tensor = 0, extents = array<i64: 2, 2>} : (!block, i32, i32) -> ()
  "ttl.pop"(%a) : (!block) -> ()
  return
}

// -----
// The program's own wait is enough.
// UNCHANGED
func.func @waited(%n: i32) {
  %a = "ttl.reserve"() {buffer = 0} : () -> !block
  "ttl.read"(%a, %n, %n) {tensor = 0, extents = array<i64: 2, 2>} : (!block, i32, i32) -> ()
  "ttl.read_barrier"() : () -> ()
  "ttl.push"(%a) : (!block) -> ()
  return
}

// -----
// A wait for writes says nothing of reads.
func.func @wrong_barrier(%n: i32) {
  // CHECK: "ttl.write_barrier"
  // CHECK-NEXT: "ttl.read_barrier"
  // CHECK-NEXT: "ttl.push"
  %a = "ttl.reserve"() {buffer = 0} : () -> !block
  "ttl.read"(%a, %n, %n) {tensor = 0, extents = array<i64: 2, 2>} : (!block, i32, i32) -> ()
  "ttl.write_barrier"() : () -> ()
  "ttl.push"(%a) : (!block) -> ()
  return
}

// -----
// Two reads overlap, and one barrier serves both.
func.func @two_reads(%n: i32) {
  // CHECK: "ttl.read"
  // CHECK-NEXT: "ttl.read"
  // CHECK-NEXT: "ttl.read_barrier"
  // CHECK-NEXT: "ttl.push"
  // CHECK-NEXT: "ttl.push"
  %a = "ttl.reserve"() {buffer = 0} : () -> !block
  %b = "ttl.reserve"() {buffer = 1} : () -> !block
  "ttl.read"(%a, %n, %n) {tensor = 0, extents = array<i64: 2, 2>} : (!block, i32, i32) -> ()
  "ttl.read"(%b, %n, %n) {tensor = 0, extents = array<i64: 2, 2>} : (!block, i32, i32) -> ()
  "ttl.push"(%a) : (!block) -> ()
  "ttl.push"(%b) : (!block) -> ()
  return
}

// -----
// A write needs the data that is being read into its block.
func.func @read_then_write(%n: i32) {
  // CHECK: "ttl.read"
  // CHECK-NEXT: "ttl.read_barrier"
  // CHECK-NEXT: "ttl.write"
  // CHECK-NEXT: "ttl.write_barrier"
  // CHECK-NEXT: "ttl.push"
  %a = "ttl.reserve"() {buffer = 0} : () -> !block
  "ttl.read"(%a, %n, %n) {tensor = 0, extents = array<i64: 2, 2>} : (!block, i32, i32) -> ()
  "ttl.write"(%a, %n, %n) {tensor = 1, extents = array<i64: 2, 2>} : (!block, i32, i32) -> ()
  "ttl.push"(%a) : (!block) -> ()
  return
}

// -----
// Writes and sends only look at a block, so they overlap.
// UNCHANGED
func.func @fan_out(%n: i32) {
  %a = "ttl.wait"() {buffer = 0} : () -> !block
  "ttl.write"(%a, %n, %n) {tensor = 0, extents = array<i64: 2, 2>} : (!block, i32, i32) -> ()
  "ttl.write"(%a, %n, %n) {tensor = 1, extents = array<i64: 2, 2>} : (!block, i32, i32) -> ()
  "ttl.send"(%a, %n) {net = 0} : (!block, i32) -> ()
  "ttl.write_barrier"() : () -> ()
  "ttl.pop"(%a) : (!block) -> ()
  return
}

// -----
// A read of a tensor sees what the thread has written to it. Another tensor's need not wait.
func.func @same_tensor(%n: i32) {
  // CHECK: "ttl.write"
  // CHECK-NEXT: "ttl.read"{{.*}}tensor = 1
  // CHECK-NEXT: "ttl.write_barrier"
  // CHECK-NEXT: "ttl.read"{{.*}}tensor = 0
  %a = "ttl.wait"() {buffer = 0} : () -> !block
  %b = "ttl.reserve"() {buffer = 1} : () -> !block
  %out = "ttl.reserve"() {buffer = 2} : () -> !block
  "ttl.write"(%a, %n, %n) {tensor = 0, extents = array<i64: 2, 2>} : (!block, i32, i32) -> ()
  "ttl.read"(%b, %n, %n) {tensor = 1, extents = array<i64: 2, 2>} : (!block, i32, i32) -> ()
  "ttl.read"(%out, %n, %n) {tensor = 0, extents = array<i64: 2, 2>} : (!block, i32, i32) -> ()
  return
}

// -----
// A wait on one path does not cover the other.
func.func @waited_in_one_branch(%n: i32, %c: i1) {
  // CHECK: scf.if
  // CHECK-NEXT: "ttl.read_barrier"
  // CHECK-NEXT: {{^ +}}}
  // CHECK-NEXT: "ttl.read_barrier"
  // CHECK-NEXT: "ttl.push"
  %a = "ttl.reserve"() {buffer = 0} : () -> !block
  "ttl.read"(%a, %n, %n) {tensor = 0, extents = array<i64: 2, 2>} : (!block, i32, i32) -> ()
  scf.if %c {
    "ttl.read_barrier"() : () -> ()
  }
  "ttl.push"(%a) : (!block) -> ()
  return
}

// -----
// UNCHANGED
func.func @waited_in_both_branches(%n: i32, %c: i1) {
  %a = "ttl.reserve"() {buffer = 0} : () -> !block
  "ttl.read"(%a, %n, %n) {tensor = 0, extents = array<i64: 2, 2>} : (!block, i32, i32) -> ()
  scf.if %c {
    "ttl.read_barrier"() : () -> ()
  } else {
    "ttl.read_barrier"() : () -> ()
  }
  "ttl.push"(%a) : (!block) -> ()
  return
}

// -----
// The read of one iteration is in flight when the next one fills the same block.
func.func @around_a_loop(%n: i32) {
  // CHECK: scf.for
  // CHECK-NEXT: "ttl.read_barrier"
  // CHECK-NEXT: "ttl.read"
  // CHECK-NEXT: {{^ +}}}
  // CHECK-NEXT: "ttl.read_barrier"
  // CHECK-NEXT: "ttl.push"
  %a = "ttl.reserve"() {buffer = 0} : () -> !block
  scf.for %i = %n to %n step %n : i32 {
    "ttl.read"(%a, %i, %i) {tensor = 0, extents = array<i64: 2, 2>} : (!block, i32, i32) -> ()
  }
  "ttl.push"(%a) : (!block) -> ()
  return
}

// -----
// A loop may run no iteration.
func.func @waited_in_a_loop(%n: i32) {
  // CHECK: scf.for
  // CHECK: {{^ +}}}
  // CHECK-NEXT: "ttl.read_barrier"
  // CHECK-NEXT: "ttl.push"
  %a = "ttl.reserve"() {buffer = 0} : () -> !block
  "ttl.read"(%a, %n, %n) {tensor = 0, extents = array<i64: 2, 2>} : (!block, i32, i32) -> ()
  scf.for %i = %n to %n step %n : i32 {
    "ttl.read_barrier"() : () -> ()
  }
  "ttl.push"(%a) : (!block) -> ()
  return
}
