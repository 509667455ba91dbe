"""`ttnn.generic_op`, the one function that runs on the modelled chip."""

import operator
import os
from collections.abc import Iterable, Sequence
from typing import Any

from ttl_tools import foreign, host
from ttl_tools.descriptors import role_of
from ttnn._compute import require, tensor
from ttnn._descriptors import (
    CBDescriptor,
    ComputeConfigDescriptor,
    DataMovementConfigDescriptor,
    KernelDescriptor,
    ProgramDescriptor,
    RuntimeArgs,
)
from ttnn._enums import UnpackToDestMode
from ttnn._geometry import corners
from ttnn._stand_in import call
from ttnn._tensor import Tensor


@foreign.observed
@call()
def generic_op(io_tensors: Sequence[Tensor], program_descriptor: ProgramDescriptor) -> Tensor:
    program = program_descriptor
    require(isinstance(program, ProgramDescriptor), "the program must be a ProgramDescriptor")
    require(len(program.kernels) > 0, "the program has no kernels")
    request = {
        "tensors": [tensor(each)._id for each in io_tensors],
        "kernels": [_kernel(kernel) for kernel in program.kernels],
        "buffers": [_buffer(buffer) for buffer in program.cbs],
        "semaphores": [
            {"id": each.id, "nodes": corners(each.core_ranges), "initial_value": each.initial_value}
            for each in program.semaphores
        ],
    }
    host.request("generic_op", request)
    return io_tensors[-1]


def _words(arguments: Iterable[int]) -> list[int]:
    words = [operator.index(argument) for argument in arguments]
    require(all(0 <= word < 2**32 for word in words), f"{words} are not all unsigned 32-bit words")
    return words


def _kernel(kernel: KernelDescriptor) -> dict[str, Any]:
    path, by_node = foreign.source_path(kernel), kernel.runtime_args
    by_node = by_node.to_list() if isinstance(by_node, RuntimeArgs) else by_node
    original = foreign.original_folders.get(path or "")
    return {
        "source": {"path": os.path.abspath(path)} if path else {"text": kernel.kernel_source},
        "include_dirs": [os.path.abspath(original)] if original else [],
        "nodes": corners(kernel.core_ranges),
        "config": _config(kernel),
        "defines": [[name, str(value)] for name, value in kernel.defines],
        "compile_time_args": _words(kernel.compile_time_args),
        "named_compile_time_args": list(kernel.named_compile_time_args),
        "runtime_args": [[node.x, node.y, _words(words)] for node, words in by_node],
        "common_runtime_args": _words(kernel.common_runtime_args),
    }


def _config(kernel: KernelDescriptor) -> dict[str, Any]:
    config = kernel.config
    if isinstance(config, DataMovementConfigDescriptor):
        processor = config.processor.value
        return {"kind": "data_movement", "processor": processor, "noc": config.noc.value}
    if not isinstance(config, ComputeConfigDescriptor):
        return {"kind": role_of(kernel)}
    modes = enumerate(config.unpack_to_dest_mode)
    return {
        "kind": "compute",
        "fidelity_phases": config.math_fidelity.value,
        "fp32_dest_acc_en": bool(config.fp32_dest_acc_en),
        "dst_full_sync_en": bool(config.dst_full_sync_en),
        "math_approx_mode": bool(config.math_approx_mode),
        "unpack_to_dest_fp32": [i for i, mode in modes if mode != UnpackToDestMode.Default],
    }


def _buffer(buffer: CBDescriptor) -> dict[str, Any]:
    return {
        "total_size": buffer.total_size,
        "nodes": corners(buffer.core_ranges),
        "address": None
        if buffer._tensor is None
        else buffer._tensor.buffer_address() + buffer._offset,
        "formats": [
            {
                "index": page.buffer_index,
                "dtype": page.data_format.name.lower(),
                "page_size": page.page_size,
            }
            for page in buffer.format_descriptors
        ],
    }
