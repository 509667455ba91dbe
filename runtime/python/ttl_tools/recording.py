"""Tells the `ttlc` process of each call that belongs in the memory report."""

import contextlib
import contextvars
import linecache
import sys
import time
import traceback
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ttl_tools import errors, host, report
from ttl_tools.descriptors import ttnn

# A launch calls `ttnn` for its counters, which are not the program's.
_inside = contextvars.ContextVar("inside_a_recorded_call", default=False)
_LONGEST_ARGUMENT = 500


@contextlib.contextmanager
def recorded(
    name: str,
    arguments: Sequence[Any],
    keywords: Mapping[str, Any],
    *,
    computes: bool = False,
    is_launch: bool = False,
) -> Iterator[list[Any]]:
    """Records the call in its body, which appends its result to the list that it is given."""
    results: list[Any] = []
    # A trace's launches are recorded one by one, when it is executed.
    if report.wanted() is None or _inside.get() or name == "ttnn.execute_trace" or host.is_gone():
        yield results
        return
    named = [*enumerate(arguments), *keywords.items()]
    call: dict[str, Any] = {
        "name": name,
        "arguments": [[str(key), _text(value)] for key, value in named],
        "inputs": [_describe(tensor) for tensor in _tensors([value for _, value in named])],
        "error": None,
        "is_launch": is_launch,
    }
    with host.lock:
        host.request("begin_call", None)
        token, start = _inside.set(True), time.perf_counter()
        try:
            yield results
        except errors.TooMuchCode:
            # Nothing ran, and the launch may be tried again with smaller probes.
            call["inputs"] = []
            raise
        except Exception as error:
            call["error"] = [type(error).__name__, str(error)]
            raise
        finally:
            _inside.reset(token)
            call["host_seconds"] = time.perf_counter() - start
            call["outputs"] = [_describe(tensor) for tensor in _tensors(results)]
            call["computed_on_host"] = computes and any(each["place"] for each in call["outputs"])
            if (call["inputs"] or call["outputs"] or call["error"]) and not host.is_gone():
                host.request("end_call", call | {"stack": _stack()})


def _tensors(values: Sequence[Any]) -> Iterator[Any]:
    for value in values:
        if isinstance(value, ttnn().Tensor):
            yield value
        elif isinstance(value, list | tuple) and value and isinstance(value[0], ttnn().Tensor):
            yield from _tensors(value)


def _describe(tensor: Any) -> dict[str, Any]:
    """Asks the handle alone, since the tensor may have been deallocated."""
    place = None
    if tensor._device is not None:
        place = {
            "device": tensor._device.get_device_ids()[0],
            "address": tensor._described["address"],
            "config": _memory_config(tensor._memory_config),
        }
    return {
        "id": tensor._id,
        "shape": list(tensor.shape),
        "dtype": tensor.dtype.name,
        "layout": tensor.layout.name,
        "place": place,
    }


def _memory_config(config: Any) -> dict[str, Any]:
    spec, shard_spec = config.shard_spec, None
    if spec is not None:
        shard_spec = {
            "grid": [
                {"start": _core(each.start), "end": _core(each.end)} for each in spec.grid.ranges()
            ],
            "shape": list(spec.shape),
            "column_major": spec.orientation.name == "COL_MAJOR",
        }
    return {
        "memory": config.buffer_type.name.lower(),
        "layout": config.memory_layout.name.lower(),
        "shard_spec": shard_spec,
    }


def _core(core: Any) -> dict[str, int]:
    return {"x": core.x, "y": core.y}


def _text(value: Any) -> str:
    """Never a tensor's values, which may be many and slow to fetch."""
    if hasattr(type(value), "shape") and hasattr(type(value), "dtype"):
        package = type(value).__module__.partition(".")[0]
        return f"{package}.{type(value).__name__}(shape={list(value.shape)}, dtype={value.dtype})"
    if isinstance(value, list | tuple):
        shown = [_text(item) for item in value[:8]] + ["..."] * (len(value) > 8)
        return f"[{', '.join(shown)}]"
    return repr(value)[:_LONGEST_ARGUMENT]


def _stack() -> list[dict[str, Any]]:
    """The program's own frames, the innermost first."""
    frames = []
    for frame, line in traceback.walk_stack(sys._getframe()):
        file = frame.f_code.co_filename
        is_plumbing = frame.f_globals.get("__name__") in ("contextlib", "runpy")
        if not is_plumbing and not errors.is_our_file(file):
            code = linecache.getline(file, line).strip()
            function = frame.f_code.co_name
            frames.append({"file": file, "line": line, "function": function, "code": code})
    return frames
