// GIVEN: "buffers": [["a", "bfloat16", [2, 2]], ["packed", "bfloat8_b", [2, 2]]]
!block = !ttl.block
!value = tensor<2x2x!ttl.tile>

// -----
// A block that is only read, or only written, needs no shadow.
// UNCHANGED
func.func @plain() {
  %in = "ttl.wait"() {buffer = 0} : () -> !block
  %out = "ttl.reserve"() {buffer = 0} : () -> !block
  %x = "ttl.load"(%in) : (!block) -> !value
  "ttl.store"(%x, %out) : (!value, !block) -> ()
  "ttl.push"(%out) : (!block) -> ()
  "ttl.pop"(%in) : (!block) -> ()
  return
}

// -----
// What is read back comes from a variable, and the block is written once, at its push.
func.func @read_back() {
  // CHECK: [[ONE:%.+]] = "ttl.fill"
  // CHECK-NEXT: [[OUT:%.+]] = "ttl.reserve"
  // CHECK-NEXT: "ttl.set"([[ONE]]) {variable = [[#V:]]
  // CHECK-NEXT: [[X:%.+]] = "ttl.get"() {variable = [[#V]]
  // CHECK-NEXT: [[Y:%.+]] = "ttl.unary"([[X]])
  // CHECK-NEXT: "ttl.set"([[Y]]) {variable = [[#V]]
  // CHECK-NEXT: [[LAST:%.+]] = "ttl.get"() {variable = [[#V]]
  // CHECK-NEXT: "ttl.store"([[LAST]], [[OUT]])
  // CHECK-NEXT: "ttl.push"([[OUT]])
  %one = "ttl.fill"() {bits = 0x3F800000} : () -> !value
  %out = "ttl.reserve"() {buffer = 0} : () -> !block
  "ttl.store"(%one, %out) : (!value, !block) -> ()
  %x = "ttl.load"(%out) : (!block) -> !value
  %y = "ttl.unary"(%x) {function = "exp", scalars = array<i64>} : (!value) -> !value
  "ttl.store"(%y, %out) : (!value, !block) -> ()
  "ttl.push"(%out) : (!block) -> ()
  return
}

// -----
// The shadow of a block that was waited for starts with its data, and is never written back.
func.func @written_input() {
  // CHECK: [[IN:%.+]] = "ttl.wait"
  // CHECK-NEXT: [[DATA:%.+]] = "ttl.load"([[IN]])
  // CHECK-NEXT: "ttl.set"([[DATA]])
  // CHECK-NOT: "ttl.store"
  // CHECK: "ttl.pop"([[IN]])
  %in = "ttl.wait"() {buffer = 0} : () -> !block
  %x = "ttl.load"(%in) : (!block) -> !value
  %y = "ttl.unary"(%x) {function = "exp", scalars = array<i64>} : (!value) -> !value
  "ttl.store"(%y, %in) : (!value, !block) -> ()
  "ttl.pop"(%in) : (!block) -> ()
  return
}

// -----
// The shadow starts as zeros if the first store may not run, and takes a variable of its own.
func.func @maybe_stored(%n: i32, %c: i1) {
  // CHECK: "ttl.reserve"
  // CHECK-NEXT: [[ZERO:%.+]] = "ttl.fill"() {bits = 0
  // CHECK-NEXT: "ttl.set"([[ZERO]]) {variable = 5
  // CHECK-NEXT: scf.if
  "ttl.set"(%n) {variable = 4} : (i32) -> ()
  %one = "ttl.fill"() {bits = 0x3F800000} : () -> !value
  %out = "ttl.reserve"() {buffer = 0} : () -> !block
  scf.if %c {
    "ttl.store"(%one, %out) : (!value, !block) -> ()
  }
  %x = "ttl.load"(%out) : (!block) -> !value
  "ttl.push"(%out) : (!block) -> ()
  return
}

// -----
// The packer adds in place. A flag tells it to overwrite the old data the first time.
func.func @added_in_place(%n: i32) {
  // CHECK: [[X:%.+]] = "ttl.fill"
  // CHECK-NEXT: [[OUT:%.+]] = "ttl.reserve"
  // CHECK-NEXT: [[NO:%.+]] = arith.constant 0
  // CHECK-NEXT: "ttl.set"([[NO]]) {variable = [[#FLAG:]]
  // CHECK-NEXT: scf.for
  // CHECK-NEXT: [[WRITTEN:%.+]] = "ttl.get"() {variable = [[#FLAG]]
  // CHECK-NEXT: "ttl.accumulate"([[X]], [[OUT]], [[WRITTEN]])
  // CHECK-NEXT: [[YES:%.+]] = arith.constant 1
  // CHECK-NEXT: "ttl.set"([[YES]]) {variable = [[#FLAG]]
  // CHECK-NEXT: {{^ +}}}
  // CHECK-NEXT: "ttl.push"
  %x = "ttl.fill"() {bits = 0x3F800000} : () -> !value
  %out = "ttl.reserve"() {buffer = 0} : () -> !block
  scf.for %i = %n to %n step %n : i32 {
    "ttl.accumulate"(%x, %out) : (!value, !block) -> ()
  }
  "ttl.push"(%out) : (!block) -> ()
  return
}

// -----
// A store counts as the first write.
func.func @stored_then_added() {
  // CHECK: "ttl.store"
  // CHECK-NEXT: [[YES:%.+]] = arith.constant 1
  // CHECK-NEXT: "ttl.set"([[YES]])
  // CHECK-NEXT: "ttl.get"
  // CHECK-NEXT: "ttl.accumulate"
  %x = "ttl.fill"() {bits = 0x3F800000} : () -> !value
  %out = "ttl.reserve"() {buffer = 0} : () -> !block
  "ttl.store"(%x, %out) : (!value, !block) -> ()
  "ttl.accumulate"(%x, %out) : (!value, !block) -> ()
  return
}

// -----
// The packer cannot add to tiles that share exponents.
func.func @added_to_bfloat8() {
  // CHECK: [[X:%.+]] = "ttl.fill"
  // CHECK: [[OLD:%.+]] = "ttl.get"
  // CHECK-NEXT: [[SUM:%.+]] = "ttl.binary"([[OLD]], [[X]]) {function = "add"}
  // CHECK-NEXT: "ttl.set"([[SUM]])
  // CHECK-NOT: "ttl.accumulate"
  // CHECK: "ttl.store"
  %x = "ttl.fill"() {bits = 0x3F800000} : () -> !value
  %out = "ttl.reserve"() {buffer = 1} : () -> !block
  "ttl.accumulate"(%x, %out) : (!value, !block) -> ()
  "ttl.push"(%out) : (!block) -> ()
  return
}

// -----
// Nor does it add where the sum must keep all of its bits.
// GIVEN: "options": {"strict_f32_acc": true}
func.func @strict() {
  // CHECK-NOT: "ttl.accumulate"
  // CHECK: "ttl.binary"
  // CHECK-NOT: "ttl.accumulate"
  %x = "ttl.fill"() {bits = 0x3F800000} : () -> !value
  %out = "ttl.reserve"() {buffer = 0} : () -> !block
  "ttl.accumulate"(%x, %out) : (!value, !block) -> ()
  "ttl.push"(%out) : (!block) -> ()
  return
}

// -----
// A block that nobody fills is read from a variable that nobody assigns.
func.func @never_written() {
  %out = "ttl.reserve"() {buffer = 0} : () -> !block
  // CHECK-NOT: "ttl.set"
  // CHECK: "ttl.get"() {format = "bfloat16", variable = 0
  // CHECK-NOT: "ttl.store"
  %x = "ttl.load"(%out) : (!block) -> !value
  "ttl.push"(%out) : (!block) -> ()
  return
}
