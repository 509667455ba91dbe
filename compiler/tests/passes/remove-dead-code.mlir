// GIVEN: "buffers": [["a", "bfloat16", [2, 2]], ["b", "bfloat16", [2, 2]], ["out", "bfloat16", [2, 2]]]
!block = !ttl.block
!value = tensor<2x2x!ttl.tile>

// -----
// A chain of unused values goes, and the wait for its block stays.
func.func @chain() {
  // CHECK: "ttl.wait"
  // CHECK-NEXT: "ttl.pop"
  // CHECK-NEXT: return
  %a = "ttl.wait"() {buffer = 0} : () -> !block
  %x = "ttl.load"(%a) : (!block) -> !value
  %y = "ttl.unary"(%x) {function = "exp", scalars = array<i64>} : (!value) -> !value
  %z = "ttl.binary"(%y, %x) {function = "add"} : (!value, !value) -> !value
  "ttl.pop"(%a) : (!block) -> ()
  return
}

// -----
// A block is acquired even if nothing uses it.
// UNCHANGED
func.func @unused_blocks() {
  %a = "ttl.wait"() {buffer = 0} : () -> !block
  %out = "ttl.reserve"() {buffer = 2} : () -> !block
  return
}

// -----
// What a store needs stays.
// UNCHANGED
func.func @stored() {
  %out = "ttl.reserve"() {buffer = 2} : () -> !block
  %x = "ttl.fill"() {bits = 0} : () -> !value
  %y = "ttl.unary"(%x) {function = "exp", scalars = array<i64>} : (!value) -> !value
  "ttl.store"(%y, %out) : (!value, !block) -> ()
  return
}

// -----
// An assignment that nothing reads goes, with its value. Another variable's stays.
func.func @unread(%n: i32) {
  // CHECK: func.func
  // CHECK-NEXT: "ttl.set"(%arg0) {variable = 1
  // CHECK-NEXT: "ttl.get"() {variable = 1
  %seven = arith.constant 7 : i32
  "ttl.set"(%seven) {variable = 0} : (i32) -> ()
  "ttl.set"(%n) {variable = 1} : (i32) -> ()
  %read = "ttl.get"() {variable = 1} : () -> i32
  emitc.call_opaque "use"(%read) : (i32) -> ()
  return
}

// -----
// Variable 0 is read only to assign variable 1, which is not read at all.
func.func @read_by_the_dead(%n: i32) {
  // CHECK: func.func
  // CHECK-NEXT: return
  "ttl.set"(%n) {variable = 0} : (i32) -> ()
  %read = "ttl.get"() {variable = 0} : () -> i32
  "ttl.set"(%read) {variable = 1} : (i32) -> ()
  return
}

// -----
// A read earlier in a loop sees the assignment of the iteration before.
// UNCHANGED
func.func @carried(%n: i32) {
  scf.for %i = %n to %n step %n : i32 {
    %last = "ttl.get"() {variable = 0} : () -> i32
    emitc.call_opaque "use"(%last) : (i32) -> ()
    "ttl.set"(%i) {variable = 0} : (i32) -> ()
  }
  return
}

// -----
// Dead code goes inside loops and branches too.
func.func @nested(%n: i32, %c: i1) {
  // CHECK: scf.for
  // CHECK-NOT: arith.addi
  // CHECK: return
  scf.for %i = %n to %n step %n : i32 {
    scf.if %c {
      %sum = arith.addi %i, %n : i32
    }
  }
  return
}

// -----
// Equal arithmetic is not merged, since each line keeps its own cycles.
// UNCHANGED
func.func @equal(%n: i32) {
  %first = arith.addi %n, %n : i32
  %second = arith.addi %n, %n : i32
  emitc.call_opaque "use"(%first, %second) : (i32, i32) -> ()
  return
}

// -----
// A check stays, with its condition.
// UNCHANGED
func.func @check(%n: i32) {
  %c = arith.cmpi ne, %n, %n : i32
  "ttl.require"(%c) {message = "division by zero"} : (i1) -> ()
  return
}
