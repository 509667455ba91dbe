// Circular buffers: the unpacker takes tiles, and the packer gives them.
#pragma once

#include "api/compute/common_globals.h"

namespace ckernel {

ALWI void cb_wait_front(uint32_t cb, uint32_t tiles) { UNPACK(emulator::call<emulator::Call::Wait>(cb, tiles)); }
ALWI void cb_pop_front(uint32_t cb, uint32_t tiles) { UNPACK(emulator::call<emulator::Call::Pop>(cb, tiles)); }
ALWI void cb_reserve_back(uint32_t cb, uint32_t tiles) { PACK(emulator::call<emulator::Call::Reserve>(cb, tiles)); }
ALWI void cb_push_back(uint32_t cb, uint32_t tiles) { PACK(emulator::call<emulator::Call::Push>(cb, tiles)); }

}  // namespace ckernel
