// Counter probes: cycles summed per site in this RISC's slice of an L1 scratch tensor.
//
// Each probe reads the clock first and last, and the time between is the probe's own. So what a
// site holds of its probes is the same few instructions each time, which `begin` measures.
namespace ttl::counters {
struct Header {
    uint32_t magic, start_low, start_high, end_low, end_high, spent_low, spent_high;
    uint32_t probes, empty_interval, intervals_kept, intervals_dropped, unused;
};
struct Site {
    uint32_t count, total_low, total_high, least, most, opened_at, opened_net, unused;
};
struct Interval {
    uint32_t site, start, cycles;
};

static struct {
    volatile Header* header;
    volatile Site* sites;
    volatile Interval *next, *first, *end;
    uint32_t resumed, probes, dropped;
    uint64_t spent;
} state;

[[gnu::always_inline]] inline uint32_t clock(uint32_t word = 0) {
    asm volatile("" ::: "memory");
    // Reading word 0 latches the high half into word 2.
    uint32_t now = reinterpret_cast<volatile uint32_t*>(0xFFB121F0)[word];
    asm volatile("" ::: "memory");
    return now;
}

[[gnu::always_inline]] inline void resume(uint32_t paused) {
    ++state.probes;
    state.resumed = clock();
    state.spent += state.resumed - paused;
}

[[gnu::always_inline]] inline void record(uint32_t index, uint32_t start, uint32_t now, uint32_t cycles) {
    volatile Site& site = state.sites[index];
    uint32_t count = site.count, total = site.total_low, least = site.least, most = site.most;
    site.count = count + 1;
    if (__builtin_expect(count == 0, 0)) {
        total = site.total_high = 0;
        site.least = site.most = cycles;
    } else if (cycles < least) {
        site.least = cycles;
    } else if (cycles > most) {
        site.most = cycles;
    }
    site.total_low = total + cycles;
    if (__builtin_expect(total + cycles < cycles, 0)) site.total_high = site.total_high + 1;
    volatile Interval* interval = state.next;
    if (interval == state.end) {
        state.dropped = 1;
        return;
    }
    interval->site = index;
    interval->start = start;
    interval->cycles = now - start;
    state.next = interval + 1;
}

// A line site starts at `start`, or where the one before it ended.
[[gnu::noinline, maybe_unused]] static void start() { resume(clock()); }

[[gnu::noinline, maybe_unused]] static void charge(uint32_t site) {
    uint32_t now = clock();
    record(site, state.resumed, now, now - state.resumed);
    resume(now);
}

// Signposts nest, so they are timed on a clock that stands still during probes.
[[gnu::noinline, maybe_unused]] static void open(uint32_t site) {
    uint32_t now = clock();
    state.sites[site].opened_at = now;
    state.sites[site].opened_net = now - uint32_t(state.spent);
    resume(now);
}

[[gnu::noinline, maybe_unused]] static void close(uint32_t site) {
    uint32_t now = clock();
    record(site, state.sites[site].opened_at, now, now - uint32_t(state.spent) - state.sites[site].opened_net);
    resume(now);
}

// `slices` gives each RISC's first word in the scratch; a compute kernel has three.
template <bool Nested, uint32_t Sites, uint32_t Intervals, uint32_t... Slices>
inline void begin(uint32_t scratch) {
    constexpr uint32_t slices[] = {Slices...};
#ifdef COMPILE_FOR_TRISC
    constexpr uint32_t slice = slices[COMPILE_FOR_TRISC];
#else
    constexpr uint32_t slice = slices[0];
#endif
    state.header = reinterpret_cast<volatile Header*>(scratch + 4 * slice);
    state.sites = reinterpret_cast<volatile Site*>(state.header + 1);
    // The site after the last is the empty one.
    for (uint32_t site = 0; site <= Sites; ++site) state.sites[site].count = 0;
    state.next = state.end = nullptr;
    for (uint32_t round = 0; round < 2; ++round) {
        Nested ? open(Sites) : start();
        Nested ? close(Sites) : charge(Sites);
    }
    state.header->empty_interval = state.sites[Sites].least;
    state.first = state.next = reinterpret_cast<volatile Interval*>(state.sites + Sites + 1);
    state.end = state.first + Intervals;
    state.probes = state.dropped = state.spent = 0;
    state.header->start_low = clock();
    state.header->start_high = clock(2);
}

inline void finish() {
    volatile Header& header = *state.header;
    header.end_low = clock();
    header.end_high = clock(2);
    header.spent_low = uint32_t(state.spent);
    header.spent_high = uint32_t(state.spent >> 32);
    header.probes = state.probes;
    header.intervals_kept = state.next - state.first;
    header.intervals_dropped = state.dropped;
    header.magic = 0x74746C01;
}
}  // namespace ttl::counters
