"""TT-Lang, on the built-in compiler of ttl-tools.

An operation's body is ordinary Python. Its threads are never run: their source and the values that
they can see go to the compiler.
"""

import pkgutil
from typing import Annotated, Any, TypeVar

from ttl import block, math
from ttl._buffers import DataflowBuffer, make_dataflow_buffer_like
from ttl._intrinsics import (
    CopyTransferHandler,
    GroupTransfer,
    TensorBlock,
    copy,
    grid_size,
    node,
    signpost,
)
from ttl._operation import Program, compute, datamovement, operation
from ttl._options import CompilerOptions
from ttl._pipes import DstPipeIdentity, Pipe, PipeNet, SrcPipeIdentity
from ttl_tools.descriptors import ttnn as _ttnn
from ttl_tools.errors import MissingName

# Where tt-lang-sim is installed too, programs still find its `ttl.utils`.
__path__ = pkgutil.extend_path(__path__, __name__)

TILE_SHAPE = (32, 32)

# Older spellings.
kernel = operation
core = node
make_circular_buffer_like = make_dataflow_buffer_like
CircularBuffer = DataflowBuffer

# For annotations.
Block = TensorBlock
Size = Annotated[int, "positive"]
Shape = tuple[Size, ...]
NodeCoord = int | tuple[int, ...]
NodeRange = tuple[int | slice, ...]
DstT = TypeVar("DstT", NodeCoord, NodeRange)

__all__ = [
    "TILE_SHAPE",
    "Block",
    "CircularBuffer",
    "CompilerOptions",
    "CopyTransferHandler",
    "DataflowBuffer",
    "DstPipeIdentity",
    "DstT",
    "GroupTransfer",
    "NodeCoord",
    "NodeRange",
    "Pipe",
    "PipeNet",
    "Program",
    "Shape",
    "Size",
    "SrcPipeIdentity",
    "TensorBlock",
    "block",
    "compute",
    "copy",
    "core",
    "datamovement",
    "grid_size",
    "kernel",
    "make_circular_buffer_like",
    "make_dataflow_buffer_like",
    "math",
    "node",
    "operation",
    "signpost",
]


def __getattr__(name: str) -> Any:
    if name in ("TILE_LAYOUT", "ROW_MAJOR_LAYOUT"):
        return getattr(_ttnn(), name)
    if name in math.__all__:
        return getattr(math, name)
    raise MissingName(f"TT-Lang has no `ttl.{name}`")
