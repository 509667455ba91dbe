"""Metal traces: calls that are recorded once and run again and again.

A trace keeps every tensor that it uses, where a card would reuse their memory.
"""

import itertools
from collections.abc import Callable

from ttl_tools import launcher
from ttnn._compute import require
from ttnn._device import MeshDevice
from ttnn._stand_in import call

_ids = itertools.count()
_traces: dict[int, list[Callable[[], object]]] = {}


@call("cq_id")
def begin_trace_capture(mesh_device: MeshDevice) -> int:
    require(launcher.recording is None, "a trace is already being captured")
    trace_id = next(_ids)
    launcher.recording = _traces[trace_id] = []
    return trace_id


@call("cq_id")
def end_trace_capture(mesh_device: MeshDevice, trace_id: int) -> None:
    require(launcher.recording is _traces.get(trace_id, []), "that trace is not being captured")
    launcher.recording = None


@call("cq_id blocking")
def execute_trace(mesh_device: MeshDevice, trace_id: int) -> None:
    require(trace_id in _traces, "there is no such trace")
    require(launcher.recording is None, "a trace is being captured")
    for step in _traces[trace_id]:
        step()


@call()
def release_trace(mesh_device: MeshDevice, trace_id: int) -> None:
    _traces.pop(trace_id, None)
