"""Compiles and launches operations, with the public API of whichever `ttnn` is in use."""

import contextvars
import os
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ttl_tools import card, descriptors, host, settings
from ttl_tools.descriptors import ttnn
from ttl_tools.errors import CallError
from ttl_tools.recording import recorded
from ttl_tools.scratch import Scratch

# Set during our own call of `generic_op`, which must not be taken for someone else's.
is_launching = contextvars.ContextVar("is_launching", default=False)
# While the stand-in captures a trace, its steps. Launches join them, and do not run.
recording: list[Callable[[], object]] | None = None


class CompiledOperation(NamedTuple):
    """A folder of kernels in the logs folder."""

    name: str  # relative to the logs folder
    folder: str
    plan: dict[str, Any]  # its launch.json


def device_of(tensors: Sequence[Any]) -> Any:
    if not tensors:
        raise CallError("an operation needs at least one tensor, to know its device")
    for index, tensor in enumerate(tensors):
        if tensor.device() is None:
            raise CallError(
                f"tensor {index} is on the host; make it with device=..., or use ttnn.to_device"
            )
    return tensors[0].device()


def device_grid(tensors: Sequence[Any]) -> tuple[int, int]:
    """The columns and rows of nodes on the tensors' device."""
    size = device_of(tensors).compute_with_storage_grid_size()
    return size.x, size.y


def describe(tensors: Sequence[Any]) -> dict[str, Any]:
    """All that a compilation depends on beside the operation itself."""
    target, now = describe_target(tensors), settings.current()
    return {
        "tensors": [_describe_tensor(tensor) for tensor in tensors],
        "target": target,
        "instrumentation": {"mode": now.mode, "probes": now.probes},
    }


def describe_target(tensors: Sequence[Any]) -> dict[str, Any]:
    device, (columns, rows) = device_of(tensors), device_grid(tensors)
    on_card = card.in_use()

    def worker(x: int, y: int) -> Any:
        return device.worker_core_from_logical_core(ttnn().CoreCoord(x, y))

    return {
        "arch": _arch(device),
        "l1_free_bytes": descriptors.free_l1(device),
        "device_profiler": not on_card or card.can_record_zones(),
        "noc_trace": settings.is_on(settings.NOC_EVENTS)
        or (not on_card and settings.current().perf_dump),
        "emulated": not on_card,
        "worker_x": [worker(x, 0).x for x in range(columns)],
        "worker_y": [worker(0, y).y for y in range(rows)],
    }


def compile_operation(request: dict[str, Any], tensors: Sequence[Any]) -> CompiledOperation:
    host.flush_output()
    return CompiledOperation(**host.request("compile", request | describe(tensors)))


def launch(compiled: CompiledOperation, tensors: Sequence[Any]) -> Any:
    """Runs an operation, records it and prints its reports. Returns what `generic_op` does."""
    plan = compiled.plan
    columns, rows = device_grid(tensors)
    if plan["grid"][0] > columns or plan["grid"][1] > rows:
        raise CallError(
            f"{plan['operation']} has a grid of {plan['grid'][0]}x{plan['grid'][1]} nodes, "
            f"and the device one of {columns}x{rows}"
        )
    paths = [os.path.join(compiled.folder, kernel["source"]) for kernel in plan["kernels"]]
    return run(compiled, tensors, lambda extra: descriptors.program(plan, paths, tensors, extra))


def run(
    compiled: CompiledOperation,
    tensors: Sequence[Any],
    make_program: Callable[[list[int]], Any],
) -> Any:
    """`make_program` is given what to append to each kernel's common run-time arguments."""
    device = device_of(tensors)
    if recording is not None:
        recording.append(lambda: run(compiled, tensors, make_program))
        return tensors[-1]
    has_profiler = card.in_use() and settings.is_on(settings.DEVICE_PROFILER)
    name = compiled.plan["operation"]
    call = recorded(f"ttnn.{name}" if name == "generic_op" else name, tensors, {}, is_launch=True)
    with host.lock, call as results, Scratch(device, compiled.plan) as scratch:
        program = make_program([tensor.buffer_address() for tensor in scratch.tensors])
        host.flush_output()
        if has_profiler:
            # So that the rows of earlier ttnn operations are not taken for this launch's.
            ttnn().ReadDeviceProfiler(device)
        host.request("begin_launch", compiled.name)
        # `generic_op` wants two tensors or more, and returns the last.
        inputs = [*scratch.tensors, *tensors]
        token = is_launching.set(True)
        try:
            result = ttnn().generic_op(inputs if len(inputs) > 1 else inputs * 2, program)
        finally:
            is_launching.reset(token)
        results.append(result)
        if has_profiler:
            ttnn().ReadDeviceProfiler(device)
        ending = {
            "arch": _arch(device),
            "host_ops": list(dict.fromkeys(host.host_ops)),
            "chips": list(device.get_device_ids()),
        }
        host.host_ops.clear()
        host.request("end_launch", ending, scratch.read())
    return result


def _arch(device: Any) -> str:
    return "blackhole" if device.arch() == ttnn().Arch.BLACKHOLE else "wormhole"


def _describe_tensor(tensor: Any) -> dict[str, Any]:
    in_dram = tensor.memory_config().buffer_type == ttnn().BufferType.DRAM
    return {
        "shape": list(tensor.shape),
        "dtype": tensor.dtype.name.lower(),
        "layout": "tile" if tensor.layout == ttnn().TILE_LAYOUT else "row_major",
        "memory": "dram" if in_dram else "l1",
        "accessor_args": list(ttnn().TensorAccessorArgs(tensor).get_compile_time_args()),
    }
