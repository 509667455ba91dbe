"""Metal traces on a card. While one is captured, launches do not run and nothing can be read."""

import functools
from collections import defaultdict
from types import ModuleType
from typing import Any

# The id of each device leads to the trace that it is capturing, and all that it has not released.
_capturing: dict[int, str] = {}
_live: defaultdict[int, set[str]] = defaultdict(set)
_kept: defaultdict[int, list[Any]] = defaultdict(list)


def is_capturing(device: Any) -> bool:
    return bool(_capturing) and device.id() in _capturing


def kept_tensors(device: Any) -> list[Any]:
    """Tensors in this list live until the device's last trace is released."""
    return _kept[device.id()]


@functools.cache
def watch(ttnn: ModuleType) -> None:
    """Wraps the calls that begin, end and release a trace. ttnn 0.69.0 cannot be asked."""
    begin, end, release = ttnn.begin_trace_capture, ttnn.end_trace_capture, ttnn.release_trace

    # Two objects for one trace id are not equal, but their texts are.
    @functools.wraps(begin)
    def begin_trace_capture(mesh_device: Any, **keywords: Any) -> Any:
        trace_id = begin(mesh_device, **keywords)
        _capturing[mesh_device.id()] = str(trace_id)
        _live[mesh_device.id()].add(str(trace_id))
        return trace_id

    @functools.wraps(end)
    def end_trace_capture(mesh_device: Any, trace_id: Any, **keywords: Any) -> None:
        try:
            end(mesh_device, trace_id, **keywords)
        finally:
            _capturing.pop(mesh_device.id(), None)

    @functools.wraps(release)
    def release_trace(mesh_device: Any, trace_id: Any) -> None:
        release(mesh_device, trace_id)
        _live[mesh_device.id()].discard(str(trace_id))
        if not _live[mesh_device.id()]:
            _capturing.pop(mesh_device.id(), None)
            for tensor in _kept.pop(mesh_device.id(), []):
                ttnn.deallocate(tensor)

    vars(ttnn).update(
        begin_trace_capture=begin_trace_capture,
        end_trace_capture=end_trace_capture,
        release_trace=release_trace,
    )
