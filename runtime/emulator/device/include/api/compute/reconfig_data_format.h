// Changes the data formats that the unpacker expects.
#pragma once

#include "api/compute/common_globals.h"

namespace ckernel {

template <bool to_from_int8 = false, bool is_tile_dim_reconfig_en = false>
ALWI void reconfig_data_format_srca(uint32_t cb) {
    UNPACK(emulator::call<emulator::Call::UnpackFormats, emulator::SRC_A>(cb, cb));
}

template <bool to_from_int8 = false, bool is_tile_dim_reconfig_en = false>
ALWI void reconfig_data_format_srcb(uint32_t cb) {
    UNPACK(emulator::call<emulator::Call::UnpackFormats, emulator::SRC_B>(cb, cb));
}

template <bool to_from_int8 = false, bool is_tile_dim_reconfig_en = false>
ALWI void reconfig_data_format_srca(uint32_t old_cb, uint32_t cb) {
    if (emulator::formats_differ(old_cb, cb)) {
        reconfig_data_format_srca(cb);
    }
}

template <bool to_from_int8 = false, bool is_tile_dim_reconfig_en = false>
ALWI void reconfig_data_format_srcb(uint32_t old_cb, uint32_t cb) {
    if (emulator::formats_differ(old_cb, cb)) {
        reconfig_data_format_srcb(cb);
    }
}

template <bool to_from_int8 = false, bool is_tile_dim_reconfig_en = false>
ALWI void reconfig_data_format(uint32_t srca, uint32_t srcb) {
    reconfig_data_format_srca(srca);
    reconfig_data_format_srcb(srcb);
}

template <bool to_from_int8 = false, bool is_tile_dim_reconfig_en = false>
ALWI void reconfig_data_format(uint32_t old_srca, uint32_t srca, uint32_t old_srcb, uint32_t srcb) {
    reconfig_data_format_srca(old_srca, srca);
    reconfig_data_format_srcb(old_srcb, srcb);
}

}  // namespace ckernel
