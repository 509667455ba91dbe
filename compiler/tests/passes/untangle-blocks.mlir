// GIVEN: "buffers": [["a", "bfloat16", [2, 2]], ["out", "bfloat16", [2, 2]]]
!block = !ttl.block
!value = tensor<2x2x!ttl.tile>

// -----
// The second block is acquired when it is first used, and the first released before that.
func.func @used_in_order(%n: i32) {
  // CHECK: %[[FIRST:.*]] = "ttl.reserve"
  // CHECK-NEXT: "ttl.read"(%[[FIRST]],
  // CHECK-NEXT: "ttl.push"(%[[FIRST]])
  // CHECK-NEXT: %[[SECOND:.*]] = "ttl.reserve"
  // CHECK-NEXT: "ttl.read"(%[[SECOND]],
  // CHECK-NEXT: "ttl.push"(%[[SECOND]])
  %first = "ttl.reserve"() {buffer = 0} : () -> !block
  %second = "ttl.reserve"() {buffer = 0} : () -> !block
  "ttl.read"(%first, %n, %n) {tensor = 0, extents = array<i64: 2, 2>} : (!block, i32, i32) -> ()
  "ttl.read"(%second, %n, %n) {tensor = 0, extents = array<i64: 2, 2>} : (!block, i32, i32) -> ()
  "ttl.push"(%first) : (!block) -> ()
  "ttl.push"(%second) : (!block) -> ()
  return
}

// -----
// The first block's value is taken before the second is waited for.
func.func @used_backwards() {
  // CHECK: %[[FIRST:.*]] = "ttl.wait"
  // CHECK-NEXT: %[[KEPT:.*]] = "ttl.load"(%[[FIRST]])
  // CHECK-NEXT: "ttl.pop"(%[[FIRST]])
  // CHECK-NEXT: %[[SECOND:.*]] = "ttl.wait"
  // CHECK-NEXT: %[[LOADED:.*]] = "ttl.load"(%[[SECOND]])
  // CHECK-NEXT: "ttl.binary"(%[[LOADED]], %[[KEPT]])
  %first = "ttl.wait"() {buffer = 0} : () -> !block
  %second = "ttl.wait"() {buffer = 0} : () -> !block
  %y = "ttl.load"(%second) : (!block) -> !value
  %x = "ttl.load"(%first) : (!block) -> !value
  %difference = "ttl.binary"(%y, %x) {function = "sub"} : (!value, !value) -> !value
  "ttl.pop"(%first) : (!block) -> ()
  return
}

// -----
// Two blocks that are filled backwards cannot be untangled, and blocks in turn need not be.
// UNCHANGED
func.func @left_alone() {
  %x = "ttl.fill"() {bits = 0} : () -> !value
  %first = "ttl.reserve"() {buffer = 1} : () -> !block
  %second = "ttl.reserve"() {buffer = 1} : () -> !block
  "ttl.store"(%x, %second) : (!value, !block) -> ()
  "ttl.store"(%x, %first) : (!value, !block) -> ()
  %one = "ttl.wait"() {buffer = 0} : () -> !block
  "ttl.pop"(%one) : (!block) -> ()
  %next = "ttl.wait"() {buffer = 0} : () -> !block
  "ttl.pop"(%next) : (!block) -> ()
  return
}
