// The circular buffers, as add.py describes them.
#pragma once

#include <cstdint>

constexpr uint32_t CB_A = 0;
constexpr uint32_t CB_B = 1;
constexpr uint32_t CB_SUM = 2;
