"""Tensors in `.tensorbin` files, which the real `ttnn` reads and writes too.

Such a file has the length of a header, the header as a flatbuffer, and the pages of each chip.
"""

import os
import struct
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO

from ttl_tools import host
from ttl_tools.errors import CallError
from ttnn import _flatbuffer
from ttnn._compute import create, require, widest
from ttnn._compute import tensor as checked
from ttnn._conversion import from_torch
from ttnn._device import MeshDevice, shape_of_mesh
from ttnn._enums import BufferType, DataType, Layout, ShardOrientation, TensorMemoryLayout
from ttnn._geometry import TILE_SIZE, CoreCoord, CoreRange, CoreRangeSet, corners
from ttnn._memory import MemoryConfig, ShardSpec
from ttnn._mesh import TensorToMesh
from ttnn._stand_in import call
from ttnn._tensor import Tensor, Tile

_LENGTH = struct.Struct("<Q")
# The members of the header's unions.
_ROW_MAJOR_PAGES, _TILE_PAGES, _IN_THIS_FILE = 1, 2, 1


def _path(file_name: str | Path) -> Path:
    require(str(file_name).endswith(".tensorbin"), f"{file_name} must end in .tensorbin")
    return Path(file_name)


def _header(tensor: Tensor, sizes: list[int]) -> bytes:
    config = tensor.memory_config()
    memory: tuple[Any, ...] = config.memory_layout.value, config.buffer_type.value
    if shard := config.shard_spec:
        grid = ([((x0, y0), (x1, y1)) for x0, y0, x1, y1 in corners(shard.grid)],)
        memory += ((grid, *shard.shape, shard.orientation.value),)
    tile = TILE_SIZE, TILE_SIZE
    if tensor.layout == Layout.TILE:
        layout: tuple[Any, ...] = _TILE_PAGES, (tile,), memory, list(tile)
    else:
        layout = _ROW_MAJOR_PAGES, (), memory, [1]
    mesh = list(shape_of_mesh(len(sizes)))
    parts = [
        (_IN_THIS_FILE, struct.pack("<2Q", chip * size, size), (list(divmod(chip, mesh[1])),))
        for chip, size in enumerate(sizes)
    ]
    return _flatbuffer.build(((list(tensor.shape), (tensor.dtype.value, *layout)), (mesh,), parts))


@call("mode")
def dump_tensor(file_name: str | Path, tensor: Tensor) -> None:
    path, asked = _path(file_name), {"call": "read_pages", "tensor": checked(tensor)._id}
    chips = range(tensor._described["parts"])
    parts = [host.request_bytes("ttnn", asked | {"part": chip})[1] for chip in chips]
    header = _header(tensor, [len(part) for part in parts])
    # Programs take a file that exists for a finished one.
    partial = path.with_name(f"{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            file.writelines([_LENGTH.pack(len(header)), header, *parts])
        partial.replace(path)
    except OSError as error:
        raise CallError(f"cannot write {path}: {error.strerror}") from None
    finally:
        partial.unlink(missing_ok=True)


def _memory_config(memory: _flatbuffer.Table) -> MemoryConfig:
    def node(table: _flatbuffer.Table) -> CoreCoord:
        return CoreCoord(table.number(0, "i"), table.number(1, "i"))

    spec = None
    if memory.has(2):
        shard = memory.table(2)
        ranges = [CoreRange(node(r.table(0)), node(r.table(1))) for r in shard.table(0).tables(0)]
        shape = shard.number(1, "I"), shard.number(2, "I")
        spec = ShardSpec(CoreRangeSet(ranges), shape, ShardOrientation(shard.number(3, "B")))
    layout, kind = TensorMemoryLayout(memory.number(0, "H")), BufferType(memory.number(1, "H"))
    return MemoryConfig(layout, kind, spec)


def _exactly(file: BinaryIO, start: int, size: int) -> bytes:
    if start + size > os.fstat(file.fileno()).st_size:
        raise ValueError("it ends too early")
    file.seek(start)
    return file.read(size)


def _read(file: BinaryIO, device: MeshDevice | None, memory_config: MemoryConfig | None) -> Tensor:
    [length] = _LENGTH.unpack(_exactly(file, 0, _LENGTH.size))
    root = _flatbuffer.Table(_exactly(file, _LENGTH.size, length))
    shape, described = root.table(0).words(0), root.table(0).table(1)
    dtype = DataType(described.number(0, "B"))
    layout = Layout.TILE if described.number(1, "B") == _TILE_PAGES else Layout.ROW_MAJOR
    if layout == Layout.TILE:
        Tile([described.table(2).table(0).number(field, "I") for field in (0, 1)])
    op = {"name": "pages", "shape": shape, "dtype": dtype.name.lower()}
    op["layout"] = layout.name.lower()
    parts = []
    for part in sorted(root.tables(2), key=lambda each: each.table(2).words(0)):
        offset, size = part.record(1, "2Q")
        pages = _exactly(file, _LENGTH.size + length + offset, size)
        parts.append(create(op, [], widest(dtype), payload=pages))
    if not parts:
        raise ValueError("it has no values")
    if device is not None:
        memory_config = memory_config or _memory_config(described.table(3))
    return create({"name": "spread", "count": 1}, parts, dtype, layout, device, memory_config)


def _load(path: Path, device: MeshDevice | None, memory_config: MemoryConfig | None) -> Tensor:
    try:
        with path.open("rb") as file:
            return _read(file, device, memory_config)
    except OSError as error:
        raise CallError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, struct.error) as error:
        cure = "write it again with ttnn.dump_tensor"
        raise CallError(f"{path} is damaged, or is no tensor's file ({error}); {cure}") from None
    except CallError as error:
        raise CallError(f"{path}: {error}") from None


@call()
def load_tensor(file_name: str | Path, *, device: MeshDevice | None = None) -> Tensor:
    return _load(_path(file_name), device, None)


@call()
def as_tensor(
    tensor: Any,
    dtype: DataType | None = None,
    *,
    layout: Layout | None = Layout.ROW_MAJOR,
    device: MeshDevice | None = None,
    memory_config: MemoryConfig | None = None,
    cache_file_name: str | Path | None = None,
    preprocess: Callable[[Any], Any] | None = None,
    mesh_mapper: TensorToMesh | None = None,
) -> Tensor:
    """As on a card, a cached file wins over `tensor`, for which programs may then pass anything."""

    def convert(**place: Any) -> Tensor:
        return from_torch(
            preprocess(tensor) if preprocess else tensor, dtype, layout=layout, **place
        )

    if cache_file_name is None:
        return convert(device=device, memory_config=memory_config, mesh_mapper=mesh_mapper)
    kind = f"dtype_{dtype and dtype.name}_layout_{layout and layout.name}"
    path = Path(f"{cache_file_name}_{kind}.tensorbin")
    if not path.is_file():
        path.parent.mkdir(parents=True, exist_ok=True)
        # One copy of a replicated tensor serves a mesh of any size.
        cuts = mesh_mapper is not None and any(dim is not None for _, dim in mesh_mapper._axes)
        dump_tensor(path, convert(mesh_mapper=mesh_mapper if cuts else None))
    return _load(path, device, memory_config)
