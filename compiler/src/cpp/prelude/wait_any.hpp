// Choosing among the pipes whose blocks have landed.
namespace ttl {
struct Awaited {
    volatile tt_l1_ptr uint32_t* arrived;
    uint32_t taken;
};

// A negative number stands for a copy that is done. No counter ever gets to what that is compared with.
inline Awaited awaited(const Net& net, int32_t number) {
    if (number < 0) return {word(get_semaphore(net.semaphore)), UINT32_MAX};
    uint32_t landing = net.pipes[number].landing;
    return {word(net.arrived(landing)), *word(net.taken(landing))};
}

// A bit for each that has landed, once one has.
template <typename... Each>
inline uint32_t landed(Each... each) {
    uint32_t bits = 0;
    while (bits == 0) {
        invalidate_l1_cache();
        uint32_t bit = 1;
        ((bits |= *each.arrived != each.taken ? bit : 0, bit <<= 1), ...);
    }
    return bits;
}

template <const Net*... nets, typename... Numbers>
inline int32_t wait_any(uint32_t index, Numbers... numbers) {
    uint32_t bits = landed(awaited(*nets, numbers)...);
    while ((bits >> index & 1) == 0) index = index + 1 == sizeof...(numbers) ? 0 : index + 1;
    return index;
}
}  // namespace ttl
