// GIVEN: "buffers": [["a", "bfloat16", [1, 1]], ["b", "bfloat16", [1, 1]], ["out", "bfloat16", [1, 1]]]
!block = !ttl.block
!value = tensor<1x1x!ttl.tile>

// -----
// A data-movement thread has no tiles to compute.
// GIVEN: "role": "reader"
// UNCHANGED
func.func @reader() {
  %a = "ttl.wait"() {buffer = 0} : () -> !block
  "ttl.print_tiles"(%a) : (!block) -> ()
  return
}

// -----
// The hardware is started once, and a tile goes through DST to its block.
func.func @copy() {
  // CHECK: "compute_kernel_hw_startup"(cb0_a, cb0_a, cb0_a)
  // CHECK-NEXT: "ttl.wait"
  // CHECK-NEXT: "ttl.reserve"
  // CHECK-NEXT: "tile_regs_acquire"
  // CHECK-NEXT: "ttl::copy_init"(cb0_a)
  // CHECK-NEXT: "copy_tile"(cb0_a, 0, 0)
  // CHECK-NEXT: "tile_regs_commit"
  // CHECK-NEXT: "tile_regs_wait"
  // CHECK-NEXT: "pack_tile<true>"(0, cb2_out, 0)
  // CHECK-NEXT: "tile_regs_release"
  // CHECK-NEXT: return
  %a = "ttl.wait"() {buffer = 0} : () -> !block
  %out = "ttl.reserve"() {buffer = 2} : () -> !block
  %x = "ttl.load"(%a) : (!block) -> !value
  "ttl.store"(%x, %out) : (!value, !block) -> ()
  return
}

// -----
// Functions work in place, and the same one twice needs one init.
func.func @in_place() {
  // CHECK: "copy_tile"(cb0_a, 0, 0)
  // CHECK-NEXT: "exp_tile_init"
  // CHECK-NEXT: "exp_tile"(0)
  // CHECK-NEXT: "exp_tile"(0)
  // CHECK-NEXT: "binop_with_scalar_tile_init"
  // CHECK-NEXT: "mul_unary_tile"(0, 0x40000000 /* 2.0 */)
  // CHECK-NEXT: "tile_regs_commit"
  // CHECK: #include "api/compute/eltwise_unary/exp.h"
  %a = "ttl.wait"() {buffer = 0} : () -> !block
  %out = "ttl.reserve"() {buffer = 2} : () -> !block
  %x = "ttl.load"(%a) : (!block) -> !value
  %y = "ttl.unary"(%x) {function = "exp", scalars = array<i64>} : (!value) -> !value
  %z = "ttl.unary"(%y) {function = "exp", scalars = array<i64>} : (!value) -> !value
  %twice = "ttl.unary"(%z) {function = "mul", scalars = array<i64: 0x40000000>} : (!value) -> !value
  "ttl.store"(%twice, %out) : (!value, !block) -> ()
  return
}

// -----
// A value that is needed again is duplicated before a function overwrites it.
func.func @needed_again() {
  // CHECK: "exp_tile"(0)
  // CHECK: "copy_dest_values<DataFormat::Float16_b>"(0, 1)
  // CHECK: "sin_tile"(1)
  // CHECK: "div_binary_tile"(0, 1, 0)
  // CHECK: "pack_tile<true>"(0,
  %a = "ttl.wait"() {buffer = 0} : () -> !block
  %out = "ttl.reserve"() {buffer = 2} : () -> !block
  %x = "ttl.load"(%a) : (!block) -> !value
  %y = "ttl.unary"(%x) {function = "exp", scalars = array<i64>} : (!value) -> !value
  %z = "ttl.unary"(%y) {function = "sin", scalars = array<i64>} : (!value) -> !value
  %quotient = "ttl.binary"(%y, %z) {function = "div"} : (!value, !value) -> !value
  "ttl.store"(%quotient, %out) : (!value, !block) -> ()
  return
}

// -----
// The matrix unit adds straight from two buffers.
func.func @matrix_unit() {
  // CHECK: "tile_regs_acquire"
  // CHECK-NEXT: "binary_tiles_init<true, EltwiseBinaryType::ELWADD>"(cb0_a, cb1_b)
  // CHECK-NEXT: "add_tiles"(cb0_a, cb1_b, 0, 0, 0)
  // CHECK-NEXT: "tile_regs_commit"
  %a = "ttl.wait"() {buffer = 0} : () -> !block
  %b = "ttl.wait"() {buffer = 1} : () -> !block
  %out = "ttl.reserve"() {buffer = 2} : () -> !block
  %x = "ttl.load"(%a) : (!block) -> !value
  %y = "ttl.load"(%b) : (!block) -> !value
  %sum = "ttl.binary"(%x, %y) {function = "add"} : (!value, !value) -> !value
  "ttl.store"(%sum, %out) : (!value, !block) -> ()
  return
}

// -----
// It would round float32, so that is unpacked straight to DST for the vector unit.
// GIVEN: "buffers": [["a", "float32", [1, 1]], ["b", "float32", [1, 1]], ["out", "float32", [1, 1]]]
func.func @vector_unit() {
  // CHECK: "copy_tile"(cb0_a, 0, 0)
  // CHECK: "copy_tile"(cb1_b, 0, 1)
  // CHECK: "add_binary_tile"(0, 1, 0)
  // CHECK: unpack to dest: {0, 1}
  %a = "ttl.wait"() {buffer = 0} : () -> !block
  %b = "ttl.wait"() {buffer = 1} : () -> !block
  %out = "ttl.reserve"() {buffer = 2} : () -> !block
  %x = "ttl.load"(%a) : (!block) -> !value
  %y = "ttl.load"(%b) : (!block) -> !value
  %sum = "ttl.binary"(%x, %y) {function = "add"} : (!value, !value) -> !value
  "ttl.store"(%sum, %out) : (!value, !block) -> ()
  return
}

// -----
// Where formats differ, the unpacker and the packer are told.
// GIVEN: "buffers": [["a", "bfloat8_b", [1, 1]], ["out", "bfloat16", [1, 1]]]
func.func @formats() {
  // CHECK: "reconfig_data_format_srca"(cb0_a)
  // CHECK-NEXT: "ttl::copy_init"
  // CHECK: "pack_reconfig_data_format"(cb1_out)
  // CHECK-NEXT: "pack_tile<true>"
  %a = "ttl.wait"() {buffer = 0} : () -> !block
  %out = "ttl.reserve"() {buffer = 1} : () -> !block
  %x = "ttl.load"(%a) : (!block) -> !value
  "ttl.store"(%x, %out) : (!value, !block) -> ()
  return
}

// -----
// A product is added in DST, on top of the other addend.
func.func @product_and_sum() {
  // CHECK: "copy_tile"(cb0_a, 0, 0)
  // CHECK-NEXT: "ttl::matmul_block_init"(cb0_a, cb1_b, 0, 1, 1, 1)
  // CHECK-NEXT: "matmul_block"(cb0_a, cb1_b, 0, 0, 0, 0, 1, 1, 1)
  // CHECK-NEXT: "tile_regs_commit"
  %a = "ttl.wait"() {buffer = 0} : () -> !block
  %b = "ttl.wait"() {buffer = 1} : () -> !block
  %out = "ttl.reserve"() {buffer = 2} : () -> !block
  %x = "ttl.load"(%a) : (!block) -> !value
  %y = "ttl.load"(%b) : (!block) -> !value
  %product = "ttl.matmul"(%x, %y) : (!value, !value) -> !value
  %sum = "ttl.binary"(%x, %product) {function = "add"} : (!value, !value) -> !value
  "ttl.store"(%sum, %out) : (!value, !block) -> ()
  return
}

// -----
// A broadcast is done on the way to the matrix unit, and needs no constant tile.
func.func @absorbed_broadcast() {
  // CHECK: "mul_tiles_bcast<BroadcastType::COL>"(cb0_a, cb1_b, 0, 0, 0)
  // CHECK-NOT: buffer 3:
  %a = "ttl.wait"() {buffer = 0} : () -> !block
  %b = "ttl.wait"() {buffer = 1} : () -> !block
  %out = "ttl.reserve"() {buffer = 2} : () -> !block
  %x = "ttl.load"(%a) : (!block) -> !value
  %y = "ttl.load"(%b) : (!block) -> !value
  %columns = "ttl.broadcast"(%y) {kind = "column"} : (!value) -> !value
  %product = "ttl.binary"(%x, %columns) {function = "mul"} : (!value, !value) -> !value
  "ttl.store"(%product, %out) : (!value, !block) -> ()
  return
}

// -----
// A maximum needs a scaler of ones, which the kernel makes first and pops last.
func.func @maximum() {
  // CHECK: "fill_tile"(1, 1.0f)
  // CHECK: "cb_push_back"(cb3_constants, 2)
  // CHECK: "reduce_init<PoolType::MAX, ReduceDim::REDUCE_COL>"(cb0_a, cb3_constants, cb2_out)
  // CHECK-NEXT: "reduce_tile<PoolType::MAX, ReduceDim::REDUCE_COL>"(cb0_a, cb3_constants, 0, 1, 0)
  // CHECK: "tile_regs_release"
  // CHECK-NEXT: "reduce_uninit"
  // CHECK-NEXT: "cb_pop_front"(cb3_constants, 2)
  // CHECK: buffer 3: constants, 1 x 2 tiles of bfloat16
  %a = "ttl.wait"() {buffer = 0} : () -> !block
  %out = "ttl.reserve"() {buffer = 2} : () -> !block
  %x = "ttl.load"(%a) : (!block) -> !value
  %max = "ttl.reduce"(%x) {function = "max", dims = array<i64: 0>} : (!value) -> !value
  "ttl.store"(%max, %out) : (!value, !block) -> ()
  return
}

// -----
// The sum of a row is a product with the third constant tile, a column of ones.
func.func @row_sum() {
  // CHECK: "matmul_block"(cb0_a, cb3_constants, 0, 2, 0,
  // CHECK: buffer 3: constants, 1 x 3 tiles
  %a = "ttl.wait"() {buffer = 0} : () -> !block
  %out = "ttl.reserve"() {buffer = 2} : () -> !block
  %x = "ttl.load"(%a) : (!block) -> !value
  %sum = "ttl.reduce"(%x) {function = "sum", dims = array<i64: 1>} : (!value) -> !value
  "ttl.store"(%sum, %out) : (!value, !block) -> ()
  return
}

// -----
// The packer adds only if the block has been written, and is set back afterwards.
func.func @accumulate(%is_written: i32) {
  // CHECK: "pack_reconfig_l1_acc"(%arg0)
  // CHECK-NEXT: "pack_tile<true>"
  // CHECK-NEXT: "pack_reconfig_l1_acc"(0)
  %out = "ttl.reserve"() {buffer = 2} : () -> !block
  %x = "ttl.fill"() {bits = 0x3F800000} : () -> !value
  "ttl.accumulate"(%x, %out, %is_written) : (!value, !block, i32) -> ()
  return
}

// -----
// The vector unit would cut 1 + 3/512 down to 1. The nearest bfloat16 is 1 + 4/512.
func.func @rounded_fill() {
  // CHECK: "fill_tile"(0, 1.0078125f)
  %out = "ttl.reserve"() {buffer = 2} : () -> !block
  %x = "ttl.fill"() {bits = 0x3F80C000} : () -> !value
  "ttl.store"(%x, %out) : (!value, !block) -> ()
  return
}

// -----
// Twelve tiles do not fit in the eight of DST, so they take two passes of six.
// GIVEN: "buffers": [["out", "bfloat16", [1, 12]]]
func.func @two_passes() {
  // CHECK: scf.for %{{.+}} = 0 to 2 step 1
  // CHECK-NEXT: "tile_regs_acquire"
  // CHECK: scf.for %{{.+}} = 0 to 6 step 1
  // CHECK-NEXT: "fill_tile"
  %out = "ttl.reserve"() {buffer = 0} : () -> !block
  %x = "ttl.fill"() {bits = 0x3F800000} : () -> tensor<1x12x!ttl.tile>
  "ttl.store"(%x, %out) : (tensor<1x12x!ttl.tile>, !block) -> ()
  return
}

// -----
// GIVEN: "buffers": [["out", "bfloat16", [1, 12]]], "options": {"maximize_dst": false}
func.func @a_pass_for_each_tile() {
  // CHECK: scf.for %{{.+}} = 0 to 12 step 1
  // CHECK-NEXT: "tile_regs_acquire"
  // CHECK-NOT: scf.for
  %out = "ttl.reserve"() {buffer = 0} : () -> !block
  %x = "ttl.fill"() {bits = 0x3F800000} : () -> tensor<1x12x!ttl.tile>
  "ttl.store"(%x, %out) : (tensor<1x12x!ttl.tile>, !block) -> ()
  return
}

// -----
// A value may lie behind others in a buffer of the compiler's.
func.func @offset() {
  // CHECK: "copy_tile"(cb0_a, 3, 0)
  %a = "ttl.wait"() {buffer = 0, offset = 3, tiles = 4} : () -> !block
  %out = "ttl.reserve"() {buffer = 2} : () -> !block
  %x = "ttl.load"(%a) : (!block) -> !value
  "ttl.store"(%x, %out) : (!value, !block) -> ()
  return
}

// -----
// GIVEN: "free_indices": 0
func.func @no_index_for_constants() {
  %a = "ttl.wait"() {buffer = 0} : () -> !block
  %out = "ttl.reserve"() {buffer = 2} : () -> !block
  %x = "ttl.load"(%a) : (!block) -> !value
  // CHECK: error: this needs a dataflow buffer, and all 32 are taken
  // CHECK-NEXT: test.py:[[#@LINE+1]]:
  %rows = "ttl.broadcast"(%x) {kind = "row"} : (!value) -> !value
  "ttl.store"(%rows, %out) : (!value, !block) -> ()
  return
}
