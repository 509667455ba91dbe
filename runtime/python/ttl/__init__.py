"""TT-Lang, on the built-in compiler of ttl-tools.

An operation's body is ordinary Python. Its threads are never run: their source and the values that
they can see go to the compiler.
"""

import sys
from typing import Annotated, Any, TypeVar

from ttl import _unsupported, block, math
from ttl._buffers import (
    DataflowBuffer,
    DFBAllocationGroup,
    make_dataflow_buffer_like,
    make_dfb,
    make_dfb_allocation_group,
    make_tensor_backed_dfb,
)
from ttl._intrinsics import (
    CopyTransferHandler,
    GroupTransfer,
    ReadyReceive,
    TensorBlock,
    copy,
    grid_size,
    node,
    raw_element_read,
    raw_element_write,
    read_index,
    signpost,
    wait_any,
)
from ttl._operation import Program, compute, datamovement, operation
from ttl._options import CompilerOptions
from ttl._pipes import DstPipeIdentity, Pipe, PipeNet, SrcPipeIdentity
from ttl._semaphores import MulticastRemoteSemaphore, Semaphore, UnicastRemoteSemaphore
from ttl.config import VERSION
from ttl_tools.descriptors import ttnn as _ttnn

__version__ = VERSION

TILE_SHAPE = (32, 32)
# tt-lang unrolls a loop over this. Here any loop is unrolled that needs it.
static_range = range

# Older spellings.
kernel = pykernel_gen = operation
core = node
make_circular_buffer_like = make_dataflow_buffer_like
CircularBuffer = DataflowBuffer

# Programs use this name in annotations.
Block = TensorBlock
Transfer = ReceiveRequest = CopyTransferHandler
DFB = DataflowBuffer
Size = Annotated[int, "positive"]
PositiveInt = Size
Count = Index = NaturalInt = Annotated[int, "not negative"]
BlockExpr = TensorSlice = PipeIdentity = Any
Shape = tuple[Size, ...]
NodeCoord = int | tuple[int, ...]
NodeRange = tuple[int | slice, ...]
DstT = TypeVar("DstT", NodeCoord, NodeRange)

__all__ = [
    "DFB",
    "TILE_SHAPE",
    "Block",
    "CircularBuffer",
    "CompilerOptions",
    "CopyTransferHandler",
    "DFBAllocationGroup",
    "DataflowBuffer",
    "DstPipeIdentity",
    "DstT",
    "GroupTransfer",
    "MulticastRemoteSemaphore",
    "NodeCoord",
    "NodeRange",
    "Pipe",
    "PipeNet",
    "Program",
    "ReadyReceive",
    "ReceiveRequest",
    "Semaphore",
    "Shape",
    "Size",
    "SrcPipeIdentity",
    "TensorBlock",
    "UnicastRemoteSemaphore",
    "block",
    "compute",
    "copy",
    "core",
    "datamovement",
    "grid_size",
    "kernel",
    "make_circular_buffer_like",
    "make_dataflow_buffer_like",
    "make_dfb",
    "make_dfb_allocation_group",
    "make_tensor_backed_dfb",
    "math",
    "node",
    "operation",
    "pykernel_gen",
    "raw_element_read",
    "raw_element_write",
    "read_index",
    "signpost",
    "wait_any",
]

# tt-lang spreads these names over modules, from which programs import them too.
_PARTS = "circular_buffer compiler_options dataflow_buffer operators pipe ttl ttl_api version"
_MODULES = dict.fromkeys(_PARTS.split(), sys.modules[__name__])
_MODULES |= {"ttl_block": block, "ttl_math": math}
globals().update(_MODULES)
sys.modules.update({f"{__name__}.{name}": module for name, module in _MODULES.items()})
sys.meta_path.append(_unsupported.ImportRefuser())


def __getattr__(name: str) -> Any:
    if name in ("TILE_LAYOUT", "ROW_MAJOR_LAYOUT"):
        return getattr(_ttnn(), name)
    if name in math.__all__:
        return getattr(math, name)
    _unsupported.refuse(f"ttl.{name}")
