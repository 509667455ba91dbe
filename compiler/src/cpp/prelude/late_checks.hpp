#include "api/debug/assert.h"

// Checks that the host could not rehearse. A kernel that stopped would hang a card, so the first to
// fail leaves its number in L1, and the thread goes on. Under tt-metal's watcher it stops there.
namespace ttl::late {
static volatile uint32_t* outcome;
static bool failed;

inline void begin(uint32_t address, uint32_t word) {
    outcome = reinterpret_cast<volatile uint32_t*>(address) + word;
    *outcome = 0;
    failed = false;
}

inline int32_t has_failed() { return failed; }
inline int32_t or_zero(int32_t index) { return failed ? 0 : index; }

[[gnu::always_inline]] inline void require(bool holds, uint32_t number, const char* /* otherwise */) {
    if (__builtin_expect(holds || failed, 1)) return;
    ASSERT(false);
    *outcome = number;
    failed = true;
}

inline int32_t add(int32_t a, int32_t b, uint32_t number) {
    int32_t sum;
    require(!__builtin_add_overflow(a, b, &sum), number, "an integer does not fit in 32 bits");
    return sum;
}

inline int32_t sub(int32_t a, int32_t b, uint32_t number) {
    int32_t difference;
    require(!__builtin_sub_overflow(a, b, &difference), number, "an integer does not fit in 32 bits");
    return difference;
}

inline int32_t mul(int32_t a, int32_t b, uint32_t number) {
    int32_t product;
    require(!__builtin_mul_overflow(a, b, &product), number, "an integer does not fit in 32 bits");
    return product;
}

inline int32_t floor_div(int32_t a, int32_t b, uint32_t number) {
    if (b == 0) return 0;
    if (b == -1) return sub(0, a, number);
    return a / b - (a % b != 0 && (a < 0) != (b < 0));
}
}  // namespace ttl::late
