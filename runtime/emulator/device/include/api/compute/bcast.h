// Repeats a tile's first row, column or value, alone or as a second operand.
#pragma once

#include "api/compute/common.h"

namespace ckernel {

template <BroadcastType direction>
ALWI void unary_bcast_init(uint32_t icb, uint32_t ocb) {
    emulator::configure(icb, icb, ocb);
    emulator::init<emulator::matrix_op(emulator::BROADCAST, 0, direction)>();
}

template <BroadcastType direction>
ALWI void unary_bcast(uint32_t icb, uint32_t tile, uint32_t idst) {
    emulator::operate<emulator::matrix_op(emulator::BROADCAST, 0, direction)>(idst, icb, tile);
}

template <BroadcastType direction>
ALWI void unary_bcast_uninit(uint32_t icb) {}

template <EltwiseBinaryType type, BroadcastType direction>
ALWI void init_bcast(uint32_t icb0, uint32_t icb1, uint32_t ocb) {
    emulator::configure(icb0, icb1, ocb);
    emulator::init<emulator::matrix_op(emulator::BINARY, type, direction)>();
}

template <EltwiseBinaryType type, BroadcastType direction>
ALWI void any_tiles_bcast(uint32_t icb0, uint32_t icb1, uint32_t tile0, uint32_t tile1, uint32_t idst) {
    emulator::operate<emulator::matrix_op(emulator::BINARY, type, direction)>(idst, icb0, tile0, icb1, tile1);
}

#define EMULATOR_BROADCAST(name, type, direction)                                                 \
    ALWI void name(uint32_t icb0, uint32_t icb1, uint32_t tile0, uint32_t tile1, uint32_t idst) { \
        any_tiles_bcast<type, direction>(icb0, icb1, tile0, tile1, idst);                         \
    }
#define EMULATOR_BROADCAST_INIT(name, type, direction)                            \
    ALWI void name(uint32_t icb0, uint32_t icb1) {                                \
        emulator::init<emulator::matrix_op(emulator::BINARY, type, direction)>(); \
    }

template <BroadcastType direction>
EMULATOR_BROADCAST(add_tiles_bcast, ELWADD, direction)
template <BroadcastType direction>
EMULATOR_BROADCAST(sub_tiles_bcast, ELWSUB, direction)
template <BroadcastType direction>
EMULATOR_BROADCAST(mul_tiles_bcast, ELWMUL, direction)

// tt-metal has no short init for subtracting a row.
EMULATOR_BROADCAST(add_tiles_bcast_rows, ELWADD, ROW)
EMULATOR_BROADCAST(add_tiles_bcast_cols, ELWADD, COL)
EMULATOR_BROADCAST(add_tiles_bcast_scalar, ELWADD, SCALAR)
EMULATOR_BROADCAST(sub_tiles_bcast_cols, ELWSUB, COL)
EMULATOR_BROADCAST(sub_tiles_bcast_scalar, ELWSUB, SCALAR)
EMULATOR_BROADCAST(mul_tiles_bcast_rows, ELWMUL, ROW)
EMULATOR_BROADCAST(mul_tiles_bcast_cols, ELWMUL, COL)
EMULATOR_BROADCAST(mul_tiles_bcast_scalar, ELWMUL, SCALAR)
EMULATOR_BROADCAST_INIT(add_bcast_rows_init_short, ELWADD, ROW)
EMULATOR_BROADCAST_INIT(add_bcast_cols_init_short, ELWADD, COL)
EMULATOR_BROADCAST_INIT(add_bcast_scalar_init_short, ELWADD, SCALAR)
EMULATOR_BROADCAST_INIT(sub_bcast_cols_init_short, ELWSUB, COL)
EMULATOR_BROADCAST_INIT(sub_tiles_bcast_scalar_init_short, ELWSUB, SCALAR)
EMULATOR_BROADCAST_INIT(mul_bcast_rows_init_short, ELWMUL, ROW)
EMULATOR_BROADCAST_INIT(mul_bcast_cols_init_short, ELWMUL, COL)
EMULATOR_BROADCAST_INIT(mul_tiles_bcast_scalar_init_short, ELWMUL, SCALAR)

}  // namespace ckernel
