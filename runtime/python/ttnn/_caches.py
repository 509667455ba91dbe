"""Writing a model's keys and values into their cache, in place.

A cache has the dimensions (user, head, position, width). In a paged one, a block of positions
takes the user's place. Positions stay in tensors, so that a trace reads them anew at each replay.
"""

from collections.abc import Sequence
from typing import Any

from ttnn._compute import COPY, Operand, binary, create, moved, require, store, tensor
from ttnn._conversion import from_list
from ttnn._creation import counting
from ttnn._enums import DataType
from ttnn._movement import part, reshaping
from ttnn._stand_in import call
from ttnn._tensor import Tensor


def _integers(op: dict[str, Any], *operands: Operand) -> Tensor:
    return create(op, operands, DataType.INT32)


def _row(count: int) -> Tensor:
    return _integers(counting(0, count))


def _column(values: Tensor) -> Tensor:
    return _integers(reshaping([values.logical_volume(), 1]), values)


def positions(listed: Sequence[int], held: Tensor | None, users: int) -> Tensor:
    """A column with each user's position, from a list or a tensor. -1 stands for none."""
    if held is None:
        held = from_list(listed, [len(listed)], DataType.INT32, None)
    count = tensor(held).logical_volume()
    require(count == users, f"there are {count} positions for {users} users")
    return _column(_integers(COPY, held))


def _check(cache: Tensor, new: Tensor) -> None:
    fits = tensor(cache).shape.rank == tensor(new).shape.rank == 4 and new.shape[0] == 1
    require(fits, f"an input of {new.shape} does not fit a cache of {cache.shape}")


def _put(cache: Tensor, rows: Tensor, *coordinates: Operand) -> Tensor:
    return store({"name": "put_rows"}, [cache, rows, *coordinates], cache)


@call("compute_kernel_config", computes=True)
def update_cache(cache: Tensor, input: Tensor, update_idx: int, *, batch_offset: int = 0) -> Tensor:
    """`input` is (1, head, user, width), with the users from `batch_offset` on."""
    _check(cache, input)
    require(update_idx >= 0, f"there is no position {update_idx}")
    rows = part(input, 2, batch_offset, batch_offset + cache.shape[0])
    return _put(cache, rows, _row(cache.shape[0]), _column(_row(cache.shape[1])), update_idx)


@call(computes=True)
def update_cache_for_token_(
    cache: Tensor,
    input: Tensor,
    update_index: int,
    batch_offset: int = 0,
    compute_kernel_config: Any = None,
) -> Tensor:
    return update_cache(cache, input, update_index, batch_offset=batch_offset)


@call(computes=True)
def fill_cache(cache_tensor: Tensor, input_tensor: Tensor, batch_idx: int) -> Tensor:
    """`input_tensor` is (1, head, position, width), and starts at position 0."""
    _check(cache_tensor, input_tensor)
    require(batch_idx >= 0, f"there is no user {batch_idx}")
    heads, places = _column(_row(cache_tensor.shape[1])), _row(input_tensor.shape[2])
    return _put(cache_tensor, input_tensor, batch_idx, heads, places)


@call(computes=True)
def fill_cache_for_user_(cache: Tensor, input: Tensor, batch_index: int) -> Tensor:
    return fill_cache(cache, input, batch_index)


def _in_blocks(cache: Tensor, page_table: Tensor, places: Tensor) -> tuple[Tensor, Tensor]:
    """The block of each place, and the place in it. `places` has a row for each of the table's."""
    require(tensor(page_table).shape.rank == 2, "the page table must have a row for each user")
    entries = _integers(binary("divide"), _integers(binary("maximum"), places, 0), cache.shape[2])
    blocks = moved({"name": "gather", "dim": 1}, page_table, entries)
    return blocks, _integers(binary("fmod"), places, cache.shape[2])


@call("compute_kernel_config", computes=True)
def paged_update_cache(
    cache_tensor: Tensor,
    input_tensor: Tensor,
    *,
    update_idxs: Sequence[int] = (),
    update_idxs_tensor: Tensor | None = None,
    share_cache: bool | None = None,
    page_table: Tensor | None = None,
    batch_offset: int = 0,
) -> Tensor:
    """`input_tensor` is (1, user, head, width), and may have more heads than the cache."""
    _check(cache_tensor, input_tensor)
    require(batch_offset == 0, "batch_offset must be 0")
    users, heads = input_tensor.shape[1], cache_tensor.shape[1]
    places = positions(update_idxs, update_idxs_tensor, users)
    owners: Operand = 0 if share_cache else _column(_row(users))
    if page_table is not None:
        owners, places = _in_blocks(cache_tensor, page_table, places)
    return _put(cache_tensor, part(input_tensor, 2, 0, heads), owners, _row(heads), places)


@call("compute_kernel_config", computes=True)
def paged_fill_cache(
    cache_tensor: Tensor,
    input_tensor: Tensor,
    page_table: Tensor,
    *,
    batch_idx_tensor: Tensor | None = None,
    batch_idx: int = 0,
) -> Tensor:
    _check(cache_tensor, input_tensor)
    user = batch_idx if batch_idx_tensor is None else batch_idx_tensor
    table = moved({"name": "take", "dim": 0}, page_table, user)
    count = input_tensor.shape[2]
    places = _integers(reshaping([1, count]), _row(count))
    blocks, places = _in_blocks(cache_tensor, table, places)
    return _put(cache_tensor, input_tensor, blocks, _column(_row(cache_tensor.shape[1])), places)
