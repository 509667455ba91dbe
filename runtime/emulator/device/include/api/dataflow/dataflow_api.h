// Circular buffers, NoC transfers and semaphores, for reader and writer kernels.
#pragma once

#include <algorithm>

#include "api/tensor/tensor_accessor.h"
#include "tools/profiler/kernel_profiler.hpp"

namespace emulator {

// Puts an event in the NoC trace, at the cost that this has on a card.
template <NocEvent event>
FORCE_INLINE void trace(uint8_t noc, uint64_t address = 0, uint32_t size = 0) {
#ifdef PROFILE_NOC_EVENTS
    call<Call::TraceNoc, uint32_t(event)>(address, address >> 32, size, noc);
#endif
}

// Every transfer starts with the same arguments. `rest` depends on the call.
template <Call id, NocEvent event, uint32_t variant = 0, typename... Rest>
FORCE_INLINE void transfer(uint64_t remote, uint32_t local, uint32_t size, uint8_t noc, Rest... rest) {
    trace<event>(noc, remote, size);
    call<id, variant>(remote, remote >> 32, local, size, noc, rest...);
}

}  // namespace emulator

// Circular buffers

FORCE_INLINE void cb_reserve_back(int32_t cb, int32_t pages) { emulator::call<emulator::Call::Reserve>(cb, pages); }
FORCE_INLINE void cb_push_back(int32_t cb, int32_t pages) { emulator::call<emulator::Call::Push>(cb, pages); }
FORCE_INLINE void cb_wait_front(int32_t cb, int32_t pages) { emulator::call<emulator::Call::Wait>(cb, pages); }
FORCE_INLINE void cb_pop_front(int32_t cb, int32_t pages) { emulator::call<emulator::Call::Pop>(cb, pages); }

FORCE_INLINE uint32_t get_write_ptr(uint32_t cb) {
    return emulator::ask<emulator::Call::BufferField, emulator::FIELD_WRITE_POINTER>(cb);
}
FORCE_INLINE uint32_t get_read_ptr(uint32_t cb) {
    return emulator::ask<emulator::Call::BufferField, emulator::FIELD_READ_POINTER>(cb);
}

constexpr DataFormat get_dataformat(int32_t cb) {
    constexpr uint8_t formats[] = {KERNEL_BUFFER_FORMATS};
    return DataFormat(formats[cb]);
}

constexpr int32_t get_tile_size(int32_t cb) {
    switch (get_dataformat(cb)) {
        case DataFormat::Float32:
        case DataFormat::Int32:
        case DataFormat::UInt32: return 4096;
        case DataFormat::Bfp8_b: return 1088;
        case DataFormat::Bfp4_b: return 576;
        case DataFormat::UInt8: return 1024;
        default: return 2048;
    }
}

constexpr uint32_t get_tile_hw(int32_t) { return 1024; }

// Reads and writes

template <uint32_t max_page_size = 0, bool enable_noc_tracing = true>
FORCE_INLINE void noc_async_read(
    uint64_t source, uint32_t local, uint32_t size, uint8_t noc = noc_index, uint32_t = NOC_UNICAST_WRITE_VC) {
    emulator::transfer<emulator::Call::Read, emulator::NocEvent::Read>(source, local, size, noc);
}

template <uint32_t max_page_size = 0, bool enable_noc_tracing = true>
FORCE_INLINE void noc_async_write(
    uint32_t local, uint64_t destination, uint32_t size, uint8_t noc = noc_index, uint32_t = NOC_UNICAST_WRITE_VC) {
    emulator::transfer<emulator::Call::Write, emulator::NocEvent::Write>(destination, local, size, noc);
}

FORCE_INLINE void noc_async_read_one_packet(uint64_t source, uint32_t local, uint32_t size, uint8_t noc = noc_index) {
    noc_async_read(source, local, size, noc);
}

FORCE_INLINE void noc_async_write_one_packet(
    uint32_t local, uint64_t destination, uint32_t size, uint8_t noc = noc_index) {
    noc_async_write(local, destination, size, noc);
}

// The tensor's address and the page go along, so that a page past the tensor's end is caught.
template <typename AddrGen>
FORCE_INLINE void noc_async_read_page(
    uint32_t id, const AddrGen& pages, uint32_t local, uint32_t offset = 0, uint8_t noc = noc_index) {
    using namespace emulator;
    transfer<Call::Read, NocEvent::Read, OF_PAGE>(
        pages.get_noc_addr(id, offset, noc), local, pages.page_size, noc, pages.bank_base_address, id);
}

template <typename AddrGen>
FORCE_INLINE void noc_async_write_page(
    uint32_t id, const AddrGen& pages, uint32_t local, uint32_t size = 0, uint32_t offset = 0, uint8_t noc = noc_index) {
    using namespace emulator;
    transfer<Call::Write, NocEvent::Write, OF_PAGE>(
        pages.get_noc_addr(id, offset, noc), local, size ? size : pages.page_size, noc, pages.bank_base_address, id);
}

template <typename AddrGen>
FORCE_INLINE void noc_async_read_tile(
    uint32_t id, const AddrGen& pages, uint32_t local, uint32_t offset = 0, uint8_t noc = noc_index) {
    noc_async_read_page(id, pages, local, offset, noc);
}

template <typename AddrGen>
FORCE_INLINE void noc_async_write_tile(uint32_t id, const AddrGen& pages, uint32_t local, uint8_t noc = noc_index) {
    noc_async_write_page(id, pages, local, 0, 0, noc);
}

// Multicast

template <uint32_t max_page_size = 0>
FORCE_INLINE void noc_async_write_multicast(
    uint32_t local, uint64_t nodes, uint32_t size, uint32_t num_dests, bool linked = false, uint8_t noc = noc_index) {
    using namespace emulator;
    transfer<Call::Multicast, NocEvent::WriteMulticast>(nodes, local, size, noc, num_dests, linked);
}

FORCE_INLINE void noc_async_write_multicast_one_packet(
    uint32_t local, uint64_t nodes, uint32_t size, uint32_t num_dests, bool linked = false, uint8_t noc = noc_index) {
    noc_async_write_multicast(local, nodes, size, num_dests, linked, noc);
}

FORCE_INLINE void noc_async_write_multicast_loopback_src(
    uint32_t local, uint64_t nodes, uint32_t size, uint32_t num_dests, bool linked = false, uint8_t noc = noc_index) {
    using namespace emulator;
    transfer<Call::Multicast, NocEvent::WriteMulticast, LOOPBACK>(nodes, local, size, noc, num_dests, linked);
}

// Barriers

FORCE_INLINE void noc_async_read_barrier(uint8_t noc = noc_index) {
    using namespace emulator;
    trace<NocEvent::ReadBarrierStart>(noc);
    call<Call::Barrier, READS>(noc);
    trace<NocEvent::ReadBarrierEnd>(noc);
}

FORCE_INLINE void noc_async_write_barrier(uint8_t noc = noc_index) {
    using namespace emulator;
    trace<NocEvent::WriteBarrierStart>(noc);
    call<Call::Barrier, WRITES>(noc);
    trace<NocEvent::WriteBarrierEnd>(noc);
}

FORCE_INLINE void noc_async_writes_flushed(uint8_t noc = noc_index) {
    using namespace emulator;
    trace<NocEvent::WriteFlush>(noc);
    call<Call::Barrier, UNSENT_WRITES>(noc);
}

FORCE_INLINE void noc_async_atomic_barrier(uint8_t noc = noc_index) {
    using namespace emulator;
    trace<NocEvent::AtomicBarrier>(noc);
    call<Call::Barrier, ATOMICS>(noc);
}

FORCE_INLINE void noc_async_full_barrier(uint8_t noc = noc_index) {
    using namespace emulator;
    trace<NocEvent::FullBarrier>(noc);
    call<Call::Barrier, READS>(noc);
    call<Call::Barrier, WRITES>(noc);
    call<Call::Barrier, ATOMICS>(noc);
}

// Semaphores

FORCE_INLINE uintptr_t get_semaphore(uint32_t id) { return emulator::SEMAPHORES + id * L1_ALIGNMENT; }

FORCE_INLINE void noc_semaphore_wait(volatile uint32_t* semaphore, uint32_t value) {
    using namespace emulator;
    trace<NocEvent::SemaphoreWait>(noc_index);
    call<Call::SemaphoreWait>(semaphore, value);
}

FORCE_INLINE void noc_semaphore_wait_min(volatile uint32_t* semaphore, uint32_t value) {
    using namespace emulator;
    trace<NocEvent::SemaphoreWait>(noc_index);
    call<Call::SemaphoreWait, AT_LEAST>(semaphore, value);
}

FORCE_INLINE void noc_semaphore_set(volatile uint32_t* semaphore, uint32_t value) {
    emulator::trace<emulator::NocEvent::SemaphoreSet>(noc_index);
    *semaphore = value;
}

FORCE_INLINE void noc_semaphore_inc(uint64_t semaphore, uint32_t step, uint8_t noc = noc_index) {
    emulator::transfer<emulator::Call::Increment, emulator::NocEvent::SemaphoreInc>(semaphore, step, 4, noc);
}

FORCE_INLINE void noc_semaphore_inc_multicast(
    uint64_t nodes, uint32_t step, uint32_t num_dests, uint8_t noc = noc_index) {
    using namespace emulator;
    transfer<Call::IncrementMulticast, NocEvent::SemaphoreIncMulticast>(nodes, step, 4, noc, num_dests, false);
}

FORCE_INLINE void noc_semaphore_set_remote(uint32_t local, uint64_t semaphore, uint8_t noc = noc_index) {
    emulator::transfer<emulator::Call::Write, emulator::NocEvent::SemaphoreSetRemote>(semaphore, local, 4, noc);
}

FORCE_INLINE void noc_semaphore_set_multicast(
    uint32_t local, uint64_t nodes, uint32_t num_dests, bool linked = false, uint8_t noc = noc_index) {
    using namespace emulator;
    transfer<Call::Multicast, NocEvent::SemaphoreSetMulticast>(nodes, local, 4, noc, num_dests, linked);
}

FORCE_INLINE void noc_semaphore_set_multicast_loopback_src(
    uint32_t local, uint64_t nodes, uint32_t num_dests, bool linked = false, uint8_t noc = noc_index) {
    using namespace emulator;
    transfer<Call::Multicast, NocEvent::SemaphoreSetMulticast, LOOPBACK>(nodes, local, 4, noc, num_dests, linked);
}
