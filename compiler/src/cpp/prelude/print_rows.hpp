#include "api/debug/device_print.h"
#include "api/debug/dprint.h"

namespace ttl {
// The elements of a row-major block lie in their order, and a tile slice holds 32 of them at most.
[[gnu::noinline]] inline void print_rows(
    uint32_t buffer, uint32_t first_tile, uint32_t rows, uint32_t width, [[maybe_unused]] bool at_front = true) {
#if !defined(COMPILE_FOR_TRISC) || COMPILE_FOR_TRISC == 0
    for (uint32_t done = 0; done < rows * width;) {
        const uint32_t left = width - done % width, column = done % 32;
        const uint32_t count = left < 32 - column ? left : 32 - column;
        [[maybe_unused]] const uint32_t tile = first_tile + done / 1024;
        const uint8_t line = done / 32 % 32;
        [[maybe_unused]] SliceRange range = {line, uint8_t(line + 1), 1, uint8_t(column), uint8_t(column + count), 1};
#ifdef COMPILE_FOR_TRISC
        DEVICE_PRINT("{}", TileSlice<128>(buffer, tile, range, false, false));
#else
        [[maybe_unused]] auto end = at_front ? TSLICE_RD_PTR : TSLICE_WR_PTR;
        DEVICE_PRINT("{}", TileSlice<128>(buffer, tile, range, TSLICE_INPUT_CB, end, false, false));
#endif
        if (count == left) {
            DEVICE_PRINT("\n");
        } else {
            DEVICE_PRINT(" ");
        }
        done += count;
    }
#endif
}
}  // namespace ttl
