"""Runs small TT-Lang functions on the emulator in this process, with numpy arrays in and out."""

import numpy as np

import ttl
import ttnn

TILE = 32


def rounded(values):
    """`values` as bfloat16 holds them, so that a test knows its inputs exactly."""
    bits = np.asarray(values, np.float32).view(np.uint32)
    return (bits & 0xFFFF0000).view(np.float32)


def tiles(*shape, low=-1.0, high=1.0, seed=0):
    """Random elements for a block of `shape` tiles."""
    elements = (*shape[:-2], shape[-2] * TILE, shape[-1] * TILE)
    return rounded(np.random.default_rng([seed, *shape]).uniform(low, high, elements))


def _on_device(values, dtype, device, layout, memory):
    # The real ttnn makes no sharded tensor straight from numpy.
    if memory.is_sharded():
        return ttnn.Tensor(
            values.ravel().tolist(), list(values.shape), dtype, layout, device, memory
        )
    return ttnn.Tensor(values, dtype, device, layout, memory)


def upload(device, values, dtype=ttnn.bfloat16, memory=ttnn.DRAM_MEMORY_CONFIG):
    values = np.ascontiguousarray(values, np.float32)
    return _on_device(values, dtype, device, ttnn.TILE_LAYOUT, memory)


def in_rows(device, values, dtype=ttnn.bfloat16, memory=ttnn.DRAM_MEMORY_CONFIG):
    """A row-major tensor."""
    element = np.float32 if dtype in (ttnn.bfloat16, ttnn.float32) else dtype.name.lower()
    return _on_device(np.array(values, element), dtype, device, ttnn.ROW_MAJOR_LAYOUT, memory)


def sharded(strategy, grid, shard):
    """The memory of a tensor with shards of `shard` elements on so many columns and rows."""
    nodes = ttnn.CoreRange(ttnn.CoreCoord(0, 0), ttnn.CoreCoord(grid[0] - 1, grid[1] - 1))
    spec = ttnn.ShardSpec(ttnn.CoreRangeSet([nodes]), shard, ttnn.ShardOrientation.ROW_MAJOR)
    layout = getattr(ttnn.TensorMemoryLayout, f"{strategy}_SHARDED")
    return ttnn.MemoryConfig(layout, ttnn.BufferType.L1, spec)


def idle():
    """For a thread that an operation does not need."""


def download(tensor):
    return ttnn.to_dtype(tensor.cpu(), ttnn.float32).to_numpy()


def in_tiles(shape):
    return (*shape[:-2], -(-shape[-2] // TILE), -(-shape[-1] // TILE))


def evaluate(device, functions, inputs, shape=None, dtype=ttnn.bfloat16, out=None, **options):
    """What each function makes of blocks that hold the whole of `inputs`, all in one kernel.

    `shape` is that of a result, in tiles. `dtype` is one for all inputs, or a list.
    """
    shape = shape or in_tiles(inputs[0].shape)
    dtypes = dtype if isinstance(dtype, list) else [dtype] * len(inputs)
    everything = (slice(None),) * len(shape)

    @ttl.operation(grid=(1, 1), **options)
    def apply(tensors, results):
        sources = [
            ttl.make_dataflow_buffer_like(one, in_tiles(list(one.shape)), 1) for one in tensors
        ]
        result_dfb = ttl.make_dataflow_buffer_like(results, shape, 1)

        @ttl.datamovement()
        def read():
            for tensor, source in zip(tensors, sources):  # noqa: B905
                with source.reserve() as block:
                    ttl.copy(tensor, block).wait()

        @ttl.compute()
        def compute():
            blocks = [source.wait() for source in sources]
            for function in functions:
                with result_dfb.reserve() as result:
                    result.store(function(*blocks))

        @ttl.datamovement()
        def write():
            for index in range(len(functions)):
                with result_dfb.wait() as result:
                    ttl.copy(result, results[(index, *everything)]).wait()

    elements = (len(functions), *shape[:-2], shape[-2] * TILE, shape[-1] * TILE)
    results = upload(device, np.zeros(elements), out or dtypes[0])
    apply([upload(device, *pair) for pair in zip(inputs, dtypes, strict=True)], results)
    return download(results)


def check(device, cases, inputs, tolerance=0.02, **options):
    """`cases` pairs each function of blocks with what numpy says that it gives."""
    functions, expected = zip(*cases, strict=True)
    results = evaluate(device, functions, inputs, in_tiles(expected[0].shape), **options)
    for function, result, wanted in zip(functions, results, expected, strict=True):
        place = f"line {function.__code__.co_firstlineno}"
        np.testing.assert_allclose(result, wanted, rtol=tolerance, atol=tolerance, err_msg=place)


def per_node(device, function, count, grid=(4, 2)):
    """The `count` integers that `function(x, y)` returns on each node, as `[x][y][index]`."""

    @ttl.operation(grid=grid)
    def report(results):
        result_dfb = ttl.make_dataflow_buffer_like(results, (1, 1))

        @ttl.datamovement()
        def read():
            pass

        @ttl.compute()
        def compute():
            for number in function(*ttl.node(dims=2)):
                with result_dfb.reserve() as result:
                    result.store(ttl.block.fill(number, shape=(1, 1)))

        @ttl.datamovement()
        def write():
            x, y = ttl.node(dims=2)
            for index in range(count):
                with result_dfb.wait() as result:
                    ttl.copy(result, results[x, y, index, 0]).wait()

    results = upload(device, np.zeros((*grid, count * TILE, TILE)), ttnn.float32)
    report(results)
    return download(results)[:, :, ::TILE, 0].astype(int).tolist()


def by_cpython(function, grid=(4, 2)):
    """What `per_node` should give."""
    return [[list(function(x, y)) for y in range(grid[1])] for x in range(grid[0])]
