"""A TT-NN layer that runs out of L1. docs/a-full-l1.md finds the tensor to free.

ttlc --report examples/full_l1.py
ttl-trace memory
"""

import ttnn

SHAPE = (512, 768)


def layer(x: ttnn.Tensor, l1: ttnn.MemoryConfig) -> ttnn.Tensor:
    scaled = ttnn.multiply(x, 2.0, memory_config=l1)
    hidden = ttnn.relu(scaled, memory_config=l1)
    return ttnn.add(hidden, x, memory_config=l1)


def main() -> None:
    device = ttnn.open_device(device_id=0)
    grid = ttnn.CoreGrid(x=2, y=1)
    l1 = ttnn.create_sharded_memory_config(SHAPE, grid, ttnn.ShardStrategy.HEIGHT)
    x = ttnn.full(SHAPE, 0.5, ttnn.bfloat16, ttnn.TILE_LAYOUT, device, l1)
    y = layer(x, l1)
    print(f"the last element is {y.to_list()[-1][-1]}")
    ttnn.close_device(device)


if __name__ == "__main__":
    main()
