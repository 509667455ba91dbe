// What the firmware of every RISC gives its kernel: arguments, position, formats and the clock.
#pragma once

#include "api/compile_time_args.h"
#include "api/debug/assert.h"
#include "emulator/call.h"
#include "hostdevcommon/kernel_structs.h"

void kernel_main();

enum class DataFormat : uint8_t {
    Float32 = 0,
    Float16 = 1,
    Bfp8 = 2,
    Bfp4 = 3,
    Tf32 = 4,
    Float16_b = 5,
    Bfp8_b = 6,
    Bfp4_b = 7,
    Int32 = 8,
    UInt16 = 9,
    Int8 = 14,
    UInt32 = 24,
    UInt8 = 30,
    Invalid = 0xff,
};

// The launch fills these in, at the bottom of local RAM.
extern "C" {
extern const uint8_t my_logical_x_, my_logical_y_, my_relative_x_, my_relative_y_;
extern const uint8_t my_x[2], my_y[2];
}

FORCE_INLINE uint8_t get_absolute_logical_x() { return my_logical_x_; }
FORCE_INLINE uint8_t get_absolute_logical_y() { return my_logical_y_; }
FORCE_INLINE uint8_t get_relative_logical_x() { return my_relative_x_; }
FORCE_INLINE uint8_t get_relative_logical_y() { return my_relative_y_; }

FORCE_INLINE uintptr_t get_arg_addr(int arg_idx) { return emulator::RUNTIME_ARGS + 4 * arg_idx; }
FORCE_INLINE uintptr_t get_common_arg_addr(int arg_idx) {
    return emulator::COMMON_RUNTIME_ARGS + 4 * arg_idx;
}

template <typename T>
FORCE_INLINE T get_arg_val(int arg_idx) {
    static_assert(sizeof(T) == 4, "a run-time argument has 4 bytes");
    return *reinterpret_cast<const T*>(get_arg_addr(arg_idx));
}

template <typename T>
FORCE_INLINE T get_common_arg_val(int arg_idx) {
    static_assert(sizeof(T) == 4, "a run-time argument has 4 bytes");
    return *reinterpret_cast<const T*>(get_common_arg_addr(arg_idx));
}

#define RISCV_DEBUG_REG_WALL_CLOCK_L 0xFFB121F0
#define RISCV_DEBUG_REG_WALL_CLOCK_H 0xFFB121F8

FORCE_INLINE uint32_t reg_read(uint32_t addr) { return *reinterpret_cast<volatile uint32_t*>(addr); }
FORCE_INLINE uint32_t get_timestamp_32b() { return reg_read(RISCV_DEBUG_REG_WALL_CLOCK_L); }
FORCE_INLINE uint64_t get_timestamp() {
    const uint32_t low = get_timestamp_32b();
    return uint64_t{reg_read(RISCV_DEBUG_REG_WALL_CLOCK_H)} << 32 | low;
}
FORCE_INLINE void riscv_wait(uint32_t cycles) {
    for (const uint32_t start = get_timestamp_32b(); get_timestamp_32b() - start < cycles;) {
    }
}

FORCE_INLINE void invalidate_l1_cache() { asm volatile("" ::: "memory"); }

// A copy of a buffer's pointers, for printing. Compute RISCs count in units of 16 bytes.
struct LocalCBInterface {
    uint32_t fifo_size, fifo_limit, fifo_page_size, fifo_num_pages;
    uint32_t fifo_rd_ptr, fifo_wr_ptr, fifo_wr_tile_ptr;
};

FORCE_INLINE const LocalCBInterface get_local_cb_interface(uint32_t cb_id) {
    using namespace emulator;
#ifdef COMPILE_FOR_TRISC
    constexpr uint32_t unit = 16;
#else
    constexpr uint32_t unit = 1;
#endif
    const uint32_t size = ask<Call::BufferField, FIELD_SIZE>(cb_id);
    const uint32_t page_size = ask<Call::BufferField, FIELD_PAGE_SIZE>(cb_id);
    return {
        size / unit,
        ask<Call::BufferField, FIELD_LIMIT>(cb_id) / unit,
        page_size / unit,
        size / page_size,
        ask<Call::BufferField, FIELD_READ_POINTER>(cb_id) / unit,
        ask<Call::BufferField, FIELD_WRITE_POINTER>(cb_id) / unit,
        0};
}
