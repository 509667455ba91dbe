"""The enumerations, with the real ones' values."""

import enum
from typing import Any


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
    FABRIC_1D_NEIGHBOR_EXCHANGE = 1
    FABRIC_1D = 2
    FABRIC_1D_RING = 3
    FABRIC_2D = 4
    FABRIC_2D_TORUS_X = 5
    FABRIC_2D_TORUS_Y = 6
    FABRIC_2D_TORUS_XY = 7
    CUSTOM = 8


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


def _counted(name: str, members: str) -> Any:
    """An enumeration whose values count from 0."""
    base: Any = _Enum
    return base(name, members, module=__name__, start=0)


_UNARY_OPS = """EXP RECIP GELU RELU SQRT SIGMOID LOG LOG1P TANH LOG2 LOG10 SIN COS COSH SINH ABS
    ABS_INT32 SIGN SQUARE EQZ NEZ GTZ LTZ GEZ LEZ RELU_MAX RELU_MIN POWER POWER_ITERATIVE LEAKY_RELU
    ELU EXP2 HEAVISIDE EXPM1 SIGNBIT ASIN ACOS ACOSH RSQRT RELU6 ATAN ASINH ATANH ERF ERFC ISINF
    ISPOSINF ISNEGINF ISNAN LOGICAL_NOT_UNARY ISFINITE ERFINV I0 I1 TAN RSUB RDIV SILU SOFTPLUS
    IDENTITY NEG ADD_UNARY_SFPU SUB_UNARY_SFPU MUL_UNARY_SFPU DIV_UNARY_SFPU UNARY_NE UNARY_EQ
    UNARY_GT UNARY_LT UNARY_GE UNARY_LE TILED_PROD TYPECAST BITCAST BITWISE_XOR BITWISE_NOT
    BITWISE_AND BITWISE_OR RIGHT_SHIFT FLOOR CEIL TRUNC FRAC ROUND LEFT_SHIFT REMAINDER FMOD DROPOUT
    FILL PRELU_SFPU ZERO_POINT ALT_COMPLEX_ROTATE90 MISH HARDMISH MAXIMUM MINIMUM TANHSHRINK
    THRESHOLD SOFTSHRINK HARDSHRINK HARDTANH HARDSIGMOID HARDSWISH WHERE_TSS SOFTSIGN CELU CLAMP_TSS
    SELU RPOW CBRT LOGSIGMOID LOGIT XIELU LGAMMA DIGAMMA POLYGAMMA"""
UnaryOpType = _counted("UnaryOpType", _UNARY_OPS)
DispatchCoreAxis = _counted("DispatchCoreAxis", "ROW COL")
DispatchCoreType = _counted("DispatchCoreType", "WORKER ETH")
EmbeddingsType = _counted("EmbeddingsType", "GENERIC PADDED BINARY")
FabricReliabilityMode = _counted(
    "FabricReliabilityMode", "STRICT_INIT RELAXED_INIT DYNAMIC_RECONFIG"
)
FabricTensixConfig = _counted("FabricTensixConfig", "DISABLED MUX")
ThrottleLevel = _counted("ThrottleLevel", "NO_THROTTLE LEVEL_1 LEVEL_2 LEVEL_3 LEVEL_4 LEVEL_5")

BLOCK_FORMATS = (DataType.BFLOAT8_B, DataType.BFLOAT4_B)
INTEGERS = (DataType.UINT8, DataType.UINT16, DataType.UINT32, DataType.INT32)
