// The long init of kernels that copy tiles to DST and work on them there.
#pragma once

#include "api/compute/common.h"

namespace ckernel {

ALWI void unary_op_init_common(uint32_t icb, uint32_t ocb) {
    emulator::configure(icb, icb, ocb);
    emulator::init<emulator::COPY>();
}

ALWI void init_sfpu(uint32_t icb, uint32_t ocb) { unary_op_init_common(icb, ocb); }

}  // namespace ckernel
