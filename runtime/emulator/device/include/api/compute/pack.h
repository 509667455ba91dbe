// From DST to a circular buffer.
#pragma once

#include "api/compute/common_globals.h"

namespace ckernel {

template <bool out_of_order_output = false>
ALWI void pack_tile(uint32_t idst, uint32_t cb, uint32_t output_tile_index = 0) {
    PACK(emulator::call<emulator::Call::Pack, out_of_order_output>(idst, cb, output_tile_index));
}

ALWI void pack_tile_block(uint32_t first_dst, uint32_t cb, uint32_t tiles) {
    for (uint32_t tile = 0; tile < tiles; ++tile) {
        pack_tile(first_dst + tile, cb);
    }
}

template <bool is_tile_dim_reconfig_en = false>
ALWI void pack_reconfig_data_format(uint32_t cb) {
    PACK(emulator::call<emulator::Call::PackFormat>(cb));
}

template <bool is_tile_dim_reconfig_en = false>
ALWI void pack_reconfig_data_format(uint32_t old_cb, uint32_t cb) {
    if (emulator::formats_differ(old_cb, cb)) {
        pack_reconfig_data_format(cb);
    }
}

ALWI void llk_pack_reconfig_l1_acc(uint32_t enable) { emulator::call<emulator::Call::PackAccumulate>(enable); }
ALWI void pack_reconfig_l1_acc(uint32_t enable) { PACK(llk_pack_reconfig_l1_acc(enable)); }

}  // namespace ckernel
