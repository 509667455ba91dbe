"""Where a tensor lies on a device."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ttl_tools.errors import CallError
from ttnn._enums import BufferType, ShardOrientation, ShardStrategy, TensorMemoryLayout
from ttnn._geometry import CoreGrid, CoreRangeSet, corners, rectangle
from ttnn._stand_in import call


class ShardSpec:
    def __init__(
        self, grid: CoreRangeSet, shard_shape: Sequence[int], shard_orientation: ShardOrientation
    ) -> None:
        self.grid, self.shape, self.orientation = grid, list(shard_shape), shard_orientation

    def num_cores(self) -> int:
        return self.grid.num_cores()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ShardSpec) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(repr(self))

    def __repr__(self) -> str:
        return f"ShardSpec{{grid={self.grid}, shape={self.shape}, orientation={self.orientation}}}"


@dataclass(frozen=True)
class MemoryConfig:
    memory_layout: TensorMemoryLayout = TensorMemoryLayout.INTERLEAVED
    buffer_type: BufferType = BufferType.DRAM
    shard_spec: ShardSpec | None = None

    @property
    def interleaved(self) -> bool:
        return self.memory_layout == TensorMemoryLayout.INTERLEAVED

    def is_sharded(self) -> bool:
        return not self.interleaved


DRAM_MEMORY_CONFIG = MemoryConfig()
L1_MEMORY_CONFIG = MemoryConfig(buffer_type=BufferType.L1)


def as_request(config: MemoryConfig) -> Any:
    if not isinstance(config, MemoryConfig):
        raise CallError(f"{config!r} is not a ttnn.MemoryConfig")
    if config.interleaved:
        return config.buffer_type.name.lower()
    spec = config.shard_spec
    if spec is None or config.buffer_type != BufferType.L1:
        raise CallError("the emulator shards tensors in L1 only, and by a ShardSpec")
    return {
        "sharded": {
            "strategy": config.memory_layout.name.removesuffix("_SHARDED").lower(),
            "grid": corners(spec.grid),
            "shape": spec.shape,
            "column_major": spec.orientation == ShardOrientation.COL_MAJOR,
        }
    }


@call()
def create_sharded_memory_config(
    shape: Sequence[int],
    core_grid: CoreGrid | CoreRangeSet,
    strategy: ShardStrategy,
    orientation: ShardOrientation | None = None,
    use_height_and_width_as_shard_shape: bool = False,
) -> MemoryConfig:
    orientation = orientation or ShardOrientation.ROW_MAJOR
    order = 1 if orientation == ShardOrientation.ROW_MAJOR else -1
    if use_height_and_width_as_shard_shape:
        shard = list(shape)[-2:][::order]
    elif isinstance(core_grid, CoreRangeSet):
        raise CallError("a CoreRangeSet needs use_height_and_width_as_shard_shape=True")
    else:
        pieces = {
            ShardStrategy.HEIGHT: (core_grid.num_cores, 1),
            ShardStrategy.WIDTH: (1, core_grid.num_cores),
            ShardStrategy.BLOCK: (core_grid.y, core_grid.x)[::order],
        }[strategy]
        whole = math.prod(shape[:-1]), shape[-1]
        if whole[0] % pieces[0] or whole[1] % pieces[1]:
            raise CallError(f"{list(shape)} does not divide into {pieces[0]}x{pieces[1]} shards")
        shard = [whole[0] // pieces[0], whole[1] // pieces[1]]
    nodes = rectangle(core_grid.x, core_grid.y) if isinstance(core_grid, CoreGrid) else core_grid
    layout = TensorMemoryLayout[f"{strategy.name}_SHARDED"]
    return MemoryConfig(layout, BufferType.L1, ShardSpec(nodes, shard, orientation))
