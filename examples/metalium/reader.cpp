// Reads this node's share of the tiles of a and b.
#include "api/dataflow/dataflow_api.h"
#include "buffers.h"

void kernel_main() {
    const uint32_t first = get_arg_val<uint32_t>(0);
    const uint32_t count = get_arg_val<uint32_t>(1);
    constexpr auto a_args = TensorAccessorArgs<0>();
    constexpr auto b_args = TensorAccessorArgs<a_args.next_compile_time_args_offset()>();
    const auto a = TensorAccessor(a_args, get_common_arg_val<uint32_t>(0), TILE_BYTES);
    const auto b = TensorAccessor(b_args, get_common_arg_val<uint32_t>(1), TILE_BYTES);

    for (uint32_t tile = first; tile < first + count; ++tile) {
        DeviceZoneScopedN("fetch");
        cb_reserve_back(CB_A, 1);
        cb_reserve_back(CB_B, 1);
        noc_async_read_page(tile, a, get_write_ptr(CB_A));
        noc_async_read_page(tile, b, get_write_ptr(CB_B));
        noc_async_read_barrier();
        cb_push_back(CB_A, 1);
        cb_push_back(CB_B, 1);
    }
}
