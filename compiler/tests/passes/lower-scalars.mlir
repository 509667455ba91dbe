// GIVEN: "role": "reader"

// -----
// Arithmetic and control flow are left to MLIR's own conversions.
// UNCHANGED
func.func @arithmetic(%n: i32) {
  scf.for %i = %n to %n step %n : i32 {
    %sum = arith.addi %i, %n : i32
  }
  return
}

// -----
// Constants are written where they are used.
func.func @constants() {
  // CHECK-NOT: arith.constant
  // CHECK: "use"(-7)
  // CHECK-NEXT: scf.if true
  %n = arith.constant -7 : i32
  %c = arith.constant true
  emitc.call_opaque "use"(%n) : (i32) -> ()
  scf.if %c {
  }
  return
}

// -----
func.func @node() {
  // CHECK: [[X:%.+]] = emitc.call_opaque "get_absolute_logical_x"()
  // CHECK-NEXT: [[Y:%.+]] = emitc.call_opaque "get_absolute_logical_y"()
  // CHECK-NEXT: "use"([[X]], [[Y]])
  %x = "ttl.node"() {axis = 0} : () -> i32
  %y = "ttl.node"() {axis = 1} : () -> i32
  emitc.call_opaque "use"(%x, %y) : (i32, i32) -> ()
  return
}

// -----
// A variable is declared once, at the top, wherever it is first assigned.
func.func @variable(%n: i32) {
  // CHECK: func.func
  // CHECK-NEXT: [[V:%.+]] = "emitc.variable"() <{value = #emitc.opaque<"0">}>
  // CHECK-NEXT: scf.for [[I:%.+]] = %arg0 to
  // CHECK-NEXT: emitc.assign [[I]] : i32 to [[V]]
  // CHECK-NEXT: {{^ +}}}
  // CHECK-NEXT: [[LAST:%.+]] = emitc.load [[V]]
  // CHECK-NEXT: "use"([[LAST]])
  scf.for %i = %n to %n step %n : i32 {
    "ttl.set"(%i) {variable = 3} : (i32) -> ()
  }
  %last = "ttl.get"() {variable = 3} : () -> i32
  emitc.call_opaque "use"(%last) : (i32) -> ()
  return
}

// -----
// Equal tables are declared once, in the smallest type that holds them.
func.func @tables(%n: i32) {
  // CHECK-COUNT-2: "ttl::lookup"(table0, %arg0)
  // CHECK-NEXT: "ttl::lookup"(table1, %arg0)
  // CHECK: constexpr uint8_t table0[]
  // CHECK-NEXT: 3, 255,
  // CHECK: constexpr int32_t table1[]
  // CHECK-NEXT: 3, 256,
  %first = "ttl.lookup"(%n) {table = array<i64: 3, 255>} : (i32) -> i32
  %second = "ttl.lookup"(%n) {table = array<i64: 3, 255>} : (i32) -> i32
  %third = "ttl.lookup"(%n) {table = array<i64: 3, 256>} : (i32) -> i32
  return
}

// -----
func.func @break(%n: i32, %c: i1) {
  // CHECK: scf.for
  // CHECK-NEXT: scf.if %arg1
  // CHECK-NEXT: emitc.verbatim "break;"
  scf.for %i = %n to %n step %n : i32 {
    "ttl.break_if"(%c) : (i1) -> ()
  }
  return
}

// -----
// The quotes of a C++ string are shown as \22.
func.func @print(%n: i32) {
  // CHECK: "DEVICE_PRINT"(\22n is {}\22, %arg0)
  // CHECK-NEXT: "DEVICE_PRINT_MATH"(\22done\22)
  // CHECK: #include "api/debug/device_print.h"
  "ttl.print"(%n) {format = "n is {}", risc = ""} : (i32) -> ()
  "ttl.print"() {format = "done", risc = "math"} : () -> ()
  return
}

// -----
// Python's -7 // 2 is -4, and the rehearsal knows that.
func.func @check_that_holds() {
  // CHECK: "ttl::floor_div"(-7, 2)
  // CHECK: "ttl::require"(%{{.+}}, \22not Python's\22)
  // CHECK: rehearsal: passes
  %dividend = arith.constant -7 : i32
  %divisor = arith.constant 2 : i32
  %expected = arith.constant -4 : i32
  %quotient = "ttl.integer"(%dividend, %divisor) {function = "floor_div"} : (i32, i32) -> i32
  %c = arith.cmpi eq, %quotient, %expected : i32
  "ttl.require"(%c) {message = "not Python's"} : (i1) -> ()
  return
}

// -----
// The grid has two columns, and the second fails.
func.func @check_that_fails() {
  %x = "ttl.node"() {axis = 0} : () -> i32
  %one = arith.constant 1 : i32
  %c = arith.cmpi slt, %x, %one : i32
  // CHECK: rehearsal: `thread` on node (1, 0) fails a check: too far
  // CHECK-NEXT: test.py:[[#@LINE+1]]:
  "ttl.require"(%c) {message = "too far"} : (i1) -> ()
  return
}

// -----
func.func @overflow() {
  // CHECK: "ttl::mul"(65536, 65536)
  // CHECK: fails a check: an integer does not fit in 32 bits
  %n = arith.constant 65536 : i32
  %square = "ttl.integer"(%n, %n) {function = "mul"} : (i32, i32) -> i32
  return
}

// -----
// What a call gives is unknown, so neither check can be said to fail.
func.func @checks_that_may_fail() {
  // CHECK: rehearsal: passes
  %unknown = emitc.call_opaque "read"() : () -> i32
  %zero = arith.constant 0 : i32
  %never = arith.constant false
  %c = arith.cmpi sgt, %unknown, %zero : i32
  "ttl.require"(%c) {message = "not positive"} : (i1) -> ()
  scf.if %c {
    "ttl.require"(%never) {message = "positive"} : (i1) -> ()
  }
  return
}

// -----
func.func @failure_after_a_loop_of_unknown_length() {
  // CHECK: fails a check: whatever was read
  %unknown = emitc.call_opaque "read"() : () -> i32
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %never = arith.constant false
  scf.for %i = %zero to %unknown step %one : i32 {
    "ttl.require"(%never) {message = "only if the loop runs"} : (i1) -> ()
  }
  "ttl.require"(%never) {message = "whatever was read"} : (i1) -> ()
  return
}
