// Finds the pages of an interleaved or a sharded tensor.
#pragma once

#include "api/tensor/tensor_accessor_args.h"
#include "emulator/noc_address.h"

template <typename Args>
struct TensorAccessor {
    static constexpr bool is_dram = Args::is_dram;
    uint32_t bank_base_address;
    uint32_t page_size;

    FORCE_INLINE constexpr TensorAccessor(const Args&, size_t address, uint32_t page_size = Args::AlignedPageSize) :
        bank_base_address(address), page_size(page_size) {}

    FORCE_INLINE uint32_t get_aligned_page_size() const { return page_size; }

    FORCE_INLINE uint64_t get_noc_addr(uint32_t page_id, uint32_t offset = 0, uint8_t noc = noc_index) const {
        if constexpr (!Args::is_sharded) {
            return InterleavedAddrGen<is_dram>{bank_base_address, page_size}.get_noc_addr(page_id, offset, noc);
        } else {
            constexpr uint32_t rank = Args::get_rank(), banks = Args::get_num_banks();
            constexpr const uint32_t* shape = Args::sharding + 2;
            uint32_t shard = 0, shards = 1, within = 0, volume = 1;
#pragma unroll
            for (uint32_t step = 1; step <= rank; ++step) {
                const uint32_t extent = shape[rank - step], shard_extent = shape[2 * rank - step];
                const uint32_t position = page_id % extent;
                page_id /= extent;
                shard += position / shard_extent * shards;
                within += position % shard_extent * volume;
                shards *= (extent + shard_extent - 1) / shard_extent;
                volume *= shard_extent;
            }
            const uint32_t bank = shard % banks;
            const uint32_t xy = shape[2 * rank + bank / 2] >> bank % 2 * 16;
            const uint32_t address = bank_base_address + (shard / banks * volume + within) * page_size + offset;
            if constexpr (is_dram) {
                return get_noc_addr_from_bank_id<true>(xy >> 8 & 0xFF, address, noc);
            } else {
                return NOC_XY_ADDR(xy >> 8 & 0xFF, xy & 0xFF, address);
            }
        }
    }
};
