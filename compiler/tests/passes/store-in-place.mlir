// GIVEN: "buffers": [["state", "bfloat16", [1, 1]], ["plain", "bfloat16", [1, 1]]], "backed": [0]

// -----
func.func @the_twin_follows_every_pop() {
  // CHECK: [[SKIPPED:%.+]] = "ttl.reserve"() {buffer = 2
  // CHECK-NEXT: "ttl.push"([[SKIPPED]])
  %first = "ttl.wait"() {buffer = 0} : () -> !ttl.block
  "ttl.pop"(%first) : (!ttl.block) -> ()
  // CHECK: [[TWIN:%.+]] = "ttl.reserve"() {buffer = 2
  // CHECK-NEXT: [[VALUE:%.+]] = "ttl.load"([[BLOCK:%.+]]) :
  // CHECK-NEXT: "ttl.store"([[VALUE]], [[TWIN]])
  // CHECK-NEXT: "ttl.push"([[TWIN]])
  // CHECK-NEXT: "ttl.wait"() {buffer = 2
  // CHECK-NEXT: "ttl.pop"
  // CHECK-NEXT: "ttl.pop"([[BLOCK]])
  // CHECK: buffer 2: state_twin, 2 x 1 tiles of bfloat16
  %second = "ttl.wait"() {buffer = 0} : () -> !ttl.block
  %zeros = "ttl.fill"() {bits = 0} : () -> tensor<1x1x!ttl.tile>
  "ttl.store"(%zeros, %second) : (tensor<1x1x!ttl.tile>, !ttl.block) -> ()
  "ttl.pop"(%second) : (!ttl.block) -> ()
  return
}

// -----
// UNCHANGED
func.func @nothing_outlives_a_plain_buffer() {
  %block = "ttl.wait"() {buffer = 1} : () -> !ttl.block
  %zeros = "ttl.fill"() {bits = 0} : () -> tensor<1x1x!ttl.tile>
  "ttl.store"(%zeros, %block) : (tensor<1x1x!ttl.tile>, !ttl.block) -> ()
  "ttl.pop"(%block) : (!ttl.block) -> ()
  return
}
