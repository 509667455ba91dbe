namespace ttl {
ALWI void matmul_init(uint32_t a, uint32_t b, uint32_t transpose, uint32_t columns, uint32_t rows, uint32_t inner) {
#if TTL_NEWER_API
    matmul_block_init(a, b, transpose, columns, rows, inner);
#else
    mm_block_init_short(a, b, transpose, columns, rows, inner);
#endif
}
}  // namespace ttl
