// Adds tiles on the matrix unit.
#include "api/compute/compute_kernel_hw_startup.h"
#include "api/compute/eltwise_binary.h"
#include "buffers.h"

void kernel_main() {
    const uint32_t count = get_arg_val<uint32_t>(1);
    compute_kernel_hw_startup(CB_A, CB_B, CB_SUM);
    binary_tiles_init<true, EltwiseBinaryType::ELWADD>(CB_A, CB_B);

    for (uint32_t tile = 0; tile < count; ++tile) {
        cb_wait_front(CB_A, 1);
        cb_wait_front(CB_B, 1);
        cb_reserve_back(CB_SUM, 1);
        tile_regs_acquire();
        add_tiles(CB_A, CB_B, 0, 0, 0);
        tile_regs_commit();
        tile_regs_wait();
        pack_tile(0, CB_SUM);
        tile_regs_release();
        cb_push_back(CB_SUM, 1);
        cb_pop_front(CB_A, 1);
        cb_pop_front(CB_B, 1);
    }
}
