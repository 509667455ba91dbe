"""Compiles and launches operations, with the public API of whichever `ttnn` is in use."""

import contextvars
import json
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from ttl_tools import (
    card,
    descriptors,
    errors,
    host,
    late_checks,
    report,
    settings,
    tensor_facts,
    testing,
)
from ttl_tools.card import build, facts, switches, traces
from ttl_tools.compilations import Compilations, CompiledOperation
from ttl_tools.descriptors import ttnn
from ttl_tools.errors import CallError, TooMuchCode
from ttl_tools.recording import recorded
from ttl_tools.scratch import Scratch, for_trace

# Set during our own call of `generic_op`, which must not be taken for someone else's.
is_launching = contextvars.ContextVar("is_launching", default=False)
# While the stand-in captures a trace, its steps. Launches join them, and do not run.
recording: list[Callable[[], object]] | None = None
# The columns and rows of the last operation that was called.
last_grid: tuple[int, int] | None = None
# What the real ttnn says of a node's kernels together, and of one RISC's.
_TOO_MUCH_CODE = re.compile(
    r"Program size \S+ too large for [^)]*\)|\w+\.elf: .* overflows region.*"
)


NamedTensors = Sequence[tuple[str, Any]]


class Observer:
    """Is told of each launch while the settings are `quiet`."""

    def before_launch(self, tensors: Sequence[Any]) -> None:
        pass

    def after_launch(self, plan: dict[str, Any], tensors: NamedTensors, answer: Any) -> None:
        """`answer` is what `tools/src/host/quiet.rs` gives."""


observers: list[Observer] = []


def device_of(tensors: Sequence[Any]) -> Any:
    if not tensors:
        raise CallError("an operation needs at least one tensor, to know its device")
    if not card.in_use():
        ttnn()._without_device.place(tensors)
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
    probes = now.probes or (None if card.in_use() else "exact")
    return {
        "tensors": [tensor_facts.for_compiler(tensor) for tensor in tensors],
        "target": target,
        "instrumentation": {"mode": now.mode, "probes": probes},
    }


def describe_target(tensors: Sequence[Any]) -> dict[str, Any]:
    device, (columns, rows) = device_of(tensors), device_grid(tensors)
    on_card = card.in_use()
    if on_card:
        # Under plain `python` nothing of ours saw the import of `ttnn`.
        build.check_version(build.imported())
        traces.watch(ttnn())

    def worker(x: int, y: int) -> Any:
        return device.worker_core_from_logical_core(ttnn().CoreCoord(x, y))

    return {
        "arch": _arch(device),
        "l1_free_bytes": descriptors.free_l1(device),
        "device_profiler": not on_card or card.can_record_zones(),
        "noc_trace": settings.is_on(settings.NOC_EVENTS)
        or (not on_card and settings.current().perf_dump),
        "worker_x": [worker(x, 0).x for x in range(columns)],
        "worker_y": [worker(0, y).y for y in range(rows)],
    }


def compile_and_launch(
    request: dict[str, Any],
    tensors: Sequence[Any],
    names: Sequence[str],
    earlier: dict[str, Compilations],
    complete: Callable[[dict[str, Any]], dict[str, Any]],
) -> Any:
    """Compiles, unless `earlier` has the result, to which it is added. Then launches.

    `complete` gives the parts of the request that are worked out only for a compilation.
    """
    global last_grid
    last_grid = request["grid"]
    request = request | describe(tensors)

    def compile_anew(changes: dict[str, Any]) -> CompiledOperation:
        host.flush_output()
        whole = request | complete(request) | changes
        compiled = CompiledOperation(**host.request("compile", whole))
        if card.in_use() and _prints(compiled):
            switches.explain_silence(compiled.plan["operation"])
        return compiled

    key = json.dumps(request | {"target": request["target"] | {"l1_free_bytes": 0}})
    free_l1 = request["target"]["l1_free_bytes"]

    def launch(compiled: CompiledOperation) -> Any:
        return None if _only_compiles() else _launch(compiled, tensors, names)

    # Kernels lie in the logs folder of one run.
    compilations = earlier.setdefault(key + settings.current().run, Compilations())
    return compilations.launch(device_of(tensors), free_l1, compile_anew, launch)


def _only_compiles() -> bool:
    """A report needs a launch. On the emulator that can do no harm, so there the report wins."""
    if not settings.is_on(settings.COMPILE_ONLY):
        return False
    wants_report = settings.current().profiling or report.wanted() is not None
    if wants_report and not card.in_use():
        settings.warn_once(f"{settings.COMPILE_ONLY} is ignored, since a report needs a launch")
        return False
    settings.warn_once(f"{settings.COMPILE_ONLY} is 1, so operations are compiled and not launched")
    return True


def _prints(compiled: CompiledOperation) -> bool:
    files = (Path(compiled.folder, kernel["source"]) for kernel in compiled.plan["kernels"])
    return any(b"DEVICE_PRINT" in file.read_bytes() for file in files)


def _launch(compiled: CompiledOperation, tensors: Sequence[Any], names: Sequence[str]) -> Any:
    """Runs an operation, records it and prints its reports. Returns what `generic_op` does."""
    plan = compiled.plan
    columns, rows = device_grid(tensors)
    if plan["grid"][0] > columns or plan["grid"][1] > rows:
        raise CallError(
            f"{plan['operation']} has a grid of {plan['grid'][0]}x{plan['grid'][1]} nodes, "
            f"and the device one of {columns}x{rows}"
        )
    paths = [os.path.join(compiled.folder, kernel["source"]) for kernel in plan["kernels"]]
    return run(
        compiled, tensors, names, lambda extra: descriptors.program(plan, paths, tensors, extra)
    )


def run(
    compiled: CompiledOperation,
    tensors: Sequence[Any],
    names: Sequence[str],
    make_program: Callable[[list[int]], Any],
) -> Any:
    """`make_program` is given what to append to each kernel's common run-time arguments.

    `names` has the program's word for each tensor, or is empty.
    """
    device = device_of(tensors)
    if recording is not None:
        recording.append(lambda: run(compiled, tensors, names, make_program))
        return tensors[-1]
    if traces.is_capturing(device):
        return _capture(compiled, tensors, make_program)
    for observer in observers:
        observer.before_launch(tensors)
    has_profiler = card.in_use() and settings.is_on(settings.DEVICE_PROFILER)
    name = compiled.plan["operation"]
    call = recorded(f"ttnn.{name}" if name == "generic_op" else name, tensors, {}, is_launch=True)
    with (
        host.lock,
        call as results,
        late_checks.outcomes(device, compiled.plan) as outcomes,
        Scratch(device, compiled.plan) as scratch,
    ):
        own = [*outcomes, *scratch.tensors]
        program = make_program([tensor.buffer_address() for tensor in own])
        host.flush_output()
        if has_profiler:
            # So that the rows of earlier ttnn operations are not taken for this launch's.
            ttnn().ReadDeviceProfiler(device)
        host.request("begin_launch", {"kernels": compiled.name, "tensors": _listed(tensors, names)})
        result = _generic_op([*own, *tensors], program)
        results.append(result)
        if has_profiler:
            ttnn().ReadDeviceProfiler(device)
        ending = {
            "arch": _arch(device),
            "host_ops": list(dict.fromkeys(host.host_ops)),
            "chips": list(device.get_device_ids()),
            "card": facts.describe(device) if card.in_use() else None,
            "test": testing.running,
        }
        host.host_ops.clear()
        answer = host.request("end_launch", ending, scratch.read())
        if answer and not observers:
            testing.reports.append(answer)
        late_checks.raise_first_failure(outcomes, compiled.plan)
    if errors.held_warnings:
        answer["said"] += errors.held_warnings
        errors.held_warnings.clear()
    for observer in observers:
        observer.after_launch(compiled.plan, _named(tensors, names), answer)
    return result


def _capture(
    compiled: CompiledOperation,
    tensors: Sequence[Any],
    make_program: Callable[[list[int]], Any],
) -> Any:
    """Adds a launch to the metal trace that a card is capturing. It leaves no record."""
    if settings.current().profiling:
        settings.warn_once(
            "a metal trace's replays are not profiled on a card, since the device cannot be read "
            "between its launches; the launches outside it, such as the warm-up, are"
        )
    with host.lock:
        host.request("capture_launch", compiled.name)
        device, plan = device_of(tensors), compiled.plan
        scratch = [*late_checks.outcomes_for_trace(device, plan), *for_trace(device, plan)]
        program = make_program([tensor.buffer_address() for tensor in scratch])
        return _generic_op([*scratch, *tensors], program)


def _generic_op(tensors: list[Any], program: Any) -> Any:
    token = is_launching.set(True)
    try:
        # It wants two tensors or more, and returns the last.
        return ttnn().generic_op(tensors if len(tensors) > 1 else tensors * 2, program)
    except RuntimeError as error:
        if found := _TOO_MUCH_CODE.search(str(error)):
            cure = "turn repeated statements into loops"
            raise TooMuchCode(f"tt-metal has no room for the kernels: {found[0]}; {cure}") from None
        raise
    finally:
        is_launching.reset(token)


def _arch(device: Any) -> str:
    return "blackhole" if device.arch() == ttnn().Arch.BLACKHOLE else "wormhole"


def _named(tensors: Sequence[Any], names: Sequence[str]) -> NamedTensors:
    return [(names[at] if names else f"tensor {at}", tensor) for at, tensor in enumerate(tensors)]


def _listed(tensors: Sequence[Any], names: Sequence[str]) -> list[dict[str, Any]]:
    return [tensor_facts.for_record(tensor, name) for name, tensor in _named(tensors, names)]
