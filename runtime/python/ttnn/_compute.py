"""Asks the `ttlc` process for one of its plain operations (`runtime/emulator/src/ttnn/ops`).

A function with several steps keeps what lies between them in `exact` tensors, which take no
device memory and are not rounded, and stores only its result.
"""

from collections.abc import Sequence
from typing import Any

from ttl_tools import host, launcher
from ttl_tools.errors import CallError
from ttnn._device import MeshDevice
from ttnn._enums import BLOCK_FORMATS, INTEGERS, DataType, Layout
from ttnn._memory import DRAM_MEMORY_CONFIG, MemoryConfig, as_request
from ttnn._stand_in import BadArguments, request
from ttnn._tensor import Tensor

Operand = Tensor | float
Op = dict[str, Any]
COPY: Op = {"name": "copy"}


def number(value: Any) -> str:
    """Numbers travel as text, since JSON has no infinity."""
    if isinstance(value, (str, bytes)) or not hasattr(value, "__float__"):
        raise BadArguments(f"expected a ttnn.Tensor or a number, not {type(value).__name__}")
    return repr(float(value))


def tensor(value: Any) -> Tensor:
    if not isinstance(value, Tensor):
        kind = f"{type(value).__module__}.{type(value).__name__}".removeprefix("builtins.")
        raise BadArguments(f"expected a ttnn.Tensor, not {kind}")
    return value


def output(
    dtype: DataType, layout: Layout, device: MeshDevice | None, memory_config: MemoryConfig | None
) -> dict[str, Any]:
    for value, kind in ((dtype, DataType), (layout, Layout), (device, MeshDevice)):
        if not isinstance(value, kind) and not (kind is MeshDevice and value is None):
            raise BadArguments(f"{value!r} is not a ttnn.{kind.__name__}")
    return {
        "dtype": dtype.name.lower(),
        "layout": layout.name.lower(),
        "place": device and [device._id, as_request(memory_config or DRAM_MEMORY_CONFIG)],
    }


def _inputs(operands: Sequence[Operand]) -> list[int | str]:
    return [each._id if isinstance(each, Tensor) else number(each) for each in operands]


def create(
    op: Op,
    operands: Sequence[Operand],
    dtype: DataType,
    layout: Layout | None = None,
    device: MeshDevice | None = None,
    memory_config: MemoryConfig | None = None,
    pad_value: float | None = None,
    payload: host.Bytes = b"",
) -> Tensor:
    layout_was_chosen = layout is not None
    layout = layout or (Layout.TILE if dtype in BLOCK_FORMATS else Layout.ROW_MAJOR)
    where = output(dtype, layout, device, memory_config) | {"pad_value": number(pad_value or 0)}
    described = request("compute", payload, op=op, inputs=_inputs(operands), output=where)
    made = Tensor._adopt(described, dtype, layout, device, memory_config if device else None)
    made._layout_was_chosen = layout_was_chosen
    if launcher.recording is not None and operands:
        store(op, operands, made)
    return made


def store(op: Op, operands: Sequence[Operand], into: Tensor) -> Tensor:
    where = output(tensor(into).dtype, into.layout, None, None) | {"into": into._id}
    if launcher.recording is None:
        request("compute", op=op, inputs=_inputs(operands), output=where)
    else:
        launcher.recording.append(lambda: store(op, operands, into))
    return into


def result(
    op: Op,
    operands: Sequence[Operand],
    like: Tensor,
    memory_config: MemoryConfig | None = None,
    into: Tensor | None = None,
    dtype: DataType | None = None,
    keeps_shape: bool = False,
) -> Tensor:
    """A function's result, which takes from `like` whatever the caller has left open."""
    if into is not None:
        return store(op, operands, into)
    inherited = tensor(like).memory_config()
    if inherited.is_sharded() and not keeps_shape:
        inherited = MemoryConfig(buffer_type=inherited.buffer_type)
    dtype = dtype or like.dtype
    layout = Layout.TILE if dtype in BLOCK_FORMATS else like.layout
    return create(op, operands, dtype, layout, like.device(), memory_config or inherited)


def exact(op: Op, *operands: Operand) -> Tensor:
    return create(op, operands, DataType.FLOAT32)


def moved(op: Op, first: Tensor, *others: Operand) -> Tensor:
    """Works as `exact` does, for a step that only moves values. Integers stay as they are."""
    return create(op, [first, *others], widest(tensor(first).dtype))


def widest(dtype: DataType) -> DataType:
    if dtype not in INTEGERS:
        return DataType.FLOAT32
    return dtype if dtype == DataType.INT32 else DataType.UINT32


def unary(function: str) -> Op:
    return {"name": "unary", "function": function}


def binary(function: str) -> Op:
    return {"name": "binary", "function": function}


def require(condition: bool, message: str) -> None:
    if not condition:
        raise CallError(message)
