"""Attention, softmax(q k^T / sqrt(d)) v, with a running softmax over blocks of keys.

ttlc --auto-profile examples/attention.py
"""

import math

import ttl
import ttnn

TILE = 32
QUERIES = 2  # rows of tiles in a block of queries
KEYS = 4  # and in a block of keys


@ttl.operation(grid=(4, 2))
def attention(q: ttnn.Tensor, k: ttnn.Tensor, v: ttnn.Tensor, y: ttnn.Tensor) -> None:
    query_blocks, key_blocks = q.shape[0] // TILE // QUERIES, k.shape[0] // TILE // KEYS
    depth = q.shape[1] // TILE
    scale = 1 / math.sqrt(q.shape[1])
    nodes = ttl.grid_size(dims=1)
    per_query, per_pair, per_output = (QUERIES, 1), (QUERIES, KEYS), (QUERIES, depth)

    q_dfb = ttl.make_dataflow_buffer_like(q, shape=per_output, block_count=2)
    k_dfb = ttl.make_dataflow_buffer_like(k, shape=(KEYS, depth), block_count=2)
    v_dfb = ttl.make_dataflow_buffer_like(v, shape=(KEYS, depth), block_count=2)
    y_dfb = ttl.make_dataflow_buffer_like(y, shape=per_output, block_count=2)

    @ttl.datamovement()
    def read() -> None:
        for block in range(ttl.node(dims=1), query_blocks, nodes):
            with q_dfb.reserve() as q_blk:
                ttl.copy(q[block * QUERIES : (block + 1) * QUERIES, :], q_blk).wait()
            for first in range(0, key_blocks * KEYS, KEYS):
                with k_dfb.reserve() as k_blk, v_dfb.reserve() as v_blk:
                    k_tx = ttl.copy(k[first : first + KEYS, :], k_blk)
                    v_tx = ttl.copy(v[first : first + KEYS, :], v_blk)
                    k_tx.wait()
                    v_tx.wait()

    @ttl.compute()
    def compute() -> None:
        for _ in range(ttl.node(dims=1), query_blocks, nodes):
            largest = ttl.block.fill(-1e30, shape=per_query)
            total = ttl.block.fill(0, shape=per_query)
            output = ttl.block.fill(0, shape=per_output)
            with q_dfb.wait() as q_blk:
                for _ in range(key_blocks):
                    with k_dfb.wait() as k_blk, v_dfb.wait() as v_blk:
                        scores = (q_blk @ ttl.block.transpose(k_blk)) * scale
                        peak = ttl.math.reduce_max(scores, dims=[1], shape=per_query)
                        peak = ttl.math.max(peak, largest)
                        decay = ttl.math.exp(largest - peak)
                        shifted = scores - ttl.block.broadcast(peak, dims=[1], shape=per_pair)
                        powers = ttl.math.exp(shifted)
                        added = ttl.math.reduce_sum(powers, dims=[1], shape=per_query)
                        total = total * decay + added
                        output = output * ttl.block.broadcast(decay, dims=[1], shape=per_output)
                        output += powers @ v_blk
                        largest = peak
            with y_dfb.reserve() as y_blk:
                share = ttl.math.recip(total)
                y_blk.store(output * ttl.block.broadcast(share, dims=[1], shape=per_output))

    @ttl.datamovement()
    def write() -> None:
        for block in range(ttl.node(dims=1), query_blocks, nodes):
            with y_dfb.wait() as y_blk:
                ttl.copy(y_blk, y[block * QUERIES : (block + 1) * QUERIES, :]).wait()


def random_tensor(shape: tuple[int, int], device: ttnn.Device, seed: int) -> ttnn.Tensor:
    """Made on the host, since Tenstorrent's simulator cannot run `ttnn.rand`."""
    from random import Random

    uniform = Random(seed).uniform
    values = [uniform(0, 1) for _ in range(shape[0] * shape[1])]
    return ttnn.from_buffer(values, shape, ttnn.bfloat16, device, ttnn.TILE_LAYOUT)


def main() -> None:
    device = ttnn.open_device(device_id=0)
    shape = (1024, 64)
    q, k, v = (random_tensor(shape, device, seed) for seed in (1, 2, 3))
    y = ttnn.zeros(shape, ttnn.bfloat16, ttnn.TILE_LAYOUT, device)
    attention(q, k, v, y)
    row = y.to_list()[-1]
    print(f"values from 0 to 1 average to {sum(row) / len(row):.2f} in the last row")
    ttnn.close_device(device)


if __name__ == "__main__":
    main()
