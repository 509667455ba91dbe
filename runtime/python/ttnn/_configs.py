"""Descriptions of how a card is to do its work. The host heeds only what changes a result."""

from dataclasses import dataclass
from typing import Any

from ttnn._enums import (
    DataType,
    Layout,
    MathFidelity,
    TensorMemoryLayout,
    ThrottleLevel,
)
from ttnn._geometry import CoreRangeSet


class DispatchCoreConfig:
    def __init__(
        self, type: Any = None, axis: Any = None, fabric_tensix_config: Any = None
    ) -> None:
        """`ttlc --arch` decides the emulator's grid."""


@dataclass(kw_only=True)
class WormholeComputeKernelConfig:
    math_fidelity: MathFidelity = MathFidelity.LoFi
    math_approx_mode: bool = True
    fp32_dest_acc_en: bool = False
    packer_l1_acc: bool = False
    dst_full_sync_en: bool = False
    throttle_level: Any = ThrottleLevel.NO_THROTTLE


def init_device_compute_kernel_config(
    arch: Any, device_kernel_config: WormholeComputeKernelConfig | None = None, **fields: Any
) -> WormholeComputeKernelConfig:
    return device_kernel_config or WormholeComputeKernelConfig(**fields)


@dataclass(kw_only=True)
class _OnAGrid:
    compute_with_storage_grid_size: Any


@dataclass(kw_only=True)
class SDPAProgramConfig(_OnAGrid):
    q_chunk_size: int
    k_chunk_size: int
    sub_core_grids: CoreRangeSet | None = None
    exp_approx_mode: bool | None = None
    max_cores_per_head_batch: int = 16


@dataclass(kw_only=True)
class _MatmulBlocks:
    in0_block_w: int
    per_core_M: int
    per_core_N: int


@dataclass(kw_only=True)
class MatmulMultiCoreReuseMultiCastDRAMShardedProgramConfig(_MatmulBlocks):
    fused_activation: Any = None


@dataclass(kw_only=True)
class MatmulMultiCoreReuseProgramConfig(_MatmulBlocks, _OnAGrid):
    out_subblock_h: int
    out_subblock_w: int


@dataclass(kw_only=True)
class _MultiCast(MatmulMultiCoreReuseProgramConfig):
    out_block_h: int | None = None
    out_block_w: int | None = None
    fused_activation: Any = None
    fuse_batch: bool = True


@dataclass(kw_only=True)
class MatmulMultiCoreReuseMultiCastProgramConfig(_MultiCast):
    transpose_mcast: bool


@dataclass(kw_only=True)
class MatmulMultiCoreReuseMultiCast1DProgramConfig(_MultiCast):
    mcast_in0: bool
    gather_in0: bool = False
    hop_cores: CoreRangeSet | None = None
    num_global_cb_receivers: int = 1


class LayerNormDefaultProgramConfig:
    def __init__(
        self,
        *,
        legacy_reduction: bool = False,
        legacy_rsqrt: bool = False,
        use_welford: bool = False,
    ) -> None:
        """The real one shows none of these again."""


class LayerNormShardedMultiCoreProgramConfig:
    def __init__(
        self,
        *,
        compute_with_storage_grid_size: Any,
        subblock_w: int,
        block_h: int,
        block_w: int,
        inplace: bool,
        legacy_reduction: bool = False,
        legacy_rsqrt: bool = False,
        use_welford: bool = False,
    ) -> None:
        self._inplace = inplace


@dataclass(kw_only=True)
class Conv2dConfig:
    weights_dtype: DataType | None = None
    activation: Any = None
    deallocate_activation: bool = False
    reallocate_halo_output: bool = True
    config_tensors_in_dram: bool = False
    act_block_h_override: int = 0
    act_block_w_div: int = 1
    reshard_if_not_optimal: bool = False
    override_sharding_config: bool = False
    shard_layout: TensorMemoryLayout | None = None
    core_grid: CoreRangeSet | None = None
    transpose_shards: bool = False
    output_layout: Layout = Layout.TILE
    enable_act_double_buffer: bool = False
    enable_weights_double_buffer: bool = False
    full_inner_dim: bool = False
    enable_kernel_stride_folding: bool | None = None
    enable_activation_reuse: bool = False
    force_split_reader: bool | None = None
    override_output_sharding_config: bool = False
