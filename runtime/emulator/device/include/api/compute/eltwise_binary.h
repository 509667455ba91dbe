// Add, subtract and multiply on the matrix unit.
#pragma once

#include "api/compute/common.h"

namespace ckernel {

template <bool full_init, EltwiseBinaryType type>
ALWI void binary_tiles_init(uint32_t icb0, uint32_t icb1, bool acc_to_dest = false) {
    using namespace emulator;
    MATH(call<Call::MathInit, matrix_op(BINARY, type)>(acc_to_dest));
    if constexpr (full_init) {
        UNPACK(call<Call::UnpackInit, matrix_op(BINARY, type)>(0));
    }
}

ALWI void binary_op_init_common(uint32_t icb0, uint32_t icb1, uint32_t ocb) {
    using namespace emulator;
    configure(icb0, icb1, ocb);
    UNPACK(call<Call::UnpackInit, matrix_op(BINARY, ELWADD)>(0));
}

ALWI void add_tiles_init(uint32_t icb0, uint32_t icb1, bool acc_to_dest = false) {
    binary_tiles_init<true, ELWADD>(icb0, icb1, acc_to_dest);
}
ALWI void sub_tiles_init(uint32_t icb0, uint32_t icb1, bool acc_to_dest = false) {
    binary_tiles_init<true, ELWSUB>(icb0, icb1, acc_to_dest);
}
ALWI void mul_tiles_init(uint32_t icb0, uint32_t icb1) { binary_tiles_init<true, ELWMUL>(icb0, icb1); }

ALWI void add_tiles(uint32_t icb0, uint32_t icb1, uint32_t tile0, uint32_t tile1, uint32_t idst) {
    emulator::operate<emulator::matrix_op(emulator::BINARY, ELWADD)>(idst, icb0, tile0, icb1, tile1);
}
ALWI void sub_tiles(uint32_t icb0, uint32_t icb1, uint32_t tile0, uint32_t tile1, uint32_t idst) {
    emulator::operate<emulator::matrix_op(emulator::BINARY, ELWSUB)>(idst, icb0, tile0, icb1, tile1);
}
ALWI void mul_tiles(uint32_t icb0, uint32_t icb1, uint32_t tile0, uint32_t tile1, uint32_t idst) {
    emulator::operate<emulator::matrix_op(emulator::BINARY, ELWMUL)>(idst, icb0, tile0, icb1, tile1);
}

template <EltwiseBinaryType type = ELWADD, EltwiseBinaryReuseDestType reuse = EltwiseBinaryReuseDestType::NONE>
ALWI void binary_dest_reuse_tiles_init(uint32_t icb) {
    static_assert(reuse != EltwiseBinaryReuseDestType::NONE, "say which operand comes from DST");
    emulator::init<emulator::matrix_op(emulator::REUSE, type, uint32_t(reuse))>();
}

template <EltwiseBinaryType type = ELWADD, EltwiseBinaryReuseDestType reuse = EltwiseBinaryReuseDestType::NONE>
ALWI void binary_dest_reuse_tiles(uint32_t icb, uint32_t tile, uint32_t idst) {
    static_assert(reuse != EltwiseBinaryReuseDestType::NONE, "say which operand comes from DST");
    emulator::operate<emulator::matrix_op(emulator::REUSE, type, uint32_t(reuse))>(idst, icb, tile);
}

}  // namespace ckernel
