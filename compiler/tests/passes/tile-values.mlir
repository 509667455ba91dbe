// GIVEN: "buffers": [["a", "bfloat16", [1, 3]]]

// -----
// 2,100 elements fill two tiles and begin a third.
func.func @elements() {
  // CHECK: "ttl.fill"() {{.*}} -> tensor<1x3x!ttl.tile>
  // CHECK: "ttl.binary"{{.*}} (tensor<1x3x!ttl.tile>, tensor<1x3x!ttl.tile>) -> tensor<1x3x!ttl.tile>
  %a = "ttl.fill"() {bits = 0} : () -> tensor<3x700x!ttl.element>
  %b = "ttl.binary"(%a, %a) {function = "add"} : (tensor<3x700x!ttl.element>, tensor<3x700x!ttl.element>) -> tensor<3x700x!ttl.element>
  return
}

// -----
func.func @vector() {
  // CHECK: dims = array<i64: 1>{{.*}} (tensor<1x3x!ttl.tile>) -> tensor<1x1x!ttl.tile>
  %a = "ttl.fill"() {bits = 0} : () -> tensor<3x!ttl.tile>
  %b = "ttl.reduce"(%a) {function = "max", dims = array<i64: 0>} : (tensor<3x!ttl.tile>) -> tensor<1x!ttl.tile>
  return
}

// -----
// UNCHANGED
func.func @matrices() {
  %a = "ttl.fill"() {bits = 0} : () -> tensor<2x3x4x!ttl.tile>
  return
}
