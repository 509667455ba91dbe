"""What differs when the real `ttnn` drives a card, whose profiler may be off or missing."""

import functools
import importlib.abc
import mmap
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType

from ttl_tools import settings
from ttl_tools.errors import Error

# Only a build without the device profiler holds this message.
_REFUSAL = b"TT_METAL_DEVICE_PROFILER requires a Tracy-enabled build"


def in_use() -> bool:
    """Whether the `ttnn` that the program has imported is the real one."""
    return "ttnn" in sys.modules and "ttnn._stand_in" not in sys.modules


def logs_folder() -> str:
    """Where tt-metal writes its profiler's files."""
    default = os.path.join(os.environ.get("TT_METAL_HOME", ""), "generated", "profiler")
    return os.path.abspath(os.path.join(os.environ.get("TT_METAL_PROFILER_DIR", default), ".logs"))


@functools.cache
def has_profiler(package: Path) -> bool:
    """Whether the build of `ttnn` in this folder has the device profiler. PyPI's have not."""
    # A wheel, then a checkout of tt-metal.
    for root in (package, package.parent.parent):
        for library in root.glob("build*/lib*/libtt_metal.so"):
            with open(library, "rb") as file:
                with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as contents:
                    return contents.find(_REFUSAL) < 0
    return True


def prepare(package: Path) -> None:
    """Sets tt-metal's switches, and arranges to see the program's calls of `generic_op`."""
    _set_switches(package)
    sys.meta_path.insert(0, _AroundImportOfTtnn())


def _set_switches(package: Path) -> None:
    needed = settings.needed_of_tt_metal()
    if needed and has_profiler(package):
        settings.switch_tt_metal_on()
    elif needed:
        # With these set, such a build refuses to start.
        for switch in needed:
            os.environ.pop(switch, None)


def can_record_zones() -> bool:
    """Whether zones can be read after each launch. Says what is missing for the reports asked."""
    now = settings.current()
    missing = [switch for switch in settings.needed_of_tt_metal() if not settings.is_on(switch)]
    usable = settings.is_on(settings.DEVICE_PROFILER) and settings.is_on(settings.MID_RUN_DUMP)
    if now.mode != "off" and now.probes == "exact":
        raise Error("exact probes need the emulator; on a card use --probes counters or zones")
    if not missing:
        return usable
    if has_profiler(Path(sys.modules["ttnn"].__file__ or "").parent):
        names = ", ".join(f"{switch}=1" for switch in missing)
        cause = f"the program was started without {names} (ttlc sets what is needed)"
    else:
        cause = (
            f"this build of ttnn has no device profiler ({settings.DEVICE_PROFILER} needs Tracy)"
        )
    if now.mode != "off" and not usable:
        if now.probes == "zones":
            raise Error(f"zones cannot be recorded: {cause}; --probes counters needs no profiler")
        if now.probes is None:
            settings.warn_once(f"counters are used, not zones: {cause}")
    if now.perf_dump:
        settings.warn_once(f"the perf dump has no NoC traffic to show: {cause}")
    elif now.mode == "off":
        settings.warn_once(f"the viewer has no timeline to show: {cause}")
    return usable


class _AroundImportOfTtnn(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Wraps `ttnn.generic_op` once the program itself has imported `ttnn`."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != "ttnn":
            return None
        # It stays in place: a program may look for the package before it imports it.
        others = (finder.find_spec(name, path) for finder in sys.meta_path if finder is not self)
        spec = next(filter(None, others), None)
        if spec is not None and spec.loader is not None:
            self.loader, spec.loader = spec.loader, self
        return spec

    def exec_module(self, module: ModuleType) -> None:
        from ttl_tools.foreign import observed

        assert module.__spec__ is not None
        module.__loader__ = module.__spec__.loader = self.loader
        # Again, for what the program itself has asked for by now.
        _set_switches(Path(module.__file__ or "").parent)
        self.loader.exec_module(module)
        vars(module)["generic_op"] = observed(module.generic_op)
