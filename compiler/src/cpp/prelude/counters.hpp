// Counter probes, in this RISC's slice of an L1 scratch tensor.
//
// At first a probe only logs a clock reading, which is cheap and gives the timeline; the host adds
// those up. Once the log is full it sums on the spot, on a clock that stands still meanwhile. Either
// way an interval holds the same few cycles of its probes, which `begin` measures.
namespace ttl::counters {
struct Header {
    uint32_t magic, start_low, start_high, end_low, end_high, paused_low, paused_high;
    uint32_t logged, summed, probe_cycles, unused[2];
};
struct Site {
    uint32_t count, total_low, total_high, least, most, opened;
};
struct Record {
    uint32_t site_and_kind, time;
};
// A line site starts at a `start`, or where the one before it was charged. Signposts nest.
enum Kind : uint32_t { Start, Charge, Open, Close };

static struct {
    volatile Record *next, *end, *first;
    volatile Site* sites;
    volatile Header* header;
    uint32_t previous, summed;
    int32_t excess;  // what an interval holds of a summing probe, beyond a logging one
    uint64_t paused;
} state;

[[gnu::always_inline]] inline uint32_t clock(uint32_t word = 0) {
    asm volatile("" ::: "memory");
    // Reading word 0 latches the high half into word 2.
    uint32_t now = reinterpret_cast<volatile uint32_t*>(0xFFB121F0)[word];
    asm volatile("" ::: "memory");
    return now;
}

[[gnu::always_inline]] inline void add_interval(volatile Site& site, uint32_t cycles) {
    uint32_t count = site.count, total = site.total_low, least = site.least, most = site.most;
    site.count = count + 1;
    if (__builtin_expect(count == 0, 0)) {
        site.total_high = total = 0;
        site.least = cycles;
        site.most = cycles;
    } else if (cycles < least) {
        site.least = cycles;
    } else if (cycles > most) {
        site.most = cycles;
    }
    site.total_low = total + cycles;
    if (__builtin_expect(total + cycles < cycles, 0)) site.total_high = site.total_high + 1;
}

// GCC would make copies for some sites, which cost less than the one that `begin` measures.
template <bool Nested>
#ifndef __clang__
[[gnu::noclone]]
#endif
[[gnu::noinline]] static void probe(uint32_t site_and_kind) {
    uint32_t now = clock();
    volatile Site& site = state.sites[site_and_kind / 4];
    bool ends = site_and_kind % 2;
    if (volatile Record* record = state.next; record != state.end) {
        record->site_and_kind = site_and_kind;
        record->time = state.previous = now;
        state.next = record + 1;
        if (Nested && !ends) site.opened = now;
        return;
    }
    uint32_t net = now - uint32_t(state.paused);
    if (ends) add_interval(site, net - (Nested ? site.opened : state.previous));
    else if (Nested) site.opened = net;
    state.previous = net;
    ++state.summed;
    state.paused += clock() - now + state.excess;
}

[[gnu::always_inline]] inline void start() { probe<false>(Start); }
[[gnu::always_inline]] inline void charge(uint32_t site) { probe<false>(4 * site + Charge); }
[[gnu::always_inline]] inline void open(uint32_t site) { probe<true>(4 * site + Open); }
[[gnu::always_inline]] inline void close(uint32_t site) { probe<true>(4 * site + Close); }

// `Slices` gives each RISC's first word in the scratch; a compute kernel has three.
template <bool Nested, uint32_t Sites, uint32_t Records, uint32_t... Slices>
inline void begin(uint32_t scratch) {
    constexpr uint32_t slices[] = {Slices...};
#ifdef COMPILE_FOR_TRISC
    constexpr uint32_t slice = slices[COMPILE_FOR_TRISC];
#else
    constexpr uint32_t slice = slices[0];
#endif
    state.header = reinterpret_cast<volatile Header*>(scratch + 4 * slice);
    state.sites = reinterpret_cast<volatile Site*>(state.header + 1);
    state.first = state.next = reinterpret_cast<volatile Record*>(state.sites + Sites + 1);
    for (uint32_t site = 0; site <= Sites; ++site) state.sites[site].count = 0;
    // The site after the last is empty. It is logged twice, then summed twice.
    state.end = state.first + 4;
    state.paused = state.excess = 0;
    for (uint32_t round = 0; round < 4; ++round) {
        probe<Nested>(4 * Sites + (Nested ? Open : Start));
        probe<Nested>(4 * Sites + (Nested ? Close : Charge));
    }
    uint32_t logged = state.first[3].time - state.first[2].time;
    state.header->probe_cycles = logged;
    state.excess = state.sites[Sites].least - logged;
    state.next = state.first;
    state.end = state.first + Records;
    state.paused = state.summed = 0;
    state.header->start_low = clock();
    state.header->start_high = clock(2);
}

inline void finish() {
    volatile Header& header = *state.header;
    header.end_low = clock();
    header.end_high = clock(2);
    header.paused_low = uint32_t(state.paused);
    header.paused_high = uint32_t(state.paused >> 32);
    header.logged = state.next - state.first;
    header.summed = state.summed;
    header.magic = 0x74746C01;
}
}  // namespace ttl::counters
