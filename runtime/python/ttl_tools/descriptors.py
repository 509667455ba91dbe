"""Turns a launch plan (launch.json) into the `ProgramDescriptor` of `ttnn.generic_op`."""

import importlib
from collections.abc import Sequence
from typing import Any

# Blackhole's number of buffers. tt-metal wants at least the chip's in `unpack_to_dest_mode`.
_MOST_BUFFERS = 64
_PLAN_VERSION = 1


def ttnn() -> Any:
    """The real `ttnn` or the stand-in, which imports this package and so is imported late."""
    return importlib.import_module("ttnn")


def node_set(grid: Sequence[int]) -> Any:
    """The nodes of so many columns and rows, from (0, 0)."""
    corners = ttnn().CoreCoord(0, 0), ttnn().CoreCoord(grid[0] - 1, grid[1] - 1)
    return ttnn().CoreRangeSet([ttnn().CoreRange(*corners)])


def free_l1(device: Any) -> int:
    """The most bytes that circular buffers can take on a node."""
    view = ttnn().get_memory_view(device, ttnn().BufferType.L1)
    return int(view.largest_contiguous_bytes_free_per_bank)


def program(
    plan: dict[str, Any], paths: Sequence[str], tensors: Sequence[Any], extra_arguments: list[int]
) -> Any:
    nodes = node_set(plan["grid"])
    kernels = [
        ttnn().KernelDescriptor(
            kernel_source=path,
            core_ranges=nodes,
            compile_time_args=kernel["compile_time_args"],
            common_runtime_args=[tensors[index].buffer_address() for index in kernel["tensors"]]
            + extra_arguments,
            config=_config(kernel["role"], plan["compute"]),
        )
        for kernel, path in zip(plan["kernels"], paths, strict=True)
    ]
    semaphores = [
        ttnn().SemaphoreDescriptor(number, core_ranges=nodes, initial_value=0)
        for number in range(plan["semaphores"])
    ]
    buffers = [_buffer(buffer, nodes, tensors) for buffer in plan["buffers"]]
    return ttnn().ProgramDescriptor(kernels=kernels, semaphores=semaphores, cbs=buffers)


def _config(role: str, compute: dict[str, Any]) -> Any:
    if role == "reader":
        return ttnn().ReaderConfigDescriptor()
    if role == "writer":
        return ttnn().WriterConfigDescriptor()
    config = ttnn().ComputeConfigDescriptor(
        math_fidelity=getattr(ttnn().MathFidelity, compute["math_fidelity"]),
        fp32_dest_acc_en=compute["fp32_dest_acc_en"],
        dst_full_sync_en=compute["dst_full_sync_en"],
    )
    mode, in_fp32 = ttnn().UnpackToDestMode, compute["unpack_to_dest_fp32"]
    for index in range(_MOST_BUFFERS if in_fp32 else 0):
        config.unpack_to_dest_mode.append(
            mode.UnpackToDestFp32 if index in in_fp32 else mode.Default
        )
    return config


def _buffer(buffer: dict[str, Any], nodes: Any, tensors: Sequence[Any]) -> Any:
    if backing := buffer.get("backing"):
        return ttnn().cb_descriptor_from_sharded_tensor(
            buffer["index"],
            tensors[backing["tensor"]],
            address_offset=backing["offset"],
            total_size=buffer["total_size"],
            core_ranges=nodes,
        )
    page = ttnn().CBFormatDescriptor(
        buffer_index=buffer["index"],
        data_format=getattr(ttnn(), buffer["dtype"]),
        page_size=buffer["page_size"],
    )
    return ttnn().CBDescriptor(
        total_size=buffer["total_size"], core_ranges=nodes, format_descriptors=[page]
    )


def plan_of(operation: str, descriptor: Any, file_names: Sequence[str]) -> dict[str, Any]:
    """The plan of a program that someone else has described. Its tensors are not known."""
    boxes = [kernel.core_ranges.bounding_box().end for kernel in descriptor.kernels]
    compute = next(
        (kernel.config for kernel in descriptor.kernels if role_of(kernel) == "compute"),
        ttnn().ComputeConfigDescriptor(),
    )
    fp32 = ttnn().UnpackToDestMode.UnpackToDestFp32
    return {
        "version": _PLAN_VERSION,
        "operation": operation,
        "grid": [1 + max(end.x for end in boxes), 1 + max(end.y for end in boxes)],
        "kernels": [
            {
                "source": name,
                "role": role_of(kernel),
                "compile_time_args": list(kernel.compile_time_args),
                "tensors": [],
            }
            for kernel, name in zip(descriptor.kernels, file_names, strict=True)
        ],
        "buffers": [
            {
                "index": page.buffer_index,
                "dtype": _dtype_name(page),
                "page_size": page.page_size,
                "total_size": buffer.total_size,
            }
            for buffer in descriptor.cbs
            for page in buffer.format_descriptors
        ],
        "semaphores": len(descriptor.semaphores),
        "compute": {
            "math_fidelity": compute.math_fidelity.name,
            "fp32_dest_acc_en": bool(compute.fp32_dest_acc_en),
            "dst_full_sync_en": bool(compute.dst_full_sync_en),
            "unpack_to_dest_fp32": [
                index for index, mode in enumerate(compute.unpack_to_dest_mode) if mode == fp32
            ],
        },
        "scratch_words": None,
    }


# The numbers of tt-metal's `DataFormat`, which is all that the real descriptor gives back.
DATA_FORMATS = {
    0: "float32",
    5: "bfloat16",
    6: "bfloat8_b",
    7: "bfloat4_b",
    8: "int32",
    9: "uint16",
    24: "uint32",
    30: "uint8",
}


def _dtype_name(page: Any) -> str:
    return DATA_FORMATS.get(page.data_format_as_uint8, "unknown")


def role_of(kernel: Any) -> str:
    config = kernel.config
    if isinstance(config, ttnn().ComputeConfigDescriptor):
        return "compute"
    on_brisc = getattr(config, "processor", None) == ttnn().DataMovementProcessor.RISCV_0
    return "writer" if on_brisc or isinstance(config, ttnn().WriterConfigDescriptor) else "reader"
