// From a circular buffer to DST.
#pragma once

#include "api/compute/common.h"

namespace ckernel {

ALWI void copy_tile_to_dst_init_short(uint32_t cb, uint32_t transpose = 0, uint32_t transpose_within_faces = 0) {
    emulator::init<emulator::COPY>((transpose != 0) | (transpose_within_faces != 0) << 1);
}

ALWI void copy_tile_init(uint32_t cb) { copy_tile_to_dst_init_short(cb); }

ALWI void copy_tile_to_dst_init_short_with_dt(uint32_t old_cb, uint32_t cb, uint32_t transpose = 0) {
    reconfig_data_format_srca(old_cb, cb);
    copy_tile_to_dst_init_short(cb, transpose);
}

ALWI void copy_tile(uint32_t cb, uint32_t tile, uint32_t idst) { emulator::operate<emulator::COPY>(idst, cb, tile); }

ALWI void copy_block_matmul_partials(uint32_t cb, uint32_t first_tile, uint32_t first_dst, uint32_t tiles) {
    for (uint32_t tile = 0; tile < tiles; ++tile) {
        copy_tile(cb, first_tile + tile, first_dst + tile);
    }
}

}  // namespace ckernel
