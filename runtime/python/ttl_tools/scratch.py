"""The L1 tensor in which counter probes keep their sums during one launch."""

import array
from typing import Any

from ttl_tools import host
from ttl_tools.descriptors import free_l1, node_set, ttnn
from ttl_tools.errors import Error

_WORD = 4


class Scratch:
    """One row of words on each node of the grid, for the length of a `with`.

    A plan without counters has no tensor.
    """

    def __init__(self, device: Any, plan: dict[str, Any]) -> None:
        self.tensors: list[Any] = []
        words = plan["scratch_words"]
        if not words:
            return
        buffers, free = sum(buffer["total_size"] for buffer in plan["buffers"]), free_l1(device)
        if buffers + words * _WORD > free:
            raise Error(
                f"the counters of {plan['operation']} need {words * _WORD} B of L1 on each node "
                f"beside its {buffers} B of dataflow buffers, and {free} B are free; make a buffer "
                "smaller, free an L1 tensor, or use --probes zones or exact"
            )
        grid, api = plan["grid"], ttnn()
        shards = api.ShardSpec(node_set(grid), [1, words], api.ShardOrientation.ROW_MAJOR)
        memory = api.MemoryConfig(api.TensorMemoryLayout.HEIGHT_SHARDED, api.BufferType.L1, shards)
        shape = api.Shape([grid[0] * grid[1], words])
        self.tensors.append(
            api.allocate_tensor_on_device(shape, api.uint32, api.ROW_MAJOR_LAYOUT, device, memory)
        )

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
