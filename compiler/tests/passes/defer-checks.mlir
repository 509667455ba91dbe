// GIVEN: "role": "reader", "buffers": [["a", "int32", [1, 1]]], "tensors": [[[64, 64], "dram"]]

// -----
func.func @only_what_depends_on_an_element(%known: i1) {
  %zero = arith.constant 0 : i32
  %block = "ttl.reserve"() {buffer = 0} : () -> !ttl.block
  %row = "ttl.read_element"(%block, %zero) : (!ttl.block, i32) -> i32
  %c = arith.cmpi sge, %row, %zero : i32
  // CHECK: {message = "rehearsed"}
  // CHECK-NEXT: {message = "late", ttl.late = 1 : i64}
  "ttl.require"(%known) {message = "rehearsed"} : (i1) -> ()
  "ttl.require"(%c) {message = "late"} : (i1) -> ()
  // CHECK-NEXT: "ttl.read"
  // CHECK-NEXT: "ttl::late::has_failed"
  // CHECK: scf.if
  // CHECK-NEXT: "ttl.read"
  "ttl.read"(%block, %zero, %zero) {tensor = 0, extents = array<i64: 1, 1>} : (!ttl.block, i32, i32) -> ()
  "ttl.read"(%block, %row, %zero) {tensor = 0, extents = array<i64: 1, 1>} : (!ttl.block, i32, i32) -> ()
  return
}

// -----
// Whether the check is reached depends on the element, through the loop's end and a variable.
func.func @through_control(%n: i32) {
  %block = "ttl.wait"() {buffer = 0} : () -> !ttl.block
  scf.for %i = %n to %n step %n : i32 {
    "ttl.set"(%i) {variable = 0} : (i32) -> ()
    %element = "ttl.read_element"(%block, %i) : (!ttl.block, i32) -> i32
    %c = arith.cmpi eq, %element, %n : i32
    "ttl.break_if"(%c) : (i1) -> ()
  }
  %last = "ttl.get"() {variable = 0} : () -> i32
  // CHECK: "ttl::late::or_zero"
  // CHECK: {function = "mul", ttl.late = 1 : i64}
  %square = "ttl.integer"(%last, %last) {function = "mul"} : (i32, i32) -> i32
  return
}

// -----
// UNCHANGED
func.func @no_check_to_fail(%n: i32) {
  %block = "ttl.wait"() {buffer = 0} : () -> !ttl.block
  %element = "ttl.read_element"(%block, %n) : (!ttl.block, i32) -> i32
  "ttl.write_element"(%block, %n, %element) : (!ttl.block, i32, i32) -> ()
  return
}
