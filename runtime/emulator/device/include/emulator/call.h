// How a kernel hands work to the modelled hardware: one custom instruction, arguments in a0 to a7.
#pragma once

#include <cstddef>
#include <cstdint>

// Generated from the emulator's own tables: the calls' numbers and the memory map.
#include "emulator/interface.h"

#define FORCE_INLINE inline __attribute__((always_inline))
#define ALWI inline __attribute__((always_inline))
#define tt_l1_ptr
#define tt_reg_ptr

// Like the calls below, two checks must not share an instruction, or neither would keep its line.
#define __builtin_trap() ({ [[clang::nomerge]] __builtin_trap(); })

using uint = unsigned int;

namespace emulator {

// The instruction's immediate holds the call in its low 8 bits and a variant in the other 12.
#define EMULATOR_INSTRUCTION ".insn u 0x0B, x0, %[code]"
#define EMULATOR_CODE [code] "i"(static_cast<uint32_t>(id) | variant << 8)
#define EMULATOR_REGISTER(n) register uint32_t a##n asm("a" #n) = value##n

template <Call id, uint32_t variant, size_t count>
ALWI void call_with(
    uint32_t value0 = 0,
    uint32_t value1 = 0,
    uint32_t value2 = 0,
    uint32_t value3 = 0,
    uint32_t value4 = 0,
    uint32_t value5 = 0,
    uint32_t value6 = 0,
    uint32_t value7 = 0) {
    EMULATOR_REGISTER(0);
    EMULATOR_REGISTER(1);
    EMULATOR_REGISTER(2);
    EMULATOR_REGISTER(3);
    EMULATOR_REGISTER(4);
    EMULATOR_REGISTER(5);
    EMULATOR_REGISTER(6);
    EMULATOR_REGISTER(7);
#define EMULATOR_CASE(n, ...) \
    if constexpr (count == n) \
    [[clang::nomerge]] asm volatile(EMULATOR_INSTRUCTION : : EMULATOR_CODE __VA_OPT__(, ) __VA_ARGS__ : "memory")
    EMULATOR_CASE(0);
    EMULATOR_CASE(1, "r"(a0));
    EMULATOR_CASE(2, "r"(a0), "r"(a1));
    EMULATOR_CASE(3, "r"(a0), "r"(a1), "r"(a2));
    EMULATOR_CASE(4, "r"(a0), "r"(a1), "r"(a2), "r"(a3));
    EMULATOR_CASE(5, "r"(a0), "r"(a1), "r"(a2), "r"(a3), "r"(a4));
    EMULATOR_CASE(6, "r"(a0), "r"(a1), "r"(a2), "r"(a3), "r"(a4), "r"(a5));
    EMULATOR_CASE(7, "r"(a0), "r"(a1), "r"(a2), "r"(a3), "r"(a4), "r"(a5), "r"(a6));
    EMULATOR_CASE(8, "r"(a0), "r"(a1), "r"(a2), "r"(a3), "r"(a4), "r"(a5), "r"(a6), "r"(a7));
#undef EMULATOR_CASE
}

template <Call id, uint32_t variant = 0, typename... Arguments>
ALWI void call(Arguments... arguments) {
    call_with<id, variant, sizeof...(arguments)>((uint32_t)arguments...);
}

// A call that answers in a0.
template <Call id, uint32_t variant = 0>
ALWI uint32_t ask(uint32_t value0) {
    EMULATOR_REGISTER(0);
    asm volatile(EMULATOR_INSTRUCTION : "+r"(a0) : EMULATOR_CODE : "memory");
    return a0;
}

}  // namespace emulator

// Text that only the host reads, and that therefore takes no local RAM.
#define EMULATOR_HOST_TEXT(name, text) \
    static const char name[] __attribute__((section(".host_text"))) = text
