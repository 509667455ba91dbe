// The first call of a compute kernel.
#pragma once

#include "api/compute/common_globals.h"

namespace ckernel {

ALWI void compute_kernel_hw_startup(uint32_t icb0, uint32_t icb1, uint32_t ocb) { emulator::configure(icb0, icb1, ocb); }
ALWI void compute_kernel_hw_startup(uint32_t icb, uint32_t ocb) { emulator::configure(icb, icb, ocb); }

}  // namespace ckernel
