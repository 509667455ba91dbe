// GIVEN: "buffers": [["a", "bfloat16", [1, 1]], ["b", "bfloat16", [1, 1]], ["c", "float32", [1, 1]], ["d", "float32", [1, 1]]]

// -----
// An init is large, so it is shared from its second call on.
func.func @init() {
  // CHECK-COUNT-2: "shared_exp_tile_init_1"()
  // CHECK-NEXT: "sin_tile_init"()
  // CHECK: TTL_SHARED void shared_exp_tile_init_1() { exp_tile_init(); }
  emitc.call_opaque "exp_tile_init"() : () -> ()
  emitc.call_opaque "exp_tile_init"() : () -> ()
  emitc.call_opaque "sin_tile_init"() : () -> ()
  return
}

// -----
// Only the compute thread is short of room.
// GIVEN: "role": "reader"
// UNCHANGED
func.func @reader() {
  emitc.call_opaque "exp_tile_init"() : () -> ()
  emitc.call_opaque "exp_tile_init"() : () -> ()
  return
}

// -----
// Work on the vector unit is shared, and keeps its mark. Only what differs is passed.
func.func @vector_unit() {
  // CHECK: "shared_mul_unary_tile_1"(0) {ttl.mark = array<i64: 0, -1, 0, 0, 0, 0, 0, 0, 0, 1>}
  // CHECK-NEXT: "shared_mul_unary_tile_1"(1) {ttl.mark
  // CHECK: void shared_mul_unary_tile_1(int32_t a0) { mul_unary_tile(a0, 0x40000000); }
  %first = emitc.literal "0" : i32
  %second = emitc.literal "1" : i32
  %two = emitc.literal "0x40000000" : i32
  emitc.call_opaque "mul_unary_tile"(%first, %two) {ttl.mark = array<i64: 0, -1, 0, 0, 0, 0, 0, 0, 0, 1>} : (i32, i32) -> ()
  emitc.call_opaque "mul_unary_tile"(%second, %two) {ttl.mark = array<i64: 0, -1, 0, 0, 0, 0, 0, 0, 0, 1>} : (i32, i32) -> ()
  return
}

// -----
// Three short calls are not worth the cycles of a call and a return.
// UNCHANGED
func.func @three_short_calls() {
  emitc.call_opaque "tile_regs_commit"() : () -> ()
  emitc.call_opaque "tile_regs_commit"() : () -> ()
  emitc.call_opaque "tile_regs_commit"() : () -> ()
  return
}

// -----
// Four are, unless each is only a few instructions.
func.func @four_short_calls() {
  // CHECK-COUNT-4: "shared_tile_regs_commit_1"()
  // CHECK-COUNT-4: "tile_regs_wait"()
  emitc.call_opaque "tile_regs_commit"() : () -> ()
  emitc.call_opaque "tile_regs_commit"() : () -> ()
  emitc.call_opaque "tile_regs_commit"() : () -> ()
  emitc.call_opaque "tile_regs_commit"() : () -> ()
  emitc.call_opaque "tile_regs_wait"() : () -> ()
  emitc.call_opaque "tile_regs_wait"() : () -> ()
  emitc.call_opaque "tile_regs_wait"() : () -> ()
  emitc.call_opaque "tile_regs_wait"() : () -> ()
  return
}

// -----
// An init looks only at its buffer's format, so buffers of one format share it.
func.func @formats() {
  // CHECK-COUNT-2: "shared_copy_init_1"()
  // CHECK-COUNT-2: "shared_copy_init_2"()
  // CHECK: shared_copy_init_1() { ttl::copy_init(cb0_a); }
  // CHECK-NEXT: shared_copy_init_2() { ttl::copy_init(cb2_c); }
  %a = emitc.literal "cb0_a" : i32
  %b = emitc.literal "cb1_b" : i32
  %c = emitc.literal "cb2_c" : i32
  %d = emitc.literal "cb3_d" : i32
  emitc.call_opaque "ttl::copy_init"(%a) : (i32) -> ()
  emitc.call_opaque "ttl::copy_init"(%b) : (i32) -> ()
  emitc.call_opaque "ttl::copy_init"(%c) : (i32) -> ()
  emitc.call_opaque "ttl::copy_init"(%d) : (i32) -> ()
  return
}

// -----
// A buffer that is unpacked straight to DST is set up in another way.
// GIVEN: "unpack_to_dest": [3]
// UNCHANGED
func.func @unpacked_to_dest() {
  %c = emitc.literal "cb2_c" : i32
  %d = emitc.literal "cb3_d" : i32
  emitc.call_opaque "ttl::copy_init"(%c) : (i32) -> ()
  emitc.call_opaque "ttl::copy_init"(%d) : (i32) -> ()
  return
}

// -----
// A copy is fast only with a constant buffer, so each buffer's calls count apart.
// UNCHANGED
func.func @copies(%tile: i32) {
  %a = emitc.literal "cb0_a" : i32
  %b = emitc.literal "cb1_b" : i32
  emitc.call_opaque "copy_tile"(%a, %tile, %tile) : (i32, i32, i32) -> ()
  emitc.call_opaque "copy_tile"(%a, %tile, %tile) : (i32, i32, i32) -> ()
  emitc.call_opaque "copy_tile"(%b, %tile, %tile) : (i32, i32, i32) -> ()
  emitc.call_opaque "copy_tile"(%b, %tile, %tile) : (i32, i32, i32) -> ()
  return
}

// -----
// A call that gives a result stays.
// UNCHANGED
func.func @results() {
  %first = emitc.call_opaque "get_init_state"() : () -> i32
  %second = emitc.call_opaque "get_init_state"() : () -> i32
  return
}
