// Writes this node's share of the sum.
#include "api/dataflow/dataflow_api.h"
#include "buffers.h"

void kernel_main() {
    const uint32_t first = get_arg_val<uint32_t>(0);
    const uint32_t count = get_arg_val<uint32_t>(1);
    const auto sum = TensorAccessor(TensorAccessorArgs<0>(), get_common_arg_val<uint32_t>(0), TILE_BYTES);

    for (uint32_t tile = first; tile < first + count; ++tile) {
        cb_wait_front(CB_SUM, 1);
        {
            DeviceZoneScopedN("save");
            noc_async_write_page(tile, sum, get_read_ptr(CB_SUM));
            noc_async_write_barrier();
        }
        cb_pop_front(CB_SUM, 1);
    }
}
