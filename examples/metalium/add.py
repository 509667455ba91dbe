"""Adds two tensors with hand-written Metalium kernels, launched through `ttnn.generic_op`.

ttlc --probes exact examples/metalium/add.py
"""

from pathlib import Path

import ttnn

SHAPE = [128, 192]
TILES, TILE_BYTES, NODES = 24, 2048, 2


def add(a: ttnn.Tensor, b: ttnn.Tensor, total: ttnn.Tensor) -> ttnn.Tensor:
    nodes = ttnn.CoreRangeSet([ttnn.CoreRange(ttnn.CoreCoord(0, 0), ttnn.CoreCoord(NODES - 1, 0))])
    share = TILES // NODES
    shares = ttnn.RuntimeArgs()
    for x in range(NODES):
        shares[x][0] = [x * share, share]

    def kernel(file: str, config: object, *tensors: ttnn.Tensor) -> ttnn.KernelDescriptor:
        accessors = [ttnn.TensorAccessorArgs(t).get_compile_time_args() for t in tensors]
        return ttnn.KernelDescriptor(
            kernel_source=str(Path(__file__).parent / file),
            core_ranges=nodes,
            compile_time_args=[word for words in accessors for word in words],
            defines=[("TILE_BYTES", str(TILE_BYTES))],
            runtime_args=shares,
            common_runtime_args=[t.buffer_address() for t in tensors],
            config=config,
        )

    kernels = [
        kernel("reader.cpp", ttnn.ReaderConfigDescriptor(), a, b),
        kernel("compute.cpp", ttnn.ComputeConfigDescriptor()),
        kernel("writer.cpp", ttnn.WriterConfigDescriptor(), total),
    ]
    pages = [ttnn.CBFormatDescriptor(index, ttnn.bfloat16, TILE_BYTES) for index in range(3)]
    buffers = [ttnn.CBDescriptor(2 * TILE_BYTES, nodes, [page]) for page in pages]
    return ttnn.generic_op([a, b, total], ttnn.ProgramDescriptor(kernels=kernels, cbs=buffers))


if __name__ == "__main__":
    device = ttnn.open_device(device_id=0)
    count = SHAPE[0] * SHAPE[1]
    left, right = [i % 101 for i in range(count)], [i % 53 for i in range(count)]
    a, b = (
        ttnn.from_buffer([float(v) for v in values], SHAPE, ttnn.bfloat16, device, ttnn.TILE_LAYOUT)
        for values in (left, right)
    )
    total = add(a, b, ttnn.zeros(SHAPE, ttnn.bfloat16, ttnn.TILE_LAYOUT, device))
    found = [value for row in total.to_list() for value in row]
    assert found == [x + y for x, y in zip(left, right, strict=True)], "the sum is wrong"
    print("the sum is right")
    ttnn.close_device(device)
