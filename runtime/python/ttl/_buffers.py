"""Dataflow buffers, as an operation's body makes them."""

import operator
from collections.abc import Sequence
from typing import Any, NoReturn

from ttl import _context
from ttl._intrinsics import only_in_thread
from ttl_tools.errors import CallError

_MOST_BLOCKS = 32


class DataflowBuffer:
    """A queue of `block_count` blocks in each node's L1. `shape` counts tiles."""

    def __init__(self, tensor: Any, shape: Sequence[int], block_count: int = 2) -> None:
        body = _context.current("ttl.make_dataflow_buffer_like")
        if not hasattr(tensor, "dtype"):
            raise CallError(f"a dataflow buffer is made like a tensor, not like {tensor!r}")
        try:
            self.shape = tuple(map(operator.index, shape))
            self.block_count = operator.index(block_count)
        except TypeError:
            raise CallError(
                f"`shape` must be a tuple of integers and `block_count` an integer, not {shape!r} "
                f"and {block_count!r}"
            ) from None
        if len(self.shape) < 2 or min(self.shape) < 1:
            raise CallError(
                f"`shape` counts tiles in two or more dimensions, so it cannot be {shape}"
            )
        if not 1 <= self.block_count <= _MOST_BLOCKS:
            raise CallError(f"`block_count` must be from 1 to {_MOST_BLOCKS}, not {block_count}")
        self.dtype = tensor.dtype
        body.buffers.append(self)

    def reserve(self) -> NoReturn:
        only_in_thread("reserve")

    def wait(self) -> NoReturn:
        only_in_thread("wait")


def make_dataflow_buffer_like(
    tensor: Any = None,
    shape: Sequence[int] = (1, 1),
    block_count: int = 2,
    *,
    buffer_factor: int | None = None,
    likeness_tensor: Any = None,
) -> DataflowBuffer:
    """A buffer of the tensor's data type. The keywords are other versions' names."""
    model = likeness_tensor if tensor is None else tensor
    return DataflowBuffer(model, shape, block_count if buffer_factor is None else buffer_factor)
