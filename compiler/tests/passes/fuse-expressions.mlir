// GIVEN: "buffers": [["a", "bfloat16", [2, 2]], ["b", "bfloat16", [2, 2]], ["out", "bfloat16", [2, 2]]]
!block = !ttl.block
!value = tensor<2x2x!ttl.tile>

// -----
// Values with one store, whose inputs are still there, live only in DST.
// UNCHANGED
func.func @fused() {
  %a = "ttl.wait"() {buffer = 0} : () -> !block
  %out = "ttl.reserve"() {buffer = 2} : () -> !block
  %x = "ttl.load"(%a) : (!block) -> !value
  %y = "ttl.unary"(%x) {function = "exp", scalars = array<i64>} : (!value) -> !value
  %z = "ttl.binary"(%y, %y) {function = "mul"} : (!value, !value) -> !value
  "ttl.store"(%z, %out) : (!value, !block) -> ()
  "ttl.pop"(%a) : (!block) -> ()
  return
}

// -----
// A value is kept if its input is popped before its store.
func.func @input_gone() {
  // CHECK: [[Y:%.+]] = "ttl.unary"
  // CHECK-NEXT: "ttl.set"([[Y]]) {variable = [[#V:]]
  // CHECK-NEXT: [[KEPT:%.+]] = "ttl.get"() {variable = [[#V]]
  // CHECK-NEXT: "ttl.pop"
  // CHECK: "ttl.store"([[KEPT]],
  %a = "ttl.wait"() {buffer = 0} : () -> !block
  %x = "ttl.load"(%a) : (!block) -> !value
  %y = "ttl.unary"(%x) {function = "exp", scalars = array<i64>} : (!value) -> !value
  "ttl.pop"(%a) : (!block) -> ()
  %out = "ttl.reserve"() {buffer = 2} : () -> !block
  "ttl.store"(%y, %out) : (!value, !block) -> ()
  return
}

// -----
// The same holds if its input is a variable that is assigned meanwhile.
func.func @input_assigned() {
  // CHECK: [[Y:%.+]] = "ttl.unary"
  // CHECK-NEXT: "ttl.set"([[Y]]) {variable = 1
  // CHECK-NEXT: [[KEPT:%.+]] = "ttl.get"() {variable = 1
  // CHECK: "ttl.store"([[KEPT]],
  %out = "ttl.reserve"() {buffer = 2} : () -> !block
  %x = "ttl.get"() {variable = 0} : () -> !value
  %y = "ttl.unary"(%x) {function = "exp", scalars = array<i64>} : (!value) -> !value
  %zero = "ttl.fill"() {bits = 0} : () -> !value
  "ttl.set"(%zero) {variable = 0} : (!value) -> ()
  "ttl.store"(%y, %out) : (!value, !block) -> ()
  return
}

// -----
// A value with two stores is computed once. A block that is only read needs no copy.
func.func @two_stores() {
  // CHECK: [[X:%.+]] = "ttl.load"
  // CHECK-NEXT: [[Y:%.+]] = "ttl.unary"([[X]])
  // CHECK-NEXT: "ttl.set"([[Y]])
  // CHECK-NEXT: [[KEPT:%.+]] = "ttl.get"
  // CHECK-NEXT: "ttl.store"([[KEPT]],
  // CHECK-NEXT: "ttl.store"([[KEPT]],
  // CHECK-NEXT: "ttl.store"([[X]],
  %a = "ttl.wait"() {buffer = 0} : () -> !block
  %out = "ttl.reserve"() {buffer = 2} : () -> !block
  %x = "ttl.load"(%a) : (!block) -> !value
  %y = "ttl.unary"(%x) {function = "exp", scalars = array<i64>} : (!value) -> !value
  "ttl.store"(%y, %out) : (!value, !block) -> ()
  "ttl.store"(%y, %out) : (!value, !block) -> ()
  "ttl.store"(%x, %out) : (!value, !block) -> ()
  return
}

// -----
// A value from before a loop is not computed again in each iteration.
func.func @before_a_loop(%n: i32) {
  // CHECK: "ttl.unary"
  // CHECK-NEXT: "ttl.set"
  // CHECK-NEXT: [[KEPT:%.+]] = "ttl.get"
  // CHECK-NEXT: scf.for
  // CHECK-NEXT: "ttl.store"([[KEPT]],
  %out = "ttl.reserve"() {buffer = 2} : () -> !block
  %x = "ttl.get"() {variable = 0} : () -> !value
  %y = "ttl.unary"(%x) {function = "exp", scalars = array<i64>} : (!value) -> !value
  scf.for %i = %n to %n step %n : i32 {
    "ttl.store"(%y, %out) : (!value, !block) -> ()
  }
  return
}

// -----
// A fill costs no more than a copy, so it is made where it is needed.
func.func @fill_in_a_loop(%n: i32) {
  // CHECK: "ttl.reserve"
  // CHECK-NEXT: scf.for
  // CHECK-NEXT: [[ONE:%.+]] = "ttl.fill"
  // CHECK-NEXT: "ttl.store"([[ONE]],
  %out = "ttl.reserve"() {buffer = 2} : () -> !block
  %one = "ttl.fill"() {bits = 0x3F800000} : () -> !value
  scf.for %i = %n to %n step %n : i32 {
    "ttl.store"(%one, %out) : (!value, !block) -> ()
  }
  return
}

// -----
// The matrix unit reads only from buffers. Its product can stay in DST.
func.func @matmul() {
  // CHECK: [[X:%.+]] = "ttl.get"
  // CHECK-NEXT: [[Y:%.+]] = "ttl.unary"
  // CHECK-NEXT: "ttl.set"([[Y]])
  // CHECK-NEXT: [[KEPT:%.+]] = "ttl.get"
  // CHECK-NEXT: [[PRODUCT:%.+]] = "ttl.matmul"([[KEPT]], [[X]])
  // CHECK-NEXT: "ttl.unary"([[PRODUCT]])
  %out = "ttl.reserve"() {buffer = 2} : () -> !block
  %x = "ttl.get"() {variable = 0} : () -> !value
  %y = "ttl.unary"(%x) {function = "exp", scalars = array<i64>} : (!value) -> !value
  %product = "ttl.matmul"(%y, %x) : (!value, !value) -> !value
  %z = "ttl.unary"(%product) {function = "tanh", scalars = array<i64>} : (!value) -> !value
  "ttl.store"(%z, %out) : (!value, !block) -> ()
  return
}

// -----
// The packer masks a maximum, so nothing can follow one in DST.
func.func @after_a_maximum() {
  // CHECK: [[MAX:%.+]] = "ttl.reduce"
  // CHECK-NEXT: "ttl.set"([[MAX]])
  // CHECK-NEXT: [[KEPT:%.+]] = "ttl.get"
  // CHECK-NEXT: "ttl.unary"([[KEPT]])
  %x = "ttl.get"() {variable = 0} : () -> !value
  %max = "ttl.reduce"(%x) {function = "max", dims = array<i64: 1>} : (!value) -> tensor<2x1x!ttl.tile>
  %y = "ttl.unary"(%max) {function = "exp", scalars = array<i64>} : (tensor<2x1x!ttl.tile>) -> tensor<2x1x!ttl.tile>
  "ttl.set"(%y) {variable = 1} : (tensor<2x1x!ttl.tile>) -> ()
  return
}

// -----
// The sum of a row is a matmul, which needs no mask.
// UNCHANGED
func.func @after_a_sum() {
  %x = "ttl.get"() {variable = 0} : () -> !value
  %sum = "ttl.reduce"(%x) {function = "sum", dims = array<i64: 1>} : (!value) -> tensor<2x1x!ttl.tile>
  %y = "ttl.unary"(%sum) {function = "exp", scalars = array<i64>} : (tensor<2x1x!ttl.tile>) -> tensor<2x1x!ttl.tile>
  "ttl.set"(%y) {variable = 1} : (tensor<2x1x!ttl.tile>) -> ()
  return
}

// -----
// After an assignment, its variable is read instead of keeping the value twice.
func.func @assigned() {
  // CHECK: [[Y:%.+]] = "ttl.unary"
  // CHECK-NEXT: "ttl.set"([[Y]]) {variable = 1
  // CHECK-NEXT: [[KEPT:%.+]] = "ttl.get"() {variable = 1
  // CHECK-NEXT: "ttl.store"([[KEPT]],
  %out = "ttl.reserve"() {buffer = 2} : () -> !block
  %x = "ttl.get"() {variable = 0} : () -> !value
  %y = "ttl.unary"(%x) {function = "exp", scalars = array<i64>} : (!value) -> !value
  "ttl.set"(%y) {variable = 1} : (!value) -> ()
  "ttl.store"(%y, %out) : (!value, !block) -> ()
  return
}

// -----
// A cast is a trip through a buffer of its format, and one to float32 rounds nothing.
func.func @casts() {
  // CHECK: [[X:%.+]] = "ttl.get"
  // CHECK-NEXT: "ttl.set"([[X]]) {format = "bfloat8_b", variable = 1
  // CHECK-NEXT: [[ROUNDED:%.+]] = "ttl.get"() {variable = 1
  // CHECK-NEXT: "ttl.store"([[ROUNDED]],
  %out = "ttl.reserve"() {buffer = 2} : () -> !block
  %x = "ttl.get"() {variable = 0} : () -> !value
  %narrow = "ttl.typecast"(%x) {format = "bfloat8_b"} : (!value) -> !value
  %wide = "ttl.typecast"(%narrow) {format = "float32"} : (!value) -> !value
  "ttl.store"(%wide, %out) : (!value, !block) -> ()
  return
}

// -----
// Five values at once fit in the eight tiles of a 16-bit DST.
// UNCHANGED
func.func @roomy() {
  %x = "ttl.get"() {variable = 0} : () -> !value
  %v1 = "ttl.unary"(%x) {function = "exp", scalars = array<i64>} : (!value) -> !value
  %v2 = "ttl.unary"(%x) {function = "sin", scalars = array<i64>} : (!value) -> !value
  %v3 = "ttl.unary"(%x) {function = "cos", scalars = array<i64>} : (!value) -> !value
  %v4 = "ttl.unary"(%x) {function = "tan", scalars = array<i64>} : (!value) -> !value
  %v5 = "ttl.unary"(%x) {function = "abs", scalars = array<i64>} : (!value) -> !value
  %s4 = "ttl.binary"(%v4, %v5) {function = "max"} : (!value, !value) -> !value
  %s3 = "ttl.binary"(%v3, %s4) {function = "max"} : (!value, !value) -> !value
  %s2 = "ttl.binary"(%v2, %s3) {function = "max"} : (!value, !value) -> !value
  %s1 = "ttl.binary"(%v1, %s2) {function = "max"} : (!value, !value) -> !value
  "ttl.set"(%s1) {variable = 1} : (!value) -> ()
  return
}

// -----
// A 32-bit DST has four, so the value that is needed last is kept.
// GIVEN: "options": {"fp32_dest_acc_en": true}
func.func @crowded() {
  // CHECK: function = "exp"
  // CHECK-NEXT: "ttl.set"
  // CHECK-NEXT: [[KEPT:%.+]] = "ttl.get"
  // CHECK-NOT: "ttl.set"
  // CHECK: "ttl.binary"([[KEPT]],
  %x = "ttl.get"() {variable = 0} : () -> !value
  %v1 = "ttl.unary"(%x) {function = "exp", scalars = array<i64>} : (!value) -> !value
  %v2 = "ttl.unary"(%x) {function = "sin", scalars = array<i64>} : (!value) -> !value
  %v3 = "ttl.unary"(%x) {function = "cos", scalars = array<i64>} : (!value) -> !value
  %v4 = "ttl.unary"(%x) {function = "tan", scalars = array<i64>} : (!value) -> !value
  %v5 = "ttl.unary"(%x) {function = "abs", scalars = array<i64>} : (!value) -> !value
  %s4 = "ttl.binary"(%v4, %v5) {function = "max"} : (!value, !value) -> !value
  %s3 = "ttl.binary"(%v3, %s4) {function = "max"} : (!value, !value) -> !value
  %s2 = "ttl.binary"(%v2, %s3) {function = "max"} : (!value, !value) -> !value
  %s1 = "ttl.binary"(%v1, %s2) {function = "max"} : (!value, !value) -> !value
  "ttl.set"(%s1) {variable = 1} : (!value) -> ()
  return
}

// -----
// The op that finds DST full may have no operand.
// GIVEN: "options": {"fp32_dest_acc_en": true}
func.func @crowded_by_a_fill() {
  // CHECK: function = "exp"
  // CHECK-NEXT: "ttl.set"
  // CHECK-NOT: "ttl.set"
  // CHECK: "ttl.fill"
  %x = "ttl.get"() {variable = 0} : () -> !value
  %v1 = "ttl.unary"(%x) {function = "exp", scalars = array<i64>} : (!value) -> !value
  %v2 = "ttl.unary"(%x) {function = "sin", scalars = array<i64>} : (!value) -> !value
  %v3 = "ttl.unary"(%x) {function = "cos", scalars = array<i64>} : (!value) -> !value
  %v4 = "ttl.unary"(%x) {function = "tan", scalars = array<i64>} : (!value) -> !value
  %one = "ttl.fill"() {bits = 0x3F800000} : () -> !value
  %s4 = "ttl.binary"(%v4, %one) {function = "max"} : (!value, !value) -> !value
  %s3 = "ttl.binary"(%v3, %s4) {function = "max"} : (!value, !value) -> !value
  %s2 = "ttl.binary"(%v2, %s3) {function = "max"} : (!value, !value) -> !value
  %s1 = "ttl.binary"(%v1, %s2) {function = "max"} : (!value, !value) -> !value
  "ttl.set"(%s1) {variable = 1} : (!value) -> ()
  return
}

// -----
// A loop around a store also runs what follows the store, so the old value is copied first.
func.func @assigned_later_in_a_loop(%n: i32) {
  // CHECK: [[X:%.+]] = "ttl.get"() {variable = 0
  // CHECK-NEXT: "ttl.set"([[X]]) {variable = 1
  // CHECK-NEXT: [[COPY:%.+]] = "ttl.get"() {variable = 1
  // CHECK-NEXT: scf.for
  // CHECK-NEXT: "ttl.store"([[COPY]],
  %out = "ttl.reserve"() {buffer = 2} : () -> !block
  %x = "ttl.get"() {variable = 0} : () -> !value
  scf.for %i = %n to %n step %n : i32 {
    "ttl.store"(%x, %out) : (!value, !block) -> ()
    %zero = "ttl.fill"() {bits = 0} : () -> !value
    "ttl.set"(%zero) {variable = 0} : (!value) -> ()
  }
  return
}

// -----
// A variable may be assigned a value that is computed from its old one.
// UNCHANGED
func.func @assigned_from_itself() {
  %x = "ttl.get"() {variable = 0} : () -> !value
  %y = "ttl.unary"(%x) {function = "exp", scalars = array<i64>} : (!value) -> !value
  "ttl.set"(%y) {variable = 0} : (!value) -> ()
  return
}
