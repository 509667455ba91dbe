// The device library: what LLVM expects of a run-time on a core with no floating point and no
// 64-bit division. The host does the arithmetic and charges what such routines take.

#include <cstring>

#include "emulator/call.h"

namespace {

using emulator::Arithmetic;

template <typename T>
ALWI uint64_t bits_of(T value) {
    if constexpr (sizeof(T) == 8) {
        return __builtin_bit_cast(uint64_t, value);
    } else {
        return __builtin_bit_cast(uint32_t, value);
    }
}

template <Arithmetic operation, typename Result>
ALWI Result compute(uint64_t left, uint64_t right = 0) {
    constexpr auto id = emulator::Call::Arithmetic;
    constexpr auto variant = uint32_t(operation);
    const uint32_t value0 = left, value1 = left >> 32, value2 = right, value3 = right >> 32;
    EMULATOR_REGISTER(0);
    EMULATOR_REGISTER(1);
    EMULATOR_REGISTER(2);
    EMULATOR_REGISTER(3);
    asm volatile(EMULATOR_INSTRUCTION : "+r"(a0), "+r"(a1) : EMULATOR_CODE, "r"(a2), "r"(a3));
    if constexpr (sizeof(Result) == 8) {
        return __builtin_bit_cast(Result, uint64_t{a1} << 32 | a0);
    } else {
        return __builtin_bit_cast(Result, uint32_t{a0});
    }
}

// Floats are computed as doubles, which rounds the four operations to the same results.
ALWI uint64_t widened(float value) { return compute<Arithmetic::Widen, uint64_t>(bits_of(value)); }
ALWI uint64_t widened(double value) { return bits_of(value); }

template <Arithmetic operation, typename Float>
ALWI Float floating(uint64_t left, uint64_t right = 0) {
    const uint64_t result = compute<operation, uint64_t>(left, right);
    if constexpr (sizeof(Float) == 4) {
        return compute<Arithmetic::Narrow, float>(result);
    } else {
        return __builtin_bit_cast(double, result);
    }
}

// -1, 0 or 1; or `unordered`.
template <typename Float>
ALWI int compared(Float a, Float b, int unordered) {
    const int order = compute<Arithmetic::Compare, int>(widened(a), widened(b));
    return order == 2 ? unordered : order;
}

}  // namespace

#define FLOAT_ROUTINES(T, s)                                                                          \
    T __add##s##3(T a, T b) { return floating<Arithmetic::Add, T>(widened(a), widened(b)); }          \
    T __sub##s##3(T a, T b) { return floating<Arithmetic::Subtract, T>(widened(a), widened(b)); }     \
    T __mul##s##3(T a, T b) { return floating<Arithmetic::Multiply, T>(widened(a), widened(b)); }     \
    T __div##s##3(T a, T b) { return floating<Arithmetic::Divide, T>(widened(a), widened(b)); }       \
    int __eq##s##2(T a, T b) { return compared(a, b, 1); }                                            \
    int __ne##s##2(T a, T b) { return compared(a, b, 1); }                                            \
    int __lt##s##2(T a, T b) { return compared(a, b, 1); }                                            \
    int __le##s##2(T a, T b) { return compared(a, b, 1); }                                            \
    int __gt##s##2(T a, T b) { return compared(a, b, -1); }                                           \
    int __ge##s##2(T a, T b) { return compared(a, b, -1); }                                           \
    int __unord##s##2(T a, T b) { return compared(a, b, 2) == 2; }                                    \
    T __floatsi##s(int32_t a) { return floating<Arithmetic::FromSigned, T>(int64_t{a}); }             \
    T __floatdi##s(int64_t a) { return floating<Arithmetic::FromSigned, T>(a); }                      \
    T __floatunsi##s(uint32_t a) { return floating<Arithmetic::FromUnsigned, T>(a); }                 \
    T __floatundi##s(uint64_t a) { return floating<Arithmetic::FromUnsigned, T>(a); }                 \
    int32_t __fix##s##si(T a) { return compute<Arithmetic::ToSigned, int32_t>(widened(a)); }          \
    int64_t __fix##s##di(T a) { return compute<Arithmetic::ToSigned, int64_t>(widened(a)); }          \
    uint32_t __fixuns##s##si(T a) { return compute<Arithmetic::ToUnsigned, uint32_t>(widened(a)); }   \
    uint64_t __fixuns##s##di(T a) { return compute<Arithmetic::ToUnsigned, uint64_t>(widened(a)); }

extern "C" {

FLOAT_ROUTINES(float, sf)
FLOAT_ROUTINES(double, df)

double __extendsfdf2(float a) { return compute<Arithmetic::Widen, double>(bits_of(a)); }
float __truncdfsf2(double a) { return compute<Arithmetic::Narrow, float>(bits_of(a)); }

int64_t __divdi3(int64_t a, int64_t b) { return compute<Arithmetic::SignedQuotient, int64_t>(a, b); }
uint64_t __udivdi3(uint64_t a, uint64_t b) { return compute<Arithmetic::UnsignedQuotient, uint64_t>(a, b); }
int64_t __moddi3(int64_t a, int64_t b) { return compute<Arithmetic::SignedRemainder, int64_t>(a, b); }
uint64_t __umoddi3(uint64_t a, uint64_t b) { return compute<Arithmetic::UnsignedRemainder, uint64_t>(a, b); }

// `volatile` keeps the optimiser from turning these loops into calls of themselves.
void* memcpy(void* to, const void* from, size_t bytes) { return memmove(to, from, bytes); }

void* memmove(void* to, const void* from, size_t bytes) {
    size_t done = 0;
    const bool forwards = uintptr_t(to) - uintptr_t(from) >= bytes;
    if (forwards && (uintptr_t(to) | uintptr_t(from)) % 4 == 0) {
        for (; done + 4 <= bytes; done += 4) {
            static_cast<volatile uint32_t*>(to)[done / 4] = static_cast<const uint32_t*>(from)[done / 4];
        }
    }
    for (; done < bytes; ++done) {
        const size_t index = forwards ? done : bytes - 1 - done;
        static_cast<volatile uint8_t*>(to)[index] = static_cast<const uint8_t*>(from)[index];
    }
    return to;
}

void* memset(void* to, int value, size_t bytes) {
    size_t done = 0;
    if (uintptr_t(to) % 4 == 0) {
        for (; done + 4 <= bytes; done += 4) {
            static_cast<volatile uint32_t*>(to)[done / 4] = uint8_t(value) * 0x01010101u;
        }
    }
    for (; done < bytes; ++done) {
        static_cast<volatile uint8_t*>(to)[done] = value;
    }
    return to;
}

}  // extern "C"
