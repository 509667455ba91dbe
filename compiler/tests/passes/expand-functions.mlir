// A scalar is the bits of a float, which MLIR prints in decimal.
// GIVEN: "buffers": [["a", "bfloat16", [2, 2]], ["wide", "float32", [2, 2]]]
!block = !ttl.block
!value = tensor<2x2x!ttl.tile>

// -----
// The library computes these well enough for a 16-bit DST.
// UNCHANGED
func.func @accurate() {
  %x = "ttl.get"() {variable = 0} : () -> !value
  %exp = "ttl.unary"(%x) {function = "exp", scalars = array<i64>} : (!value) -> !value
  %gelu = "ttl.unary"(%x) {function = "gelu", scalars = array<i64>} : (!value) -> !value
  %asinh = "ttl.unary"(%x) {function = "asinh", scalars = array<i64>} : (!value) -> !value
  %acosh = "ttl.unary"(%x) {function = "acosh", scalars = array<i64>} : (!value) -> !value
  %quotient = "ttl.binary"(%x, %exp) {function = "div"} : (!value, !value) -> !value
  %floor = "ttl.unary"(%quotient) {function = "floor", scalars = array<i64>} : (!value) -> !value
  %power = "ttl.binary"(%x, %exp) {function = "pow"} : (!value, !value) -> !value
  return
}

// -----
func.func @cube() {
  // CHECK: [[X:%.+]] = "ttl.get"
  // CHECK-NEXT: [[SQUARE:%.+]] = "ttl.unary"([[X]]) {function = "square"
  // CHECK-NEXT: [[CUBE:%.+]] = "ttl.binary"([[SQUARE]], [[X]]) {function = "mul"
  // CHECK-NEXT: "ttl.set"([[CUBE]])
  %x = "ttl.get"() {variable = 0} : () -> !value
  %y = "ttl.unary"(%x) {function = "pow", scalars = array<i64: 0x40400000>} : (!value) -> !value
  "ttl.set"(%y) {variable = 1} : (!value) -> ()
  return
}

// -----
func.func @powers_of_minus_two_and_a_half() {
  // CHECK: [[X:%.+]] = "ttl.get"
  // CHECK-NEXT: [[SQUARE:%.+]] = "ttl.unary"([[X]]) {function = "square"
  // CHECK-NEXT: "ttl.unary"([[SQUARE]]) {function = "recip"
  // CHECK-NEXT: "ttl.unary"([[X]]) {function = "sqrt"
  // CHECK-NEXT: return
  %x = "ttl.get"() {variable = 0} : () -> !value
  %y = "ttl.unary"(%x) {function = "pow", scalars = array<i64: 0xC0000000>} : (!value) -> !value
  %z = "ttl.unary"(%x) {function = "pow", scalars = array<i64: 0x3F000000>} : (!value) -> !value
  return
}

// -----
// The power 0 is 1, and its base is not computed.
func.func @zeroth_power() {
  // CHECK: func.func
  // CHECK-NEXT: [[ONE:%.+]] = "ttl.fill"() {bits = [[#0x3F800000]]
  // CHECK-NEXT: "ttl.set"([[ONE]])
  %x = "ttl.get"() {variable = 0} : () -> !value
  %y = "ttl.unary"(%x) {function = "pow", scalars = array<i64: 0>} : (!value) -> !value
  "ttl.set"(%y) {variable = 1} : (!value) -> ()
  return
}

// -----
// The power 1.5 is no product, and the products for 8 would lose too many of 16 bits.
// UNCHANGED
func.func @other_powers() {
  %x = "ttl.get"() {variable = 0} : () -> !value
  %y = "ttl.unary"(%x) {function = "pow", scalars = array<i64: 0x3FC00000>} : (!value) -> !value
  %z = "ttl.unary"(%x) {function = "pow", scalars = array<i64: 0x41000000>} : (!value) -> !value
  return
}

// -----
// A 32-bit DST has bits to spare.
// GIVEN: "options": {"fp32_dest_acc_en": true}
func.func @eighth_power() {
  // CHECK-COUNT-3: function = "square"
  // CHECK-NEXT: return
  %x = "ttl.get"() {variable = 0} : () -> !value
  %y = "ttl.unary"(%x) {function = "pow", scalars = array<i64: 0x41000000>} : (!value) -> !value
  return
}

// -----
func.func @power_of_two() {
  // CHECK-NOT: "ttl.fill"
  // CHECK: [[X:%.+]] = "ttl.get"
  // CHECK-NEXT: "ttl.unary"([[X]]) {function = "exp2"
  // CHECK-NEXT: return
  %two = "ttl.fill"() {bits = 0x40000000} : () -> !value
  %x = "ttl.get"() {variable = 0} : () -> !value
  %y = "ttl.binary"(%two, %x) {function = "pow"} : (!value, !value) -> !value
  return
}

// -----
// A remainder that equals the divisor becomes 0.
func.func @remainder() {
  // CHECK: [[X:%.+]] = "ttl.get"
  // CHECK-NEXT: [[Y:%.+]] = "ttl.get"
  // CHECK-NEXT: [[R:%.+]] = "ttl.binary"([[X]], [[Y]]) {function = "mod"
  // CHECK-NEXT: [[BEYOND:%.+]] = "ttl.binary"([[R]], [[Y]]) {function = "sub"
  // CHECK-NEXT: [[RESULT:%.+]] = "ttl.select"([[BEYOND]], [[R]], [[BEYOND]])
  // CHECK-NEXT: "ttl.set"([[RESULT]])
  %x = "ttl.get"() {variable = 0} : () -> !value
  %y = "ttl.get"() {variable = 1} : () -> !value
  %r = "ttl.binary"(%x, %y) {function = "mod"} : (!value, !value) -> !value
  "ttl.set"(%r) {variable = 2} : (!value) -> ()
  return
}

// -----
// Adding 0 turns -0 into 0 before a comparison with 0.
func.func @below_zero() {
  // CHECK: [[X:%.+]] = "ttl.get"
  // CHECK-NEXT: [[SUM:%.+]] = "ttl.unary"([[X]]) {function = "add", scalars = array<i64: 0>}
  // CHECK-NEXT: "ttl.unary"([[SUM]]) {function = "lt", scalars = array<i64: 0>}
  %x = "ttl.get"() {variable = 0} : () -> !value
  %y = "ttl.unary"(%x) {function = "lt", scalars = array<i64: 0>} : (!value) -> !value
  return
}

// -----
// The sign of a zero does not matter to `> 0`, nor to a comparison with 1.
// UNCHANGED
func.func @other_comparisons() {
  %x = "ttl.get"() {variable = 0} : () -> !value
  %y = "ttl.unary"(%x) {function = "gt", scalars = array<i64: 0>} : (!value) -> !value
  %z = "ttl.unary"(%x) {function = "lt", scalars = array<i64: 0x3F800000>} : (!value) -> !value
  return
}

// -----
// elu(x) = 2 * expm1(min(x, 0)) + max(x, 0), for an alpha of 2.
func.func @elu() {
  // CHECK: [[X:%.+]] = "ttl.get"
  // CHECK-NEXT: [[LOW:%.+]] = "ttl.unary"([[X]]) {function = "min", scalars = array<i64: 0>}
  // CHECK-NEXT: [[CURVE:%.+]] = "ttl.unary"([[LOW]]) {function = "expm1"
  // CHECK-NEXT: [[SCALED:%.+]] = "ttl.unary"([[CURVE]]) {function = "mul", scalars = array<i64: [[#0x40000000]]>}
  // CHECK-NEXT: [[HIGH:%.+]] = "ttl.unary"([[X]]) {function = "max", scalars = array<i64: 0>}
  // CHECK-NEXT: "ttl.binary"([[SCALED]], [[HIGH]]) {function = "add"
  // CHECK-NEXT: return
  %x = "ttl.get"() {variable = 0} : () -> !value
  %y = "ttl.unary"(%x) {function = "elu", scalars = array<i64: 0x40000000>} : (!value) -> !value
  return
}

// -----
// atanh(x) = (log1p(x) - log1p(-x)) / 2.
func.func @atanh() {
  // CHECK: [[X:%.+]] = "ttl.get"
  // CHECK-NEXT: [[MINUS:%.+]] = "ttl.unary"([[X]]) {function = "neg"
  // CHECK-NEXT: [[UP:%.+]] = "ttl.unary"([[X]]) {function = "logp1"
  // CHECK-NEXT: [[DOWN:%.+]] = "ttl.unary"([[MINUS]]) {function = "logp1"
  // CHECK-NEXT: [[TWICE:%.+]] = "ttl.binary"([[UP]], [[DOWN]]) {function = "sub"
  // CHECK-NEXT: "ttl.unary"([[TWICE]]) {function = "mul", scalars = array<i64: [[#0x3F000000]]>}
  %x = "ttl.get"() {variable = 0} : () -> !value
  %y = "ttl.unary"(%x) {function = "atanh", scalars = array<i64>} : (!value) -> !value
  return
}

// -----
// A softplus turns linear by itself at a threshold of 20, and needs a select for one of 2.
func.func @softplus() {
  // CHECK-NOT: {{softplus"|ttl.select}}
  // CHECK: "ttl.set"
  // CHECK: function = "gt", scalars = array<i64: [[#0x40000000]]>
  // CHECK-NEXT: "ttl.select"
  %x = "ttl.get"() {variable = 0} : () -> !value
  %y = "ttl.unary"(%x) {function = "softplus", scalars = array<i64: 0x3F800000, 0x3F800000, 0x41A00000>} : (!value) -> !value
  "ttl.set"(%y) {variable = 1} : (!value) -> ()
  %z = "ttl.unary"(%x) {function = "softplus", scalars = array<i64: 0x3F800000, 0x3F800000, 0x40000000>} : (!value) -> !value
  return
}

// -----
// Data in float32 needs better than the library's versions of these.
func.func @float32() {
  // CHECK-NOT: function = "{{gelu|asinh|acosh}}"
  %wide = "ttl.wait"() {buffer = 1} : () -> !block
  %x = "ttl.load"(%wide) : (!block) -> !value
  %gelu = "ttl.unary"(%x) {function = "gelu", scalars = array<i64>} : (!value) -> !value
  %asinh = "ttl.unary"(%x) {function = "asinh", scalars = array<i64>} : (!value) -> !value
  %acosh = "ttl.unary"(%x) {function = "acosh", scalars = array<i64>} : (!value) -> !value
  return
}

// -----
// The floor of a quotient is its nearest whole number, less 1 if that is too much.
// GIVEN: "options": {"fp32_dest_acc_en": true}
func.func @floor_division() {
  // CHECK: [[QUOTIENT:%.+]] = "ttl.binary"{{.*}}"div"
  // CHECK-NEXT: [[NEAREST:%.+]] = "ttl.unary"([[QUOTIENT]]) {function = "round"
  // CHECK: [[BEYOND:%.+]] = "ttl.unary"{{.*}}"gt"
  // CHECK-NEXT: "ttl.binary"([[NEAREST]], [[BEYOND]]) {function = "sub"
  // CHECK-NEXT: return
  %x = "ttl.get"() {variable = 0} : () -> !value
  %y = "ttl.get"() {variable = 1} : () -> !value
  %quotient = "ttl.binary"(%x, %y) {function = "div"} : (!value, !value) -> !value
  %floor = "ttl.unary"(%quotient) {function = "floor", scalars = array<i64>} : (!value) -> !value
  return
}
