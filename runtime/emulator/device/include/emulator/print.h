// What DPRINT and DEVICE_PRINT can show. The host does the formatting.
#pragma once

#include <type_traits>

#include "emulator/firmware.h"

struct BF16 {
    uint16_t val;
    ALWI BF16(uint16_t bits) : val(bits) {}
};
struct F32 {
    float val;
    ALWI F32(float value) : val(value) {}
};
struct U32 {
    uint32_t val;
    ALWI U32(uint32_t value) : val(value) {}
};

struct SliceRange {
    uint8_t h0, h1, hs, w0, w1, ws;
    static SliceRange hw0_32_16() { return {0, 32, 16, 0, 32, 16}; }
    static SliceRange hw0_32_8() { return {0, 32, 8, 0, 32, 8}; }
    static SliceRange hw0_32_4() { return {0, 32, 4, 0, 32, 4}; }
    static SliceRange h0_w0_32() { return {0, 1, 1, 0, 32, 1}; }
    static SliceRange h0_32_w0() { return {0, 32, 1, 0, 1, 1}; }
    static SliceRange hw041() { return {0, 4, 1, 0, 4, 1}; }
};

using dprint_tslice_cb_t = bool;
using dprint_tslice_ptr_t = bool;
constexpr bool TSLICE_INPUT_CB = true, TSLICE_OUTPUT_CB = false;
constexpr bool TSLICE_RD_PTR = true, TSLICE_WR_PTR = false;

template <int MAX_BYTES = 64>
struct TileSlice {
    uint8_t cb;
    int tile;
    SliceRange range;
    bool from_back, endl_rows, untilize;

#ifdef COMPILE_FOR_TRISC
    ALWI TileSlice(uint8_t cb, int tile, const SliceRange& range, bool endl_rows = true, bool untilize = true) :
        cb(cb), tile(tile), range(range), from_back(COMPILE_FOR_TRISC == 2), endl_rows(endl_rows), untilize(untilize) {}
#else
    ALWI TileSlice(
        uint8_t cb,
        int tile,
        const SliceRange& range,
        dprint_tslice_cb_t,
        dprint_tslice_ptr_t pointer = PROCESSOR_INDEX == 1 ? TSLICE_WR_PTR : TSLICE_RD_PTR,
        bool endl_rows = true,
        bool untilize = true) :
        cb(cb), tile(tile), range(range), from_back(pointer == TSLICE_WR_PTR), endl_rows(endl_rows), untilize(untilize) {}
#endif
};

using TSLICE = TileSlice<>;

namespace emulator {

template <Print kind>
ALWI void print(uint64_t bits) {
    call<Call::Print, uint32_t(kind)>(bits, bits >> 32);
}

ALWI void show(const char* text) { print<Print::Text>(uintptr_t(text)); }
ALWI void show(char value) { print<Print::Character>(value); }
ALWI void show(float value) { print<Print::Float>(__builtin_bit_cast(uint32_t, value)); }
ALWI void show(double value) { show(float(value)); }
ALWI void show(BF16 value) { print<Print::Float>(uint32_t{value.val} << 16); }
ALWI void show(F32 value) { show(value.val); }
ALWI void show(U32 value) { print<Print::Unsigned>(value.val); }

template <typename T>
    requires(std::is_integral_v<T> || std::is_enum_v<T>)
ALWI void show(T value) {
    print<std::is_signed_v<T> ? Print::Signed : Print::Unsigned>(uint64_t(value));
}

template <int MAX_BYTES>
ALWI void show(const TileSlice<MAX_BYTES>& slice) {
    const SliceRange& r = slice.range;
    call<Call::PrintTile>(
        slice.cb,
        slice.tile,
        r.h0 | r.h1 << 8 | r.hs << 16,
        r.w0 | r.w1 << 8 | r.ws << 16,
        slice.from_back,
        slice.endl_rows,
        slice.untilize);
}

}  // namespace emulator
