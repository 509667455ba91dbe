"""A handle on a tensor that lives in the `ttlc` process."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import ttnn
from ttl_tools import host
from ttl_tools.errors import CallError
from ttl_tools.recording import recorded
from ttnn._device import MeshDevice
from ttnn._enums import DataType, Layout, StorageType
from ttnn._geometry import TILE_SIZE, Shape
from ttnn._memory import DRAM_MEMORY_CONFIG, MemoryConfig
from ttnn._stand_in import call, missing, request


class Tile:
    def __init__(self, tile_shape: Sequence[int]) -> None:
        if list(tile_shape) != [TILE_SIZE, TILE_SIZE]:
            raise CallError(f"the emulator has tiles of 32x32 only, not of {list(tile_shape)}")
        self.tile_shape, self.face_shape, self.num_faces = list(tile_shape), [16, 16], 4

    def get_tile_size(self, dtype: DataType) -> int:
        sizes = {"BFLOAT4_B": 576, "UINT8": 1024, "BFLOAT8_B": 1088, "BFLOAT16": 2048}
        return (sizes | {"UINT16": 2048}).get(dtype.name, 4096)


def _operator(function: str, swapped: bool = False) -> Callable[["Tensor", Any], Any]:
    def apply(self: "Tensor", other: Any) -> Any:
        if not isinstance(other, (Tensor, int, float)):
            return NotImplemented
        return getattr(ttnn, function)(*((other, self) if swapped else (self, other)))

    return apply


class Tensor:
    """On a mesh, `shape` is that of one chip's part.

    The methods call the package's functions, which are built on this class.
    """

    _id: int
    _described: dict[str, Any]
    _dtype: DataType
    _layout: Layout
    _device: MeshDevice | None
    _memory_config: MemoryConfig
    _layout_was_chosen = True

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        """Takes an array, or a list and a shape, as the real overloads do."""
        with recorded("ttnn.Tensor", arguments, keywords) as results:
            made = ttnn._conversion.construct(*arguments, **keywords)
            results.append(made)
        vars(self).update(vars(made))
        del made._id

    @classmethod
    def _adopt(
        cls,
        described: dict[str, Any],
        dtype: DataType,
        layout: Layout,
        device: MeshDevice | None,
        memory_config: MemoryConfig | None,
    ) -> "Tensor":
        self = cls.__new__(cls)
        self._id, self._described = described["id"], described
        self._dtype, self._layout, self._device = dtype, layout, device
        self._memory_config = memory_config or DRAM_MEMORY_CONFIG
        return self

    def _alike(self, described: dict[str, Any]) -> "Tensor":
        return self._adopt(described, self._dtype, self._layout, self._device, self._memory_config)

    # The default is bound now, since a module may be gone when the last tensor is dropped.
    def __del__(self, drop: Callable[[int], None] = host.dropped_tensors.append) -> None:
        if "_id" in self.__dict__:
            drop(self._id)

    def __reduce__(self) -> Any:
        raise CallError("a tensor is a handle, and cannot be pickled or copied; use ttnn.clone")

    @property
    def shape(self) -> Shape:
        return Shape(self._described["shape"])

    @property
    def padded_shape(self) -> Shape:
        if self._layout != Layout.TILE:
            return self.shape
        *batch, rows, columns = self.shape.to_rank(max(2, self.shape.rank))
        return Shape([*batch, *(extent + -extent % TILE_SIZE for extent in (rows, columns))])

    @property
    def dtype(self) -> DataType:
        return self._dtype

    @property
    def layout(self) -> Layout:
        return self._layout

    @property
    def tile(self) -> Tile:
        return Tile([TILE_SIZE, TILE_SIZE])

    def get_dtype(self) -> DataType:
        return self._dtype

    def get_layout(self) -> Layout:
        return self._layout

    def get_tile(self) -> Tile:
        return self.tile

    def volume(self) -> int:
        return math.prod(self.padded_shape)

    def logical_volume(self) -> int:
        return math.prod(self.shape)

    def device(self) -> MeshDevice | None:
        return self._device

    def storage_type(self) -> StorageType:
        return StorageType.HOST if self._device is None else StorageType.DEVICE

    def memory_config(self) -> MemoryConfig:
        return self._memory_config

    def is_sharded(self) -> bool:
        return self._memory_config.is_sharded()

    def is_allocated(self) -> bool:
        return bool(request("is_allocated", tensor=self._id))

    @call()
    def buffer_address(self) -> int:
        if self._device is None:
            raise CallError("the tensor is on the host")
        return int(self._described["address"])

    def deallocate(self, force: bool = False) -> None:
        ttnn.deallocate(self, force)

    @call("blocking cq_id")
    def cpu(self) -> "Tensor":
        return ttnn.from_device(self)

    @call("cq_id")
    def to(self, device: MeshDevice | Layout, mem_config: MemoryConfig | None = None) -> "Tensor":
        if isinstance(device, Layout):
            return ttnn.to_layout(self, device)
        return ttnn.to_device(self, device, mem_config)

    def reshape(self, *shape: Any) -> "Tensor":
        return ttnn.reshape(self, shape[0] if len(shape) == 1 else shape)

    @call()
    def to_torch(self, mesh_composer: Any = None) -> Any:
        return ttnn.to_torch(self, mesh_composer=mesh_composer)

    @call()
    def to_numpy(self, mesh_composer: Any = None) -> Any:
        return ttnn._conversion.to_numpy(self, mesh_composer)

    @call()
    def to_list(self) -> Any:
        return ttnn._conversion.to_list(self)

    @call()
    def item(self) -> Any:
        if self.logical_volume() != 1:
            raise CallError(f"the tensor has {self.logical_volume()} values, not one")
        return ttnn.reshape(self.cpu(), [1]).to_list()[0]

    def __getitem__(self, key: Any) -> "Tensor":
        return ttnn._movement.subscript(self, key)

    __add__ = __radd__ = _operator("add")
    __sub__ = _operator("subtract")
    __mul__ = __rmul__ = _operator("multiply")
    __truediv__ = _operator("divide")
    __rtruediv__ = _operator("divide", swapped=True)
    __matmul__ = _operator("matmul")
    __eq__: Any = _operator("eq")
    __ne__: Any = _operator("ne")
    __lt__ = _operator("lt")
    __le__ = _operator("le")
    __gt__ = _operator("gt")
    __ge__ = _operator("ge")
    __hash__ = object.__hash__

    def __getattr__(self, name: str) -> Any:
        missing("ttnn.Tensor", dir(self), name)

    def __repr__(self) -> str:
        small = self.logical_volume() <= 64 and self._described["parts"] == 1
        values = self.to_list() if small and not host.is_gone() and self.is_allocated() else "..."
        return (
            f"ttnn.Tensor({values}, shape={self.shape}, dtype=DataType::{self._dtype.name}, "
            f"layout=Layout::{self._layout.name})"
        )
