// NoC addresses, and the pages of interleaved tensors.
#pragma once

#include "emulator/firmware.h"

#ifndef NOC_INDEX
#error "only a data-movement kernel can use the NoC"
#endif

constexpr uint8_t noc_index = NOC_INDEX;

#define NOC_UNICAST_WRITE_VC 1
#define NOC_MULTICAST_WRITE_VC 4

// Translated coordinates are the same on both NoCs.
#define DYNAMIC_NOC_X(noc, x) (x)
#define DYNAMIC_NOC_Y(noc, y) (y)
#define NOC_X(x) (x)
#define NOC_Y(y) (y)

#define NOC_XY_ADDR(x, y, addr) (uint64_t(y) << 42 | uint64_t(x) << 36 | uint32_t(addr))
#define NOC_MULTICAST_ADDR(x_start, y_start, x_end, y_end, addr) \
    (uint64_t(y_start) << 54 | uint64_t(x_start) << 48 | NOC_XY_ADDR(x_end, y_end, addr))
#define NOC_UNICAST_ADDR_X(addr) (uint32_t((addr) >> 36) & 63)
#define NOC_UNICAST_ADDR_Y(addr) (uint32_t((addr) >> 42) & 63)

FORCE_INLINE uint64_t get_noc_addr(uint32_t noc_x, uint32_t noc_y, uint32_t addr, uint8_t = noc_index) {
    return NOC_XY_ADDR(noc_x, noc_y, addr);
}

FORCE_INLINE uint64_t get_noc_addr(uint32_t addr, uint8_t noc = noc_index) {
    return NOC_XY_ADDR(my_x[noc], my_y[noc], addr);
}

FORCE_INLINE uint64_t get_noc_multicast_addr(
    uint32_t x_start, uint32_t y_start, uint32_t x_end, uint32_t y_end, uint32_t addr, uint8_t = noc_index) {
    return NOC_MULTICAST_ADDR(x_start, y_start, x_end, y_end, addr);
}

template <bool DRAM>
FORCE_INLINE uint64_t get_noc_addr_from_bank_id(uint32_t bank_id, uint32_t offset, uint8_t noc = noc_index) {
    if constexpr (DRAM) {
        return uint64_t{dram_bank_to_noc_xy[noc][bank_id]} << 36 | (bank_to_dram_offset[bank_id] + offset);
    } else {
        return uint64_t{l1_bank_to_noc_xy[bank_id]} << 36 | offset;
    }
}

template <bool DRAM>
struct InterleavedAddrGen {
    static constexpr bool is_dram = DRAM;
    uint32_t bank_base_address;
    uint32_t page_size;

    FORCE_INLINE uint64_t get_noc_addr(uint32_t id, uint32_t offset = 0, uint8_t noc = noc_index) const {
        constexpr uint32_t banks = DRAM ? NUM_DRAM_BANKS : NUM_L1_BANKS;
        constexpr uint32_t slack = (DRAM ? DRAM_ALIGNMENT : L1_ALIGNMENT) - 1;
        const uint32_t row = id / banks * ((page_size + slack) & ~slack);
        return get_noc_addr_from_bank_id<DRAM>(id % banks, bank_base_address + row + offset, noc);
    }
};

template <bool DRAM, uint32_t tile_hw = 1024>
struct InterleavedAddrGenFast {
    static constexpr bool is_dram = DRAM;
    uint32_t bank_base_address;
    uint32_t page_size;
    DataFormat data_format;

    FORCE_INLINE uint64_t get_noc_addr(uint32_t id, uint32_t offset = 0, uint8_t noc = noc_index) const {
        return InterleavedAddrGen<DRAM>{bank_base_address, page_size}.get_noc_addr(id, offset, noc);
    }
};

template <typename AddrGen>
    requires requires(AddrGen pages) { pages.page_size; }
FORCE_INLINE uint64_t get_noc_addr(uint32_t id, const AddrGen& pages, uint32_t offset = 0, uint8_t noc = noc_index) {
    return pages.get_noc_addr(id, offset, noc);
}
