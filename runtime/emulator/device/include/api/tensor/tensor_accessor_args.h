// The compile-time arguments that say where a tensor's pages are.
#pragma once

#include "emulator/firmware.h"

// In order: flags, page size; and for a sharded tensor the rank, the number of banks, the tensor's
// shape, a shard's shape, and the banks' coordinates, two to a word.
template <size_t CTA_OFFSET, size_t CRTA_OFFSET = size_t(-1)>
struct TensorAccessorArgs {
    static constexpr uint32_t flags = get_compile_time_arg_val(CTA_OFFSET);
    static_assert(flags < 4, "the emulator takes a tensor's layout only from compile-time arguments");
    static constexpr bool is_sharded = flags & 1;
    static constexpr bool is_dram = flags & 2;
    static constexpr uint32_t AlignedPageSize = get_compile_time_arg_val(CTA_OFFSET + 1);
    static constexpr const uint32_t* sharding = emulator::compile_time_args + CTA_OFFSET + 2;

    static constexpr uint32_t get_aligned_page_size() { return AlignedPageSize; }
    static constexpr uint32_t get_rank() { return is_sharded ? sharding[0] : 0; }
    static constexpr uint32_t get_num_banks() { return is_sharded ? sharding[1] : 0; }
    static constexpr uint32_t num_compile_time_args() {
        return is_sharded ? 4 + 2 * get_rank() + (get_num_banks() + 1) / 2 : 2;
    }
    static constexpr uint32_t next_compile_time_args_offset() { return CTA_OFFSET + num_compile_time_args(); }
    static constexpr uint32_t num_common_runtime_args() { return 0; }
    static constexpr uint32_t next_common_runtime_args_offset() {
        return CRTA_OFFSET == size_t(-1) ? 0 : CRTA_OFFSET;
    }
};

namespace tensor_accessor::detail {

template <uint32_t tensors_before, uint32_t first>
constexpr uint32_t get_tensor_accessor_args_cta_offset() {
    if constexpr (tensors_before == 0) {
        return first;
    } else {
        constexpr uint32_t next = TensorAccessorArgs<first>::next_compile_time_args_offset();
        return get_tensor_accessor_args_cta_offset<tensors_before - 1, next>();
    }
}

}  // namespace tensor_accessor::detail
