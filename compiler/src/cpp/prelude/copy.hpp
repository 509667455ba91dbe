namespace ttl {
ALWI void copy_init(uint32_t buffer) {
#if TTL_NEWER_API
    ckernel::copy_init(buffer);
#else
    copy_tile_to_dst_init_short(buffer);
#endif
}
}  // namespace ttl
