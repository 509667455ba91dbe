"""Calls of `ttnn.generic_op` that are not ours: tt-lang's, and those with hand-written kernels."""

import functools
import json
import os
import re
from collections.abc import Callable, Sequence
from typing import Any

from ttl_tools import card, descriptors, host, launcher, settings
from ttl_tools.compilations import CompiledOperation
from ttl_tools.descriptors import ttnn
from ttl_tools.errors import CallError

_adopted: dict[str, CompiledOperation] = {}
# The folder that each copy of a kernel came from, where its own headers are.
original_folders: dict[str, str] = {}


def observed(generic_op: Callable[..., Any]) -> Callable[..., Any]:
    """`generic_op`, with each launch recorded and reported."""

    if getattr(generic_op, "is_observed", False):
        return generic_op

    @functools.wraps(generic_op)
    def observing(*arguments: Any, **keywords: Any) -> Any:
        by_name = [keywords[key] for key in ("io_tensors", "program_descriptor") if key in keywords]
        given = [*arguments, *by_name]
        is_program = len(given) == 2 and isinstance(given[1], ttnn().ProgramDescriptor)
        if launcher.is_launching.get() or not is_program or not given[1].kernels:
            return generic_op(*arguments, **keywords)
        from ttl_tools import tt_lang

        tensors, program = list(given[0]), given[1]
        if tt_lang.has_compiled(program):
            return tt_lang.launch(tensors, program)
        return launch_as_written(tensors, program)

    vars(observing)["is_observed"] = True
    return observing


def launch_as_written(
    tensors: Sequence[Any], program: Any, operation: str = "generic_op", names: Sequence[str] = ()
) -> Any:
    """Launches kernels that we have not compiled. They get no probes but `exact`."""
    sources = [read_source(kernel) for kernel in program.kernels]
    plan = descriptors.plan_of(operation, program, _file_names(sources))
    exact = _wants_exact(plan)
    request = {"plan": plan, "sources": sources, "exact": exact}
    key = json.dumps(request) + settings.current().run
    if key not in _adopted:
        _adopted[key] = CompiledOperation(**host.request("adopt", request))
    compiled = _adopted[key]
    if card.in_use():
        card.can_record_zones()
    if not exact:
        return launcher.run(compiled, tensors, names, lambda _: program)
    for kernel, source in zip(plan["kernels"], sources, strict=True):
        copy = os.path.join(compiled.folder, kernel["source"])
        original_folders[copy] = os.path.dirname(source["path"]) or "."
    return launch_copies(compiled, tensors, names, program)


def launch_copies(
    compiled: CompiledOperation, tensors: Sequence[Any], names: Sequence[str], program: Any
) -> Any:
    """Launches `program` with the kernels of `compiled` in place of its own."""
    files = {kernel["role"]: kernel["source"] for kernel in compiled.plan["kernels"]}

    def copy(kernel: Any, extra_arguments: list[int]) -> Any:
        changed = ttnn().KernelDescriptor(
            kernel_source=os.path.join(compiled.folder, files[descriptors.role_of(kernel)]),
            core_ranges=kernel.core_ranges,
            compile_time_args=list(kernel.compile_time_args),
            named_compile_time_args=list(kernel.named_compile_time_args),
            defines=list(kernel.defines),
            common_runtime_args=[*kernel.common_runtime_args, *extra_arguments],
            config=kernel.config,
        )
        if not card.in_use():
            # Only hand-written kernels have these, and on a card those are not copied.
            changed.runtime_args = kernel.runtime_args
        return changed

    def make_program(extra_arguments: list[int]) -> Any:
        kernels = [copy(kernel, extra_arguments) for kernel in program.kernels]
        return ttnn().ProgramDescriptor(
            kernels=kernels, semaphores=list(program.semaphores), cbs=list(program.cbs)
        )

    return launcher.run(compiled, tensors, names, make_program)


def source_path(kernel: Any) -> str | None:
    """A kernel's file, looked for where tt-metal looks. None if it came as text."""
    if kernel.source_type == ttnn().KernelDescriptor.SourceType.SOURCE_CODE:
        return None
    name = os.fspath(kernel.kernel_source)
    roots = [os.getcwd(), *map(os.environ.get, ("TT_METAL_KERNEL_PATH", "TT_METAL_HOME"))]
    paths = [os.path.join(root, name) for root in roots if root]
    return str(next(filter(os.path.isfile, paths), name))


def read_source(kernel: Any) -> dict[str, str]:
    path = source_path(kernel)
    if path is None:
        return {"path": f"{descriptors.role_of(kernel)}.cpp", "text": kernel.kernel_source}
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return {"path": path, "text": file.read()}
    except OSError as error:
        if card.in_use():
            # tt-metal also looks among its own kernels, and has its own message.
            return {"path": path, "text": ""}
        raise CallError(f"cannot read the kernel {path}: {error.strerror}") from None


def _file_names(sources: list[dict[str, str]]) -> list[str]:
    names: list[str] = []
    for index, source in enumerate(sources):
        stem = re.sub(r"\W", "_", os.path.splitext(os.path.basename(source["path"]))[0])
        names.append(f"{stem}.cpp" if f"{stem}.cpp" not in names else f"{stem}-{index}.cpp")
    return names


def _wants_exact(plan: dict[str, Any]) -> bool:
    now = settings.current()
    if now.mode != "lines":
        return False
    roles = [kernel["role"] for kernel in plan["kernels"]]
    if card.in_use() or now.probes not in (None, "exact"):
        why = "their lines can only be profiled by exact probes, on the emulator"
    elif len(set(roles)) < len(roles):
        why = "their lines cannot be profiled when two of them are for the same RISC"
    else:
        return True
    settings.warn_once(f"hand-written kernels show only their own zones: {why}")
    return False
