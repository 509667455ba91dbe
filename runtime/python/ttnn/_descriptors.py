"""The description of a program for `generic_op`."""

import enum
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from ttl_tools.descriptors import DATA_FORMATS
from ttl_tools.errors import CallError
from ttnn._compute import require
from ttnn._compute import tensor as checked
from ttnn._enums import (
    NOC,
    CoreType,
    DataMovementProcessor,
    DataType,
    MathFidelity,
    UnpackToDestMode,
)
from ttnn._geometry import CoreCoord, CoreRangeSet
from ttnn._stand_in import call
from ttnn._tensor import Tensor


def _no_nodes() -> CoreRangeSet:
    return CoreRangeSet([])


class ReaderConfigDescriptor:
    """NCRISC, on NoC 0."""


class WriterConfigDescriptor:
    """BRISC, on NoC 1."""


@dataclass
class DataMovementConfigDescriptor:
    processor: DataMovementProcessor = DataMovementProcessor.RISCV_0
    noc: NOC = NOC.RISCV_0_default


@dataclass
class ComputeConfigDescriptor:
    math_fidelity: MathFidelity = MathFidelity.HiFi4
    math_approx_mode: bool = False
    fp32_dest_acc_en: bool = False
    dst_full_sync_en: bool = False
    bfp8_pack_precise: bool = False
    unpack_to_dest_mode: list[UnpackToDestMode] = field(default_factory=list, init=False)


class RuntimeArgs:
    """Arguments by node: `arguments[x][y] = [...]`."""

    def __init__(self) -> None:
        self._columns: defaultdict[int, defaultdict[int, list[int]]]
        self._columns = defaultdict(lambda: defaultdict(list))

    def __getitem__(self, x: int) -> defaultdict[int, list[int]]:
        return self._columns[x]

    def append(self, coord: CoreCoord, values: Sequence[int]) -> None:
        self[coord.x][coord.y] = list(values)

    def to_list(self) -> list[tuple[CoreCoord, list[int]]]:
        columns = self._columns.items()
        return [(CoreCoord(x, y), words) for x, column in columns for y, words in column.items()]


class _SourceType(enum.Enum):
    FILE_PATH = 0
    SOURCE_CODE = 1


@dataclass
class KernelDescriptor:
    SourceType: ClassVar = _SourceType

    kernel_source: str = ""
    source_type: _SourceType = _SourceType.FILE_PATH
    core_ranges: CoreRangeSet = field(default_factory=_no_nodes)
    compile_time_args: Sequence[int] = ()
    named_compile_time_args: Sequence[tuple[str, int]] = ()
    defines: Sequence[tuple[str, str]] = ()
    runtime_args: RuntimeArgs | Sequence[tuple[CoreCoord, Sequence[int]]] = ()
    common_runtime_args: Sequence[int] = ()
    config: Any = field(default_factory=ReaderConfigDescriptor, kw_only=True)


@dataclass
class CBFormatDescriptor:
    buffer_index: int = 0
    data_format: DataType = DataType.FLOAT32
    page_size: int = 0

    @property
    def data_format_as_uint8(self) -> int:
        return {name: code for code, name in DATA_FORMATS.items()}[self.data_format.name.lower()]


@dataclass
class CBDescriptor:
    total_size: int = 0
    core_ranges: CoreRangeSet = field(default_factory=_no_nodes)
    format_descriptors: Sequence[CBFormatDescriptor] = ()
    _tensor: Tensor | None = field(default=None, init=False, compare=False)
    _offset: int = field(default=0, init=False, compare=False)


@call()
def cb_descriptor_from_sharded_tensor(
    cb_index: int,
    tensor: Tensor,
    address_offset: int = 0,
    total_size: int = 0,
    core_ranges: CoreRangeSet | None = None,
) -> CBDescriptor:
    """A circular buffer whose memory on each node is the tensor's shard, or a part of it."""
    spec, described = tensor.memory_config().shard_spec, tensor._described
    if spec is None:
        raise CallError("the tensor is not sharded")
    page = CBFormatDescriptor(cb_index, tensor.dtype, described["page_size"])
    whole = described["bytes_per_bank"]
    size = total_size or whole
    require(0 <= address_offset <= whole - size, f"the buffer leaves the shard's {whole} B")
    descriptor = CBDescriptor(size, spec.grid if core_ranges is None else core_ranges, [page])
    descriptor._tensor, descriptor._offset = tensor, address_offset
    return descriptor


@dataclass
class SemaphoreDescriptor:
    id: int = 0
    core_type: CoreType = CoreType.WORKER
    core_ranges: CoreRangeSet = field(default_factory=_no_nodes)
    initial_value: int = 0


@dataclass
class ProgramDescriptor:
    kernels: Sequence[KernelDescriptor] = ()
    semaphores: Sequence[SemaphoreDescriptor] = ()
    cbs: Sequence[CBDescriptor] = ()


class TensorAccessorArgs:
    def __init__(self, tensor: Tensor) -> None:
        self._arguments: list[int] = checked(tensor)._described["accessor_args"]
        require(tensor.device() is not None, "ttnn.TensorAccessorArgs: the tensor is on the host")

    def get_compile_time_args(self) -> list[int]:
        return list(self._arguments)

    def get_common_runtime_args(self) -> list[int]:
        return []
