"""The same values in another place, layout or data type, and the end of a tensor."""

from ttl_tools import host, launcher
from ttnn._compute import COPY, create, result, store
from ttnn._compute import tensor as checked
from ttnn._device import MeshDevice
from ttnn._enums import BLOCK_FORMATS, DataType, Layout
from ttnn._memory import DRAM_MEMORY_CONFIG, MemoryConfig
from ttnn._stand_in import call, request
from ttnn._tensor import Tensor


@call("queue_id")
def to_device(
    tensor: Tensor, device: MeshDevice, memory_config: MemoryConfig | None = None
) -> Tensor:
    if checked(tensor).device() is device:
        return tensor
    return create(COPY, [tensor], tensor.dtype, tensor.layout, device, memory_config)


@call("queue_id")
def from_device(tensor: Tensor, blocking: bool = True) -> Tensor:
    if checked(tensor).device() is None:
        return tensor
    return create(COPY, [tensor], tensor.dtype, tensor.layout)


@call("sub_core_grids", computes=True)
def to_layout(
    tensor: Tensor,
    layout: Layout,
    dtype: DataType | None = None,
    memory_config: MemoryConfig | None = None,
    *,
    pad_value: float = 0.0,
) -> Tensor:
    dtype, memory_config = dtype or checked(tensor).dtype, memory_config or tensor.memory_config()
    if (layout, dtype, memory_config) == (tensor.layout, tensor.dtype, tensor.memory_config()):
        return tensor
    if layout == Layout.ROW_MAJOR and dtype in BLOCK_FORMATS:
        dtype = DataType.BFLOAT16
    return create(COPY, [tensor], dtype, layout, tensor.device(), memory_config, pad_value)


@call("use_multicore sub_core_grids", computes=True)
def tilize(
    input_tensor: Tensor,
    *,
    memory_config: MemoryConfig | None = None,
    dtype: DataType | None = None,
) -> Tensor:
    return to_layout(input_tensor, Layout.TILE, dtype, memory_config)


@call("use_multicore sub_core_grids", computes=True)
def tilize_with_zero_padding(
    input_tensor: Tensor,
    *,
    memory_config: MemoryConfig | None = None,
    output_dtype: DataType | None = None,
) -> Tensor:
    return to_layout(input_tensor, Layout.TILE, output_dtype, memory_config)


@call("use_multicore sub_core_grids", computes=True)
def untilize(input_tensor: Tensor, *, memory_config: MemoryConfig | None = None) -> Tensor:
    return to_layout(input_tensor, Layout.ROW_MAJOR, None, memory_config)


@call(computes=True)
def to_memory_config(
    tensor: Tensor,
    memory_config: MemoryConfig,
    dtype: DataType | None = None,
    output_tensor: Tensor | None = None,
) -> Tensor:
    if output_tensor is not None:
        return store(COPY, [tensor], output_tensor)
    return to_layout(tensor, checked(tensor).layout, dtype, memory_config)


@call("keep_l1_aligned", computes=True)
def interleaved_to_sharded(
    input_tensor: Tensor, sharded_memory_config: MemoryConfig, output_dtype: DataType | None = None
) -> Tensor:
    return to_memory_config(input_tensor, sharded_memory_config, output_dtype)


@call(computes=True)
def sharded_to_interleaved(
    input_tensor: Tensor,
    memory_config: MemoryConfig | None = None,
    output_dtype: DataType | None = None,
) -> Tensor:
    return to_memory_config(input_tensor, memory_config or DRAM_MEMORY_CONFIG, output_dtype)


@call("sub_core_grids", computes=True)
def typecast(
    input_tensor: Tensor,
    dtype: DataType,
    *,
    memory_config: MemoryConfig | None = None,
    output_tensor: Tensor | None = None,
) -> Tensor:
    return result(COPY, [input_tensor], input_tensor, memory_config, output_tensor, dtype, True)


@call()
def to_dtype(tensor: Tensor, dtype: DataType) -> Tensor:
    return typecast(tensor, dtype)


@call("compute_kernel_config", computes=True)
def clone(
    input: Tensor, *, dtype: DataType | None = None, memory_config: MemoryConfig | None = None
) -> Tensor:
    return result(COPY, [input], input, memory_config, dtype=dtype, keeps_shape=True)


@call(computes=True)
def copy(input_a: Tensor, input_b: Tensor) -> Tensor:
    return store(COPY, [checked(input_a)], input_b)


@call("cq_id")
def copy_host_to_device_tensor(host_tensor: Tensor, device_tensor: Tensor) -> None:
    copy(host_tensor, device_tensor)


@call("cq_id")
def copy_device_to_host_tensor(
    device_tensor: Tensor, host_tensor: Tensor, blocking: bool = True
) -> None:
    copy(device_tensor, host_tensor)


@call()
def deallocate(tensor: Tensor, force: bool = True) -> None:
    if checked(tensor).device() is not None and launcher.recording is None and not host.is_gone():
        request("deallocate", tensor=tensor._id, force=force)


@call(computes=True)
def reallocate(tensor: Tensor, memory_config: MemoryConfig | None = None) -> Tensor:
    device, values = checked(tensor).device(), from_device(tensor)
    deallocate(tensor)
    return (
        tensor
        if device is None
        else to_device(values, device, memory_config or tensor.memory_config())
    )


@call(computes=True)
def move(input_tensor: Tensor, *, memory_config: MemoryConfig | None = None) -> Tensor:
    return reallocate(input_tensor, memory_config)


def is_tensor_storage_on_device(tensor: Tensor) -> bool:
    return checked(tensor).device() is not None


def get_memory_config(tensor: Tensor) -> MemoryConfig:
    return checked(tensor).memory_config()


def is_sharded(tensor: Tensor) -> bool:
    return checked(tensor).is_sharded()
