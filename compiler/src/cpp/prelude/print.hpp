#include "api/debug/device_print.h"
#include "api/debug/dprint.h"

namespace ttl {
// A tile slice holds 32 values at most, so a tile is printed row by row.
[[gnu::noinline]] inline void print_tile(uint32_t buffer, uint32_t tile, [[maybe_unused]] bool at_front = true) {
#if !defined(COMPILE_FOR_TRISC) || COMPILE_FOR_TRISC == 0
    DEVICE_PRINT("tile {}:\n", tile);
    for (uint8_t row = 0; row < 32; ++row) {
        [[maybe_unused]] SliceRange range = {row, uint8_t(row + 1), 1, 0, 32, 1};
#ifdef COMPILE_FOR_TRISC
        DEVICE_PRINT("{}\n", TileSlice<128>(buffer, tile, range, false, true));
#else
        [[maybe_unused]] auto end = at_front ? TSLICE_RD_PTR : TSLICE_WR_PTR;
        DEVICE_PRINT("{}\n", TileSlice<128>(buffer, tile, range, TSLICE_INPUT_CB, end, false, true));
#endif
    }
#endif
}
}  // namespace ttl
