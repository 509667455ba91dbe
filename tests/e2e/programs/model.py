"""Launches small operations, a step for each argument: `NAME[=FUNCTION]:TILES[@NODES][*TIMES]`.

Each step defines its operation anew. `raise`, `exit` and `kill` end the program in that way.
"""

import os
import re
import sys

import ttl
import ttnn

FUNCTIONS = {
    "negate": lambda block: -block,
    "exp": lambda block: ttl.math.exp(block),
}
ENDINGS = {"raise": lambda: 1 / 0, "exit": lambda: sys.exit(3), "kill": lambda: os._exit(4)}


def operation(name, function, nodes):
    def body(x, y):
        steps = x.shape[0] // 32 // nodes
        source = ttl.make_dataflow_buffer_like(x, shape=(1, 1))
        result = ttl.make_dataflow_buffer_like(y, shape=(1, 1))

        @ttl.datamovement()
        def read():
            for step in range(steps):
                with source.reserve() as block:
                    ttl.copy(x[ttl.node(dims=1) * steps + step, 0], block).wait()

        @ttl.compute()
        def compute():
            for _ in range(steps):
                with source.wait() as block, result.reserve() as out, ttl.signpost("math"):
                    out.store(function(block))

        @ttl.datamovement()
        def write():
            for step in range(steps):
                with result.wait() as block:
                    ttl.copy(block, y[ttl.node(dims=1) * steps + step, 0]).wait()

    body.__name__ = body.__qualname__ = name
    return ttl.operation(grid=(nodes, 1))(body)


device = ttnn.open_device(device_id=0)
for argument in sys.argv[1:]:
    if argument in ENDINGS:
        ENDINGS[argument]()
    parts = re.fullmatch(r"(\w+)(?:=(\w+))?:(\d+)(?:@(\d+))?(?:\*(\d+))?", argument)
    name, function, tiles, nodes, times = parts.groups()
    x, y = (
        ttnn.zeros((32 * int(tiles), 32), ttnn.bfloat16, ttnn.TILE_LAYOUT, device) for _ in "xy"
    )
    launch = operation(name, FUNCTIONS[function or name], int(nodes or 1))
    for _ in range(int(times or 1)):
        launch(x, y)
