// Zones and timestamps in the device profiler's marker buffer.
#pragma once

#include "emulator/firmware.h"

#ifdef FREE_ZONES

namespace kernel_profiler {

// The instruction takes no time, no register and no place in the marker buffer.
template <uint32_t line>
struct Scope {
    ALWI Scope() { asm volatile(".insn u 0x2B, x0, %0" : : "i"(2 * line)); }
    ALWI ~Scope() { asm volatile(".insn u 0x2B, x0, %0" : : "i"(2 * line + 1)); }
};

}  // namespace kernel_profiler

#define DeviceZoneScopedN(name) kernel_profiler::Scope<__LINE__> zone;

#elif defined(PROFILE_KERNEL)

namespace kernel_profiler {

struct Scope {
    ALWI explicit Scope(const char* site) { emulator::call<emulator::Call::ZoneStart>(site); }
    ALWI ~Scope() { emulator::call<emulator::Call::ZoneEnd>(); }
};

}  // namespace kernel_profiler

#define EMULATOR_QUOTE_AS_IS(text) #text
#define EMULATOR_QUOTE(text) EMULATOR_QUOTE_AS_IS(text)
#define EMULATOR_SITE(name) name "\n" __FILE__ "\n" EMULATOR_QUOTE(__LINE__)

// As on a card, this declares `hash` and `zone`, so a C++ scope holds one zone.
#define DeviceZoneScopedN(name)                    \
    EMULATOR_HOST_TEXT(hash, EMULATOR_SITE(name)); \
    kernel_profiler::Scope zone(hash);

#define DeviceTimestampedData(name, data)                                               \
    {                                                                                   \
        EMULATOR_HOST_TEXT(hash, EMULATOR_SITE(name));                                  \
        const uint64_t emulator_data = (data);                                          \
        emulator::call<emulator::Call::ZoneData>(hash, emulator_data, emulator_data >> 32); \
    }

#else

#define DeviceZoneScopedN(name) (void(sizeof(name)))
#define DeviceTimestampedData(name, data) (void(sizeof(name) + sizeof(data)))

#endif
