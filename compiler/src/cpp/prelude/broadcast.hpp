namespace ttl {
template <EltwiseBinaryType Operation, BroadcastType Kind>
ALWI void bcast_init(uint32_t a, uint32_t b) {
#if TTL_NEWER_API
    ckernel::bcast_init<Operation, Kind>(a, b);
#else
    constexpr bool row = Kind == BroadcastType::ROW, column = Kind == BroadcastType::COL;
    if constexpr (Operation == EltwiseBinaryType::ELWADD) {
        if constexpr (row) add_bcast_rows_init_short(a, b);
        else if constexpr (column) add_bcast_cols_init_short(a, b);
        else add_bcast_scalar_init_short(a, b);
    } else if constexpr (Operation == EltwiseBinaryType::ELWMUL) {
        if constexpr (row) mul_bcast_rows_init_short(a, b);
        else if constexpr (column) mul_bcast_cols_init_short(a, b);
        else mul_tiles_bcast_scalar_init_short(a, b);
    } else {
        static_assert(!row);
        if constexpr (column) sub_bcast_cols_init_short(a, b);
        else sub_tiles_bcast_scalar_init_short(a, b);
    }
#endif
}
}  // namespace ttl
