// A circular buffer as an object.
#pragma once

#ifdef COMPILE_FOR_TRISC
#include "api/compute/cb_api.h"
#else
#include "api/dataflow/dataflow_api.h"
#endif

namespace experimental {

class CircularBuffer {
public:
    ALWI explicit CircularBuffer(uint32_t cb_id) : id(cb_id) {}
    ALWI uint32_t get_cb_id() const { return id; }
    ALWI void reserve_back(int32_t num_pages) { cb_reserve_back(id, num_pages); }
    ALWI void push_back(int32_t num_pages) { cb_push_back(id, num_pages); }
    ALWI void wait_front(int32_t num_pages) { cb_wait_front(id, num_pages); }
    ALWI void pop_front(int32_t num_pages) { cb_pop_front(id, num_pages); }
#ifdef COMPILE_FOR_TRISC
    ALWI uint32_t get_write_ptr() const { return get_local_cb_interface(id).fifo_wr_ptr; }
    ALWI uint32_t get_read_ptr() const { return get_local_cb_interface(id).fifo_rd_ptr; }
#else
    ALWI uint32_t get_write_ptr() const { return ::get_write_ptr(id); }
    ALWI uint32_t get_read_ptr() const { return ::get_read_ptr(id); }
    ALWI uint32_t get_tile_size() const { return ::get_tile_size(id); }
    ALWI DataFormat get_dataformat() const { return ::get_dataformat(id); }
#endif

private:
    uint32_t id;
};

}  // namespace experimental
