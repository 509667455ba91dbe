"""Emulated devices. One chip is a mesh of one, as in the real `ttnn`."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

from ttl_tools import host, settings
from ttl_tools.errors import CallError
from ttnn._enums import Arch, FabricConfig
from ttnn._geometry import CoreCoord, CoreGrid, MeshShape
from ttnn._stand_in import call, missing, request

_open: list["MeshDevice"] = []
_default: "MeshDevice | None" = None
_fabric = FabricConfig.DISABLED


class MeshDevice:
    def __init__(
        self, shape: MeshShape, chips: list[int], l1_small_size: int, worker_l1_size: int
    ) -> None:
        self._id: int = request(
            "open_device", chips=chips, l1_small_size=l1_small_size, worker_l1_size=worker_l1_size
        )
        self._shape, self._chips, self._chip = shape, chips, request("chip")
        _open.append(self)

    @property
    def shape(self) -> MeshShape:
        return self._shape

    @property
    def core_grid(self) -> CoreGrid:
        return CoreGrid(x=len(self._chip["worker_x"]), y=len(self._chip["worker_y"]))

    def id(self) -> int:
        return self._id

    def arch(self) -> Arch:
        return Arch[self._chip["arch"].upper()]

    def get_num_devices(self) -> int:
        return len(self._chips)

    def get_device_ids(self) -> list[int]:
        return list(self._chips)

    def compute_with_storage_grid_size(self) -> CoreCoord:
        return CoreCoord(self.core_grid.x, self.core_grid.y)

    def dram_grid_size(self) -> CoreCoord:
        return CoreCoord(self._chip["dram_banks"], 1)

    def worker_core_from_logical_core(self, logical_core: CoreCoord) -> CoreCoord:
        x, y = self._chip["worker_x"], self._chip["worker_y"]
        if logical_core.x not in range(len(x)) or logical_core.y not in range(len(y)):
            raise CallError(f"{logical_core} lies outside the grid of {len(x)}x{len(y)} nodes")
        return CoreCoord(x[logical_core.x], y[logical_core.y])

    def enable_program_cache(self) -> None:
        """The emulator always keeps the kernels that it has built."""

    clear_program_cache = disable_and_clear_program_cache = enable_program_cache

    def __getattr__(self, name: str) -> Any:
        missing("ttnn.MeshDevice", dir(self), name)

    def __repr__(self) -> str:
        return f"MeshDevice({'x'.join(map(str, self._shape))} grid, {len(self._chips)} devices)"


@call("trace_region_size dispatch_core_config")
def open_device(*, device_id: int, l1_small_size: int = 0, worker_l1_size: int = 0) -> MeshDevice:
    for device in _open:
        if device._chips == [device_id]:
            return device
    return MeshDevice(MeshShape(1, 1), [device_id], l1_small_size, worker_l1_size)


@call("trace_region_size num_command_queues dispatch_core_config")
def open_mesh_device(
    mesh_shape: MeshShape | None = None,
    l1_small_size: int = 0,
    *,
    physical_device_ids: Sequence[int] = (),
    worker_l1_size: int = 0,
) -> MeshDevice:
    shape = MeshShape(mesh_shape or (1, GetNumAvailableDevices()))
    chips = list(physical_device_ids or range(min(shape.mesh_size(), 1024)))
    if len(shape) != 2 or len(set(chips)) != shape.mesh_size():
        raise CallError(f"{shape} must have two dimensions, and a chip for each place")
    return MeshDevice(shape, chips, l1_small_size, worker_l1_size)


@call()
def close_device(device: MeshDevice) -> None:
    if device in _open:
        _open.remove(device)
        if not host.is_gone():
            request("close_device", device=device._id)


def close_mesh_device(mesh_device: MeshDevice) -> None:
    close_device(mesh_device)


def CreateDevice(
    device_id: int,
    num_command_queues: int = 1,
    l1_small_size: int = 0,
    trace_region_size: int = 0,
    dispatch_core_config: Any = None,
    *,
    worker_l1_size: int = 0,
) -> MeshDevice:
    sizes = {"l1_small_size": l1_small_size, "worker_l1_size": worker_l1_size}
    return open_device(device_id=device_id, **sizes)


def SetDefaultDevice(device: MeshDevice | None = None) -> None:
    global _default
    _default = device


def GetDefaultDevice() -> MeshDevice | None:
    return _default if _default in _open else None


def has_opened_one() -> bool:
    return bool(_open)


def any_device() -> MeshDevice:
    return GetDefaultDevice() or (_open[0] if _open else open_device(device_id=0))


def shape_of_mesh(chips: int) -> MeshShape:
    """That of an open device with so many chips, or else one row."""
    shapes = (device.shape for device in _open if device.get_num_devices() == chips)
    return next(shapes, MeshShape(1, chips))


@contextlib.contextmanager
def manage_device(device_id: int) -> Iterator[MeshDevice]:
    device = open_device(device_id=device_id)
    try:
        yield device
    finally:
        close_device(device)


def GetNumAvailableDevices() -> int:
    return settings.current().chips


def get_device_ids() -> list[int]:
    return list(range(GetNumAvailableDevices()))


def get_arch_name() -> str:
    return str(request("chip")["arch"])


def is_wormhole_b0(device: MeshDevice | None = None) -> bool:
    return get_arch_name() == "wormhole_b0"


def is_blackhole(device: MeshDevice | None = None) -> bool:
    return get_arch_name() == "blackhole"


def get_max_worker_l1_unreserved_size() -> int:
    chip = request("chip")
    return int(chip["l1_size"] - chip["l1_base"])


@call("cq_id sub_device_ids")
def synchronize_device(device: MeshDevice) -> None:
    """Every call has finished when it returns, so there is nothing to wait for."""


def ReadDeviceProfiler(device: MeshDevice) -> None:
    """The emulator writes the profiler's files at the end of each launch."""


@call("fabric_udm_mode fabric_manager_mode router_config")
def set_fabric_config(
    config: FabricConfig,
    reliability_mode: Any = None,
    num_planes: int | None = None,
    fabric_tensix_config: Any = None,
) -> None:
    """Chips exchange data through the host, whatever the fabric."""
    global _fabric
    _fabric = config


def get_fabric_config() -> FabricConfig:
    return _fabric
