"""The enumerations, with the real ones' values."""

import enum


class _Enum(enum.Enum):
    def __repr__(self) -> str:
        return str(self)


class DataType(_Enum):
    BFLOAT16 = 0
    FLOAT32 = 1
    UINT32 = 2
    BFLOAT8_B = 3
    BFLOAT4_B = 4
    UINT8 = 5
    UINT16 = 6
    INT32 = 7


class Layout(_Enum):
    ROW_MAJOR = 0
    TILE = 1


class BufferType(_Enum):
    DRAM = 0
    L1 = 1


class StorageType(_Enum):
    HOST = 0
    DEVICE = 1


class TensorMemoryLayout(_Enum):
    INTERLEAVED = 0
    HEIGHT_SHARDED = 2
    WIDTH_SHARDED = 3
    BLOCK_SHARDED = 4


class ShardOrientation(_Enum):
    ROW_MAJOR = 0
    COL_MAJOR = 1


class ShardStrategy(_Enum):
    HEIGHT = 1
    WIDTH = 2
    BLOCK = 3


class MathFidelity(_Enum):
    LoFi = 0
    HiFi2 = 2
    HiFi3 = 3
    HiFi4 = 4


class Arch(_Enum):
    WORMHOLE_B0 = 2
    BLACKHOLE = 3


class FabricConfig(_Enum):
    DISABLED = 0
    FABRIC_1D = 2
    FABRIC_1D_RING = 3
    FABRIC_2D = 4


class Topology(_Enum):
    Linear = 1
    Ring = 2


class UnpackToDestMode(_Enum):
    UnpackToDestFp32 = 0
    Default = 1


class CoreType(_Enum):
    WORKER = 11


class NOC(_Enum):
    RISCV_0_default = 0
    RISCV_1_default = 1
    NOC_0 = RISCV_0_default
    NOC_1 = RISCV_1_default


class DataMovementProcessor(_Enum):
    RISCV_0 = 0
    RISCV_1 = 1


BLOCK_FORMATS = (DataType.BFLOAT8_B, DataType.BFLOAT4_B)
INTEGERS = (DataType.UINT8, DataType.UINT16, DataType.UINT32, DataType.INT32)
