// Rows of row-major tensors. The NoC shifts no data, so a transfer's two addresses must lie equally
// far from a multiple of its alignment. Bytes for which they do not go by way of a stage in L1.
namespace ttl {
template <typename Unit>
[[gnu::always_inline]] inline volatile tt_l1_ptr Unit* in_l1(uint32_t address) {
    return reinterpret_cast<volatile tt_l1_ptr Unit*>(address);
}

// A load from L1 is slow, so all but the two ends go a word at a time.
[[gnu::always_inline]] inline void move_bytes(uint32_t from, uint32_t to, uint32_t bytes) {
    const uint32_t end = to + bytes;
    invalidate_l1_cache();
    for (; to % 4 != 0 && to < end; ++from, ++to) *in_l1<uint8_t>(to) = *in_l1<uint8_t>(from);
    if (const uint32_t shift = from % 4 * 8; shift == 0) {
        for (; to + 4 <= end; from += 4, to += 4) *in_l1<uint32_t>(to) = *in_l1<uint32_t>(from);
    } else if (to + 4 <= end) {
        for (uint32_t low = *in_l1<uint32_t>(from & ~3u); to + 4 <= end; from += 4, to += 4) {
            const uint32_t high = *in_l1<uint32_t>((from & ~3u) + 4);
            *in_l1<uint32_t>(to) = low >> shift | high << (32 - shift);
            low = high;
        }
    }
    for (; to < end; ++from, ++to) *in_l1<uint8_t>(to) = *in_l1<uint8_t>(from);
}

// It is empty between one `ttl.copy` and the next.
class Stage {
public:
    static constexpr uint32_t capacity = 4096, grain = 64, largest_piece = capacity - grain;

    explicit Stage(uint32_t address) : base(address) {}

    // Where to read the bytes at `offset` in a page, so that they end up at `to`.
    [[gnu::always_inline]] uint32_t expect(uint32_t offset, uint32_t to, uint32_t bytes) {
        if (count == most_pieces || !has_room(offset, bytes)) {
            await_reads();
            deliver();
        }
        const uint32_t place = take(offset, bytes);
        pieces[count++] = {to, uint16_t(place), uint16_t(bytes)};
        return base + place;
    }

    // From where to write the bytes at `from` to `offset` in a page.
    [[gnu::noinline]] uint32_t hold(uint32_t offset, uint32_t from, uint32_t bytes) {
        if (!has_room(offset, bytes)) await_writes();
        const uint32_t address = base + take(offset, bytes);
        move_bytes(from, address, bytes);
        return address;
    }

    [[gnu::always_inline]] void await_reads() const {
        if (used != 0) noc_async_read_barrier();
    }

    [[gnu::always_inline]] void await_writes() {
        if (used != 0) noc_async_writes_flushed();
        used = 0;
    }

    // Within L1 the NoC needs only 16 bytes of alignment, and is far quicker than the RISC.
    [[gnu::noinline]] void deliver() {
        bool is_under_way = false;
        for (uint32_t index = 0; index < count; ++index) {
            const Piece& piece = pieces[index];
            const uint32_t from = base + piece.place;
            if ((from ^ piece.to) % 16 == 0 && piece.bytes >= 32) {
                noc_async_read(get_noc_addr(from), piece.to, piece.bytes);
                is_under_way = true;
            } else {
                move_bytes(from, piece.to, piece.bytes);
            }
        }
        if (is_under_way) noc_async_read_barrier();
        used = count = 0;
    }

private:
    static constexpr uint32_t most_pieces = 16;
    struct Piece {
        uint32_t to;
        uint16_t place, bytes;
    };

    bool has_room(uint32_t offset, uint32_t bytes) const { return used + offset % grain + bytes <= capacity; }

    uint32_t take(uint32_t offset, uint32_t bytes) {
        const uint32_t place = used + offset % grain;
        used = (place + bytes + grain - 1) / grain * grain;
        return place;
    }

    uint32_t base, used = 0, count = 0;
    Piece pieces[most_pieces];
};

// A row-major tensor.
template <typename Accessor>
struct Rows {
    Accessor pages;
    uint32_t address;

    // `noc_async_read_page` takes no size, and so is given pages that are as long as the part to read.
    struct Parts {
        static constexpr bool is_dram = Accessor::is_dram;
        const Accessor& pages;
        uint32_t bank_base_address, page_size;

        [[gnu::always_inline]] uint64_t get_noc_addr(uint32_t page, uint32_t offset, uint8_t noc) const {
            return pages.get_noc_addr(page, offset, noc);
        }
    };
};

template <typename Arguments>
[[gnu::always_inline]] inline auto rows_of(const Arguments& arguments, uint32_t address) {
    const auto pages = TensorAccessor(arguments, address);
    return Rows<decltype(pages)>{pages, address};
}

// `offset` counts from the start of the row, whose first page is `page`. `page_bytes` is 0 if that is
// its only one, and `alignment` is 0 if the compiler has proved that no stage is needed.
template <bool is_read, uint32_t page_bytes, uint32_t alignment, typename Tensor>
[[gnu::always_inline]] inline void copy_row(
    const Tensor& tensor, uint32_t page, uint32_t offset, uint32_t block, uint32_t bytes, [[maybe_unused]] Stage* stage) {
    while (bytes > 0) {
        uint32_t size = bytes, local = block;
        if constexpr (page_bytes != 0) {
            page += offset / page_bytes;
            offset %= page_bytes;
            if (size > page_bytes - offset) size = page_bytes - offset;
        }
        if constexpr (alignment != 0) {
            if ((offset ^ block) % alignment != 0) {
                if (size > Stage::largest_piece) size = Stage::largest_piece;
                local = is_read ? stage->expect(offset, block, size) : stage->hold(offset, block, size);
            }
        }
        if constexpr (is_read) {
            noc_async_read_page(page, typename Tensor::Parts{tensor.pages, tensor.address, size}, local, offset);
        } else {
            noc_async_write_page(page, tensor.pages, local, size, offset);
        }
        offset += size;
        block += size;
        bytes -= size;
    }
}

template <uint32_t page_bytes, uint32_t alignment, typename Tensor>
[[gnu::always_inline]] inline void read_row(
    const Tensor& tensor, uint32_t page, uint32_t offset, uint32_t block, uint32_t bytes, Stage* stage = nullptr) {
    copy_row<true, page_bytes, alignment>(tensor, page, offset, block, bytes, stage);
}

template <uint32_t page_bytes, uint32_t alignment, typename Tensor>
[[gnu::always_inline]] inline void write_row(
    const Tensor& tensor, uint32_t page, uint32_t offset, uint32_t block, uint32_t bytes, Stage* stage = nullptr) {
    copy_row<false, page_bytes, alignment>(tensor, page, offset, block, bytes, stage);
}
}  // namespace ttl
