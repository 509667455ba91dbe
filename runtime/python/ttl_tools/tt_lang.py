"""Profiles the code of tt-lang's own compiler, through its public switches and `generic_op`."""

import atexit
import hashlib
import importlib.abc
import inspect
import json
import linecache
import os
import re
import shutil
import sys
import tempfile
import time
import traceback
from collections.abc import Sequence
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from ttl_tools import descriptors, foreign, host, launcher, settings
from ttl_tools.compilations import Compilations, CompiledOperation
from ttl_tools.errors import Error, is_our_file

_FINAL_MLIR = "TTLANG_FINAL_MLIR"
_KERNEL_FILE = re.compile(r"ttlang_kernel_(\w+)_[0-9a-f]{8}\.cpp")
_TRIES_TO_READ = 20

# A hit in tt-lang's cache writes no MLIR, so each module is kept: by the operation, since two may
# have the same C++ for different lines, and by the kernels' files, whose names hash their text.
_modules: dict[tuple[CodeType | None, tuple[str, ...]], str] = {}
_instrumented: dict[tuple[str, str, str], Compilations] = {}
# When the module that was last read was written.
_last_written: int | None = None


def prepare() -> None:
    _take_over_switches()
    sys.meta_path.insert(0, _BeforeImportOfTtl())


class _BeforeImportOfTtl(importlib.abc.MetaPathFinder):
    """Finds nothing. It is there for the switches that the program itself has set by then."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> None:
        if name == "ttl":
            _take_over_switches()


def _take_over_switches() -> None:
    settings.withdraw_switches()
    if settings.current().needs_tt_langs_mlir or _program_names_us():
        ask_for_mlir()


def _program_names_us() -> bool:
    """It may then launch an operation once, and again inside `ttl_tools.profile()`."""
    files = {frame.f_code.co_filename for frame, _ in traceback.walk_stack(sys._getframe())}
    lines = (line for file in files if not is_our_file(file) for line in linecache.getlines(file))
    return any(re.match(r"\s*(import|from) .*\bttl_tools\b", line) for line in lines)


def ask_for_mlir() -> None:
    settings.withdraw_switches()
    os.environ["TTLANG_DEBUG_LOCATIONS"] = "1"
    if not os.environ.get(_FINAL_MLIR):
        folder, owner = tempfile.mkdtemp(prefix="ttlc-"), os.getpid()
        atexit.register(lambda: shutil.rmtree(folder) if os.getpid() == owner else None)
        os.environ[_FINAL_MLIR] = os.path.join(folder, "final.mlir")


def has_compiled(program: Any) -> bool:
    return all(_thread_name(kernel) for kernel in program.kernels)


def _thread_name(kernel: Any) -> str | None:
    match = _KERNEL_FILE.fullmatch(os.path.basename(foreign.source_path(kernel) or ""))
    return match[1] if match else None


def launch(tensors: Sequence[Any], program: Any) -> Any:
    operation = _running_operation()
    name = operation.co_name if operation else "generic_op"
    parameters = operation.co_varnames[: operation.co_argcount] if operation else ()
    names = parameters if len(parameters) == len(tensors) else ()
    paths = tuple(kernel.kernel_source for kernel in program.kernels)
    if (operation, paths) not in _modules and (fresh := _read_final_mlir()):
        _modules[operation, paths] = fresh
    if not settings.current().needs_tt_langs_mlir:
        return foreign.launch_as_written(tensors, program, name, names)

    if (operation, paths) not in _modules:
        raise Error(
            f"tt-lang has not written its final MLIR for {name}, so its code cannot be profiled; "
            "run the program with ttlc, turn profiling on before the operation is first called, "
            f"and keep {_FINAL_MLIR}"
        )
    module = _modules[operation, paths]
    files = [f"{_thread_name(kernel)}.cpp" for kernel in program.kernels]
    facts = launcher.describe(tensors) | {"plan": descriptors.plan_of(name, program, files)}
    # The free L1 changes from call to call, and the launcher checks it each time.
    key = module, json.dumps(facts | {"target": facts["target"] | {"l1_free_bytes": 0}})

    def instrument(changes: dict[str, Any]) -> CompiledOperation:
        theirs = [[file, _read_kernel(path)] for file, path in zip(files, paths, strict=True)]
        host.flush_output()
        answer = host.request("instrument", facts | changes | {"module": module, "files": theirs})
        return CompiledOperation(**answer)

    def launch_compiled(compiled: CompiledOperation) -> Any:
        return foreign.launch_copies(compiled, tensors, names, program)

    earlier = _instrumented.setdefault((*key, settings.current().run), Compilations())
    return earlier.launch(launcher.device_of(tensors), 0, instrument, launch_compiled)


def _read_kernel(path: str) -> str:
    """Another process, such as a tuner's candidate, may be writing the same file anew."""
    for _ in range(_TRIES_TO_READ):
        text = Path(path).read_text()
        if hashlib.md5(text.encode(), usedforsecurity=False).hexdigest()[:8] in path:
            break
        time.sleep(0.01)
    return text


def _read_final_mlir() -> str | None:
    """None unless tt-lang has written one since the last, which is another operation's."""
    global _last_written
    try:
        file = Path(os.environ[_FINAL_MLIR])
        before, _last_written = _last_written, file.stat().st_mtime_ns
        return file.read_text() if before != _last_written else None
    except (KeyError, OSError):
        return None


def _running_operation() -> CodeType | None:
    """The program's function that tt-lang is launching: the one that its nearest caller wraps.

    Without it, operations are only told apart by their C++.
    """
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_globals.get("__package__") == "ttl":
            for name in frame.f_code.co_freevars:
                held = frame.f_locals.get(name)
                if inspect.isfunction(held) and name != "grid":
                    return held.__code__
    return None
