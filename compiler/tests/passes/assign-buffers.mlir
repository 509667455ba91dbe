// GIVEN: "buffers": [["out", "bfloat16", [2, 2]]]
!block = !ttl.block
!value = tensor<2x2x!ttl.tile>

// -----
// Integers stay in their variables.
// UNCHANGED
func.func @integer(%n: i32) {
  // CHECK-NOT: buffer 1:
  "ttl.set"(%n) {variable = 0} : (i32) -> ()
  %read = "ttl.get"() {variable = 0} : () -> i32
  return
}

// -----
// A temporary is pushed where it is assigned, and popped after the last store that needs it.
func.func @temporary() {
  // CHECK: [[X:%.+]] = "ttl.fill"
  // CHECK-NEXT: [[BACK:%.+]] = "ttl.reserve"() {buffer = 1 : i64, offset = 0 : i64, tiles = 4
  // CHECK-NEXT: "ttl.store"([[X]], [[BACK]])
  // CHECK-NEXT: "ttl.push"([[BACK]])
  // CHECK-NEXT: [[FRONT:%.+]] = "ttl.wait"() {buffer = 1
  // CHECK-NEXT: [[KEPT:%.+]] = "ttl.load"([[FRONT]])
  // CHECK-NEXT: "ttl.unary"([[KEPT]])
  // CHECK-NEXT: "ttl.store"
  // CHECK-NEXT: [[DONE:%.+]] = "ttl.wait"() {buffer = 1
  // CHECK-NEXT: "ttl.pop"([[DONE]])
  // CHECK-NEXT: "ttl.push"
  // CHECK: buffer 1: temporary, 1 x 4 tiles of bfloat16
  %out = "ttl.reserve"() {buffer = 0} : () -> !block
  %x = "ttl.fill"() {bits = 0x3F800000} : () -> !value
  "ttl.set"(%x) {variable = 0} : (!value) -> ()
  %kept = "ttl.get"() {variable = 0} : () -> !value
  %y = "ttl.unary"(%kept) {function = "exp", scalars = array<i64>} : (!value) -> !value
  "ttl.store"(%y, %out) : (!value, !block) -> ()
  "ttl.push"(%out) : (!block) -> ()
  return
}

// -----
// A carried value has two blocks: the next is pushed before the last is popped.
func.func @carried(%n: i32) {
  // CHECK: "ttl.push"
  // CHECK-NEXT: scf.for
  // CHECK-NEXT: "ttl.wait"
  // CHECK-NEXT: "ttl.load"
  // CHECK-NEXT: "ttl.unary"
  // CHECK-NEXT: "ttl.reserve"
  // CHECK-NEXT: "ttl.store"
  // CHECK-NEXT: "ttl.push"
  // CHECK-NEXT: "ttl.wait"
  // CHECK-NEXT: "ttl.pop"
  // CHECK-NEXT: {{^ +}}}
  // CHECK-NEXT: "ttl.wait"
  // CHECK-NEXT: "ttl.pop"
  // CHECK: buffer 1: carried, 2 x 4 tiles of bfloat16
  %zero = "ttl.fill"() {bits = 0} : () -> !value
  "ttl.set"(%zero) {variable = 0} : (!value) -> ()
  scf.for %i = %n to %n step %n : i32 {
    %old = "ttl.get"() {variable = 0} : () -> !value
    %new = "ttl.unary"(%old) {function = "exp", scalars = array<i64>} : (!value) -> !value
    "ttl.set"(%new) {variable = 0} : (!value) -> ()
  }
  return
}

// -----
// A value that is first assigned in a branch starts as a block of garbage, for that to replace.
func.func @primed(%c: i1) {
  // CHECK: [[GARBAGE:%.+]] = "ttl.reserve"() {buffer = 1
  // CHECK-NEXT: "ttl.push"([[GARBAGE]])
  // CHECK-NEXT: scf.if
  // CHECK: "ttl.push"
  // CHECK-NEXT: "ttl.wait"
  // CHECK-NEXT: "ttl.pop"
  // CHECK-NEXT: {{^ +}}}
  %out = "ttl.reserve"() {buffer = 0} : () -> !block
  scf.if %c {
    %one = "ttl.fill"() {bits = 0x3F800000} : () -> !value
    "ttl.set"(%one) {variable = 0} : (!value) -> ()
  }
  %x = "ttl.get"() {variable = 0} : () -> !value
  "ttl.store"(%x, %out) : (!value, !block) -> ()
  return
}

// -----
// Lives that do not overlap share a buffer, which fits the larger value.
func.func @one_after_the_other() {
  // CHECK: "ttl.reserve"() {buffer = 1 : i64, offset = 0 : i64, tiles = 6
  // CHECK: "ttl.pop"
  // CHECK: "ttl.reserve"() {buffer = 1 : i64, offset = 0 : i64, tiles = 6
  // CHECK: buffer 1: temporary, 1 x 6 tiles
  // CHECK-NOT: buffer 2:
  %small = "ttl.fill"() {bits = 0x3F800000} : () -> !value
  "ttl.set"(%small) {variable = 0} : (!value) -> ()
  %large = "ttl.fill"() {bits = 0x3F800000} : () -> tensor<2x3x!ttl.tile>
  "ttl.set"(%large) {variable = 1} : (tensor<2x3x!ttl.tile>) -> ()
  return
}

// -----
// Values of different formats never share one.
func.func @formats() {
  // CHECK: buffer 1: temporary, 1 x 4 tiles of bfloat16
  // CHECK-NEXT: buffer 2: temporary, 1 x 4 tiles of bfloat8_b
  %x = "ttl.fill"() {bits = 0x3F800000} : () -> !value
  "ttl.set"(%x) {variable = 0} : (!value) -> ()
  %y = "ttl.fill"() {bits = 0x3F800000} : () -> !value
  "ttl.set"(%y) {variable = 1, format = "bfloat8_b"} : (!value) -> ()
  return
}

// -----
// A program that asks for float32 keeps its values in that.
// GIVEN: "options": {"fp32_dest_acc_en": true}
func.func @float32() {
  // CHECK: buffer 1: temporary, 1 x 4 tiles of float32
  %x = "ttl.fill"() {bits = 0x3F800000} : () -> !value
  "ttl.set"(%x) {variable = 0} : (!value) -> ()
  return
}

// -----
// A value that a loop reads is alive for the whole loop, even after its last read there.
func.func @read_in_a_loop(%n: i32) {
  // CHECK: buffer 1: temporary
  // CHECK-NEXT: buffer 2: temporary
  %out = "ttl.reserve"() {buffer = 0} : () -> !block
  %x = "ttl.fill"() {bits = 0x3F800000} : () -> !value
  "ttl.set"(%x) {variable = 0} : (!value) -> ()
  scf.for %i = %n to %n step %n : i32 {
    %kept = "ttl.get"() {variable = 0} : () -> !value
    "ttl.store"(%kept, %out) : (!value, !block) -> ()
    %y = "ttl.fill"() {bits = 0} : () -> !value
    "ttl.set"(%y) {variable = 1} : (!value) -> ()
  }
  return
}

// -----
// Values that live side by side get a buffer each.
func.func @side_by_side() {
  // CHECK: buffer 1: temporary, 1 x 4 tiles
  // CHECK-NEXT: buffer 2: temporary, 1 x 4 tiles
  %out = "ttl.reserve"() {buffer = 0} : () -> !block
  %x = "ttl.fill"() {bits = 0x3F800000} : () -> !value
  "ttl.set"(%x) {variable = 0} : (!value) -> ()
  %y = "ttl.fill"() {bits = 0x40000000} : () -> !value
  "ttl.set"(%y) {variable = 1} : (!value) -> ()
  %first = "ttl.get"() {variable = 0} : () -> !value
  %second = "ttl.get"() {variable = 1} : () -> !value
  %sum = "ttl.binary"(%first, %second) {function = "add"} : (!value, !value) -> !value
  "ttl.store"(%sum, %out) : (!value, !block) -> ()
  return
}

// -----
// When indices run short, they lie one behind the other, and are popped together.
// GIVEN: "free_indices": 2
func.func @short_of_indices() {
  // CHECK: "ttl.wait"() {buffer = 30 : i64, offset = 0 : i64, tiles = 4
  // CHECK: "ttl.wait"() {buffer = 30 : i64, offset = 4 : i64, tiles = 8
  // CHECK: "ttl.store"
  // CHECK-NEXT: "ttl.wait"() {buffer = 30 : i64, offset = 0 : i64, tiles = 8
  // CHECK-NEXT: "ttl.pop"
  // CHECK-NEXT: return
  // CHECK: buffer 30: temporary, 1 x 8 tiles
  // CHECK-NOT: buffer 31:
  %out = "ttl.reserve"() {buffer = 0} : () -> !block
  %x = "ttl.fill"() {bits = 0x3F800000} : () -> !value
  "ttl.set"(%x) {variable = 0} : (!value) -> ()
  %y = "ttl.fill"() {bits = 0x40000000} : () -> !value
  "ttl.set"(%y) {variable = 1} : (!value) -> ()
  %first = "ttl.get"() {variable = 0} : () -> !value
  %second = "ttl.get"() {variable = 1} : () -> !value
  %sum = "ttl.binary"(%first, %second) {function = "add"} : (!value, !value) -> !value
  "ttl.store"(%sum, %out) : (!value, !block) -> ()
  return
}

// -----
// GIVEN: "free_indices": 0
func.func @no_index() {
  %x = "ttl.fill"() {bits = 0x3F800000} : () -> !value
  // CHECK: error: this needs a dataflow buffer, and all 32 are taken
  // CHECK-NEXT: test.py:[[#@LINE+1]]:
  "ttl.set"(%x) {variable = 0} : (!value) -> ()
  return
}

// -----
// GIVEN: "options": {"compiler_dfbs": false}
func.func @forbidden() {
  %x = "ttl.fill"() {bits = 0x3F800000} : () -> !value
  // CHECK: error: this value needs a buffer, and `--no-ttl-compiler-dfbs` forbids adding one
  // CHECK-NEXT: test.py:[[#@LINE+1]]:
  "ttl.set"(%x) {variable = 0} : (!value) -> ()
  return
}
