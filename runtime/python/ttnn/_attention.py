"""Attention, and the joining of its heads."""

import math
from collections.abc import Sequence

from ttnn._caches import positions
from ttnn._compute import COPY, binary, exact, moved, require, result, tensor
from ttnn._creation import counting
from ttnn._matmul import MATMUL, transposed
from ttnn._memory import MemoryConfig
from ttnn._movement import repeating, reshaping, swapping
from ttnn._reduction import exact_softmax
from ttnn._stand_in import call
from ttnn._tensor import Tensor

_HINTS = "program_config compute_kernel_config"


def _attend(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    scale: float | None,
    added: Tensor | None,
    last: Tensor | None,
    window: int | None,
) -> Tensor:
    """Each is (user, head, position, width). `last` has the last key that each query may see."""
    require(all(tensor(x).shape.rank == 4 for x in (q, k, v)), "the tensors must have rank 4")
    require(added is None or last is None, "attn_mask needs is_causal=False")
    require(not window or last is not None, "the emulator's sliding window needs is_causal=True")
    # Each head of keys and values serves a group of query heads.
    k, v = (exact(*repeating(x, q.shape[1] // x.shape[1], 1)) for x in (k, v))
    scale = q.shape[-1] ** -0.5 if scale is None else scale
    scores = exact(binary("multiply"), exact(MATMUL, q, transposed(k)), scale)
    if added is not None:
        scores = exact(binary("add"), scores, added)
    if last is not None:
        age = exact(binary("subtract"), last, exact(counting(0, k.shape[2])))
        for test, limit in [("ge", 0), *([("lt", window)] if window else [])]:
            scores = exact({"name": "where"}, exact(binary(test), age, limit), scores, -math.inf)
    return exact(MATMUL, exact_softmax(scores, -1), v)


@call(_HINTS, computes=True)
def scaled_dot_product_attention(
    input_tensor_q: Tensor,
    input_tensor_k: Tensor,
    input_tensor_v: Tensor,
    *,
    attn_mask: Tensor | None = None,
    is_causal: bool = True,
    scale: float | None = None,
    sliding_window_size: int | None = None,
    memory_config: MemoryConfig | None = None,
) -> Tensor:
    q, k, v = tensor(input_tensor_q), input_tensor_k, input_tensor_v
    rows = q.shape.to_rank(max(4, q.shape.rank))[2]
    last = exact(reshaping([rows, 1]), exact(counting(0, rows))) if is_causal else None
    attended = _attend(q, k, v, scale, attn_mask, last, sliding_window_size)
    return result(COPY, [attended], q, memory_config)


@call(_HINTS, computes=True)
def scaled_dot_product_attention_decode(
    input_tensor_q: Tensor,
    input_tensor_k: Tensor,
    input_tensor_v: Tensor,
    *,
    is_causal: bool = True,
    attn_mask: Tensor | None = None,
    cur_pos: Sequence[int] = (),
    cur_pos_tensor: Tensor | None = None,
    scale: float | None = None,
    sliding_window_size: int | None = None,
    memory_config: MemoryConfig | None = None,
) -> Tensor:
    """Queries and result are (1, user, head, width), and a mask is (user, 1, head, position)."""
    q, k, v = tensor(input_tensor_q), input_tensor_k, input_tensor_v
    require(q.shape.rank == 4 and q.shape[0] == 1, "the queries must be (1, users, heads, width)")
    _, users, heads, width = q.shape
    last = None
    if is_causal:
        last = exact(reshaping([users, 1, 1, 1]), positions(cur_pos, cur_pos_tensor, users))
    if attn_mask is not None:
        attn_mask = exact(swapping(attn_mask, 1, 2), attn_mask)
    queries = exact(reshaping([users, heads, 1, width]), q)
    attended = _attend(queries, k, v, scale, attn_mask, last, sliding_window_size)
    return result(reshaping([1, users, heads, attended.shape[3]]), [attended], q, memory_config)


def _side_by_side(values: Tensor, ones: list[int], memory_config: MemoryConfig | None) -> Tensor:
    require(tensor(values).shape.rank == 4, "the tensor must have rank 4")
    users, heads, rows, width = values.shape
    op = reshaping([users, *ones, rows, heads * width])
    return result(op, [moved(swapping(values, 1, 2), values)], values, memory_config)


@call(computes=True)
def concatenate_heads(input_tensor: Tensor, *, memory_config: MemoryConfig | None = None) -> Tensor:
    return _side_by_side(input_tensor, [], memory_config)


@call(computes=True)
def nlp_concat_heads(input_tensor: Tensor, *, memory_config: MemoryConfig | None = None) -> Tensor:
    return _side_by_side(input_tensor, [1], memory_config)
