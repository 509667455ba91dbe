// A look into DST. The emulator adds this header's vector operations from its table.
#pragma once

#include "api/compute/common.h"

namespace ckernel {

ALWI void dbg_halt() { tensix_sync(); }
ALWI void dbg_unhalt() {}

// A row is 16 values of a face. They come as plain bfloat16, two to a word.
ALWI void dbg_read_dest_acc_row(int row, uint32_t* words) {
    for (uint32_t word = 0; word < 8; ++word) {
        MATH(words[word] = emulator::ask<emulator::Call::DstWord>(8 * row + word));
    }
}

}  // namespace ckernel
