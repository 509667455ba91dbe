import textwrap
from pathlib import Path

import pytest

FAKE = Path(__file__).parent / "fake"
OPERATION = """
import ttl
import ttnn

def make(grid=(1, 1)):
    @ttl.operation(grid=grid)
    def move(x, y):
        dfb = ttl.make_dataflow_buffer_like(x, shape=(1, 1), block_count=2)

        @ttl.datamovement()
        def read():
            with dfb.reserve() as block:
                ttl.copy(x[0, 0], block).wait()

        @ttl.compute()
        def compute():
            pass

        @ttl.datamovement()
        def write():
            with dfb.wait() as block:
                ttl.copy(block, y[0, 0]).wait()

    return move

move = make()
device = ttnn.open_device(device_id=0)
x, y = ttnn.Tensor([32, 32], device), ttnn.Tensor([32, 32], device)
"""


@pytest.fixture
def on_card(workspace):
    """Runs `steps` on the fake `ttnn`, after the definitions of `move`, `device`, `x` and `y`."""

    def run(steps, *flags, env=None, edit=lambda source: source, beside=(), **options):
        source = edit(OPERATION) + textwrap.dedent(steps) + "\nttnn.close_device(device)\n"
        path = ":".join(map(str, [*beside, FAKE]))
        env = {"PYTHONPATH": path, "PYTHONDONTWRITEBYTECODE": 1, **(env or {})}
        return workspace.program(source, "--device", "card", *flags, env=env, **options)

    return run
