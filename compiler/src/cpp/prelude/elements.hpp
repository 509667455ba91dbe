// Single elements of a block. A float is kept as the bits of a float32, since a RISC has no floating point.
namespace ttl {
template <typename Stored, uint32_t shift>
[[gnu::always_inline]] inline uint32_t read_element(uint32_t block, uint32_t position) {
    invalidate_l1_cache();
    return uint32_t(reinterpret_cast<volatile tt_l1_ptr Stored*>(block)[position]) << shift;
}

template <typename Stored, uint32_t shift>
[[gnu::always_inline]] inline void write_element(uint32_t block, uint32_t position, uint32_t bits) {
    reinterpret_cast<volatile tt_l1_ptr Stored*>(block)[position] = Stored(bits >> shift);
}

// Only the type changes.
constexpr uint32_t same_bits(uint32_t bits) { return bits; }
inline float as_float(uint32_t bits) { return __builtin_bit_cast(float, bits); }
inline uint32_t from_int(int32_t n) { return __builtin_bit_cast(uint32_t, float(n)); }

// Rounds towards zero, and gives -1 for what is no index.
constexpr int32_t to_index(uint32_t bits) {
    const int32_t exponent = int32_t(bits >> 23 & 0xFF) - 127;
    if (exponent < 0) return 0;
    if (exponent > 30 || bits >> 31 != 0) return -1;
    return int32_t((bits << 8 | 1u << 31) >> (31 - exponent));
}

constexpr int32_t magnitude(uint32_t bits) { return int32_t(bits & 0x7FFFFFFF); }
// An integer in the order of the floats, in which -0 is 0.
constexpr int32_t rank(uint32_t bits) { return bits >> 31 != 0 ? -magnitude(bits) : magnitude(bits); }
constexpr bool are_numbers(uint32_t a, uint32_t b) { return magnitude(a) <= 0x7F800000 && magnitude(b) <= 0x7F800000; }

constexpr int32_t less(uint32_t a, uint32_t b) { return rank(a) < rank(b) && are_numbers(a, b); }
constexpr int32_t at_most(uint32_t a, uint32_t b) { return rank(a) <= rank(b) && are_numbers(a, b); }
constexpr int32_t equal(uint32_t a, uint32_t b) { return rank(a) == rank(b) && are_numbers(a, b); }
}  // namespace ttl
