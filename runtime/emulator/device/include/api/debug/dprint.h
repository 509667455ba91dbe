// Printing with streams.
#pragma once

#include "api/debug/device_print.h"

struct DebugPrinter {};

#ifdef DEBUG_PRINT_ENABLED
#define DPRINT DebugPrinter()
#else
#define DPRINT if (false) DebugPrinter()
#endif

#define DPRINT_DATA0(...) EMULATOR_ON_DATA0(__VA_ARGS__)
#define DPRINT_DATA1(...) EMULATOR_ON_DATA1(__VA_ARGS__)
#define DPRINT_UNPACK(...) EMULATOR_ON_UNPACK(__VA_ARGS__)
#define DPRINT_MATH(...) EMULATOR_ON_MATH(__VA_ARGS__)
#define DPRINT_PACK(...) EMULATOR_ON_PACK(__VA_ARGS__)

namespace emulator {

template <Print kind, uint32_t preset = 0>
struct Manipulator {
    uint32_t value;
    ALWI Manipulator(uint32_t value = preset) : value(value) {}
};

template <Print kind, uint32_t preset>
ALWI void show(Manipulator<kind, preset> manipulator) {
    print<kind>(manipulator.value);
}

}  // namespace emulator

using ENDL = emulator::Manipulator<emulator::Print::Character, '\n'>;
using HEX = emulator::Manipulator<emulator::Print::Radix, 16>;
using DEC = emulator::Manipulator<emulator::Print::Radix, 10>;
using OCT = emulator::Manipulator<emulator::Print::Radix, 8>;
using SETW = emulator::Manipulator<emulator::Print::Width>;
using SETPRECISION = emulator::Manipulator<emulator::Print::Precision>;
using FIXED = emulator::Manipulator<emulator::Print::Fixed, 1>;
using DEFAULTFLOAT = emulator::Manipulator<emulator::Print::Fixed, 0>;

template <typename T>
ALWI DebugPrinter operator<<(DebugPrinter printer, const T& value) {
    emulator::show(value);
    return printer;
}
