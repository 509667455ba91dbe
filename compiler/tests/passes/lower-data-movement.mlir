// A mark is the kind of a site, its buffer, whether it is implicit, and then its work: the bytes
// read from DRAM, written to DRAM and moved in L1, and the transfers.
// GIVEN: "role": "reader", "buffers": [["a", "bfloat16", [2, 3]], ["one", "bfloat16", [1, 1]]]
// GIVEN: "tensors": [[[256, 128], "dram"], [[32, 32], "l1"]]
!block = !ttl.block

// -----
// Integers are left to a later pass.
// UNCHANGED
func.func @integers() {
  %x = "ttl.node"() {axis = 0} : () -> i32
  "ttl.set"(%x) {variable = 0} : (i32) -> ()
  return
}

// -----
// Each call moves a whole block.
func.func @buffers() {
  // CHECK: "cb_reserve_back"(cb0_a, 6) {ttl.mark = array<i64: 2, 0, 0,
  // CHECK-NEXT: "cb_push_back"(cb0_a, 6) {ttl.mark = array<i64: 4, 0, 1,
  // CHECK-NEXT: "cb_wait_front"(cb1_one, 1) {ttl.mark = array<i64: 3, 1, 0,
  // CHECK-NEXT: "cb_pop_front"(cb1_one, 1) {ttl.mark = array<i64: 5, 1, 0,
  // CHECK-NEXT: return
  %a = "ttl.reserve"() {buffer = 0} : () -> !block
  "ttl.push"(%a) {ttl.implicit} : (!block) -> ()
  %one = "ttl.wait"() {buffer = 1} : () -> !block
  "ttl.pop"(%one) : (!block) -> ()
  return
}

// -----
// An acquisition may say how many tiles it takes, which its release gives back.
func.func @tiles() {
  // CHECK: "cb_wait_front"(cb0_a, 4)
  // CHECK-NEXT: "cb_pop_front"(cb0_a, 4)
  %a = "ttl.wait"() {buffer = 0, tiles = 4} : () -> !block
  "ttl.pop"(%a) : (!block) -> ()
  return
}

// -----
// The tensor has 4 pages in a row. The block has 3 tiles of 2048 bytes in a row.
func.func @read(%top: i32, %left: i32) {
  // CHECK: const auto tensor0 = TensorAccessor(TensorAccessorArgs<0>(), get_common_arg_val<uint32_t>(0), 2048);
  // CHECK: [[BASE:%.+]] = emitc.call_opaque "get_write_ptr"(cb0_a)
  // CHECK-NEXT: scf.for [[ROW:%.+]] = 0 to 2 step 1
  // CHECK-NEXT: scf.for [[COLUMN:%.+]] = 0 to 3 step 1
  // CHECK-NEXT: [[PAGE:%.+]] = emitc.expression
  // CHECK: mul %arg0, 4
  // CHECK: mul [[ROW]], 4
  // CHECK: [[ADDRESS:%.+]] = emitc.expression [[BASE]], [[ROW]], 6144, [[COLUMN]], 2048
  // CHECK: "noc_async_read_page"([[PAGE]], tensor0, [[ADDRESS]])
  // CHECK-SAME: array<i64: 0, 0, 0, 2048, 0, 0, 1,
  %a = "ttl.reserve"() {buffer = 0} : () -> !block
  "ttl.read"(%a, %top, %left) {tensor = 0, extents = array<i64: 2, 3>} : (!block, i32, i32) -> ()
  return
}

// -----
// One tile needs no loop, and a block that was waited for is at the read pointer.
func.func @write(%n: i32) {
  // CHECK: [[BASE:%.+]] = emitc.call_opaque "get_read_ptr"(cb1_one)
  // CHECK-NOT: scf.for
  // CHECK: "noc_async_write_page"(%{{.+}}, tensor0, [[BASE]])
  // CHECK-SAME: array<i64: 0, 1, 0, 0, 2048, 0, 1,
  %one = "ttl.wait"() {buffer = 1} : () -> !block
  "ttl.write"(%one, %n, %n) {tensor = 0, extents = array<i64: 1, 1>} : (!block, i32, i32) -> ()
  return
}

// -----
// Each tensor is declared once, and takes its arguments in the order of first use.
func.func @accessors(%n: i32) {
  // CHECK: tensor1 = TensorAccessor(TensorAccessorArgs<0>(), get_common_arg_val<uint32_t>(0)
  // CHECK-NEXT: tensor0 = TensorAccessor(TensorAccessorArgs<2>(), get_common_arg_val<uint32_t>(1)
  // CHECK-NOT: TensorAccessor
  // CHECK: "noc_async_read_page"{{.*}}tensor1{{.*}}array<i64: 0, 1, 0, 0, 0, 2048, 1,
  // CHECK: tensors: [1, 0]
  %one = "ttl.reserve"() {buffer = 1} : () -> !block
  "ttl.read"(%one, %n, %n) {tensor = 1, extents = array<i64: 1, 1>} : (!block, i32, i32) -> ()
  "ttl.read"(%one, %n, %n) {tensor = 0, extents = array<i64: 1, 1>} : (!block, i32, i32) -> ()
  "ttl.read"(%one, %n, %n) {tensor = 1, extents = array<i64: 1, 1>} : (!block, i32, i32) -> ()
  return
}

// -----
func.func @barriers() {
  // CHECK: "noc_async_read_barrier"() {ttl.mark = array<i64: 1,
  // CHECK-NEXT: "noc_async_write_barrier"() {ttl.mark = array<i64: 1,
  // CHECK-NEXT: return
  "ttl.read_barrier"() : () -> ()
  "ttl.write_barrier"() : () -> ()
  return
}

// -----
// A sender opens its end first, and leaves nothing in flight. The net's buffer holds a block of
// 6 tiles and the counters.
// GIVEN: "net": [[{"source": [0, 0], "first": [1, 0], "last": [1, 0]}], "reader", "writer"]
func.func @send(%pipe: i32) {
  // CHECK: func.func
  // CHECK-NEXT: ttl::open_sender(net0);
  // CHECK-NEXT: "cb_wait_front"
  // CHECK-NEXT: [[DATA:%.+]] = emitc.call_opaque "get_read_ptr"(cb0_a)
  // CHECK-NEXT: "ttl::send"(net0, %arg0, [[DATA]])
  // CHECK-NEXT: "noc_async_write_barrier"
  // CHECK-NEXT: "noc_async_atomic_barrier"
  // CHECK: buffer 2: pipe_net_0, 1 x 7 tiles
  // CHECK: net0_pipes[] =
  // CHECK-NEXT: {18, 20, 19, 20, 19, 20,
  %a = "ttl.wait"() {buffer = 0} : () -> !block
  "ttl.send"(%a, %pipe) {net = 0} : (!block, i32) -> ()
  return
}

// -----
// GIVEN: "net": [[{"source": [0, 0], "first": [1, 0], "last": [1, 0]}], "writer", "reader"]
func.func @receive(%pipe: i32) {
  // CHECK: func.func
  // CHECK-NEXT: ttl::open_receiver(net0, table0, table1, 1);
  // CHECK: [[ROOM:%.+]] = emitc.call_opaque "get_write_ptr"(cb0_a)
  // CHECK-NEXT: "ttl::receive"(net0, %arg0, [[ROOM]])
  %a = "ttl.reserve"() {buffer = 0} : () -> !block
  "ttl.receive"(%a, %pipe) {net = 0} : (!block, i32) -> ()
  return
}

// -----
// A thread that serves neither end has nothing to do with the net.
// GIVEN: "net": [[{"source": [0, 0], "first": [1, 0], "last": [1, 0]}], "writer", "writer"]
// UNCHANGED
func.func @bystander() {
  // CHECK-NOT: net0
  return
}

// -----
// GIVEN: "net": [[{"source": [0, 0], "first": [1, 0], "last": [1, 0]}], "reader", "writer"]
// GIVEN: "free_indices": 0
func.func @no_index_for_the_net() {
  // CHECK: error: this needs a dataflow buffer, and all 32 are taken
  return
}

// -----
func.func @print() {
  // CHECK: scf.for [[TILE:%.+]] = 0 to 6 step 1
  // CHECK-NEXT: "ttl::print_tile"(cb0_a, [[TILE]], true)
  %a = "ttl.wait"() {buffer = 0} : () -> !block
  "ttl.print_tiles"(%a) : (!block) -> ()
  return
}
