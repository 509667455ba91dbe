// Printing with a format string.
#pragma once

#include "emulator/print.h"

#ifdef DEBUG_PRINT_ENABLED
#define DEVICE_PRINT(format, ...)                                             \
    {                                                                         \
        EMULATOR_HOST_TEXT(emulator_format, format);                          \
        emulator::print_formatted(emulator_format __VA_OPT__(, ) __VA_ARGS__); \
    }
#else
#define DEVICE_PRINT(format, ...)
#endif

namespace emulator {

template <typename... Values>
ALWI void print_formatted(const char* format, const Values&... values) {
    print<Print::Format>(uintptr_t(format));
    (show(values), ...);
}

}  // namespace emulator

// Code for another RISC may use what this one lacks, so the preprocessor has to drop it.
#if defined(NOC_INDEX) && NOC_INDEX == 0
#define EMULATOR_ON_DATA0(...) __VA_ARGS__
#else
#define EMULATOR_ON_DATA0(...)
#endif
#if defined(NOC_INDEX) && NOC_INDEX == 1
#define EMULATOR_ON_DATA1(...) __VA_ARGS__
#else
#define EMULATOR_ON_DATA1(...)
#endif
#if PROCESSOR_INDEX == 2
#define EMULATOR_ON_UNPACK(...) __VA_ARGS__
#else
#define EMULATOR_ON_UNPACK(...)
#endif
#if PROCESSOR_INDEX == 3
#define EMULATOR_ON_MATH(...) __VA_ARGS__
#else
#define EMULATOR_ON_MATH(...)
#endif
#if PROCESSOR_INDEX == 4
#define EMULATOR_ON_PACK(...) __VA_ARGS__
#else
#define EMULATOR_ON_PACK(...)
#endif

#define DEVICE_PRINT_DATA0(...) EMULATOR_ON_DATA0(DEVICE_PRINT(__VA_ARGS__))
#define DEVICE_PRINT_DATA1(...) EMULATOR_ON_DATA1(DEVICE_PRINT(__VA_ARGS__))
#define DEVICE_PRINT_UNPACK(...) EMULATOR_ON_UNPACK(DEVICE_PRINT(__VA_ARGS__))
#define DEVICE_PRINT_MATH(...) EMULATOR_ON_MATH(DEVICE_PRINT(__VA_ARGS__))
#define DEVICE_PRINT_PACK(...) EMULATOR_ON_PACK(DEVICE_PRINT(__VA_ARGS__))
