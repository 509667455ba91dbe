"""Makes and frees tensors at random, and writes down where each one went."""

import json
import random
import sys

import ttnn

random.seed(0)
device = ttnn.open_device(device_id=0)
live, facts = [], []


def sharded(shape):
    strategy = random.choice(["HEIGHT", "WIDTH", "BLOCK"])
    orientation = getattr(ttnn.ShardOrientation, random.choice(["ROW_MAJOR", "COL_MAJOR"]))
    grid = ttnn.CoreGrid(x=3, y=2)
    return ttnn.create_sharded_memory_config(
        shape, grid, getattr(ttnn.ShardStrategy, strategy), orientation
    )


for _ in range(200):
    dtype = random.choice(
        [ttnn.bfloat16, ttnn.float32, ttnn.bfloat8_b, ttnn.bfloat4_b, ttnn.uint32]
    )
    row_major = dtype not in (ttnn.bfloat8_b, ttnn.bfloat4_b) and random.random() < 0.3
    layout = ttnn.ROW_MAJOR_LAYOUT if row_major else ttnn.TILE_LAYOUT
    shape = [random.randint(1, 70) for _ in range(random.randint(1, 3))]
    memory = random.choice([ttnn.DRAM_MEMORY_CONFIG, ttnn.L1_MEMORY_CONFIG, None])
    if memory is None:
        shape = [192 * random.randint(1, 2), 192]
        memory = sharded(shape)
    elif memory == ttnn.L1_MEMORY_CONFIG:
        # Fewer pages than nodes, of which the two devices have different numbers.
        shape = [min(extent, 60) for extent in shape[-2:]]
    tensor = ttnn.allocate_tensor_on_device(ttnn.Shape(shape), dtype, layout, device, memory)
    arguments = ttnn.TensorAccessorArgs(tensor).get_compile_time_args()
    facts.append([str(dtype), shape, list(tensor.padded_shape), tensor.buffer_address(), arguments])
    live.append(tensor)
    if len(live) > 12:
        ttnn.deallocate(live.pop(random.randrange(len(live))))

for units in range(1, 30):
    for row_wise in (False, True):
        facts.append(str(ttnn.split_work_to_cores(ttnn.CoreCoord(4, 3), units, row_wise)))

with open(sys.argv[1], "w") as file:
    json.dump(facts, file)
ttnn.close_device(device)
