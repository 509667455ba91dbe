"""Mistakes in an operation's body, which Python itself runs."""

import numpy as np
import pytest

import ttl
from harness.kernels import upload
from ttl_tools.errors import CallError, CompileError

pytestmark = pytest.mark.emulator_only


def pipe_net(src, dst):
    return lambda x: ttl.PipeNet([ttl.Pipe(src, dst)])


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (lambda x: None, "`<lambda>` defines 0 compute and 0 data-movement threads, and an"),
        (lambda x: ttl.make_dataflow_buffer_like(3), "made like a tensor, not like 3"),
        (lambda x: ttl.make_dataflow_buffer_like(x, (1.5, 1)), "`shape` must be a tuple of"),
        (lambda x: ttl.make_dataflow_buffer_like(x, (2, 0)), "in one or more dimensions, so it"),
        (lambda x: ttl.make_dataflow_buffer_like(x, (1, 1), 0), "must be from 1 to 65535, not 0"),
        (
            lambda x: ttl.make_dataflow_buffer_like(x).wait() or ttl.compute,
            "`wait` works only in a",
        ),
        (lambda x: ttl.node(dims=0), "`dims` must be positive, not 0"),
        (lambda x: ttl.Semaphore(-1), "a semaphore cannot start at -1"),
        (lambda x: ttl.grid_size(dims=0), "`dims` must be positive, not 0"),
        (lambda x: ttl.Mutex(), "TT-Lang has no `ttl.Mutex`"),
        (lambda x: ttl.PipeNet([]), "a pipe net needs a list of one or more `ttl.Pipe`"),
        (pipe_net((0, 0), (2, 0)), "the pipe's end (2, 0) is outside the grid of 2 x 2 nodes"),
        (pipe_net((0, 0), (slice(None), 0)), "a pipe's slice needs a start, a stop above it"),
        (pipe_net((slice(0, 2), 0), (0, 1)), "a pipe has one source"),
        (pipe_net("a", (0, 1)), "the end of a pipe is `(x, y)` or a node's number, not 'a'"),
    ],
)
def test_in_the_body(device, body, message):
    with pytest.raises(CallError) as refusal:
        ttl.operation(grid=(2, 2))(body)(upload(device, np.zeros((32, 32))))
    assert message in str(refusal.value)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"grid": (9, 1)}, "the grid has 9 x 1 nodes, and the device 8 x 8"),
        ({"grid": "all"}, '`grid` must be (columns, rows), "auto" or "full", not \'all\''),
        ({"grid": lambda x: (1, 2, 3)}, "`grid` must be (columns, rows)"),
        ({"num_outs": 2}, "an operation takes only `num_outs=1` and `tiled=True`"),
        ({"options": "--ttl-faster"}, "there is no compiler option --ttl-faster"),
        ({"options": "--ttl-l1-budget lots"}, "takes a number of bytes, not 'lots'"),
    ],
)
def test_in_the_decorator(device, arguments, message):
    with pytest.raises(CallError) as refusal:
        ttl.operation(**arguments)(lambda x: None)(upload(device, np.zeros((32, 32))))
    assert message in str(refusal.value)


def test_outside_an_operation():
    with pytest.raises(CallError, match=r"`@ttl\.compute` works only in the body of a"):
        ttl.compute()(lambda: None)


def test_a_thread_without_a_file(device):
    def body(x):
        for decorator in (ttl.compute, ttl.datamovement, ttl.datamovement):
            decorator(eval("lambda: None"))

    with pytest.raises(CompileError, match="cannot be read from <string>; a thread must be"):
        ttl.operation(grid=(1, 1))(body)(upload(device, np.zeros((32, 32))))
