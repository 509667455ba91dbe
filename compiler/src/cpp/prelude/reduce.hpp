#if !TTL_NEWER_API
// Only defaults, which every call overrides.
#define REDUCE_OP PoolType::SUM
#define REDUCE_DIM ReduceDim::REDUCE_ROW
#endif
#include "api/compute/reduce.h"

namespace ttl {
template <PoolType Pool, ReduceDim Dimension>
ALWI void reduce_init(uint32_t input, uint32_t scaler, uint32_t output) {
    // The newer API sums rows with its operands swapped.
    constexpr bool swapped = TTL_NEWER_API && Pool == PoolType::SUM && Dimension == ReduceDim::REDUCE_ROW;
    reconfig_data_format(swapped ? scaler : input, swapped ? input : scaler);
    ckernel::reduce_init<Pool, Dimension>(input, scaler, output);
}
}  // namespace ttl
