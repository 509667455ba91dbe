"""The profile of a `while` counts its lines as Python runs them."""

import pytest

PROGRAM = """
import ttl, ttnn

@ttl.operation(grid=(2, 1))
def skim(x):
    dfb = ttl.make_dataflow_buffer_like(x, (1, 1))

    @ttl.datamovement()
    def read():
        row = ttl.node(dims=1)
        while row < 300:
            ttl.copy(x[row, 0], dfb.reserve()).wait()
            row += 2

    @ttl.datamovement()
    def drop():
        for _ in range(150):
            dfb.wait()

    @ttl.compute()
    def idle():
        pass

device = ttnn.open_device(device_id=0)
skim(ttnn.zeros((300 * 32, 32), ttnn.bfloat16, ttnn.TILE_LAYOUT, device))
"""


@pytest.mark.parametrize("probes", ["exact", "counters"])
def test_the_condition_runs_once_more_than_the_body(workspace, probes):
    workspace.program(PROGRAM, "--auto-profile", "--probes", probes)
    [program] = workspace.trace_json("lines")["programs"]
    [reader] = [thread for thread in program["threads"] if thread["thread"] == "NCRISC"]
    counts = {line["line"]: line["count"] for line in reader["lines"]}
    assert counts == {9: 2, 10: 302, 11: 300, 12: 300}
