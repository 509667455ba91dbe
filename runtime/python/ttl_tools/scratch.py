"""The L1 tensor in which counter probes keep their sums during one launch."""

import array
from collections.abc import Sequence
from typing import Any

from ttl_tools import host
from ttl_tools.card import traces
from ttl_tools.descriptors import free_l1, node_set, ttnn
from ttl_tools.errors import Error

_WORD = 4
# A trace's scratch is rounded up to so many words, so that one serves most operations.
_SHARED_STEP = 2048


class Scratch:
    """One row of words on each node of the grid, for the length of a `with`.

    A plan without counters has no tensor.
    """

    def __init__(self, device: Any, plan: dict[str, Any]) -> None:
        self.tensors: list[Any] = []
        if words := plan["scratch_words"]:
            _check_room(device, plan, words)
            self.tensors.append(allocate(device, plan["grid"], words))

    def read(self) -> bytes:
        """The words of each chip in turn, and within a chip of each node, row by row."""
        words = array.array("I")
        for tensor in self.tensors:
            for part in ttnn().get_device_tensors(tensor):
                for row in part.to_list():
                    words.fromlist(row)
        return words.tobytes()

    def __enter__(self) -> "Scratch":
        return self

    def __exit__(self, *exception: object) -> None:
        if self.tensors and not host.is_gone():
            ttnn().deallocate(self.tensors.pop())


def for_trace(device: Any, plan: dict[str, Any]) -> list[Any]:
    """The scratch of a captured launch. Each replay writes to it, so it lives as the trace does.

    Nothing reads it, and so launches share it.
    """
    words, kept = plan["scratch_words"], traces.kept_tensors(device)
    if not words:
        return []
    large_enough = [tensor for tensor in kept if tensor.shape[1] >= words]
    if large_enough:
        return large_enough[:1]
    rounded = min(-(-words // _SHARED_STEP) * _SHARED_STEP, _check_room(device, plan, words))
    grid = device.compute_with_storage_grid_size()
    kept.append(allocate(device, (grid.x, grid.y), max(words, rounded - rounded % 16)))
    return kept[-1:]


def _check_room(device: Any, plan: dict[str, Any], words: int) -> int:
    """Returns the words that are free beside the plan's buffers."""
    buffers = sum(buffer["total_size"] for buffer in plan["buffers"] if "backing" not in buffer)
    free = free_l1(device)
    if buffers + words * _WORD > free:
        raise Error(
            f"the counters of {plan['operation']} need {words * _WORD} B of L1 on each node "
            f"beside its {buffers} B of dataflow buffers, and {free} B are free; make a buffer "
            "smaller, free an L1 tensor, or use --probes zones or exact"
        )
    return int(free - buffers) // _WORD


def allocate(device: Any, grid: Sequence[int], words: int) -> Any:
    """One row of words on each node of the grid."""
    api = ttnn()
    shards = api.ShardSpec(node_set(grid), [1, words], api.ShardOrientation.ROW_MAJOR)
    memory = api.MemoryConfig(api.TensorMemoryLayout.HEIGHT_SHARDED, api.BufferType.L1, shards)
    shape = api.Shape([grid[0] * grid[1], words])
    return api.allocate_tensor_on_device(shape, api.uint32, api.ROW_MAJOR_LAYOUT, device, memory)
