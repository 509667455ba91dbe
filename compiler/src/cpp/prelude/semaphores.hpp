// Semaphores. Each starts a launch at 0, so it holds its value less the one that it starts with.
namespace ttl::semaphore {
inline volatile tt_l1_ptr uint32_t* word(uint32_t id) {
    return reinterpret_cast<volatile tt_l1_ptr uint32_t*>(get_semaphore(id));
}

template <uint32_t id, uint32_t initial>
inline void wait_eq(uint32_t value) {
    noc_semaphore_wait(word(id), value - initial);
}

template <uint32_t id, uint32_t initial>
inline void wait_ge(uint32_t value) {
    if constexpr (initial == 0) return noc_semaphore_wait_min(word(id), value);
    do invalidate_l1_cache();
    while (*word(id) + initial < value);
}

template <uint32_t id, uint32_t initial>
inline void set(uint32_t value) {
    noc_semaphore_set(word(id), value - initial);
}

// `columns` and `rows` turn logical coordinates into the NoC's.
template <uint32_t id, uint32_t initial>
inline void inc(uint32_t value, uint32_t x, uint32_t y, uint32_t, uint32_t, const uint8_t* columns, const uint8_t* rows) {
    noc_semaphore_inc(get_noc_addr(columns[x], rows[y], get_semaphore(id)), value);
}

// The NoC copies from L1, so the value goes into `spare` once the last one has left it.
template <uint32_t id, uint32_t initial, uint32_t spare>
inline void set(uint32_t value, uint32_t x0, uint32_t y0, uint32_t x1, uint32_t y1, const uint8_t* columns, const uint8_t* rows) {
    noc_async_write_barrier();
    noc_semaphore_set(word(spare), value - initial);
    uint32_t from = get_semaphore(spare), to = get_semaphore(id), count = (x1 - x0 + 1) * (y1 - y0 + 1);
    if (count == 1) return noc_semaphore_set_remote(from, get_noc_addr(columns[x0], rows[y0], to));
    // NoC 1 runs the other way, and starts at the far corner.
    uint64_t all = noc_index == 0 ? get_noc_multicast_addr(columns[x0], rows[y0], columns[x1], rows[y1], to)
                                  : get_noc_multicast_addr(columns[x1], rows[y1], columns[x0], rows[y0], to);
    bool loops_back = get_absolute_logical_x() - x0 <= x1 - x0 && get_absolute_logical_y() - y0 <= y1 - y0;
    if (loops_back) return noc_semaphore_set_multicast_loopback_src(from, all, count);
    noc_semaphore_set_multicast(from, all, count);
}
}  // namespace ttl::semaphore
