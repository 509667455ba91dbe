"""Runs a hand-written compute kernel, in calls that every release of ttnn has."""

import numpy as np

import ttnn
from harness.kernels import download, in_tiles, upload

_TILE_BYTES = {ttnn.bfloat16: 2048, ttnn.float32: 4096}
_HEADERS = "compute_kernel_api compute_kernel_hw_startup eltwise_binary eltwise_binary_sfpu matmul"
_HEADERS += " reduce tile_move_copy eltwise_unary/elu eltwise_unary/exp eltwise_unary/gelu"
_COMPUTE = """
#define REDUCE_OP PoolType::SUM
#define REDUCE_DIM ReduceDim::REDUCE_ROW
{includes}
#if __has_include("api/compute/transpose.h")
#define mm_block_init_short matmul_block_init
#endif
void kernel_main() {{
    constexpr uint32_t tiles = {tiles};
    compute_kernel_hw_startup(0, 1, 2);
    cb_wait_front(0, tiles);
    cb_wait_front(1, tiles);
    cb_reserve_back(2, 1);
    tile_regs_acquire();
    {body}
    tile_regs_commit();
    tile_regs_wait();
    pack_tile(0, 2);
    tile_regs_release();
    cb_push_back(2, 1);
}}
"""
_MOVER = """
#include "api/dataflow/dataflow_api.h"
template <uint32_t Index>
auto tensor() {{
    return TensorAccessor(
        TensorAccessorArgs<2 * Index>(), get_common_arg_val<uint32_t>(Index), {tile_bytes});
}}
void kernel_main() {{
#ifdef COMPILE_FOR_NCRISC
    for (uint32_t tile = 0; tile < {tiles}; ++tile) {{
        noc_async_read_page(tile, tensor<0>(), get_write_ptr(0) + tile * {tile_bytes});
        noc_async_read_page(tile, tensor<1>(), get_write_ptr(1) + tile * {tile_bytes});
    }}
    noc_async_read_barrier();
    cb_push_back(0, {tiles});
    cb_push_back(1, {tiles});
#else
    cb_wait_front(2, 1);
    noc_async_write_page(0, tensor<2>(), get_read_ptr(2));
    noc_async_write_barrier();
#endif
}}
"""


def run_compute(device, body, first, second=None, dtype=ttnn.bfloat16, **config):
    """DST's tile 0 after `body`, which finds the inputs' `tiles` tiles in buffers 0 and 1."""
    arrays = [first, first if second is None else second, np.zeros((32, 32))]
    tensors = [upload(device, array, dtype) for array in arrays]
    sizes = {"tiles": int(np.prod(in_tiles(first.shape))), "tile_bytes": _TILE_BYTES[dtype]}
    includes = "\n".join(f'#include "api/compute/{name}.h"' for name in _HEADERS.split())
    node = ttnn.CoreRangeSet([ttnn.CoreRange(ttnn.CoreCoord(0, 0), ttnn.CoreCoord(0, 0))])
    accessors = [n for t in tensors for n in ttnn.TensorAccessorArgs(t).get_compile_time_args()]

    def kernel(text, config):
        return ttnn.KernelDescriptor(
            kernel_source=text.format(**sizes, includes=includes, body=body),
            source_type=ttnn.KernelDescriptor.SourceType.SOURCE_CODE,
            core_ranges=node,
            compile_time_args=accessors,
            common_runtime_args=[tensor.buffer_address() for tensor in tensors],
            config=config,
        )

    def buffer(index):
        page = ttnn.CBFormatDescriptor(index, dtype, sizes["tile_bytes"])
        size = (1 if index == 2 else sizes["tiles"]) * sizes["tile_bytes"]
        return ttnn.CBDescriptor(total_size=size, core_ranges=node, format_descriptors=[page])

    kernels = [
        kernel(_MOVER, ttnn.ReaderConfigDescriptor()),
        kernel(_COMPUTE, ttnn.ComputeConfigDescriptor(**config)),
        kernel(_MOVER, ttnn.WriterConfigDescriptor()),
    ]
    program = ttnn.ProgramDescriptor(kernels=kernels, semaphores=[], cbs=[*map(buffer, range(3))])
    return download(ttnn.generic_op(tensors, program))


def reduction(pool, dimension="ROW", rest=""):
    parameters = f"<PoolType::{pool}, ReduceDim::REDUCE_{dimension}{rest}>"
    return f"""reduce_init{parameters}(0, 1, 2);
    for (uint32_t tile = 0; tile < tiles; ++tile) reduce_tile{parameters}(0, 1, tile, 0, 0);"""


def function(name, parameters="", arguments=""):
    return f"""copy_tile_to_dst_init_short(0);
    copy_tile(0, 0, 0);
    {name}_tile_init{parameters}();
    {name}_tile{parameters}(0{arguments});"""


MATMUL = """mm_block_init_short(0, 1, 0, 1, 1, 1);
    for (uint32_t k = 0; k < tiles; ++k) matmul_block(0, 1, k, k, 0, 0, 1, 1, 1);"""


def reuse(between):
    """Adds a tile to a sum in DST, with these calls between the two."""
    both = "EltwiseBinaryType::ELWADD, EltwiseBinaryReuseDestType::DEST_TO_SRCA"
    return f"""{reduction("SUM", "COL")} {between}
    binary_dest_reuse_tiles_init<{both}>(1);
    binary_dest_reuse_tiles<{both}>(1, 0, 0);"""
