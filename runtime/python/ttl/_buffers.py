"""Dataflow buffers, as an operation's body makes them."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, NoReturn, TypeVar

from ttl import _context
from ttl._intrinsics import only_in_thread
from ttl_tools import tensor_facts
from ttl_tools.descriptors import ttnn
from ttl_tools.errors import CallError

_Maker = TypeVar("_Maker", bound=Callable[..., Any])
# For each data type, the bytes of a tile and the other names that programs give it.
_DATA_TYPES = {
    "bfloat16": (2048, ("bf16", "float16", "f16")),
    "float32": (4096, ("f32", "fp32")),
    "bfloat8_b": (1088, ("bfp_bf8", "bfp8")),
    "bfloat4_b": (576, ("bfp_bf4", "bfp4")),
    "int32": (4096, ("i32", "si32")),
    "uint32": (4096, ("u32", "ui32")),
    "uint16": (2048, ("u16", "ui16")),
    "uint8": (1024, ("u8", "ui8")),
}
# tt-metal counts a buffer's pages in 16 bits.
_MOST_BLOCKS = 2**16 - 1


def _makes_resource(function: _Maker) -> _Maker:
    """Marks a function that an operation without threads must call on the host."""
    vars(function)["makes_resource"] = True
    return function


class DFBAllocationGroup:
    """Buffers that may share their memory. Here each has its own."""


class _Backing(NamedTuple):
    tensor: Any
    offset: int


class DataflowBuffer:
    """A queue of `block_count` blocks in each node's L1.

    `shape` counts tiles, or elements if the buffer is like a row-major tensor.
    """

    makes_resource = True

    def __init__(
        self,
        tensor: Any,
        shape: int | Sequence[int],
        block_count: int = 2,
        dtype: Any = None,
        tile: Sequence[int] = tensor_facts.TILE,
        *,
        allocation_group: DFBAllocationGroup | None = None,
        buffer_factor: int | None = None,
    ) -> None:
        block_count = block_count if buffer_factor is None else buffer_factor
        body = _context.current("making a dataflow buffer")
        if dtype is None and not hasattr(tensor, "dtype"):
            raise CallError(f"a dataflow buffer is made like a tensor, not like {tensor!r}")
        self.dtype = _data_type(tensor.dtype if dtype is None else dtype)
        self.layout = getattr(tensor, "layout", None)
        if self.layout != ttnn().ROW_MAJOR_LAYOUT:
            self.layout = ttnn().TILE_LAYOUT
        tensor_facts.check_tile(tile)
        self.tile = tensor_facts.TILE
        try:
            extents: Any = [shape] if hasattr(shape, "__index__") else shape
            self.shape = tuple(map(operator.index, extents))
            self.block_count = operator.index(block_count)
        except TypeError:
            raise CallError(
                f"`shape` must be a tuple of integers and `block_count` an integer, not {shape!r} "
                f"and {block_count!r}"
            ) from None
        if min(self.shape, default=0) < 1:
            units = "tiles" if self.layout == ttnn().TILE_LAYOUT else "elements"
            raise CallError(
                f"`shape` counts {units} in one or more dimensions, so it cannot be {shape}"
            )
        if not 1 <= self.block_count <= _MOST_BLOCKS:
            raise CallError(f"`block_count` must be from 1 to {_MOST_BLOCKS}, not {block_count}")
        if not isinstance(allocation_group, DFBAllocationGroup | None):
            raise CallError(
                "`allocation_group` must come from `ttl.make_dfb_allocation_group()`, not be "
                f"{allocation_group!r}"
            )
        self.allocation_group = allocation_group
        self.backing: _Backing | None = None
        body.buffers.append(self)

    def describe(self, name: str, position_of: Callable[[Any, str], int]) -> dict[str, Any]:
        """Describes it for the compiler. `position_of` takes a tensor and a name for it."""
        backing = self.backing and {
            "tensor": position_of(self.backing.tensor, f"the tensor of {name}"),
            "offset": self.backing.offset,
        }
        return {
            "name": name,
            "dtype": self.dtype.name.lower(),
            "layout": tensor_facts.layout_name(self.layout),
            "shape": self.shape,
            "block_count": self.block_count,
            "backing": backing,
        }

    def reserve(self) -> NoReturn:
        only_in_thread("reserve")

    def wait(self) -> NoReturn:
        only_in_thread("wait")

    def publish(self) -> NoReturn:
        only_in_thread("publish")


def _data_type(given: Any) -> Any:
    """Takes a name, or a data type of ttnn's or torch's."""
    wanted = str(getattr(given, "name", given)).rpartition(".")[2].lower()
    for name, (_, others) in _DATA_TYPES.items():
        if wanted in (name, *others):
            return getattr(ttnn(), name)
    raise CallError(f"a dataflow buffer cannot hold {given!r}; it takes {', '.join(_DATA_TYPES)}")


@_makes_resource
def make_dataflow_buffer_like(
    tensor: Any = None,
    shape: int | Sequence[int] = (1, 1),
    block_count: int = 2,
    *,
    allocation_group: DFBAllocationGroup | None = None,
    buffer_factor: int | None = None,
    likeness_tensor: Any = None,
) -> DataflowBuffer:
    """A buffer of the tensor's data type and layout. The last keywords are other versions'."""
    model = likeness_tensor if tensor is None else tensor
    return DataflowBuffer(
        model, shape, block_count, allocation_group=allocation_group, buffer_factor=buffer_factor
    )


@_makes_resource
def make_dfb(
    dtype: Any,
    shape: int | Sequence[int],
    block_count: int = 2,
    tile: Sequence[int] = tensor_facts.TILE,
    *,
    allocation_group: DFBAllocationGroup | None = None,
) -> DataflowBuffer:
    """A tiled buffer of a data type."""
    dtype = _data_type(dtype)
    return DataflowBuffer(None, shape, block_count, dtype, tile, allocation_group=allocation_group)


@_makes_resource
def make_tensor_backed_dfb(
    tensor: Any,
    shape: int | Sequence[int],
    *,
    block_count: int = 1,
    byte_offset: int = 0,
    tile: Sequence[int] = tensor_facts.TILE,
    allocation_group: DFBAllocationGroup | None = None,
) -> DataflowBuffer:
    """A buffer whose memory on each node is a part of that node's shard of the tensor."""
    config = tensor.memory_config() if isinstance(tensor, ttnn().Tensor) else None
    if (
        config is None
        or config.shard_spec is None
        or config.buffer_type != ttnn().BufferType.L1
        or tensor.layout != ttnn().TILE_LAYOUT
    ):
        raise CallError(
            "a tensor-backed buffer needs a tiled tensor that is sharded in L1 by height, width or "
            "block; `ttl.make_dataflow_buffer_like` takes any other"
        )
    buffer = DataflowBuffer(
        tensor, shape, block_count, None, tile, allocation_group=allocation_group
    )
    tile_bytes = _DATA_TYPES[buffer.dtype.name.lower()][0]
    if not isinstance(byte_offset, int) or byte_offset < 0 or byte_offset % tile_bytes:
        raise CallError(
            f"`byte_offset` must be 0 or a positive multiple of a tile's {tile_bytes} B, not "
            f"{byte_offset!r}"
        )
    end = byte_offset + math.prod(buffer.shape) * buffer.block_count * tile_bytes
    shard_bytes = math.prod(config.shard_spec.shape) // math.prod(tensor_facts.TILE) * tile_bytes
    if end > shard_bytes:
        raise CallError(
            f"the buffer would take the bytes from {byte_offset} to {end}, and a shard of the "
            f"tensor has {shard_bytes}"
        )
    buffer.backing = _Backing(tensor, byte_offset)
    return buffer


@_makes_resource
def make_dfb_allocation_group() -> DFBAllocationGroup:
    return DFBAllocationGroup()
