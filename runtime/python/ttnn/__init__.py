"""A stand-in for Tenstorrent's `ttnn`, whose device is the ttl-tools emulator.

It has only names and parameters that the real one has, so a program that runs here runs there.
`generic_op` runs on the modelled chip; every other function is computed on the host.
"""

import functools as _functools

from ttnn import (
    _attention,
    _caches,
    _conversion,
    _device,
    _elementwise,
    _movement,
    _reduction,
    _reports,
    _stand_in,
    _without_device,
)
from ttnn._activations import UnaryWithParam
from ttnn._caches import fill_cache, update_cache
from ttnn._configs import (
    Conv2dConfig,
    DispatchCoreConfig,
    LayerNormDefaultProgramConfig,
    LayerNormShardedMultiCoreProgramConfig,
    MatmulMultiCoreReuseMultiCast1DProgramConfig,
    MatmulMultiCoreReuseMultiCastDRAMShardedProgramConfig,
    MatmulMultiCoreReuseMultiCastProgramConfig,
    MatmulMultiCoreReuseProgramConfig,
    SDPAProgramConfig,
    WormholeComputeKernelConfig,
    init_device_compute_kernel_config,
)
from ttnn._conversion import from_buffer, from_torch, to_torch
from ttnn._creation import (
    allocate_tensor_on_device,
    arange,
    empty,
    empty_like,
    full,
    full_like,
    ones,
    ones_like,
    rand,
    randn,
    zeros,
    zeros_like,
)
from ttnn._descriptors import (
    CBDescriptor,
    CBFormatDescriptor,
    ComputeConfigDescriptor,
    DataMovementConfigDescriptor,
    KernelDescriptor,
    ProgramDescriptor,
    ReaderConfigDescriptor,
    RuntimeArgs,
    SemaphoreDescriptor,
    TensorAccessorArgs,
    WriterConfigDescriptor,
    cb_descriptor_from_sharded_tensor,
)
from ttnn._device import (
    CreateDevice,
    GetDefaultDevice,
    GetNumAvailableDevices,
    MeshDevice,
    ReadDeviceProfiler,
    SetDefaultDevice,
    close_device,
    close_mesh_device,
    get_arch_name,
    get_device_ids,
    get_fabric_config,
    get_max_worker_l1_unreserved_size,
    manage_device,
    open_device,
    open_mesh_device,
    set_fabric_config,
    synchronize_device,
)
from ttnn._elementwise import (
    celu,
    clamp,
    clip,
    elu,
    fill,
    hardtanh,
    leaky_relu,
    lerp,
    mac,
    plus_one,
    pow,
    relu_max,
    relu_min,
    selu,
    softplus,
    where,
)
from ttnn._enums import (
    NOC,
    Arch,
    BufferType,
    CoreType,
    DataMovementProcessor,
    DataType,
    DispatchCoreAxis,
    DispatchCoreType,
    EmbeddingsType,
    FabricConfig,
    FabricReliabilityMode,
    FabricTensixConfig,
    Layout,
    MathFidelity,
    ShardOrientation,
    ShardStrategy,
    StorageType,
    TensorMemoryLayout,
    ThrottleLevel,
    Topology,
    UnaryOpType,
    UnpackToDestMode,
)
from ttnn._files import as_tensor, dump_tensor, load_tensor
from ttnn._generic_op import generic_op
from ttnn._geometry import (
    TILE_SIZE,
    CoreCoord,
    CoreGrid,
    CoreRange,
    CoreRangeSet,
    MeshShape,
    Shape,
    corerange_to_cores,
    num_cores_to_corerangeset,
    split_work_to_cores,
)
from ttnn._images import avg_pool2d, conv2d, max_pool2d, upsample
from ttnn._indexing import gather, scatter, scatter_add, sort, topk
from ttnn._matmul import linear, matmul, outer
from ttnn._memory import (
    DRAM_MEMORY_CONFIG,
    L1_MEMORY_CONFIG,
    MemoryConfig,
    ShardSpec,
    create_sharded_memory_config,
)
from ttnn._mesh import (
    ConcatMesh2dToTensor,
    ConcatMeshToTensor,
    MeshToTensor,
    ReplicateTensorToMesh,
    ShardTensor2dMesh,
    ShardTensorToMesh,
    TensorToMesh,
    all_gather,
    all_reduce,
    get_device_tensors,
    reduce_scatter,
)
from ttnn._movement import (
    chunk,
    concat,
    embedding,
    expand,
    pad,
    permute,
    repeat,
    repeat_interleave,
    reshape,
    roll,
    slice,
    split,
    squeeze,
    stack,
    transpose,
    tril,
    triu,
    unsqueeze,
    unsqueeze_to_4D,
    view,
)
from ttnn._profiler import tracy_message
from ttnn._reduction import argmax, cumsum, group_norm, prod, softmax
from ttnn._reports import get_memory_view
from ttnn._storage import (
    clone,
    copy,
    copy_device_to_host_tensor,
    copy_host_to_device_tensor,
    deallocate,
    from_device,
    get_memory_config,
    interleaved_to_sharded,
    is_sharded,
    is_tensor_storage_on_device,
    move,
    reallocate,
    sharded_to_interleaved,
    tilize,
    tilize_with_zero_padding,
    to_device,
    to_dtype,
    to_layout,
    to_memory_config,
    typecast,
    untilize,
)
from ttnn._tensor import Tensor, Tile
from ttnn._trace import begin_trace_capture, end_trace_capture, execute_trace, release_trace

globals().update(_elementwise.FUNCTIONS | _reduction.FUNCTIONS)

bfloat16 = DataType.BFLOAT16
bfloat8_b = DataType.BFLOAT8_B
bfloat4_b = DataType.BFLOAT4_B
float32 = DataType.FLOAT32
int32 = DataType.INT32
uint8 = DataType.UINT8
uint16 = DataType.UINT16
uint32 = DataType.UINT32
ROW_MAJOR_LAYOUT = Layout.ROW_MAJOR
TILE_LAYOUT = Layout.TILE

Device = MeshDevice
CloseDevice = close_device
get_num_devices = GetNumPCIeDevices = get_num_pcie_devices = GetNumAvailableDevices
assign = copy

device = _stand_in.submodule(
    "ttnn.device",
    Arch=Arch,
    CloseDevice=CloseDevice,
    CreateDevice=CreateDevice,
    DispatchCoreAxis=DispatchCoreAxis,
    DispatchCoreConfig=DispatchCoreConfig,
    DispatchCoreType=DispatchCoreType,
    GetNumAvailableDevices=GetNumAvailableDevices,
    synchronize_device=synchronize_device,
    open_device=open_device,
    close_device=close_device,
    is_blackhole=_device.is_blackhole,
    is_wormhole_b0=_device.is_wormhole_b0,
    get_max_worker_l1_unreserved_size=get_max_worker_l1_unreserved_size,
)
transformer = _stand_in.submodule(
    "ttnn.transformer",
    concatenate_heads=_attention.concatenate_heads,
    scaled_dot_product_attention=_attention.scaled_dot_product_attention,
    scaled_dot_product_attention_decode=_attention.scaled_dot_product_attention_decode,
)
experimental = _stand_in.submodule(
    "ttnn.experimental",
    nlp_concat_heads=_attention.nlp_concat_heads,
    paged_fill_cache=_caches.paged_fill_cache,
    paged_update_cache=_caches.paged_update_cache,
)
kv_cache = _stand_in.submodule(
    "ttnn.kv_cache",
    fill_cache_for_user_=_caches.fill_cache_for_user_,
    update_cache_for_token_=_caches.update_cache_for_token_,
)
types = _stand_in.submodule(
    "ttnn.types",
    BlackholeComputeKernelConfig=WormholeComputeKernelConfig,
    WormholeComputeKernelConfig=WormholeComputeKernelConfig,
)
# tt-lang asks these how much L1 is free.
_ttnn = _stand_in.submodule(
    "ttnn._ttnn",
    reports=_stand_in.submodule(
        "ttnn._ttnn.reports",
        get_buffer_pages=_reports.get_buffer_pages,
        get_buffers=_reports.get_buffers,
        get_device_info=_reports.get_device_info,
    ),
)

__getattr__ = _functools.partial(_stand_in.missing, "ttnn", globals())
