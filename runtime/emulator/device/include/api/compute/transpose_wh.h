// Transposes a tile on its way to DST.
#pragma once

#include "api/compute/common.h"

namespace ckernel {

ALWI void transpose_wh_init_short(uint32_t icb) { emulator::init<emulator::TRANSPOSE>(3); }

ALWI void transpose_wh_init(uint32_t icb, uint32_t ocb) {
    emulator::configure(icb, icb, ocb);
    transpose_wh_init_short(icb);
}

ALWI void transpose_wh_tile(uint32_t icb, uint32_t tile, uint32_t idst) {
    emulator::operate<emulator::TRANSPOSE>(idst, icb, tile);
}

}  // namespace ckernel
