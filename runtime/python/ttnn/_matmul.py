"""Matrix products, and attention."""

from ttnn._compute import COPY, Op, binary, exact, require, result, tensor, unary
from ttnn._enums import DataType
from ttnn._memory import DRAM_MEMORY_CONFIG, MemoryConfig
from ttnn._movement import below_diagonal, repeating, swapping
from ttnn._reduction import exact_softmax
from ttnn._stand_in import call
from ttnn._tensor import Tensor

_MATMUL: Op = {"name": "matmul"}
_HINTS = "program_config compute_kernel_config core_grid sub_device_id"


def _transposed(values: Tensor) -> Tensor:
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
    activation: str | None = None,
    optional_output_tensor: Tensor | None = None,
) -> Tensor:
    a = _transposed(input_tensor_a) if transpose_a else tensor(input_tensor_a)
    b = _transposed(input_tensor_b) if transpose_b else tensor(input_tensor_b)
    product = exact(_MATMUL, a, b)
    if bias is not None:
        product = exact(binary("add"), product, bias)
    last = unary(str(activation).removesuffix("_approx")) if activation else COPY
    memory_config = memory_config or DRAM_MEMORY_CONFIG
    return result(last, [product], input_tensor_a, memory_config, optional_output_tensor, dtype)


@call(_HINTS, computes=True)
def matmul(
    input_tensor_a: Tensor,
    input_tensor_b: Tensor,
    *,
    transpose_a: bool = False,
    transpose_b: bool = False,
    memory_config: MemoryConfig | None = None,
    dtype: DataType | None = None,
    activation: str | None = None,
    optional_output_tensor: Tensor | None = None,
) -> Tensor:
    return linear(
        input_tensor_a,
        input_tensor_b,
        transpose_a=transpose_a,
        transpose_b=transpose_b,
        memory_config=memory_config,
        dtype=dtype,
        activation=activation,
        optional_output_tensor=optional_output_tensor,
    )


@call("program_config compute_kernel_config", computes=True)
def scaled_dot_product_attention(
    input_tensor_q: Tensor,
    input_tensor_k: Tensor,
    input_tensor_v: Tensor,
    *,
    attn_mask: Tensor | None = None,
    is_causal: bool = True,
    scale: float | None = None,
    memory_config: MemoryConfig | None = None,
) -> Tensor:
    q, k, v = map(tensor, (input_tensor_q, input_tensor_k, input_tensor_v))
    require(all(x.shape.rank == 4 for x in (q, k, v)), "the tensors must have rank 4")
    require(attn_mask is None or not is_causal, "attn_mask needs is_causal=False")
    # Each head of keys and values serves a group of query heads.
    k, v = (exact(*repeating(x, q.shape[1] // x.shape[1], 1)) for x in (k, v))
    scale = q.shape[-1] ** -0.5 if scale is None else scale
    scores = exact(binary("multiply"), exact(_MATMUL, q, _transposed(k)), scale)
    if attn_mask is not None:
        scores = exact(binary("add"), scores, attn_mask)
    if is_causal:
        scores = exact({"name": "where"}, below_diagonal(scores, 0), scores, float("-inf"))
    return result(_MATMUL, [exact_softmax(scores, -1), v], q, memory_config)
