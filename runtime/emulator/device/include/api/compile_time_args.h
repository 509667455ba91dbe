// Compile-time arguments, by position and by name.
#pragma once

#include <cstdint>

namespace emulator {

// The last entry of each list is padding, as an array may not be empty.
constexpr uint32_t compile_time_args[] = {KERNEL_COMPILE_TIME_ARGS 0};
constexpr struct {
    const char* name;
    uint32_t value;
} named_compile_time_args[] = {KERNEL_NAMED_COMPILE_TIME_ARGS{nullptr, 0}};

void no_compile_time_argument_has_this_name();

}  // namespace emulator

template <uint32_t index>
constexpr uint32_t get_ct_arg() {
    static_assert(
        index + 1 < sizeof(emulator::compile_time_args) / 4,
        "the kernel was given no compile-time argument with this index");
    return emulator::compile_time_args[index];
}

#define get_compile_time_arg_val(index) get_ct_arg<index>()

consteval uint32_t get_named_compile_time_arg_val(const char* name) {
    for (auto* arg = emulator::named_compile_time_args; arg->name; ++arg) {
        if (__builtin_strcmp(arg->name, name) == 0) {
            return arg->value;
        }
    }
    emulator::no_compile_time_argument_has_this_name();
    return 0;
}
