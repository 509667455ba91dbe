// Python's integers in 32 bits. Where Python would raise or go on to more bits, the kernel stops.
namespace ttl {
[[gnu::always_inline]] inline void require(bool holds, const char* /* otherwise */) {
    if (__builtin_expect(!holds, 0)) __builtin_trap();
}

template <typename Entry>
[[gnu::always_inline]] inline int32_t lookup(const Entry* table, int32_t index) {
    return table[index];
}

inline int32_t add(int32_t a, int32_t b) {
    int32_t sum;
    require(!__builtin_add_overflow(a, b, &sum), "an integer does not fit in 32 bits");
    return sum;
}

inline int32_t sub(int32_t a, int32_t b) {
    int32_t difference;
    require(!__builtin_sub_overflow(a, b, &difference), "an integer does not fit in 32 bits");
    return difference;
}

inline int32_t mul(int32_t a, int32_t b) {
    int32_t product;
    require(!__builtin_mul_overflow(a, b, &product), "an integer does not fit in 32 bits");
    return product;
}

inline int32_t mod(int32_t a, int32_t b) {
    int32_t rest = b == -1 ? 0 : a % b;
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

inline int32_t floor_div(int32_t a, int32_t b) {
    if (b == -1) return sub(0, a);
    return a / b - (a % b != 0 && (a < 0) != (b < 0));
}
}  // namespace ttl
