// Products of tiles, added to DST. The left operand goes through srcB, the right through srcA.
#pragma once

#include "api/compute/common.h"

namespace ckernel {

ALWI void mm_block_init_short(
    uint32_t in0, uint32_t in1, uint32_t transpose = 0, uint32_t ct_dim = 1, uint32_t rt_dim = 1, uint32_t kt_dim = 1) {
    emulator::init<emulator::MATMUL>(transpose ? 3 : 0);
}

ALWI void mm_block_init(
    uint32_t in0,
    uint32_t in1,
    uint32_t out,
    uint32_t transpose = 0,
    uint32_t ct_dim = 1,
    uint32_t rt_dim = 1,
    uint32_t kt_dim = 1) {
    emulator::configure(in1, in0, out);
    mm_block_init_short(in0, in1, transpose, ct_dim, rt_dim, kt_dim);
}

ALWI void mm_block_init_short_with_dt(
    uint32_t in0,
    uint32_t in1,
    uint32_t old_in1,
    uint32_t transpose = 0,
    uint32_t ct_dim = 1,
    uint32_t rt_dim = 1,
    uint32_t kt_dim = 1) {
    reconfig_data_format_srca(old_in1, in1);
    mm_block_init_short(in0, in1, transpose, ct_dim, rt_dim, kt_dim);
}

ALWI void mm_init(uint32_t in0, uint32_t in1, uint32_t out, uint32_t transpose = 0) {
    mm_block_init(in0, in1, out, transpose);
}

ALWI void mm_init_short(uint32_t in0, uint32_t in1, uint32_t transpose = 0) { mm_block_init_short(in0, in1, transpose); }

ALWI void mm_init_short_with_dt(uint32_t in0, uint32_t in1, uint32_t old_srca, uint32_t transpose = 0) {
    mm_block_init_short_with_dt(in0, in1, old_srca, transpose);
}

// One step along the inner dimension: a column of rt_dim tiles, kt_dim apart, by a row of ct_dim.
ALWI void matmul_block(
    uint32_t in0,
    uint32_t in1,
    uint32_t tile0,
    uint32_t tile1,
    uint32_t idst,
    uint32_t transpose,
    uint32_t ct_dim,
    uint32_t rt_dim,
    uint32_t kt_dim) {
    UNPACK(emulator::call<emulator::Call::UnpackBlock>(in0, tile0, in1, tile1, rt_dim, ct_dim, kt_dim));
    MATH(emulator::call<emulator::Call::MathBlock>(idst, rt_dim, ct_dim));
}

ALWI void matmul_tiles(uint32_t in0, uint32_t in1, uint32_t tile0, uint32_t tile1, uint32_t idst) {
    matmul_block(in0, in1, tile0, tile1, idst, 0, 1, 1, 1);
}

}  // namespace ckernel
