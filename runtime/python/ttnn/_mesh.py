"""Tensors across the chips of a mesh, which are numbered row by row."""

from collections.abc import Sequence

from ttnn._compute import Op, require, result, tensor
from ttnn._device import MeshDevice
from ttnn._geometry import dimension
from ttnn._memory import MemoryConfig
from ttnn._stand_in import call, request
from ttnn._tensor import Tensor

_HINTS = "subdevice_id num_links topology"


class TensorToMesh:
    """Cuts along a dimension for the mesh's rows and one for its columns. None repeats."""

    def __init__(self, counts: Sequence[int], dims: Sequence[int | None]) -> None:
        self._axes = list(zip(counts, dims, strict=True))

    def _steps(self, rank: int) -> list[Op]:
        return [
            {"name": "spread", "count": count, "dim": dim if dim is None else dimension(dim, rank)}
            for count, dim in self._axes
        ]


class MeshToTensor:
    """Joins the parts of each row, then the rows."""

    def __init__(self, counts: Sequence[int], dims: Sequence[int]) -> None:
        self._axes = list(zip(counts, dims, strict=True))[::-1]

    def _steps(self, rank: int) -> list[Op]:
        return [{"name": "join", "count": n, "dim": dimension(dim, rank)} for n, dim in self._axes]


def ReplicateTensorToMesh(mesh_device: MeshDevice) -> TensorToMesh:
    return TensorToMesh(mesh_device.shape, [None, None])


def ShardTensorToMesh(mesh_device: MeshDevice, dim: int) -> TensorToMesh:
    return TensorToMesh([1, mesh_device.get_num_devices()], [None, dim])


def ShardTensor2dMesh(
    mesh_device: MeshDevice, mesh_shape: Sequence[int], dims: Sequence[int | None]
) -> TensorToMesh:
    return TensorToMesh(mesh_shape, dims)


def ConcatMeshToTensor(mesh_device: MeshDevice, dim: int) -> MeshToTensor:
    return MeshToTensor([mesh_device.get_num_devices()], [dim])


def ConcatMesh2dToTensor(
    mesh_device: MeshDevice, mesh_shape: Sequence[int], dims: Sequence[int]
) -> MeshToTensor:
    return MeshToTensor(mesh_shape, dims)


@call()
def get_device_tensors(tensor: Tensor) -> list[Tensor]:
    return [tensor._alike(part) for part in request("parts", tensor=tensor._id)]


def _groups(values: Tensor, cluster_axis: int | None) -> list[list[int]]:
    """The chips that work together: all, those of each column (axis 0), or of each row."""
    device = tensor(values).device()
    require(device is not None, "the tensor is on the host")
    require(cluster_axis in (None, 0, 1), f"a mesh has no axis {cluster_axis}")
    rows, columns = device.shape if device else (1, 1)
    chips = list(range(rows * columns))
    if cluster_axis == 0:
        return [chips[column::columns] for column in range(columns)]
    size = len(chips) if cluster_axis is None else columns
    return [chips[first : first + size] for first in chips[::size]]


@call(_HINTS, computes=True)
def all_reduce(
    input_tensor: Tensor,
    *,
    cluster_axis: int | None = None,
    memory_config: MemoryConfig | None = None,
) -> Tensor:
    op = {"name": "sum", "groups": _groups(input_tensor, cluster_axis)}
    return result(op, [input_tensor], input_tensor, memory_config, keeps_shape=True)


@call(_HINTS, computes=True)
def reduce_scatter(
    input_tensor: Tensor,
    dim: int,
    *,
    cluster_axis: int | None = None,
    memory_config: MemoryConfig | None = None,
) -> Tensor:
    groups = _groups(input_tensor, cluster_axis)
    op = {"name": "sum", "groups": groups, "scatter": dimension(dim, input_tensor.shape.rank)}
    return result(op, [input_tensor], input_tensor, memory_config)


@call(_HINTS, computes=True)
def all_gather(
    input_tensor: Tensor,
    dim: int,
    *,
    cluster_axis: int | None = None,
    memory_config: MemoryConfig | None = None,
    output_tensor: Tensor | None = None,
) -> Tensor:
    groups = _groups(input_tensor, cluster_axis)
    op = {"name": "all_gather", "groups": groups, "dim": dimension(dim, input_tensor.shape.rank)}
    return result(op, [input_tensor], input_tensor, memory_config, output_tensor)
