"""Matrix products."""

from typing import Any

from ttnn._activations import activated
from ttnn._compute import COPY, Op, binary, exact, result, tensor
from ttnn._enums import DataType
from ttnn._memory import DRAM_MEMORY_CONFIG, MemoryConfig
from ttnn._movement import reshaping, swapping
from ttnn._stand_in import call
from ttnn._tensor import Tensor

MATMUL: Op = {"name": "matmul"}
_HINTS = "compute_kernel_config core_grid sub_device_id"


def transposed(values: Tensor) -> Tensor:
    return exact(swapping(values, -2, -1), values)


@call(_HINTS, computes=True)
def linear(
    input_tensor_a: Tensor,
    input_tensor_b: Tensor,
    *,
    bias: Tensor | None = None,
    transpose_a: bool = False,
    transpose_b: bool = False,
    memory_config: MemoryConfig | None = None,
    dtype: DataType | None = None,
    program_config: Any = None,
    activation: Any = None,
    optional_output_tensor: Tensor | None = None,
) -> Tensor:
    a = transposed(input_tensor_a) if transpose_a else tensor(input_tensor_a)
    b = transposed(input_tensor_b) if transpose_b else tensor(input_tensor_b)
    product = exact(MATMUL, a, b)
    if bias is not None:
        product = exact(binary("add"), product, bias)
    last = activated(product, [getattr(program_config, "fused_activation", None), activation])
    memory_config = memory_config or DRAM_MEMORY_CONFIG
    return result(COPY, [last], input_tensor_a, memory_config, optional_output_tensor, dtype)


@call(_HINTS, computes=True)
def matmul(
    input_tensor_a: Tensor,
    input_tensor_b: Tensor,
    *,
    transpose_a: bool = False,
    transpose_b: bool = False,
    memory_config: MemoryConfig | None = None,
    dtype: DataType | None = None,
    program_config: Any = None,
    activation: Any = None,
    optional_output_tensor: Tensor | None = None,
) -> Tensor:
    return linear(
        input_tensor_a,
        input_tensor_b,
        transpose_a=transpose_a,
        transpose_b=transpose_b,
        memory_config=memory_config,
        dtype=dtype,
        program_config=program_config,
        activation=activation,
        optional_output_tensor=optional_output_tensor,
    )


@call(computes=True)
def outer(
    input_tensor_a: Tensor, input_tensor_b: Tensor, *, memory_config: MemoryConfig | None = None
) -> Tensor:
    """Each is one row or column, of any rank."""
    a, b = tensor(input_tensor_a), tensor(input_tensor_b)
    ones = [1] * (max(a.shape.rank, b.shape.rank) - 2)
    column = exact(reshaping([*ones, a.logical_volume(), 1]), a)
    row = exact(reshaping([b.logical_volume()]), b)
    return result(binary("multiply"), [column, row], a, memory_config)
