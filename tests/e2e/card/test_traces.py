"""Metal traces on a card, which refuses reads and new kernels while it captures one."""

import pytest

TRACED = """
    other = make(grid=(2, 1))
    move(x, y)
    other(x, y)
    traces = []
    for _ in range(2):
        traces.append(ttnn.begin_trace_capture(device, cq_id=0))
        for operation in (move, other, move):
            operation(x, y)
        ttnn.end_trace_capture(device, traces[-1], cq_id=0)
    print("held", len(ttnn.state.l1))
    for trace in traces:
        ttnn.execute_trace(device, trace)
        move(x, y)
        ttnn.execute_trace(device, trace)
        ttnn.release_trace(device, trace)
    print("left", len(ttnn.state.l1))
"""


@pytest.mark.parametrize(
    ("flags", "held"), [(["--probes=zones"], 0), (["--probes=counters"], 1), (["--perf-dump"], 0)]
)
def test_a_traced_program_runs_and_says_once_what_is_not_profiled(workspace, on_card, flags, held):
    result = on_card(TRACED, *flags)
    assert result.stderr.count("a metal trace's replays are not profiled") == 1
    assert f"held {held}\n" in result.stdout and "left 0\n" in result.stdout
    assert len(workspace.launches()) == 4


def test_a_capture_takes_the_kernels_of_the_warm_up_when_less_l1_is_free(on_card):
    steps = """
        move(x, y)
        ttnn.Tensor([1, 1024], device, in_l1=True)
        trace = ttnn.begin_trace_capture(device)
        move(x, y)
        ttnn.end_trace_capture(device, trace)
    """
    assert on_card(steps).stderr == ""
