#if TTL_NEWER_API
#include "api/compute/transpose.h"
#else
#include "api/compute/transpose_wh.h"
#endif

namespace ttl {
#if TTL_NEWER_API
using ckernel::transpose_init, ckernel::transpose_tile;
#else
ALWI void transpose_init(uint32_t buffer) { transpose_wh_init_short(buffer); }
ALWI void transpose_tile(uint32_t buffer, uint32_t tile, uint32_t dst) { transpose_wh_tile(buffer, tile, dst); }
#endif
}  // namespace ttl
