"""The installed build of the real `ttnn`: its version, and whether it has the device profiler."""

import functools
import itertools
import mmap
import re
import sys
from pathlib import Path

from ttl_tools.errors import warn

_OLDEST, _NEWEST = (0, 69, 0), (0, 81, 1)
# Only a build without the device profiler holds this message.
_REFUSAL = b"TT_METAL_DEVICE_PROFILER requires a Tracy-enabled build"


def in_use() -> bool:
    """Whether the `ttnn` that the program has imported is the real one."""
    return "ttnn" in sys.modules and "ttnn._stand_in" not in sys.modules


def imported() -> Path:
    """The folder of the `ttnn` that the program has imported."""
    return Path(sys.modules["ttnn"].__file__ or "").parent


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


@functools.cache
def check_version(package: Path) -> None:
    """Warns of a release that the generated C++ was not written for."""
    from importlib import metadata

    # A wheel's record lies beside the package, and that of an editable install does not.
    beside = metadata.distributions(name="ttnn", path=[str(package.parent)])
    found = next(itertools.chain(beside, metadata.distributions(name="ttnn")), None)
    version = (found and found.metadata["Version"]) or ""
    numbers = re.match(r"v?(\d+)\.(\d+)(?:\.(\d+))?", version)
    release = tuple(map(int, numbers.groups("0"))) if numbers else ()
    # A checkout without tags calls itself 0.0 or 0.1.
    if release < (0, 2) or _OLDEST <= release <= _NEWEST:
        return
    oldest, newest = (".".join(map(str, known)) for known in (_OLDEST, _NEWEST))
    warn(
        f"ttnn {version} is {'older' if release < _OLDEST else 'newer'} than the releases that "
        f"ttlc knows, {oldest} to {newest}; if a kernel does not compile or gives wrong values, "
        "install one of those"
    )
