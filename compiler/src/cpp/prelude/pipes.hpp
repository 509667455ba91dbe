// Pipes. A block lands in a slot on each receiver, which copies it out and returns a credit.
// The counters only ever grow, and each has one writer.
namespace ttl {
struct Pipe {
    uint8_t source_x, source_y, first_x, first_y, last_x, last_y;
    uint8_t landing, credit;  // its slots at the receivers, and at the sender
    uint8_t receivers;
    bool loops_back;
    uint16_t listeners;  // the receivers of all pipes from this source
};

struct Net {
    const Pipe* pipes;
    uint32_t buffer, semaphore, landings, credits, control_bytes, block_bytes;

    uint32_t arrived(uint32_t landing) const { return get_write_ptr(buffer) + 32 * landing; }
    uint32_t taken(uint32_t landing) const { return arrived(landing) + 16; }
    uint32_t sent(uint32_t credit) const { return arrived(landings + credit); }
    uint32_t returned(uint32_t credit) const { return sent(credit) + 16; }
    uint32_t slot(uint32_t landing) const { return get_write_ptr(buffer) + control_bytes + landing * block_bytes; }
};

inline volatile tt_l1_ptr uint32_t* word(uint32_t address) {
    return reinterpret_cast<volatile tt_l1_ptr uint32_t*>(address);
}

inline void open_sender(const Net& net) {
    for (uint32_t credit = 0; credit < net.credits; ++credit) {
        *word(net.sent(credit)) = 0;
        *word(net.returned(credit)) = 0;
    }
}

// L1 starts with old data, so a sender waits until each of its receivers has cleared its counters.
template <typename First, typename Number>
inline void open_receiver(const Net& net, const First* first, const Number* numbers, uint32_t rows) {
    uint32_t node = get_absolute_logical_x() * rows + get_absolute_logical_y();
    for (int32_t index = first[node]; index < first[node + 1]; ++index) {
        const Pipe& pipe = net.pipes[numbers[index]];
        *word(net.arrived(pipe.landing)) = 0;
        *word(net.taken(pipe.landing)) = 0;
        noc_semaphore_inc(get_noc_addr(pipe.source_x, pipe.source_y, get_semaphore(net.semaphore)), 1);
    }
}

// Writes to the same address on all of the pipe's receivers.
inline void write_to_receivers(const Pipe& pipe, uint32_t from, uint32_t to, uint32_t bytes) {
    if (pipe.receivers == 1) return noc_async_write(from, get_noc_addr(pipe.first_x, pipe.first_y, to), bytes);
    // NoC 1 runs the other way, and starts at the far corner.
    uint64_t all = noc_index == 0 ? get_noc_multicast_addr(pipe.first_x, pipe.first_y, pipe.last_x, pipe.last_y, to)
                                  : get_noc_multicast_addr(pipe.last_x, pipe.last_y, pipe.first_x, pipe.first_y, to);
    if (pipe.loops_back) return noc_async_write_multicast_loopback_src(from, all, bytes, pipe.receivers);
    noc_async_write_multicast(from, all, bytes, pipe.receivers);
}

// Multicast needs a rectangle. If a pipe's receivers are none, the net's pipes are followed by each
// one's rectangles, which begin at `first_part`.
template <uint32_t first_part>
inline void write_in_parts(const Net& net, uint32_t number, uint32_t from, uint32_t to, uint32_t bytes) {
    if constexpr (first_part == 0) return write_to_receivers(net.pipes[number], from, to, bytes);
    const Pipe* part = net.pipes + first_part;
    for (uint32_t pipe = 0; pipe <= number; ++pipe) {
        for (uint32_t left = net.pipes[pipe].receivers; left > 0; left -= part++->receivers) {
            if (pipe == number) write_to_receivers(*part, from, to, bytes);
        }
    }
}

template <uint32_t first_part = 0>
inline void send(const Net& net, uint32_t number, uint32_t block) {
    const Pipe& pipe = net.pipes[number];
    uint32_t count = *word(net.sent(pipe.credit));
    noc_semaphore_wait_min(word(get_semaphore(net.semaphore)), pipe.listeners);
    noc_semaphore_wait_min(word(net.returned(pipe.credit)), count * pipe.receivers);
    *word(net.sent(pipe.credit)) = count + 1;
    write_in_parts<first_part>(net, number, block, net.slot(pipe.landing), net.block_bytes);
    noc_async_write_barrier();
    write_in_parts<first_part>(net, number, net.sent(pipe.credit), net.arrived(pipe.landing), sizeof(uint32_t));
}

inline void receive(const Net& net, uint32_t number, uint32_t block) {
    const Pipe& pipe = net.pipes[number];
    uint32_t count = *word(net.taken(pipe.landing)) + 1;
    noc_semaphore_wait_min(word(net.arrived(pipe.landing)), count);
    *word(net.taken(pipe.landing)) = count;
    noc_async_read(get_noc_addr(net.slot(pipe.landing)), block, net.block_bytes);
    noc_async_read_barrier();
    noc_semaphore_inc(get_noc_addr(pipe.source_x, pipe.source_y, net.returned(pipe.credit)), 1);
}
}  // namespace ttl
