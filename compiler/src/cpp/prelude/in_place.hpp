// The matrix unit, with one operand from DST and one from a buffer.
namespace ttl {
template <EltwiseBinaryType Operation, EltwiseBinaryReuseDestType Side>
ALWI void in_place_init(uint32_t buffer) {
#if TTL_NEWER_API
    if constexpr (Operation == EltwiseBinaryType::ELWADD) add_reuse_dest_init<Side>(buffer);
    else if constexpr (Operation == EltwiseBinaryType::ELWSUB) sub_reuse_dest_init<Side>(buffer);
    else mul_reuse_dest_init<Side>(buffer);
#else
    binary_dest_reuse_tiles_init<Operation, Side>(buffer);
#endif
}

template <EltwiseBinaryType Operation, EltwiseBinaryReuseDestType Side>
ALWI void in_place_tile(uint32_t buffer, uint32_t tile, uint32_t dst) {
#if TTL_NEWER_API
    if constexpr (Operation == EltwiseBinaryType::ELWADD) add_reuse_dest_tiles<Side>(buffer, tile, dst);
    else if constexpr (Operation == EltwiseBinaryType::ELWSUB) sub_reuse_dest_tiles<Side>(buffer, tile, dst);
    else mul_reuse_dest_tiles<Side>(buffer, tile, dst);
#else
    binary_dest_reuse_tiles<Operation, Side>(buffer, tile, dst);
#endif
}
}  // namespace ttl
