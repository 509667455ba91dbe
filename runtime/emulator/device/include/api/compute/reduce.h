// Sums and maxima of a tile's rows, columns or values. Define REDUCE_OP and REDUCE_DIM first.
#pragma once

#include "api/compute/common.h"

namespace ckernel {

template <PoolType type = REDUCE_OP, ReduceDim dim = REDUCE_DIM, bool enforce_fp32_accumulation = false>
ALWI void reduce_init(uint32_t icb, uint32_t icb_scaler, uint32_t ocb) {
    emulator::init<emulator::matrix_op(emulator::REDUCE, type, dim)>();
    PACK(emulator::call<emulator::Call::PackMask>(dim + 1));
}

template <bool enforce_fp32_accumulation = false>
ALWI void reduce_uninit(uint32_t icb = 0) {
    PACK(emulator::call<emulator::Call::PackMask>(0));
}

template <PoolType type = REDUCE_OP, ReduceDim dim = REDUCE_DIM, bool enforce_fp32_accumulation = false>
ALWI void reduce_tile(uint32_t icb, uint32_t icb_scaler, uint32_t tile, uint32_t scaler_tile, uint32_t idst) {
    using namespace emulator;
    constexpr uint32_t width = enforce_fp32_accumulation ? SUMS_IN_32_BITS : 0;
    operate<matrix_op(REDUCE, type, dim) | width>(idst, icb, tile, icb_scaler, scaler_tile);
}

}  // namespace ckernel
