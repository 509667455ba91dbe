// The hand-over of DST between the math and pack threads.
#pragma once

#include "api/compute/common_globals.h"

namespace ckernel {

ALWI void tile_regs_acquire() { MATH(emulator::call<emulator::Call::DstAcquire>()); }
ALWI void tile_regs_commit() { MATH(emulator::call<emulator::Call::DstCommit>()); }
ALWI void tile_regs_wait() { PACK(emulator::call<emulator::Call::DstWait>()); }
ALWI void tile_regs_release() { PACK(emulator::call<emulator::Call::DstRelease>()); }

ALWI void acquire_dst() {
    tile_regs_acquire();
    tile_regs_wait();
}

ALWI void release_dst() {
    tile_regs_commit();
    tile_regs_release();
}

}  // namespace ckernel
